// One process, beside the peers, with equal durability.
import { randomBytes } from "node:crypto";
import { closeSync, fdatasyncSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { open as openLmdb } from "lmdb";
import { MSMQMessage, MSMQTransactionDispenser } from "../../dist/index.js";
import { median, rate, report, skipped } from "./harness.js";
import { check, inNewFolder, newQueue, receiveMany, sendMany } from "./queues.js";
import { hasRedis, inFlight, withRedis } from "./redis.js";

const ROUNDS = 5;
const BODY = randomBytes(256);

/** Each contender gives several rates at once, from a folder of its own. Gives the medians by contender and name. */
async function contest(contenders, rounds = ROUNDS) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) runs[name].push(await inNewFolder(run));
  }
  const medians = (all) =>
    Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.map((each) => each[key]))]));
  return Object.fromEntries(Object.entries(runs).map(([name, all]) => [name, medians(all)]));
}

function rows(results, title, targets) {
  const { mqoa, ...peers } = results;
  for (const work of Object.keys(mqoa)) {
    for (const [peer, figures] of Object.entries(peers)) {
      if (!(work in figures)) continue;
      report({
        work: title.replace("%", work),
        unit: "/s",
        ours: mqoa[work],
        peer,
        peerFigure: figures[work],
        atLeast: targets[peer]?.[work],
      });
    }
  }
}

async function withLmdb(folder, work) {
  const db = openLmdb({
    path: join(folder, "lmdb"),
    noSync: true,
    useWritemap: true,
    encoding: "binary",
    keyEncoding: "uint32",
    mapSize: 2 ** 32,
  });
  try {
    return await work(db);
  } finally {
    await db.close();
  }
}

function express(body, count, backlog) {
  return {
    mqoa: async () => {
      const { writer, reader } = newQueue();
      sendMany(writer, backlog, body);
      return {
        Send: await rate(count, () => sendMany(writer, count, body)),
        Receive: await rate(count, () => receiveMany(reader, count, body.length)),
      };
    },
    "lmdb-js": (folder) =>
      withLmdb(folder, async (db) => {
        db.transactionSync(() => {
          for (let key = 0; key < backlog; key++) db.putSync(key, body);
        });
        const few = Math.min(count, 50_000);
        return {
          Send: await rate(few, () => {
            for (let key = backlog; key < backlog + few; key++) db.putSync(key, body);
          }),
          Receive: await rate(few, () => {
            for (let key = 0; key < few; key++) {
              db.transactionSync(() => {
                check(db.getBinary(key), body.length);
                db.removeSync(key);
              });
            }
          }),
        };
      }),
  };
}

const redisLists = (folder) =>
  withRedis(folder, "no", async (redis) => ({
    Send: await rate(100_000, () => inFlight(100_000, () => redis.rpush("q", BODY))),
    Receive: await rate(100_000, () => inFlight(100_000, async () => check(await redis.lpopBuffer("q"), BODY.length))),
  }));

if (!hasRedis) skipped("Beside Redis", "redis-server is not installed");
rows(await contest({ ...express(BODY, 300_000, 0), ...(hasRedis && { Redis: redisLists }) }), "Express %, 256 B", {
  "lmdb-js": { Send: 3, Receive: 3 },
  Redis: { Send: 2, Receive: 2 },
});
rows(await contest(express(BODY, 300_000, 1_000_000), 3), "Express %, a million waiting", {});
for (const [name, size, count] of [
  ["16 B", 16, 300_000],
  ["4 KB", 4096, 40_000],
  ["64 KB", 65_536, 3000],
  ["1 MB", 2 ** 20, 200],
]) {
  rows(await contest(express(randomBytes(size), count, 0), 3), `Express %, ${name}`, {});
}

for (const [name, backlog] of [
  ["10,000", 10_000],
  ["a million", 1_000_000],
]) {
  const picks = Array.from({ length: 300_000 }, () => Math.floor(Math.random() * backlog));
  const results = await contest(
    {
      mqoa: async () => {
        const { writer, reader } = newQueue();
        sendMany(writer, backlog, BODY);
        const all = [reader.PeekFirstByLookupId().LookupId];
        while (all.length < backlog) all.push(reader.PeekNextByLookupId(all.at(-1)).LookupId);
        const ids = JSON.parse(JSON.stringify(picks.map((pick) => all[pick])));
        return {
          PeekByLookupId: await rate(ids.length, () => {
            for (const id of ids) check(reader.PeekByLookupId(id).Body, BODY.length);
          }),
        };
      },
      "lmdb-js": (folder) =>
        withLmdb(folder, async (db) => {
          db.transactionSync(() => {
            for (let key = 0; key < backlog; key++) db.putSync(key, BODY);
          });
          return {
            PeekByLookupId: await rate(picks.length, () => {
              for (const key of picks) check(db.getBinary(key), BODY.length);
            }),
          };
        }),
    },
    3,
  );
  rows(results, `% at random among ${name}`, { "lmdb-js": { PeekByLookupId: 1 } });
}

