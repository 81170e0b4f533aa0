// End to end between two computers on loopback: a program sends on one, two services carry, a program receives on the
// other. The brokers have one hop less, and the same program publishes and consumes.
// To run only some parts: node network.bench.js PART...
import { Client } from "undici";
import * as mq from "../../dist/index.js";
import { encodeEntity } from "../../dist/wire/srmp/index.js";
import { MQOA, NAMES, Network, until } from "../net/computers.js";
import { strangersMessage } from "../net/stand-ins.js";
import { startNats, startRabbitMq } from "./brokers.js";
import { rate, report, sideBySide, skipped } from "./harness.js";
import { inFlight, reportGrowth, runParts } from "./parts.js";

const WIDTH = 256;
const ROUNDS = 3;
const SMALL = Buffer.alloc(256, "m");
const LARGE = Buffer.alloc(64 * 1024, "m");
const LARGEST = Buffer.alloc(4_000_000, "m");

const BARE_SERVER = `
  const server = require("node:http").createServer((request, response) => request.resume().on("end", () => response.end()));
  server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ msg: "listening", ports: { http: server.address().port } })));`;

const network = new Network();
const [alpha, beta, bare] = ["alpha", "beta", "bare"].map((name) => network.computer(name));
const serve = (computer, ...args) =>
  computer.spawn(MQOA, "serve", "--tcp-port", "0", "--http-port", "0", "--console-port", "off", ...args);

function route(protocol, transactional) {
  const name = `${protocol}-${transactional}`;
  beta.create(`private$\\${name}`, { transactional });
  const transaction = transactional ? mq.MQ_SINGLE_MESSAGE : mq.MQ_NO_TRANSACTION;
  const formatName = NAMES[protocol]("beta", name);
  const [out, arrived] = [
    alpha.open(formatName, mq.MQ_SEND_ACCESS),
    beta.open(`private$\\${name}`, mq.MQ_RECEIVE_ACCESS),
  ];
  const send = (count, Body) => {
    const message = Object.assign(new mq.MSMQMessage(), { Body });
    return inFlight(WIDTH, count, () => message.SendAsync(out, transaction));
  };
  // Each receive of a recoverable message waits for a sync, which those in flight share.
  const receive = (count) => inFlight(transactional ? WIDTH : 1, count, () => arrived.ReceiveAsync());
  return {
    endToEnd: (count, body) => () => rate(count, () => Promise.all([send(count, body), receive(count)])),
    /** Queues the messages, and gives the delivery. */
    async backlog(count, body) {
      const outgoing = alpha.manage(formatName);
      arrived.Purge();
      outgoing.Pause();
      await send(count, body);
      return () => {
        outgoing.Resume();
        return until(() => outgoing.MessageCount === 0, 600_000);
      };
    },
  };
}

/** Posts an SRMP message over one pipelined connection, as the service does. */
async function postToBareServer(count) {
  const { bytes: body } = encodeEntity({ message: strangersMessage({ body: SMALL }) });
  const client = new Client(`http://127.0.0.1:${bare.ports.http}`, { pipelining: WIDTH });
  const post = () =>
    new Promise((resolve, reject) => {
      const handler = { onRequestStart() {}, onResponseEnd: resolve, onResponseError: (_, error) => reject(error) };
      client.dispatch({ method: "POST", path: "/", body, idempotent: true, blocking: false }, handler);
    });
  const figure = await rate(count, () => inFlight(WIDTH, count, post));
  await client.close();
  return figure;
}

/** Reports against the fastest of the peers that are installed. */
async function compare(work, ours, startingPeers, atLeast) {
  const peers = await startingPeers;
  const present = Object.entries(peers).filter(([, run]) => run);
  const { mqoa, ...figures } = await sideBySide({ mqoa: ours, ...Object.fromEntries(present) }, ROUNDS);
  const [peer, peerFigure] = Object.entries(figures).sort(([, a], [, b]) => b - a)[0] ?? [];
  report({ work, unit: "/s", ours: mqoa, peer, peerFigure, atLeast: peer && atLeast });
  for (const [name, run] of Object.entries(peers)) if (!run) skipped(`${work}, against ${name}`, "it is not installed");
}

/** One message through each of many outgoing queues. */
function throughQueues(count) {
  const names = Array.from({ length: count }, (_, index) => `q${count}-${index}`);
  for (const name of names) beta.create(`private$\\${name}`);
  return async () => {
    for (const name of names) alpha.send(NAMES.binary("beta", name), { Body: SMALL });
    for (const name of names) await until(() => beta.count(`private$\\${name}`) === 1, 600_000);
  };
}

let starting;
/** They start when a part first needs them. */
function brokers() {
  starting ??= Promise.all([startRabbitMq(WIDTH), startNats(WIDTH)]);
  return starting;
}
const through = (broker, count, body, persistent) =>
  broker && (() => rate(count, () => broker.move(count, body, persistent)));
async function unsynced(count, body) {
  const [rabbit, nats] = await brokers();
  return { RabbitMQ: through(rabbit, count, body, false), "NATS JetStream": through(nats, count, body) };
}
const persistent = async () => ({ "RabbitMQ, persistent": through((await brokers())[0], 20_000, SMALL, true) });
try {
  await Promise.all([serve(beta), bare.spawn("-e", BARE_SERVER)]);
  await serve(alpha, "--peer", beta.asPeer());
  const [express, transactional, srmp] = [route("binary", false), route("binary", true), route("SRMP", false)];

  const bareServer = { "bare Node HTTP server": () => postToBareServer(100_000) };

  await runParts({
    express: () =>
      compare("Express, binary protocol, 256 B", express.endToEnd(100_000, SMALL), unsynced(30_000, SMALL), 2),
    large: () => compare("Express, binary protocol, 64 KB", express.endToEnd(6000, LARGE), unsynced(6000, LARGE)),
    transactional: () =>
      compare("Transactional, binary protocol, 256 B", transactional.endToEnd(50_000, SMALL), persistent(), 2),
    srmp: () => compare("Express, SRMP, 256 B", srmp.endToEnd(100_000, SMALL), bareServer, 0.5),
    async backlog() {
      await reportGrowth("Binary protocol, a backlog of", 1_000_000, (count) => express.backlog(count, SMALL));
      await reportGrowth("SRMP, a backlog of", 100_000, (count) => srmp.backlog(count, SMALL));
    },
    async largest() {
      await reportGrowth("Binary protocol, a backlog of 4 MB bodies,", 200, (count) => express.backlog(count, LARGEST));
      await reportGrowth("SRMP, a backlog of 4 MB bodies,", 200, (count) => srmp.backlog(count, LARGEST));
    },
    queues: () => reportGrowth("A message through each outgoing queue of", 10_000, throughQueues),
  });
} finally {
  await Promise.all([network.close(), ...((await starting) ?? []).map((broker) => broker?.stop())]);
}
