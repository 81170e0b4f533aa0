// Several processes on one store, waking, idling and starting.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MSMQMessage, pumpEvents, shutdown } from "../../dist/index.js";
import { median, rate, report, seconds, sideBySide } from "./harness.js";
import { child, inNewFolder, newQueue, sendMany } from "./queues.js";

const BODY = Buffer.alloc(256, 1);

/** Calls a second, in total, with one process for each job. Every process has warmed up before the clock starts. */
function together(jobs) {
  return inNewFolder(async () => {
    newQueue();
    const work = async ({ newQueue, queueInfo, sendMany, receiveMany, ready }, { sends, receives, delivery }) => {
      const body = Buffer.alloc(256, 1);
      const own = newQueue(String(process.pid));
      sendMany(own.writer, 20_000, body);
      receiveMany(own.reader, 20_000, 256, {});
      const [writer, reader] = [2, 1].map((access) => queueInfo().Open(access, 0));
      await ready();
      sendMany(writer, sends, body, delivery);
      receiveMany(reader, receives, 256, {});
      console.log("0");
    };
    const children = jobs.map((job) => child(work, { sends: 0, receives: 0, delivery: 0, ...job }));
    await Promise.all(children.map((each) => each.next()));
    const calls = jobs.reduce((sum, { sends = 0, receives = 0 }) => sum + sends + receives, 0);
    const result = await rate(calls, () => Promise.all(children.map((each) => each.go() && each.next())));
    await Promise.all(children.map((each) => each.done));
    return result;
  });
}

const four = (job) => Array(4).fill(job);
const express = await sideBySide(
  {
    one: () => together([{ sends: 600_000, receives: 600_000 }]),
    eight: () => together([...four({ sends: 150_000 }), ...four({ receives: 150_000 })]),
  },
  3,
);
report({
  work: "4 senders and 4 receivers",
  unit: "/s",
  ours: express.eight,
  peer: "one process",
  peerFigure: express.one,
  atLeast: 0.5,
});
const synced = await sideBySide(
  {
    one: () => together([{ sends: 4000, delivery: 1 }]),
    four: () => together(four({ sends: 2000, delivery: 1 })),
  },
  3,
);
report({
  work: "4 recoverable senders",
  unit: "/s",
  ours: synced.four,
  peer: "one sender",
  peerFigure: synced.one,
  atLeast: 1.2,
});

await inNewFolder(async () => {
  const { writer } = newQueue();
  const reader = child(async ({ queueInfo, ready }) => {
    const queue = queueInfo().Open(1, 0);
    await ready();
    const delays = Array.from({ length: 1000 }, () => {
      const sentAt = queue.Receive().Body.readBigInt64LE();
      return Number(process.hrtime.bigint() - sentAt) / 1000;
    });
    console.log(JSON.stringify(delays));
    queue.Receive({ ReceiveTimeout: 2000 });
    const before = process.cpuUsage();
    queue.Receive({ ReceiveTimeout: 4000 });
    const { user, system } = process.cpuUsage(before);
    console.log((user + system) / 40_000);
  });
  await reader.next();
  reader.go();
  await new Promise((resolve) => setTimeout(resolve, 100));
  for (let i = 0; i < 1000; i++) {
    pumpEvents(2);
    const message = new MSMQMessage();
    message.Body = Buffer.alloc(8);
    message.Body.writeBigInt64LE(process.hrtime.bigint());
    message.Send(writer);
  }
  report({
    work: "From Send to a blocked reader in another process",
    unit: " µs",
    ours: median(await reader.next()),
    atMost: 200,
  });
  report({ work: "A blocked reader, idle", unit: "% of a core", ours: await reader.next(), atMost: 0.5 });
  await reader.done;
});

await inNewFolder(async () => {
  const watcher = child(async ({ MSMQEvent, newQueue }) => {
    const { readdirSync } = await import("node:fs");
    const { setTimeout: sleep } = await import("node:timers/promises");
    const event = new MSMQEvent();
    const threadsWith = async (first, last) => {
      for (let i = first; i < last; i++) newQueue(`q${i}`).reader.EnableNotification(event);
      await sleep(1000);
      return readdirSync("/proc/self/task").length;
    };
    const extraThreads = -(await threadsWith(0, 1)) + (await threadsWith(1, 1000));
    const before = process.cpuUsage();
    await sleep(4000);
    const { user, system } = process.cpuUsage(before);
    console.log(JSON.stringify({ extraThreads, load: (user + system) / 40_000 }));
    process.exit();
  });
  const { extraThreads, load } = await watcher.next();
  report({ work: "1,000 armed notifications, idle", unit: "% of a core", ours: load, atMost: 1 });
  report({ work: "1,000 armed notifications, beyond what one needs", unit: " threads", ours: extraThreads, atMost: 0 });
  await watcher.done;
});

for (const [name, backlog, atMost] of [
  ["an empty queue", 0, 40],
  ["a million waiting", 1_000_000, 100],
]) {
  await inNewFolder(async (folder) => {
    sendMany(newQueue().writer, backlog, BODY);
    shutdown();
    const sending = `import { MSMQMessage, MSMQQueueInfo } from "${import.meta.resolve("../../dist/index.js")}";
      const info = new MSMQQueueInfo();
      info.PathName = ".\\\\private$\\\\q";
      new MSMQMessage().Send(info.Open(2, 0));`;
    const timer = (file, source) => {
      writeFileSync(join(folder, file), source);
      return () =>
        seconds(() => {
          if (spawnSync(process.execPath, [join(folder, file)], { stdio: "inherit" }).status !== 0)
            throw new Error(`${file} failed.`);
        });
    };
    const times = await sideBySide({ empty: timer("empty.mjs", ""), sending: timer("send.mjs", sending) }, 21);
    report({
      work: `Start, send one and exit, over an empty Node: ${name}`,
      unit: " ms",
      ours: (times.sending - times.empty) * 1000,
      atMost,
    });
  });
}
