// Runs the `mqoa` executable as a real process, in the current test's home.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "chai";

export const BIN = join(import.meta.dirname, "../../dist/cli/bin.js");

/** Text is split at spaces; an array is passed as it is. */
const argumentsOf = (args) => (typeof args === "string" ? args.split(" ") : args);

export function run(args, { input = "", env, ...options } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...argumentsOf(args)], {
    input,
    env: { ...process.env, ...env },
    maxBuffer: 2 ** 28,
    ...options,
  });
  return { status, bytes: stdout, out: String(stdout), err: String(stderr) };
}

/** What a command that must succeed prints. */
export function ok(args, options) {
  const { status, out, err } = run(args, options);
  expect(status, err).to.equal(0);
  return out;
}

export function parsed(text) {
  return text.split("\n").filter(Boolean).map(JSON.parse);
}

export function json(args, options) {
  return parsed(ok([...argumentsOf(args), "--json"], options));
}

/** Asserts the exit code, and that standard error has these texts. */
export function fails(args, status, texts = [], options = {}) {
  const result = run(args, options);
  expect(result.status, result.err).to.equal(status);
  for (const text of [texts].flat()) expect(result.err).to.include(text);
  return result;
}

export function start(args, env) {
  const child = spawn(process.execPath, [BIN, ...argumentsOf(args)], { env: { ...process.env, ...env } });
  child.stdin.on("error", () => {});
  let lines;
  return {
    child,
    exited: once(child, "exit").then(([code, signal]) => signal ?? code),
    async next() {
      lines ??= createInterface(child.stdout)[Symbol.asyncIterator]();
      return JSON.parse((await lines.next()).value);
    },
  };
}

export const HAS_TERMINAL = spawnSync("script", ["--version"]).status === 0;

/** Runs a command on a pseudo-terminal, which util-linux's `script` makes. */
export function onTerminal(args, typed = "") {
  const words = [process.execPath, BIN, ...argumentsOf(args)].map((word) => `'${word}'`);
  const { status, stdout } = spawnSync("script", ["-qec", words.join(" "), "/dev/null"], { input: typed });
  return { status, out: String(stdout) };
}
