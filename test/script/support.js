import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { before, it } from "mocha";

export const MQOA = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));

const root = mkdtempSync(join(tmpdir(), "mqoa-script-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new working folder that holds these files. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(root, "run-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** Spawn options for a script that works in `folder`, with a queue manager of its own there. */
export function inFolder(folder, env) {
  return { cwd: folder, env: { ...process.env, MQOA_HOME: join(folder, "home"), TZ: "America/New_York", ...env } };
}

export function mqoaRun(folder, args, { env, ...options } = {}) {
  const settings = { ...inFolder(folder, env), encoding: "utf8", timeout: 50_000, ...options };
  const { stdout, stderr, status } = spawnSync(process.execPath, [MQOA, "run", ...args], settings);
  return { stdout, stderr, status };
}

export function run(source, { name = "test.vbs", args = [], flags = [], files, ...options } = {}) {
  return mqoaRun(folderWith({ ...files, [name]: source }), [...flags, name, ...args], options);
}

/** The lines that a script prints. It must succeed. */
export function linesOf(source, options) {
  const { stdout, stderr, status } = run(source, options);
  expect({ stderr, status }).to.deep.equal({ stderr: "", status: 0 });
  return stdout.split("\n").slice(0, -1);
}

/** One test for each [expression, "Subtype value" or "error N"], all run in one script after `setUp`. */
export function itEvaluates(cases, setUp = "") {
  let lines;
  before(() => {
    const statements = cases.map(
      ([expression]) => `Call Show(${expression})\nIf Err Then WScript.Echo "error " & Err.Number : Err.Clear`,
    );
    const show = 'Sub Show(value)\nWScript.Echo RTrim(TypeName(value) & " " & value)\nEnd Sub';
    lines = linesOf([show, setUp, "On Error Resume Next", ...statements].join("\n"));
    expect(lines).to.have.lengthOf(cases.length);
  });
  for (const [index, [expression, expected]] of cases.entries()) {
    it(`${expression} is ${expected}`, () => expect(lines[index]).to.equal(expected));
  }
}

/** Reads lines of `expression => result`. */
export function table(strings) {
  return strings.raw[0]
    .trim()
    .split("\n")
    .map((line) => line.split(" => ").map((part) => part.trim()));
}
