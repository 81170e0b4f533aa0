// npm run bench [-- NAME...]: runs the benchmarks one after another, each in a process of its own.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

const here = import.meta.dirname;
const all = readdirSync(here).flatMap((file) => /^(.+)\.bench\.js$/.exec(file)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.find((name) => !all.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${all.join(", ")}.`);

function run(command, args) {
  if (spawnSync(command, args, { cwd: here, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}

if (!existsSync(join(here, "node_modules"))) run("npm", ["ci"]);
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
for (const name of chosen) {
  console.log(`\n### ${name}\n\n| Work | mqoa | Peer | Ratio | Target |\n|---|--:|---|--:|---|`);
  run(process.execPath, [`${name}.bench.js`]);
}
