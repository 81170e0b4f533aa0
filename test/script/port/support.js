import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { folderWith, inFolder, MQOA } from "../support.js";

const PROJECT = fileURLToPath(new URL("../../../", import.meta.url));
export const FIXTURES = fileURLToPath(new URL("fixtures/", import.meta.url));

function node(folder, args, options) {
  const settings = { ...inFolder(folder), encoding: "utf8", timeout: 100_000, ...options };
  const { stdout, stderr, status } = spawnSync(process.execPath, args, settings);
  return { stdout, stderr, status };
}

export const mqoaPort = (folder, args) => node(folder, [MQOA, "port", ...args]);

/** Compiles a folder's TypeScript as a user would, in a package that depends on mqoa. */
export function compile(out) {
  mkdirSync(join(out, "node_modules"));
  symlinkSync(PROJECT, join(out, "node_modules/mqoa"));
  symlinkSync(join(PROJECT, "node_modules/@types"), join(out, "node_modules/@types"));
  writeFileSync(join(out, "package.json"), '{ "type": "module" }');
  const flags = "--strict --target es2022 --module nodenext --types node --skipLibCheck".split(" ");
  const sources = readdirSync(out).filter((name) => name.endsWith(".ts"));
  const { stdout, status } = spawnSync(join(PROJECT, "node_modules/.bin/tsc"), [...flags, ...sources], {
    cwd: out,
    encoding: "utf8",
  });
  expect(stdout).to.equal("");
  expect(status).to.equal(0);
}

/** Ports and compiles `paths`, which may name some of `files`. */
export function ported(paths, files = {}) {
  const folder = folderWith(files);
  const { stdout, stderr, status } = mqoaPort(folder, [...paths, "--out", "out"]);
  expect({ stderr, status }).to.deep.equal({ stderr: "", status: 0 });
  compile(join(folder, "out"));
  return {
    folder,
    report: stdout,
    code: (name) => readFileSync(join(folder, "out", `${name}.ts`), "utf8"),
    run: (name, args = [], { cwd = folder, ...options } = {}) =>
      node(cwd, [join(folder, "out", `${name}.js`), ...args], options),
  };
}
