// mqoa beside pg-boss and graphile-worker, on one throwaway server with fsync and synchronous commits on.
// To run only some parts: node postgres.bench.js PART...
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { PgBoss } from "pg-boss";
import * as mqoa from "../../dist/index.js";
import { binaries, NOT_INSTALLED, startCluster } from "../support/postgres.js";
import { rate, report, scratch, sideBySide, skipped } from "./harness.js";
import { inFlight, runParts } from "./parts.js";

if (!binaries) {
  skipped("PostgreSQL", NOT_INSTALLED);
  process.exit();
}

const IN_FLIGHT = 256;
const ROUNDS = 3;
const cluster = await startCluster();
const connectionString = cluster.base();
Object.assign(process.env, { MQOA_HOME: scratch(), MQOA_STORE: connectionString });

async function repeat(count, work) {
  for (let i = 0; i < count; i++) await work();
}

function openQueue(name, bytes, transactional = false) {
  const info = Object.assign(new mqoa.MSMQQueueInfo(), { PathName: `.\\private$\\${name}` });
  info.Create(transactional);
  const [outbox, inbox] = [mqoa.MQ_SEND_ACCESS, mqoa.MQ_RECEIVE_ACCESS].map((access) => info.Open(access, 0));
  const Body = Buffer.alloc(bytes, "x");
  const message = () => Object.assign(new mqoa.MSMQMessage(), { Body, Delivery: mqoa.MQMSG_DELIVERY_RECOVERABLE });
  const inHundreds = (count, work) =>
    repeat(count / 100, () => {
      const transaction = new mqoa.MSMQTransactionDispenser().BeginTransaction();
      for (let i = 0; i < 100; i++) work(transaction);
      transaction.Commit();
    });
  return {
    send: (count) => repeat(count, () => message().Send(outbox)),
    receive: (count) => repeat(count, () => inbox.Receive().Body),
    sendMany: (count) => inFlight(IN_FLIGHT, count, () => message().SendAsync(outbox)),
    receiveMany: (count) => inFlight(IN_FLIGHT, count, async () => (await inbox.ReceiveAsync()).Body),
    sendHundreds: (count) => inHundreds(count, (transaction) => message().Send(outbox, transaction)),
    receiveHundreds: (count) =>
      repeat(count / 100, async () => {
        const Transaction = new mqoa.MSMQTransactionDispenser().BeginTransaction();
        await Promise.all(Array.from({ length: 100 }, async () => (await inbox.ReceiveAsync({ Transaction })).Body));
        await Transaction.CommitAsync();
      }),
  };
}

const boss = new PgBoss({ connectionString, supervise: false, schedule: false });
await boss.start();
await boss.createQueue("q");
const logger = new Logger(() => () => {});
const graphile = await makeWorkerUtils({ connectionString, logger, maxPoolSize: 10 });
await graphile.migrate();

const data = { body: "x".repeat(256) };
const bossInsert = (size) => (count) => repeat(count / size, () => boss.insert("q", new Array(size).fill({ data })));
const graphileAdd = (size) => (count) =>
  repeat(count / size, () => graphile.addJobs(new Array(size).fill({ identifier: "t", payload: data })));
const bossFetch = (batchSize) => (count) =>
  repeat(count / batchSize, async () => {
    const jobs = await boss.fetch("q", { batchSize });
    await boss.complete(
      "q",
      jobs.map(({ id }) => id),
    );
  });

const hasJobs = async (client) => (await client.query("select from graphile_worker._private_jobs limit 1")).rowCount;

/** Jobs a second, from the first until the last is removed, so that starting and stopping are not counted. */
async function graphileRun(count, concurrency) {
  const worker = concurrency > 1 ? { localQueue: { size: concurrency }, completeJobBatchDelay: 0 } : {};
  let [done, start, finish] = [0, 0, null];
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  function t() {
    start ||= performance.now();
    if (++done === count) finish();
  }
  const options = { connectionString, logger, concurrency, noHandleSignals: true, preset: { worker } };
  const runner = await run({ ...options, taskList: { t } });
  await finished;
  // A worker takes its next job without waiting for the last one's removal.
  while (await graphile.withPgClient(hasJobs));
  const end = performance.now();
  await runner.stop();
  return (count / (end - start)) * 1000;
}

/** Each contender sends `count` messages and then receives them. The target is against the better peer. */
async function compare(work, count, atLeast, ours, peers, concurrency) {
  const figures = await sideBySide(
    {
      send: () => rate(count, () => ours.send(count)),
      receive: () => rate(count, () => ours.receive(count)),
      "send pg-boss": async () => {
        await boss.deleteAllJobs("q");
        return rate(count, () => peers.bossSend(count));
      },
      "send graphile-worker": () => rate(count, () => peers.graphileSend(count)),
      // The peers' plans rest on statistics, which autovacuum would be a minute late with.
      tend: () => rate(1, () => cluster.query("vacuum analyze")),
      "receive pg-boss": () => rate(count, () => bossFetch(concurrency)(count)),
      "receive graphile-worker": () => graphileRun(count, concurrency),
    },
    ROUNDS,
  );
  for (const verb of ["send", "receive"]) {
    const of = (peer) => figures[`${verb} ${peer}`];
    const [peer, other] = ["pg-boss", "graphile-worker"].sort((a, b) => of(b) - of(a));
    const row = { work: `${verb}, ${work}`, unit: "/s", ours: figures[verb] };
    report({ ...row, peer, peerFigure: of(peer), atLeast });
    report({ ...row, peer: other, peerFigure: of(other) });
  }
}

const plain = openQueue("plain", 256);
const transactional = openQueue("transactional", 256, true);
const singly = {
  bossSend: (count) => repeat(count, () => boss.send("q", data)),
  graphileSend: (count) => repeat(count, () => graphile.addJob("t", data)),
};
// The peers' best way with many messages is one call for a list of them.
const inLists = (size) => ({ bossSend: bossInsert(size), graphileSend: graphileAdd(size) });

const many = { send: plain.sendMany, receive: plain.receiveMany };
const hundreds = { send: transactional.sendHundreds, receive: transactional.receiveHundreds };

async function largeBodies() {
  const large = openQueue("large", 1024 * 1024);
  const mebibytes = await sideBySide(
    { send: () => rate(20, () => large.send(20)), receive: () => rate(20, () => large.receive(20)) },
    ROUNDS,
  );
  for (const [verb, ours] of Object.entries(mebibytes)) report({ work: `${verb}, 1 MiB bodies`, unit: "/s", ours });
}

async function millionWaiting() {
  const deep = openQueue("deep", 256);
  const cost = (queue) => async () => 1e6 / (await rate(300, () => queue.send(300).then(() => queue.receive(300))));
  const before = await sideBySide({ empty: cost(deep) });
  await deep.sendMany(1_000_000);
  await deep.receiveMany(50_000);
  await deep.sendMany(50_000);
  await cluster.query("checkpoint");
  const after = await sideBySide({ full: cost(deep) });
  const work = "send and receive, a million waiting";
  report({ work, unit: " µs", ours: after.full, peer: "an empty store", peerFigure: before.empty, atMost: 2 });
}

await runParts({
  single: () => compare("one at a time", 1000, 1, plain, singly, 1),
  flight: () => compare("256 in flight", 60 * IN_FLIGHT, 2, many, inLists(IN_FLIGHT), IN_FLIGHT),
  hundreds: () => compare("in transactions of 100", 12_000, 2, hundreds, inLists(100), 100),
  large: largeBodies,
  million: millionWaiting,
});

mqoa.shutdown();
await Promise.all([boss.stop(), graphile.release()]);
