// One more owner of a store, in a process or a thread of its own: see startOwner.
import { setTimeout } from "node:timers/promises";
import { parentPort } from "node:worker_threads";
import { batch, guard, put, Q, remove, set, takeFirst, text } from "./support.js";

const [opener, location] = process.argv.slice(2);
const store = (await import(opener)).default(location);
const port = parentPort ?? process;
const send = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));

const jobs = {
  /** Calls a function of another module with the store. */
  run: async (module, name, ...args) => (await import(module))[name](store, ...args),

  produce(name, count) {
    for (let i = 0; i < count; i++) store.commit(batch([put(`${name} ${i}`)]));
  },

  /** Takes entries, by removal and by claim in turn, until it meets "stop". */
  consume() {
    const got = [];
    for (;;) {
      const token = store.token(Q);
      const entry = takeFirst(store, got.length % 2 ? "claim" : "remove");
      if (!entry) {
        store.wait(Q, token, 1000);
        continue;
      }
      if (entry.state === "claimed") store.commit(batch([remove(entry, true)]));
      if (text(entry) === "stop") return got;
      got.push(text(entry));
    }
  },

  async putAfter(delayMs) {
    await setTimeout(delayMs);
    store.commit(batch([put("late")]));
  },

  increment(count) {
    for (let done = 0; done < count; ) {
      const row = store.row("t", "counter");
      const next = set("counter", String(Number(row?.value ?? 0) + 1));
      if (store.commit(batch([next], { guards: [guard("counter", row?.version ?? 0)] })) === "committed") done++;
    }
  },

  fill(limit) {
    while (store.commit(batch([put("0123456789")], { limits: [limit] })) === "committed");
  },

  reserveMany: (times, count) => Array.from({ length: times }, () => store.reserve("c", count)),

  /** Lets go of the parent, so that only the store can keep this process alive. Exits with 42 once woken. */
  exitWhenChanged() {
    store.changed(Q, store.token(Q), new AbortController().signal).then(() => {
      process.exitCode = 42;
    });
    process.channel.unref();
  },
};

port.on("message", async ({ name, args }) => {
  try {
    send({ result: await (jobs[name] ? jobs[name](...args) : store[name](...args)) });
  } catch (error) {
    send({ error });
  }
});
send({});