function sqliteQueue(folder) {
  const db = new Database(join(folder, "queue.db"));
  db.pragma("journal_mode = WAL");
  db.pragma("synchronous = FULL");
  db.exec("CREATE TABLE queue (id INTEGER PRIMARY KEY, body BLOB)");
  const insert = db.prepare("INSERT INTO queue (body) VALUES (?)");
  const remove = db.prepare("DELETE FROM queue WHERE id = (SELECT min(id) FROM queue) RETURNING body").pluck();
  const repeat = (count, step) => {
    for (let i = 0; i < count; i++) step();
  };
  return { db, repeat, send: () => insert.run(BODY), receive: () => check(remove.get(), BODY.length) };
}

/** The disk's own limit: bodies alone, over blocks that are written already, which is the fastest that a sync gets. */
async function bareSyncs(folder, syncs, bodiesEach) {
  const bytes = Buffer.concat(Array(bodiesEach).fill(BODY));
  const file = openSync(join(folder, "bare"), "w");
  for (let page = 0; page < (syncs * bytes.length) / 4096; page++) writeSync(file, Buffer.alloc(4096));
  fsyncSync(file);
  const Send = await rate(syncs * bodiesEach, () => {
    for (let i = 0; i < syncs; i++) {
      writeSync(file, bytes, 0, bytes.length, i * bytes.length);
      fdatasyncSync(file);
    }
  });
  closeSync(file);
  return { Send };
}

const SYNCED = 2000;
const recoverable = await contest(
  {
    mqoa: async () => {
      const { writer, reader } = newQueue();
      return {
        Send: await rate(SYNCED, () => sendMany(writer, SYNCED, BODY, 1)),
        Receive: await rate(SYNCED, () => receiveMany(reader, SYNCED, BODY.length)),
      };
    },
    "write + fdatasync": (folder) => bareSyncs(folder, SYNCED, 1),
    "better-sqlite3": async (folder) => {
      const { db, repeat, send, receive } = sqliteQueue(folder);
      const result = {
        Send: await rate(SYNCED, () => repeat(SYNCED, send)),
        Receive: await rate(SYNCED, () => repeat(SYNCED, receive)),
      };
      db.close();
      return result;
    },
  },
  7,
);
rows(recoverable, "Recoverable %, one at a time", {
  "write + fdatasync": { Send: 0.9 },
  "better-sqlite3": { Send: 1.2 },
});

const BATCHES = 600;
const transactions = await contest({
  mqoa: async () => {
    const { writer, reader } = newQueue("q", { transactional: true });
    const dispenser = new MSMQTransactionDispenser();
    const each = (work) =>
      rate(BATCHES * 100, () => {
        for (let i = 0; i < BATCHES; i++) {
          const transaction = dispenser.BeginTransaction();
          work(transaction);
          transaction.Commit();
        }
      });
    return {
      Send: await each((transaction) => sendMany(writer, 100, BODY, 1, transaction)),
      Receive: await each((Transaction) => receiveMany(reader, 100, BODY.length, { Transaction, ReceiveTimeout: 0 })),
    };
  },
  "better-sqlite3": async (folder) => {
    const { db, repeat, send, receive } = sqliteQueue(folder);
    const each = (step) =>
      rate(BATCHES * 100, () =>
        repeat(
          BATCHES,
          db.transaction(() => repeat(100, step)),
        ),
      );
    const result = { Send: await each(send), Receive: await each(receive) };
    db.close();
    return result;
  },
  "write + fdatasync": (folder) => bareSyncs(folder, BATCHES, 100),
});
rows(transactions, "%, in transactions of 100", { "better-sqlite3": { Send: 2, Receive: 2 } });

if (hasRedis) {
  const count = 100_000;
  const results = await contest({
    mqoa: async () => {
      const { writer, reader } = newQueue();
      const send = () => {
        const message = new MSMQMessage();
        message.Body = BODY;
        message.Delivery = 1;
        return message.SendAsync(writer);
      };
      return {
        SendAsync: await rate(count, () => inFlight(count, send)),
        ReceiveAsync: await rate(count, () =>
          inFlight(count, async () => check((await reader.ReceiveAsync()).Body, BODY.length)),
        ),
      };
    },
    "Redis, appendfsync always": (folder) =>
      withRedis(folder, "always", async (redis) => ({
        SendAsync: await rate(count, () => inFlight(count, () => redis.rpush("q", BODY))),
        ReceiveAsync: await rate(count, () =>
          inFlight(count, async () => check(await redis.lpopBuffer("q"), BODY.length)),
        ),
      })),
  });
  rows(results, "Recoverable %, 256 in flight", { "Redis, appendfsync always": { SendAsync: 2 } });
}
