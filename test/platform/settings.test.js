import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { MSMQApplication, shutdown } from "mqoa";
import { loadSettings } from "../../dist/platform/settings.js";
import { useFreshHome } from "../support/home.js";
import { create, raises } from "../support/queues.js";

const CLEAN = "# this computer\nMQOA_COMPUTER_NAME=billing\nMQOA_DIRECTORY=none\n";

describe("settings", () => {
  const home = useFreshHome({ MQOA_COMPUTER_NAME: "" });

  function withFile(content) {
    shutdown();
    writeFileSync(join(home.path, "settings.env"), content);
    const { Machine, IsDsEnabled } = new MSMQApplication();
    return [Machine, IsDsEnabled];
  }

  it("reads the file in the home as people save it", () => {
    const saved = [
      CLEAN,
      CLEAN.trim(),
      CLEAN.replaceAll("\n", "\r\n"),
      CLEAN.replaceAll("\n", "\r"),
      `\ufeff${CLEAN}`,
      CLEAN.toLowerCase(),
      CLEAN.toUpperCase(),
    ];
    saved.push(
      CLEAN.replaceAll("=", " = "),
      CLEAN.replace("billing", '"billing"'),
      CLEAN.replaceAll("MQOA", "export MQOA"),
      CLEAN.replace("billing", "billing # since May, rack#4"),
      `${CLEAN}MQOA_CONSOLE_TOKEN="0123456789abcdef#more"`,
    );
    for (const content of saved) expect(withFile(content), JSON.stringify(content)).to.eql(["billing", false]);
  });

  it("refuses a file that it cannot be sure of", () => {
    raises(() => withFile(Buffer.from(`\ufeff${CLEAN}`, "utf16le")), "SERVICE_NOT_AVAILABLE", "UTF-8");
    raises(() => withFile(`${CLEAN}MQOA_STORE: local`), "SERVICE_NOT_AVAILABLE", "line 4");
    raises(() => withFile("MQOA_STOR=postgres://h/d"), "SERVICE_NOT_AVAILABLE", "sets MQOA_STOR,");
    raises(() => withFile("MQOA_HOME=/elsewhere"), "SERVICE_NOT_AVAILABLE", "sets MQOA_HOME,");
    raises(() => withFile("MQOA_CONSOLE_TOKEN=0123456789abcdef#more"), "SERVICE_NOT_AVAILABLE", "in quotes");
  });

  it("puts the environment first", () => {
    process.env.MQOA_DIRECTORY = "local";
    expect(withFile(CLEAN)).to.eql(["billing", true]);
  });

  it("names a bad setting, and never shows a URL", () => {
    for (const [name, value] of Object.entries({
      MQOA_STORE: "postgre://u:secret@h/d",
      MQOA_DIRECTORY: "ad",
      MQOA_QUOTA: "1GB",
      MQOA_KEYS: "~/keys",
      MQOA_COMPUTER_NAME: "a\\b",
    })) {
      process.env[name] = value;
      expect(raises(() => create(), "SERVICE_NOT_AVAILABLE", name).message).to.not.include("secret");
      delete process.env[name];
    }
  });

  it("finds the same home from any working folder", () => {
    expect(loadSettings({ XDG_DATA_HOME: "data" }).home).to.equal(loadSettings({}).home);
    raises(() => loadSettings({ MQOA_HOME: "$HOME/queues" }), "SERVICE_NOT_AVAILABLE", "not expanded");
  });

  it("makes the home in the user's data folder on first use, for that user alone", () => {
    const before = process.env.XDG_DATA_HOME;
    Object.assign(process.env, { MQOA_HOME: "", MQOA_STORE: "local", XDG_DATA_HOME: join(home.path, "data") });
    try {
      create();
    } finally {
      if (before === undefined) delete process.env.XDG_DATA_HOME;
      else process.env.XDG_DATA_HOME = before;
    }
    expect(statSync(join(home.path, "data/mqoa")).mode & 0o777).to.equal(0o700);
  });
});
