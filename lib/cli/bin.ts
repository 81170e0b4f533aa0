#!/usr/bin/env node
// The `mqoa` executable. Monitors start a script every few seconds, and loading every command's definition would take
// as long as running a short one. So a plain `mqoa run FILE ...` goes straight there.
const [command, file, ...args] = process.argv.slice(2);

if (command === "run" && file && !file.startsWith("-")) {
  const { runScript } = await import("../script/host/run.js");
  await runScript(file, args, {});
} else {
  await import("./main.js");
}
