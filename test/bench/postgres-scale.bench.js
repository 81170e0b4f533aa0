// Large jobs on PostgreSQL: time should grow no faster than the job.
// To run only some parts: node postgres-scale.bench.js PART...
import { MSMQApplication, MSMQMessage, MSMQTransactionDispenser, shutdown } from "../../dist/index.js";
import { MQOA, NAMES, Network, until } from "../net/computers.js";
import { binaries, NOT_INSTALLED, startCluster } from "../support/postgres.js";
import { scratch, skipped } from "./harness.js";
import { inFlight, reportGrowth, runParts } from "./parts.js";
import { check, NOW, newQueue, queueInfo, receiveMany, SEND, sendMany } from "./queues.js";

if (!binaries) {
  skipped("PostgreSQL", NOT_INSTALLED);
  process.exit();
}

const BODY = Buffer.alloc(256, 1);
const LARGE = Buffer.alloc(4_000_000, 1);
const cluster = await startCluster();
const network = new Network();
process.env.MQOA_HOME = scratch();

/** Each size has a new store. */
function growth(title, count, prepare) {
  return () =>
    reportGrowth(title, count, (size) => {
      shutdown();
      process.env.MQOA_STORE = cluster.fresh();
      return prepare(size);
    });
}

async function loaded(count, properties = {}, transactional = false) {
  const { writer, reader } = newQueue("q", { transactional });
  const message = Object.assign(new MSMQMessage(), { Body: BODY }, properties);
  if (transactional) inTransaction((transaction) => sendMany(writer, count, BODY, 1, transaction));
  else await inFlight(1000, count, () => message.SendAsync(writer));
  return reader;
}

function inTransaction(work, end = "Commit") {
  const transaction = new MSMQTransactionDispenser().BeginTransaction();
  work(transaction);
  transaction[end]();
}

const receiveInTransaction = (end) => async (count) => {
  const reader = await loaded(count, {}, true);
  return async () => {
    const Transaction = new MSMQTransactionDispenser().BeginTransaction();
    await inFlight(256, count, async () => check((await reader.ReceiveAsync({ Transaction })).Body, BODY.length));
    Transaction[end]();
  };
};

await runParts({
  bodies: growth("Send and receive 4 MB bodies,", 100, (count) => {
    const { writer, reader } = newQueue();
    return () => {
      sendMany(writer, count, LARGE, 1);
      receiveMany(reader, count, LARGE.length);
    };
  }),
  queues: growth("Create, send to and list queues,", 10_000, (count) => () => {
    for (let i = 0; i < count; i++) {
      const info = queueInfo(`q${i}`);
      info.Create();
      const writer = info.Open(SEND, 0);
      sendMany(writer, 1, BODY);
      writer.Close();
    }
    check(new MSMQApplication().ActiveQueues, count);
  }),
  send: growth("A transaction that sends", 100_000, (count) => {
    const { writer } = newQueue("q", { transactional: true });
    return () => inTransaction((transaction) => sendMany(writer, count, BODY, 1, transaction));
  }),
  commit: growth("A transaction that receives", 100_000, receiveInTransaction("Commit")),
  abort: growth("A transaction that receives and aborts", 100_000, receiveInTransaction("Abort")),
  purge: growth("Purge of", 200_000, async (count) => {
    const reader = await loaded(count);
    return () => reader.Purge();
  }),
  walk: growth("Cursor walk of", 20_000, async (count) => {
    const reader = await loaded(count);
    return () => {
      for (let each = reader.PeekCurrent(); each; ) each = reader.PeekNext(NOW);
    };
  }),
  expiry: growth("Expiry at once of", 100_000, async (count) => {
    const MaxTimeToReceive = 1 + Math.ceil(count / 40_000);
    const reader = await loaded(count, { MaxTimeToReceive });
    // Blocks, so that nothing expires early.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 * MaxTimeToReceive);
    return () => {
      if (reader.Peek(NOW)) throw new Error("A message did not expire.");
    };
  }),
  backlog: growth("From one store to another, a backlog of", 300_000, async (count) => {
    await network.close();
    const [alpha, beta] = ["alpha", "beta"].map((name) => network.computer(name, { MQOA_STORE: cluster.fresh() }));
    const serve = [MQOA, "serve", "--tcp-port", "0", "--http-port", "off", "--console-port", "off"];
    beta.create("private$\\q");
    await beta.spawn(...serve);
    await alpha.spawn(...serve, "--peer", beta.asPeer());
    const name = NAMES.binary("beta", "q");
    const [outgoing, writer] = [alpha.manage(name), alpha.open(name, SEND)];
    outgoing.Pause();
    const message = Object.assign(new MSMQMessage(), { Body: BODY });
    await inFlight(1000, count, () => message.SendAsync(writer));
    return () => {
      outgoing.Resume();
      return until(() => outgoing.MessageCount === 0, 600_000);
    };
  }),
});
await network.close();
