import { strict as assert } from "node:assert";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { freshFolder, seeded } from "../support.js";

const ACTOR = join(import.meta.dirname, "actor.js");
const ROLES = ["sender", "sender", "receiver", "receiver", "producer", "mover", "mover", "consumer"];
const PATIENCE_MS = 45_000;
/** Each actor is process 1 of a namespace of its own. */
const UNSHARE = [...(process.getuid() === 0 ? [] : ["--map-root-user"]), "--pid", "--fork", "--kill-child"];

export const hasPidNamespaces = () => spawnSync("unshare", [...UNSHARE, "true"]).status === 0;

function start(where, plan) {
  const argv = [JSON.stringify(plan)];
  if (where === "thread") {
    const worker = new Worker(ACTOR, { argv, env: { ...process.env, MQOA_HOME: plan.home } });
    const ended = new Promise((resolve) => worker.on("error", resolve).on("exit", () => resolve(null)));
    const ready = new Promise((resolve) => worker.once("message", resolve));
    return { ready: Promise.race([ready, ended]), ended, kill: () => worker.terminate(), signal() {} };
  }
  const command = [...(where === "namespace" ? ["unshare", ...UNSHARE] : []), process.execPath, ACTOR, ...argv];
  const child = spawn(command[0], command.slice(1), { stdio: ["ignore", "pipe", "pipe"] });
  let complaint = "";
  child.stderr.on("data", (text) => (complaint += text));
  const ended = once(child, "close").then(([code, signal]) => {
    return code === 0 || signal === "SIGKILL"
      ? null
      : new Error(`${plan.name} ended with ${code ?? signal}: ${complaint}`);
  });
  const signal = (name) => child.kill(name);
  return { ready: Promise.race([once(child.stdout, "data"), ended]), ended, kill: () => signal("SIGKILL"), signal };
}

async function inTime(promise, what) {
  const done = new AbortController();
  const late = setTimeout(PATIENCE_MS, null, done).then(() => assert.fail(`Left blocked: ${what}`), Boolean);
  try {
    return await Promise.race([promise, late]);
  } finally {
    done.abort();
  }
}

/**
 * Runs actors on one store, `where` being "process", "namespace" or "thread", and kills one after another. The
 * survivors then finish the work, and all diaries are compared. The seed fixes the choices, but not the timing.
 */
export async function killHistory({ via, where, kills, seed, stopMs = 0 }) {
  const random = seeded(seed);
  const home = freshFolder();
  mkdirSync(join(home, "diaries"));
  let born = 0;
  const launch = (role, mayDie = false) => {
    const suicidal = mayDie && via === "store" && where === "process" && random.chance(0.5);
    return {
      role,
      suicidal,
      ...start(where, { role, name: role + born++, home, via, suicidal, seed: random.below(1e9) }),
    };
  };
  const end = async (actor) => assert.ifError(await inTime(actor.ended, actor.role));

  await end(launch("creator"));
  const actors = ROLES.map((role) => launch(role));
  const replace = async (indexes, mayDie) => {
    for (const index of indexes) actors[index].kill();
    for (const index of indexes) await end(actors[index]);
    for (const index of indexes) actors[index] = launch(ROLES[index], mayDie);
  };
  try {
    for (let killed = 0; killed < kills; ) {
      // Now and then all die together, or one dies while it opens the store.
      const victims = random.chance(0.03) ? [...actors.keys()] : [random.below(actors.length)];
      if (random.chance(0.9)) await inTime(actors[victims[0]].ready, "opening");
      await setTimeout(random.below(40));
      await replace(victims, true);
      killed += victims.length;
      if (stopMs > 0) await stopOne(random.pick(actors), stopMs);
    }
    await replace([...actors.keys()].filter((index) => actors[index].suicidal));
    await inTime(Promise.all(actors.map(({ ready }) => ready)), "opening");
    writeFileSync(join(home, "end"), "");
    for (const actor of actors) await end(actor);
    await end(launch("auditor"));
  } finally {
    for (const actor of actors) actor.kill();
  }
  return checkHistory(join(home, "diaries"));
}

async function stopOne(actor, ms) {
  await inTime(actor.ready, "opening");
  actor.signal("SIGSTOP");
  await setTimeout(ms);
  actor.signal("SIGCONT");
}

function readDiaries(folder) {
  return readdirSync(folder).map((name) => {
    const lines = readFileSync(join(folder, name), "latin1").split("\n").slice(0, -1);
    return lines.map((line) => line.split(" ")).map(([verb, ...ids]) => ({ verb, ids }));
  });
}

/** Gives the number of messages that were acknowledged. */
function checkHistory(folder) {
  const diaries = readDiaries(folder);
  const notes = groupByVerb(diaries.flat());
  const all = (...verbs) => verbs.flatMap((verb) => (notes.get(verb) ?? []).flatMap(({ ids }) => ids));
  /** What actors had begun when they were killed. */
  const inDoubt = (verb) => diaries.map((diary) => diary.at(-1)).filter((last) => last?.verb === verb);
  const once = (ids, what) => {
    const seen = new Set();
    for (const id of ids) assert.ok(!seen.has(id) && seen.add(id), `${id} was ${what} twice`);
    return seen;
  };

  const received = once(all("got", "left-plain"), "received");
  const attempted = new Set(all("sent?", "produced?"));
  const lost = all("sent").filter((id) => !received.has(id));
  // Outside a transaction, a receiver that dies between the removal and its note takes one message with it.
  assert.ok(lost.length <= inDoubt("got?").length, `Lost: ${lost.slice(0, 20)}`);
  for (const diary of diaries) checkOrder(diary.filter(({ verb }) => verb === "got" || verb === "left-plain"));

  once(all("moved", "left-in"), "taken from the first queue");
  const arrived = once(all("consumed", "left-in", "left-out"), "consumed");
  const doubtful = new Set(inDoubt("consumed?").flatMap(({ ids }) => ids));
  for (const id of all("produced")) assert.ok(arrived.has(id) || doubtful.has(id), `Lost in a transaction: ${id}`);
  for (const { ids } of inDoubt("produced?")) {
    const isAbsent = (id) => !arrived.has(id) && !doubtful.has(id);
    assert.ok(!(ids.some((id) => arrived.has(id)) && ids.some(isAbsent)), `Half a transaction: ${ids}`);
  }
  for (const id of [...received, ...arrived]) assert.ok(attempted.has(id), `${id} was never sent, or was aborted`);
  return all("sent", "produced").length;
}

function groupByVerb(notes) {
  const groups = new Map(notes.map(({ verb }) => [verb, []]));
  for (const note of notes) groups.get(note.verb).push(note);
  return groups;
}

function checkOrder(notes) {
  const latest = new Map();
  for (const id of notes.flatMap(({ ids }) => ids)) {
    const [sender, number] = id.split(".");
    assert.ok(Number(number) > (latest.get(sender) ?? -1), `${id} came out of order`);
    latest.set(sender, Number(number));
  }
}
