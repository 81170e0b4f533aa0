import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { MQOA } from "../net/computers.js";

/** Runs `mqoa serve` with only its console. Gives the link that it printed, and that link's parts. */
export async function serveConsole(computer, ...options) {
  const service = await computer.spawn(
    MQOA,
    ..."serve --tcp-port off --http-port off --console-port 0".split(" "),
    ...options,
  );
  const { url } = computer.log.findLast(({ msg }) => msg === "console");
  const { origin, hash, port } = new URL(url);
  const token = hash.replace("#token=", "");
  const call = async (name, input, bearer = token) => {
    const headers = { authorization: `Bearer ${bearer}` };
    const response = await fetch(`${origin}/api/${name}`, { method: "POST", headers, body: JSON.stringify(input) });
    return { status: response.status, body: await response.json() };
  };
  return { ...service, url, origin, port, token, call };
}

/** null if there is no Chromium on the PATH or in MQOA_TEST_CHROMIUM. */
export async function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.MQOA_TEST_CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) return null;
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}
