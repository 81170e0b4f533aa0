// Three computers send each other transactional messages while services are killed and connections break.
// `npm run test:network` runs the long form: node test/net/history.js [MESSAGES] [SEED]
import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { MQ_RECEIVE_ACCESS, MQ_SEND_ACCESS, MSMQMessage, MSMQTransactionDispenser } from "mqoa";
import { NAMES, Network, until } from "./computers.js";
import { FaultyLink } from "./faulty-link.js";

export const FAULTS = [
  "kill the sender",
  "kill the receiver",
  "drop",
  "delay",
  "lost acknowledgments",
  "half-open",
  "late arrival",
];
const LIMITS = { confirmMs: 600, stallMs: 2000, firstRetryMs: 10, longestRetryMs: 100 };
const SMALLEST_PACKET_BYTES = 200;
const PATIENCE_MS = 300_000;

function seededRandom(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48_271) % 0x7fff_ffff;
    return state % below;
  };
}

/** Throws if a message is lost, doubled or out of order. Every fault strikes while messages are on the wire. */
export async function runHistory({ protocol, messages, rounds, seed }) {
  const network = new Network();
  try {
    return await exchange(network, protocol, messages, rounds, seededRandom(seed));
  } finally {
    await network.close();
  }
}

async function exchange(network, protocol, messages, rounds, random) {
  const scheme = protocol === "binary" ? "tcp" : "http";
  const computers = ["alpha", "beta", "gamma"].map((name) => network.computer(name));
  const routes = computers.flatMap((from) =>
    computers.filter((to) => to !== from).map((to) => ({ from, to, sent: 0 })),
  );
  for (const route of routes) {
    route.link = new FaultyLink(() => route.to.ports[scheme]);
    route.peer = route.to.asPeer({ [scheme]: await network.listen(route.link.server) });
    network.atClose(() => route.link.close());
    route.path = `private$\\from-${route.from.name}`;
    route.name = NAMES[protocol](route.to.name, `from-${route.from.name}`);
    route.to.create(route.path, { transactional: true });
  }

  const services = new Map();
  const restart = async (computer) => {
    await services.get(computer)?.kill();
    const peers = routes.filter(({ from }) => from === computer).map(({ peer }) => peer);
    const options = JSON.stringify({ peers, limits: LIMITS });
    services.set(computer, await computer.spawn(join(import.meta.dirname, "service-process.js"), options));
  };
  await Promise.all(computers.map(restart));
  for (const route of routes) route.queue = route.from.open(route.name, MQ_SEND_ACCESS);

  const perRound = Math.ceil(messages / rounds / routes.length);
  const struck = Object.fromEntries(FAULTS.map((fault) => [fault, 0]));
  for (let round = 0; round < rounds; round++) {
    const fault = FAULTS[round % FAULTS.length];
    const victim = routes[random(routes.length)];
    const sprung = victim.link.after(random(perRound * SMALLEST_PACKET_BYTES));
    for (const route of routes) await sendSome(route, perRound, random);
    (await sprung)(fault);
    if (fault.startsWith("kill")) await restart(fault === "kill the sender" ? victim.from : victim.to);
    struck[fault]++;
  }

  await until(() => routes.every(({ from, name }) => from.count(name) === 0), PATIENCE_MS);
  for (const route of routes) checkArrivals(route);
  for (const computer of computers) deepStrictEqual(computer.count(computer.system("REFUSED")), 0);
  return { delivered: routes.reduce((sum, { sent }) => sum + sent, 0), struck };
}

async function sendSome(route, count, random) {
  for (const end = route.sent + count; route.sent < end; ) {
    const transaction = route.from.run(() => new MSMQTransactionDispenser().BeginTransaction());
    for (let left = Math.min(1 + random(40), end - route.sent); left > 0; left--) {
      const properties = { AppSpecific: route.sent, Body: `message ${route.sent++}`.padEnd(30 + random(200)) };
      Object.assign(new MSMQMessage(), properties).Send(route.queue, transaction);
    }
    await transaction.CommitAsync();
  }
}

function checkArrivals({ to, path, sent }) {
  const queue = to.open(path, MQ_RECEIVE_ACCESS);
  let count = 0;
  for (
    let message = queue.PeekCurrent({ ReceiveTimeout: 0 });
    message;
    message = queue.PeekNext({ ReceiveTimeout: 0 })
  ) {
    deepStrictEqual([message.AppSpecific, message.Body.trim()], [count, `message ${count++}`]);
  }
  deepStrictEqual(count, sent);
}

if (process.argv[1] === import.meta.filename) {
  const [messages = 100_000, seed = 1] = process.argv.slice(2).map(Number);
  for (const protocol of Object.keys(NAMES)) {
    const { delivered, struck } = await runHistory({ protocol, messages, rounds: 10 * FAULTS.length, seed });
    console.log(`${protocol}: ${delivered} messages arrived once each and in order, through`, struck);
  }
}
