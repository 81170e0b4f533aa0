// The commands as whole processes, start-up included.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { shutdown } from "../../dist/index.js";
import { binaries, NOT_INSTALLED, startCluster } from "../support/postgres.js";
import { median, rate, report, seconds, sideBySide, skipped } from "./harness.js";
import { runParts } from "./parts.js";
import { inNewFolder, newQueue, queueInfo, SEND, sendMany } from "./queues.js";

const BIN = join(import.meta.dirname, "../../dist/cli/bin.js");
const SAMPLER = join(import.meta.dirname, "peak-memory.js");
const ROUNDS = 3;

/** Runs a shell line in the home, where `mqoa` is the command. Gives its output, and its peak memory in MB. */
function shell(line, measuresMemory = false) {
  // V8's young generation grows to this size during a long run, whatever the program keeps.
  const flags = measuresMemory ? '--min-semi-space-size=16 --import "$SAMPLER"' : "";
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
  import: "MQOA_HOME=restored MQOA_STORE=$RESTORED mqoa import backup",
  "move to a subqueue": "mqoa move q q+aside --all",
  move: "mqoa move q+aside other --all",
  "piped receive": "mqoa receive other --all --json | wc -l",
};

/** Each step's rate and peak memory, for `count` messages whose bodies take `bytes`. */
function journey(count, bytes, { transactional = false, measuresMemory = false, cluster } = {}) {
  return inNewFolder(async (home) => {
    Object.assign(process.env, { MQOA_STORE: cluster?.fresh() ?? "local", RESTORED: cluster?.fresh() ?? "local" });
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

async function rates(kind, transactional) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++) runs.push(await journey(300_000, 256, { transactional }));
  for (const step of Object.keys(STEPS)) {
    const ours = median(runs.map((run) => run[step].rate));
    report({ work: `${step}, 300,000 ${kind} messages of 256 bytes`, unit: "/s", ours, atLeast: 100_000 });
  }
}

async function postgres() {
  if (!binaries) return skipped("PostgreSQL", NOT_INSTALLED);
  const cluster = await startCluster();
  for (const [step, { rate: ours }] of Object.entries(await journey(50_000, 256, { cluster })))
    report({ work: `${step}, 50,000 express messages in PostgreSQL`, unit: "/s", ours });
  cluster.remove();
}

async function memory() {
  const small = await journey(2500, 65_536, { measuresMemory: true });
  const large = await journey(10_000, 65_536, { measuresMemory: true });
  for (const step of Object.keys(STEPS)) {
    report({
      work: `${step}, peak private memory with 640 MB of bodies`,
      unit: " MB",
      ours: large[step].peak,
      peer: "with 160 MB",
      peerFigure: small[step].peak,
      atMost: 1.25,
    });
  }
}

const timed = (line, count) => () => seconds(() => expectCount(line, count));

async function queues(home) {
  const names = Array.from({ length: 10_000 }, (_, index) => `queue-${index}`);
  const permissions = `[{ Allow: "user:${userInfo().username}", Rights: full }]`;
  const declared = (name) => `  - Name: ${name}\n    Permissions: ${permissions}\n`;
  writeFileSync(join(home, "queues.yaml"), `Queues:\n${names.map(declared).join("")}`);
  report({ work: "apply 10,000 queues", unit: " s", ours: await timed("mqoa apply queues.yaml | wc -l", 10_000)() });
  for (const name of names) {
    const writer = queueInfo(name).Open(SEND, 0);
    sendMany(writer, 2, "x");
    writer.Close();
  }
  shutdown();
  const figures = await sideBySide({
    list: timed("mqoa list | wc -l", 10_005),
    "list --json": timed("mqoa list --json | wc -l", 10_004),
    show: timed("mqoa show queue-77 | grep MessageCount", 2),
  });
  for (const [work, ours] of Object.entries(figures))
    report({ work: `${work}, 10,000 queues with messages`, unit: " s", ours, atMost: 0.5 });
}

async function search() {
  sendMany(newQueue().writer, 32, Buffer.concat([randomBytes(4_000_000), Buffer.from("Needle")]));
  shutdown();
  report({
    work: "search 32 binary bodies of 4 MB",
    unit: " s",
    ours: await timed("mqoa search q needle | wc -l", 33)(),
  });
}

async function start() {
  shell("mqoa create q");
  const { ours, node } = await sideBySide(
    { ours: () => seconds(() => shell("mqoa send q -b x")), node: () => seconds(() => shell('"$NODE" -e 0')) },
    11,
  );
  report({ work: "send one message", unit: " s", ours, peer: "an empty Node", peerFigure: node });
}

await runParts({
  express: () => rates("express", false),
  transactional: () => rates("transactional", true),
  memory,
  queues: () => inNewFolder(queues),
  search: () => inNewFolder(search),
  start: () => inNewFolder(start),
  postgres,
});
