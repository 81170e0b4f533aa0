// The local store on its own: the cost of one call, and the cases of scale. core.bench.js has the public classes.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openLocalStore } from "../../dist/store/local/open.js";
import { batch, put, Q, release, remove, set, takeFirst } from "../store/contract/support.js";
import { bytesOnDisk } from "../store/local/support.js";
import { median, report, scratch, seconds } from "./harness.js";

const MILLION = 1e6;
const root = scratch();
const entry = put(Buffer.alloc(400, 1));
const one = batch([entry]);
const many = (count, operation = entry) => batch(new Array(count).fill(operation));

async function withStore(work) {
  const folder = join(root, "store");
  const store = openLocalStore(folder);
  await work(store, folder);
  store.close();
  rmSync(folder, { recursive: true });
}

/** The median of ten runs' microseconds a call. */
function cost(count, call) {
  return median(
    Array.from({ length: 10 }, () => {
      const start = performance.now();
      for (let done = 0; done < count / 10; done++) call();
      return ((performance.now() - start) * 1e4) / count;
    }),
  );
}

const micros = (work, ours, atMost) => report({ work, unit: " µs", ours, atMost });
const millis = (work, ours, atMost) => report({ work, unit: " ms", ours, atMost });

/** In a new process: the milliseconds that opening takes, and the bytes of memory that it adds. */
function opening(folder) {
  const script = `const { openLocalStore } = await import(process.argv[1]);
    const own = () => 1024 * /RssAnon:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "latin1"))[1];
    const fs = await import("node:fs");
    const [before, start] = [own(), performance.now()];
    globalThis.store = openLocalStore(process.argv[2]);
    console.log(JSON.stringify({ ms: performance.now() - start, bytes: own() - before }));`;
  const args = ["--input-type=module", "-e", script, import.meta.resolve("../../dist/store/local/open.js"), folder];
  const runs = Array.from({ length: 5 }, () => JSON.parse(execFileSync(process.execPath, args)));
  return { ms: median(runs.map(({ ms }) => ms)), bytes: runs[0].bytes };
}

function keysOf(store) {
  const keys = [];
  for (let found = store.peek(Q, "after", 0); found; found = store.peek(Q, "after", found.key)) keys.push(found.key);
  return Float64Array.from(keys);
}

await withStore((store, folder) => {
  store.close();
  millis("Open, empty", opening(folder).ms, 5);
});

await withStore((store, folder) => {
  micros(
    "Put 400 B",
    cost(MILLION, () => store.commit(one)),
    1,
  );
  const keys = keysOf(store);
  const anyKey = () => keys[Math.floor(Math.random() * MILLION)];
  micros(
    "Peek at random among a million",
    cost(MILLION, () => store.peek(Q, "at", anyKey())),
    0.8,
  );
  millis("Open beside the writer of a million", opening(folder).ms, 50);
  store.close();
  millis("Open, a million waiting", opening(folder).ms, 50);
  const again = openLocalStore(folder);
  micros(
    "Remove at random among a million",
    cost(1e5, () => again.take(Q, "after", anyKey(), "remove", null)),
  );
  micros(
    "Remove the first",
    cost(9e5, () => takeFirst(again, "remove")),
    1,
  );
  again.close();
});

await withStore((store, folder) => {
  const tiny = many(1000, put(Buffer.alloc(16)));
  for (let count = 0; count < 10_000; count++) store.commit(tiny);
  const cycle = () => store.commit(one) && takeFirst(store, "remove");
  micros("Put and remove, ten million waiting", cost(MILLION, cycle));
  store.close();
  const { ms, bytes } = opening(folder);
  millis("Open, ten million waiting", ms);
  report({ work: "Memory for each of ten million", unit: " B", ours: bytes / 1e7, atMost: 64 });
});

await withStore((store, folder) => {
  store.commit(batch([put("old", { queue: 1 })]));
  const worst = { ms: 0, bytes: 0 };
  const hundredCycles = () => {
    const start = performance.now();
    for (let count = 0; count < 100; count++) store.commit(one) && takeFirst(store, "remove");
    worst.ms = Math.max(worst.ms, performance.now() - start);
    if (Math.random() < 0.02) worst.bytes = Math.max(worst.bytes, bytesOnDisk(folder));
  };
  micros("Put and remove, one old entry waiting", cost(20_000, hundredCycles) / 100);
  millis("The longest pause meanwhile", worst.ms, 50);
  report({ work: "The most disk meanwhile", unit: " MiB", ours: worst.bytes / 2 ** 20, atMost: 32 });
});

await withStore(async (store) => {
  millis("One batch of 100,000 puts", 1000 * (await seconds(() => store.commit(many(1e5)))));
  const claims = [];
  micros(
    "Claim, up to 100,000 claimed before it",
    cost(1e5, () => claims.push(takeFirst(store, "claim"))),
    2,
  );
  const releases = batch(claims.map((claim) => release(claim)));
  millis("One batch of 100,000 releases", 1000 * (await seconds(() => store.commit(releases))));
});

await withStore(async (store) => {
  for (let count = 0; count < 1000; count++) store.commit(many(1000, put(Buffer.alloc(400), { expiresAt: 1 })));
  const expire = () => {
    while (store.nextExpiry() <= 1) store.commit(batch(store.due(1, 512).map((due) => remove(due, false))));
  };
  millis("A million expiring at once", 1000 * (await seconds(expire)));
});

await withStore(async (store, folder) => {
  store.commit(batch(Array.from({ length: 1e4 }, (_, queue) => ({ ...entry, queue: queue + 100 }))));
  store.commit(batch(Array.from({ length: 5e4 }, (_, row) => set(`${row % 1e4}/${row}`, `"${"v".repeat(100)}"`))));
  micros(
    "Put and remove, 10,000 queues and 50,000 rows",
    cost(MILLION, () => store.commit(one) && takeFirst(store, "remove")),
  );
  micros(
    "Five rows by prefix among 50,000",
    cost(1e4, () => store.rows("t", "5000/")),
  );
  millis("Open, 10,000 queues and 50,000 rows", opening(folder).ms, 50);

  const threads = () => readdirSync("/proc/self/task").length;
  const [before, stop] = [threads(), new AbortController()];
  const waits = Array.from({ length: 1000 }, (_, index) => {
    return store.changed(index + 100, store.token(index + 100), AbortSignal.any([stop.signal]));
  });
  report({ work: "Threads for 1,000 pending waits", unit: "", ours: threads() - before, atMost: 1 });
  stop.abort();
  await Promise.all(waits);
});

await withStore(async (store) => {
  const durable = batch([entry], { durable: true });
  const alone = cost(2000, () => store.commit(durable));
  const sender = async () => {
    for (let count = 0; count < 200; count++) await store.commitAsync(durable);
  };
  const ours = 20_000 / (await seconds(() => Promise.all(Array.from({ length: 100 }, sender))));
  report({
    work: "Durable puts, 100 in flight",
    unit: "/s",
    ours,
    peer: "one at a time",
    peerFigure: 1e6 / alone,
    atLeast: 10,
  });
});
