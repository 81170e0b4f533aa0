// npm run soak [-- MINUTES]: mixed traffic between two computers, each with its service, on about a fifth of a core.
// Fails unless memory, descriptors, threads and disk stay flat once the first quarter of the run has warmed things up.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { median, scratch } from "./harness.js";
import { prepareWork } from "./soak-work.js";

const DURATION_MS = Number(process.argv[2] ?? 20) * 60_000;
const SAMPLE_MS = DURATION_MS / 120;
const SHARE_OF_A_CORE = 0.2;
const MS_PER_CLOCK_TICK = 10;
const WARNING = 40;
const MB = 1024 * 1024;
/** By how much a figure's median may rise from the second quarter to the last. The disk moves a segment at a time. */
const ALLOWED_RISE = { "memory, MB": 10, "heap, MB": 1, mappings: 30, descriptors: 2, threads: 0, "disk, MB": 8 };

const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

function computer(name) {
  return { MQOA_HOME: scratch(), MQOA_COMPUTER_NAME: name, MQOA_STORE: "local", MQOA_DIRECTORY: "local" };
}

function start(settings, ...args) {
  const options = { env: { ...process.env, ...settings }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn(process.execPath, args, { ...options, cwd: import.meta.dirname });
  children.push(child);
  child.on("exit", (code, signal) => assert.fail(`node ${args.join(" ")} ended with ${signal ?? code}`));
  return child;
}

const METRICS_TOKEN = "the-soak's-metrics-token";

/** Makes a service log its live heap on a signal. Resident memory alone would hide a small leak. */
const HEAP_PROBE = `process.on("SIGUSR2", () => {
  gc();
  console.log(JSON.stringify({ msg: "heap", bytes: process.memoryUsage().heapUsed }));
});`;

async function serve(settings, ...options) {
  const probe = ["--expose-gc", `--import=data:text/javascript,${encodeURIComponent(HEAP_PROBE)}`];
  const command = [...probe, join(import.meta.dirname, "../../dist/cli/bin.js"), "serve", "--http-port=off"];
  const withToken = { ...settings, MQOA_METRICS_TOKEN: METRICS_TOKEN };
  const { pid, stdout } = start(withToken, ...command, "--tcp-port=0", "--console-port=0", ...options);
  const log = new EventEmitter();
  createInterface({ input: stdout }).on("line", (line) => {
    const entry = JSON.parse(line);
    if (entry.level >= WARNING) console.error(line);
    else log.emit(entry.msg, entry);
  });
  const [{ ports, partPorts }] = await once(log, "listening");
  const heapBytes = async () => {
    process.kill(pid, "SIGUSR2");
    return (await once(log, "heap"))[0].bytes;
  };
  return { pid, heapBytes, ...ports, ...partPorts };
}

const FAR_READER = `
  import { create, open, RECEIVE } from "../support/queues.js";
  const queue = open(create("relay", { transactional: true }), RECEIVE);
  console.log("ready");
  for (;;) queue.Receive();`;

const [near, far] = [computer("near"), computer("far")];
Object.assign(process.env, near);
const farReader = start(far, "--input-type=module", "-e", FAR_READER);
await once(farReader.stdout, "data");
const farService = await serve(far);
const nearService = await serve(near, `--peer=far=tcp://127.0.0.1:${farService.tcp}`);
const PIDS = {
  program: process.pid,
  service: nearService.pid,
  "far service": farService.pid,
  "far reader": farReader.pid,
};

const readProc = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");

/** Of all the processes, and of the children that they have outlived. */
function processorMs() {
  const ticks = Object.values(PIDS).flatMap((pid) => readProc(pid, "stat").split(") ")[1].split(" ").slice(11, 15));
  return ticks.reduce((sum, each) => sum + Number(each), 0) * MS_PER_CLOCK_TICK;
}

function bytesUnder(folder) {
  const files = readdirSync(folder, { recursive: true });
  return files.reduce(
    (sum, file) => sum + (statSync(join(folder, file), { throwIfNoEntry: false })?.blocks ?? 0) * 512,
    0,
  );
}

const series = new Map();

async function sample() {
  const record = (whose, what, value) => {
    const name = `${whose}: ${what}`;
    if (!series.has(name)) series.set(name, { allowed: ALLOWED_RISE[what], values: [] });
    series.get(name).values.push(value);
  };
  const headers = { authorization: `Bearer ${METRICS_TOKEN}` };
  const metrics = await fetch(`http://127.0.0.1:${nearService.console}/metrics`, { headers });
  assert.equal(metrics.status, 200, await metrics.text());
  globalThis.gc();
  record("program", "heap, MB", process.memoryUsage().heapUsed / MB);
  record("service", "heap, MB", (await nearService.heapBytes()) / MB);
  record("far service", "heap, MB", (await farService.heapBytes()) / MB);
  for (const [whose, pid] of Object.entries(PIDS)) {
    record(whose, "memory, MB", /RssAnon:\s*(\d+)/.exec(readProc(pid, "status"))[1] / 1024);
    record(whose, "mappings", readProc(pid, "maps").split("\n").length);
    record(whose, "descriptors", readdirSync(`/proc/${pid}/fd`).length);
    record(whose, "threads", readdirSync(`/proc/${pid}/task`).length);
  }
  record("home", "disk, MB", bytesUnder(near.MQOA_HOME) / MB);
  record("far home", "disk, MB", bytesUnder(far.MQOA_HOME) / MB);

  const samples = series.get("home: disk, MB").values.length;
  const inMegabytes = [...series].filter(([name]) => name.endsWith("MB"));
  if (samples % 6 === 0)
    console.error(inMegabytes.map(([name, { values }]) => `${name} ${values.at(-1).toFixed(1)}`).join("; "));
}

const work = Object.values(prepareWork());
const [began, processorBefore] = [performance.now(), processorMs()];
const elapsedMs = () => performance.now() - began;
let rounds = 0;
for (let sampleAt = 0; elapsedMs() < DURATION_MS; rounds++) {
  for (const [every, run] of work) if (rounds % every === 0) await run(rounds);
  if (elapsedMs() >= sampleAt) {
    await sample();
    sampleAt = elapsedMs() + SAMPLE_MS;
  }
  await sleep(Math.max(0, (processorMs() - processorBefore) / SHARE_OF_A_CORE - elapsedMs()));
}

console.log(`${rounds} rounds of ${work.length} kinds of work in ${(elapsedMs() / 60_000).toFixed(1)} minutes\n`);
console.log("| Median of | First quarter | Second | Third | Last | |\n|---|--:|--:|--:|--:|---|");
let allFlat = true;
for (const [name, { allowed, values }] of series) {
  const quarter = (index) => median(values.slice((values.length * index) / 4, (values.length * (index + 1)) / 4));
  const medians = [0, 1, 2, 3].map(quarter);
  const flat = medians[3] - medians[1] <= allowed;
  allFlat &&= flat;
  console.log(`| ${name} | ${medians.map((each) => +each.toFixed(1)).join(" | ")} | ${flat ? "flat" : "**grew**"} |`);
}
process.exit(allFlat ? 0 : 1);
