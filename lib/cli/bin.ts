#!/usr/bin/env node
// The `mqoa` executable. Monitors start a script every few seconds, and loading every command's definition would take
// as long as running a short one. So a plain `mqoa run FILE ...` goes straight there.
import { createRequire } from "node:module";

const [command, file, ...args] = process.argv.slice(2);

if (command === "run" && file && !file.startsWith("-")) {
  // For a graph of many small modules, require is a fifth faster than import.
  const { runScript }: typeof import("../script/host/run.js") = createRequire(import.meta.url)("../script/host/run.js");
  await runScript(file, args, {});
} else {
  await import("./main.js");
}
