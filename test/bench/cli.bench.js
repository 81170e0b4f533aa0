// The commands as whole processes, start-up included.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shutdown } from "../../dist/index.js";
import { median, rate, report, seconds, sideBySide } from "./harness.js";
import { inNewFolder, queueInfo, SEND, sendMany } from "./queues.js";

const BIN = join(import.meta.dirname, "../../dist/cli/bin.js");
const SAMPLER = join(import.meta.dirname, "peak-memory.js");
const ROUNDS = 3;

/** Runs a shell line in the home, where `mqoa` is the command. Gives its output, and its peak memory in MB. */
function shell(line, measuresMemory = false) {
  const flags = measuresMemory ? '--import "$SAMPLER"' : "";
  const script = `set -eo pipefail; mqoa() { "$NODE" ${flags} "$BIN" "$@"; }; ${line}`;
  const env = { ...process.env, NODE: process.execPath, BIN, SAMPLER };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script], { env, cwd: env.MQOA_HOME, encoding: "utf8" });
  if (status !== 0) throw new Error(`${line} failed: ${stderr}`);
  return { output: stdout, peak: Number(stderr) / 1024 };
}

function expectCount(line, count, measuresMemory) {
  const { output, peak } = shell(line, measuresMemory);
  if (!new RegExp(`\\b${count}\\b`).test(output)) throw new Error(`${line} gave ${output}, not ${count}`);
  return peak;
}

const STEPS = {
  "piped send": "cat input | mqoa send q --json-lines",
  export: "mqoa export backup",
  import: "MQOA_HOME=restored mqoa import backup",
  move: "mqoa move q other --all",
  "piped receive": "mqoa receive other --all --json | wc -l",
};

/** Each step's rate and peak memory, for `count` messages whose bodies take `bytes`. */
function journey(count, bytes, transactional, measuresMemory) {
  return inNewFolder(async (home) => {
    for (const name of ["q", "other"]) queueInfo(name).Create(transactional);
    shutdown();
    const line = (index) =>
      `${JSON.stringify({ Label: `order ${index}`, Body: String(index).padEnd(bytes / 2, "x") })}\n`;
    writeFileSync(join(home, "input"), Array.from({ length: count }, (_, index) => line(index)).join(""));
    const figures = {};
    for (const [step, command] of Object.entries(STEPS)) {
      let peak;
      figures[step] = { rate: await rate(count, () => (peak = expectCount(command, count, measuresMemory))), peak };
    }
    return figures;
  });
}

for (const [kind, transactional] of [
  ["express", false],
  ["transactional", true],
]) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++) runs.push(await journey(300_000, 256, transactional));
  for (const step of Object.keys(STEPS)) {
    const ours = median(runs.map((run) => run[step].rate));
    report({ work: `${step}, 300,000 ${kind} messages of 256 bytes`, unit: "/s", ours, atLeast: 100_000 });
  }
}

const [small, large] = [await journey(2500, 65_536, false, true), await journey(10_000, 65_536, false, true)];
for (const step of Object.keys(STEPS)) {
  const work = `${step}, peak private memory with 640 MB of bodies`;
  report({
    work,
    unit: " MB",
    ours: large[step].peak,
    peer: "with 160 MB",
    peerFigure: small[step].peak,
    atMost: 1.25,
  });
}

await inNewFolder(async () => {
  for (let index = 0; index < 10_000; index++) {
    const info = queueInfo(`queue-${index}`);
    info.Create();
    const writer = info.Open(SEND, 0);
    sendMany(writer, 2, "x");
    writer.Close();
  }
  shutdown();
  const timed = (line, count) => () => seconds(() => expectCount(line, count));
  const figures = await sideBySide({
    list: timed("mqoa list | wc -l", 10_005),
    "list --json": timed("mqoa list --json | wc -l", 10_004),
  });
  for (const [work, ours] of Object.entries(figures))
    report({ work: `${work}, 10,000 queues with messages`, unit: " s", ours, atMost: 0.5 });
});

await inNewFolder(async () => {
  shell("mqoa create q");
  const { ours, node } = await sideBySide(
    { ours: () => seconds(() => shell("mqoa send q -b x")), node: () => seconds(() => shell('"$NODE" -e 0')) },
    11,
  );
  report({ work: "send one message", unit: " s", ours, peer: "an empty Node", peerFigure: node });
});
