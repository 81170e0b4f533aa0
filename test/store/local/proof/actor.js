// One user of a store, in a process or a thread, that writes down what it is about to do and what it was told is done.
import { existsSync, openSync, writeSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { join } from "node:path";
import { parentPort } from "node:worker_threads";
import { bodyOf, idOf, seeded } from "../support.js";
import { connect, QUEUES } from "./clients.js";

const { role, name, home, via, seed, suicidal } = JSON.parse(process.argv[2]);
const random = seeded(seed);
const diary = openSync(join(home, "diaries", name), "a");
const note = (...words) => writeSync(diary, `${words.join(" ")}\n`);
const ending = () => existsSync(join(home, "end"));

// A kill at a random time seldom falls inside the short steps of beginning or retiring a segment, so some aim there.
function intercept(call) {
  if (random.chance(call === "write" || call === "sync" ? 0.002 : 0.1)) process.kill(process.pid, "SIGKILL");
  return 0;
}

const client = await connect(via, home, suicidal ? { intercept } : {});
const sizes = via === "classes" ? [16, 256, 256, 4000, 60_000] : [16, 256, 256, 1000, 5000];
let count = 0;
const newBody = () => bodyOf(`${name}.${count++}`, random.pick(sizes));

function receiveSome(transaction, queue) {
  const bodies = [];
  for (let wanted = 1 + random.below(6); wanted > 0; wanted--) {
    const body = transaction.receive(queue, bodies.length > 0 ? 0 : 20);
    if (body) bodies.push(body);
    else break;
  }
  return bodies;
}

function finish(transaction, verb, bodies) {
  if (bodies.length === 0 || random.chance(0.1)) transaction.abort();
  else {
    note(`${verb}?`, ...bodies.map(idOf));
    transaction.commit();
    note(verb, ...bodies.map(idOf));
  }
  return bodies.length > 0;
}

/** Each does one step, and says whether it found anything to do. */
const roles = {
  sender() {
    const body = newBody();
    note("sent?", idOf(body));
    client.send("plain", body, random.chance(0.1));
    note("sent", idOf(body));
  },
  receiver() {
    note("got?");
    const body = client.receive("plain", 20);
    note("got", ...(body ? [idOf(body)] : []));
    return body !== null;
  },
  producer() {
    const transaction = client.begin();
    const bodies = [newBody(), newBody(), newBody()];
    for (const body of bodies) transaction.send("in", body);
    finish(transaction, "produced", bodies);
  },
  mover() {
    const transaction = client.begin();
    const bodies = receiveSome(transaction, "in");
    for (const body of bodies) transaction.send("out", body);
    return finish(transaction, "moved", bodies);
  },
  consumer() {
    const transaction = client.begin();
    return finish(transaction, "consumed", receiveSome(transaction, "out"));
  },
};

if (role === "creator") client.create();
else if (role === "auditor") {
  for (const queue of QUEUES) {
    for (let body = client.receive(queue, 0); body; body = client.receive(queue, 0)) note(`left-${queue}`, idOf(body));
  }
} else {
  // Busy actors would otherwise starve the one that is starting.
  setPriority(Math.min(19, getPriority() + 8));
  if (parentPort) parentPort.postMessage("ready");
  else writeSync(1, "ready");
  while (roles[role]() || !ending());
}
