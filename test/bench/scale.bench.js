// Large backlogs, many queues and long runs: time and memory should grow no faster than the job.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  MSMQApplication,
  MSMQDestination,
  MSMQMessage,
  MSMQQuery,
  MSMQTransactionDispenser,
  pumpEvents,
} from "../../dist/index.js";
import { median, rate, report, seconds, sideBySide } from "./harness.js";
import { child, inNewFolder, NOW, newQueue, queueInfo, receiveMany, sendMany } from "./queues.js";

const BODY = Buffer.alloc(256, 1);

await inNewFolder(async () => {
  const measuring = child(async ({ newQueue, sendMany, receiveMany }) => {
    const { readFileSync } = await import("node:fs");
    const body = Buffer.alloc(256, 1);
    const { writer, reader } = newQueue();
    const measure = () => {
      const rates = Array.from({ length: 5 }, () => {
        const start = performance.now();
        sendMany(writer, 200_000, body);
        receiveMany(reader, 200_000, 256);
        return 400_000_000 / (performance.now() - start);
      });
      globalThis.gc();
      // The process's own memory. Mapped pages of the log belong to the kernel's file cache.
      return { rates, memory: /RssAnon:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] * 1024 };
    };
    const empty = measure();
    sendMany(writer, 10_000_000, body);
    console.log(JSON.stringify({ empty, full: measure() }));
  });
  const { empty, full } = await measuring.next();
  await measuring.done;
  const work = "Send and Receive, ten million waiting";
  report({
    work,
    unit: "/s",
    ours: median(full.rates),
    peer: "empty store",
    peerFigure: median(empty.rates),
    atLeast: 0.5,
  });
  report({
    work: "Memory a message, ten million waiting",
    unit: " B",
    ours: (full.memory - empty.memory) / 10_000_000,
    atMost: 64,
  });
});

await inNewFolder(async (folder) => {
  sendMany(newQueue("old").writer, 1, BODY);
  const { writer, reader } = newQueue();
  sendMany(writer, 100_000, BODY);
  const store = join(folder, "store");
  let [longestMs, mostBytes, segmentBytes] = [0, 0, 0];
  for (let round = 0; round < 100; round++) {
    for (let i = 0, last = performance.now(); i < 30_000; i++) {
      sendMany(writer, 1, BODY);
      receiveMany(reader, 1, BODY.length);
      const now = performance.now();
      longestMs = Math.max(longestMs, now - last);
      last = now;
    }
    const files = readdirSync(store).flatMap((file) => statSync(join(store, file), { throwIfNoEntry: false }) ?? []);
    mostBytes = Math.max(
      mostBytes,
      files.reduce((sum, { blocks }) => sum + blocks * 512, 0),
    );
    segmentBytes = Math.max(segmentBytes, ...files.map(({ size }) => size));
  }
  const allowed = 3 * new MSMQApplication().BytesInAllQueues + 2 * segmentBytes;
  const work = "3 million messages past one that is never read";
  report({
    work: `${work}: most disk`,
    unit: " MB",
    ours: mostBytes / 2 ** 20,
    peer: "3x live + 2 segments",
    peerFigure: allowed / 2 ** 20,
    atMost: 1,
  });
  report({ work: `${work}: longest pause`, unit: " ms", ours: longestMs, atMost: 50 });
});

const address = (index) => `234.1.${index >> 8}.${index & 255}:1`;

async function amongQueues(count) {
  return inNewFolder(async () => {
    for (let i = 0; i < count; i++) queueInfo(`.\\q${i}`, { MulticastAddress: address(i) }).Create();
    const picks = Array.from({ length: 4000 }, () => Math.floor(Math.random() * count));
    const milliseconds = async (work, among = picks) => {
      const times = [];
      for (const pick of among) times.push(1000 * (await seconds(() => work(pick))));
      return median(times);
    };
    const open = (pick) => queueInfo(`.\\q${pick}`).Open(2, 0).Close();
    return {
      lookUp: await milliseconds(
        (pick) => new MSMQQuery().LookupQueue({ MulticastAddress: address(pick) }).Next().FormatName,
      ),
      "any one": await milliseconds(open),
      "one of the same ten": await milliseconds(
        open,
        picks.map((pick) => picks[pick % 10]),
      ),
    };
  });
}
await amongQueues(10);
const [few, many] = [await amongQueues(10), await amongQueues(10_000)];
report({ work: "LookupQueue by address among 10,000 queues", unit: " ms", ours: many.lookUp, atMost: 5 });
for (const which of ["one of the same ten", "any one"]) {
  report({
    work: `Open and Close ${which} among 10,000 queues`,
    unit: " µs",
    ours: many[which] * 1000,
    peer: "among ten",
    peerFigure: few[which] * 1000,
    atMost: 1.25,
  });
}

await inNewFolder(async () => {
  const queues = Array.from({ length: 100 }, (_, index) => newQueue(`q${index}`));
  const all = Object.assign(new MSMQDestination(), { FormatName: queues.map(({ info }) => info.FormatName).join() });
  const rates = await sideBySide({
    list: () => rate(200, () => sendMany(all, 200, BODY, 1)),
    single: () => rate(10, () => queues.map(({ writer }) => sendMany(writer, 10, BODY, 1))),
  });
  report({
    work: "A recoverable Send to 100 queues, as one record",
    unit: "/s",
    ours: rates.list,
    peer: "100 sends",
    peerFigure: rates.single,
  });
});

const dispenser = new MSMQTransactionDispenser();
const inTransaction = (work) => {
  const transaction = dispenser.BeginTransaction();
  work(transaction);
  transaction.Commit();
};
const loaded = (count) => {
  const queue = newQueue();
  sendMany(queue.writer, count, BODY);
  return queue.reader;
};

/** Each prepares a job of that many messages, and gives the part to be timed. */
const JOBS = {
  "Purge of": [
    1_000_000,
    (count) => {
      const reader = loaded(count);
      return () => reader.Purge();
    },
  ],
  "Cursor walk of": [
    1_000_000,
    (count) => {
      const reader = loaded(count);
      return () => {
        for (let each = reader.PeekCurrent(); each; ) each = reader.PeekNext(NOW);
      };
    },
  ],
  "Expiry at once of": [
    1_000_000,
    (count) => {
      const { writer, reader } = newQueue();
      const message = Object.assign(new MSMQMessage(), {
        Body: BODY,
        MaxTimeToReceive: 1 + Math.ceil(count / 200_000),
      });
      for (let i = 0; i < count; i++) message.Send(writer);
      // With no notification armed this only sleeps, so nothing expires early.
      pumpEvents(1000 * message.MaxTimeToReceive);
      return () => {
        if (reader.Peek(NOW)) throw new Error("A message did not expire.");
      };
    },
  ],
  "A transaction that sends and one that receives": [
    100_000,
    (count) => {
      const { writer, reader } = newQueue("q", { transactional: true });
      return () => {
        inTransaction((transaction) => sendMany(writer, count, BODY, 1, transaction));
        inTransaction((Transaction) => receiveMany(reader, count, BODY.length, { Transaction }));
      };
    },
  ],
};
for (const [title, [count, prepare]] of Object.entries(JOBS)) {
  const run = (size) => () => inNewFolder(() => rate(size, prepare(size)));
  const rates = await sideBySide({ small: run(count / 10), large: run(count) }, 2);
  report({
    work: `${title} ${count.toLocaleString("en")}`,
    unit: "/s",
    ours: rates.large,
    peer: "a tenth as many",
    peerFigure: rates.small,
    atLeast: 0.5,
  });
}
