import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { AFTER_LAST, BEFORE_FIRST } from "../../../dist/store/store.js";

/** The queue that most tests use. */
export const Q = 7;
export const MIB = 1024 * 1024;

export function put(content, options) {
  const fixed = { kind: "put", queue: Q, band: 3, head: Buffer.alloc(0), body: Buffer.from(content) };
  return { ...fixed, expiresAt: Infinity, durable: false, plain: true, aborts: 0, ...options };
}
export const remove = ({ queue, key }, claimed) => ({ kind: "remove", queue, key, claimed });
export const release = ({ queue, key }, countAbort = false) => ({ kind: "release", queue, key, countAbort });
export const doom = ({ queue, key }) => ({ kind: "doom", queue, key });
export const set = (key, value, owned = false, table = "t") => ({ kind: "set", table, key, value, owned });
export const unset = (key, table = "t") => ({ kind: "delete", table, key });
export const guard = (key, version, table = "t") => ({ table, key, version });
export const batch = (operations, options) => ({ operations, guards: [], limits: [], durable: false, ...options });

/** Commits operations that must succeed. */
export function apply(store, ...operations) {
  const outcome = store.commit(batch(operations));
  if (outcome !== "committed") throw new Error(`The batch was not committed: ${JSON.stringify(outcome)}`);
}

export const text = (entry) => entry?.bytes.toString() ?? null;
export const entries = (store, queue = Q) => store.scan(queue, BEFORE_FIRST, 100_000);
export const texts = (store, queue = Q) => entries(store, queue).map(text);
export const peekFirst = (store, queue = Q) => store.peek(queue, "after", BEFORE_FIRST);
export const peekLast = (store, queue = Q) => store.peek(queue, "before", AFTER_LAST);
export const takeFirst = (store, mode, queue = Q) => store.take(queue, "after", BEFORE_FIRST, mode, null);

/** For news that has no event, such as another owner's death: asks until the answer is truthy. */
export async function eventually(ask, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`Still not so after ${timeoutMs} ms: ${ask}`);
    await setTimeout(10);
  }
}

/** Opens the store in a "process" or a "thread". `call` runs a Store method there, or a job of owner.js. */
export async function startOwner(where, opener, location) {
  const script = new URL("owner.js", import.meta.url);
  const argv = [String(opener), location];
  const peer =
    where === "process"
      ? fork(script, argv, { serialization: "advanced", execArgv: [] })
      : new Worker(script, { argv });
  const exited = new Promise((resolve) => peer.once("exit", resolve));

  async function reply() {
    const answer = await Promise.race([once(peer, "message"), exited]);
    if (!Array.isArray(answer)) throw new Error(`The owner ended with ${answer}`);
    if (answer[0].error) throw answer[0].error;
    return answer[0].result;
  }

  await reply();
  return {
    pid: peer.pid,
    exited,
    call(name, ...args) {
      if (where === "process") peer.send({ name, args });
      else peer.postMessage({ name, args });
      return reply();
    },
    async kill() {
      if (where === "process") peer.kill("SIGKILL");
      else await peer.terminate();
      await exited;
    },
  };
}
