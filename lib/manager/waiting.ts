// Sleeping until a queue changes.
import { Script } from "node:vm";
import { MSMQError } from "../model/errors.js";
import type { QueueId, Store } from "../store/store.js";
import type { QueueManager } from "./manager.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function cancelled(cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_OPERATION_CANCELLED", `${cause}.`);
}

const INTERRUPTIBLE = Symbol.for("mqoa.interruptible");

/** A blocked thread never runs its SIGINT listeners, so with any there, Ctrl-C would do nothing. */
export function interruptibly(sleep: () => void): void {
  Reflect.set(globalThis, INTERRUPTIBLE, sleep);
  try {
    new Script(`globalThis[Symbol.for("${INTERRUPTIBLE.description}")]()`).runInThisContext({ breakOnSigint: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    process.emit("SIGINT", "SIGINT");
    throw cancelled("The wait for a message was interrupted by SIGINT");
  }
}

/** Blocks until the queue changes after `token` or the time is up, and does the chores meanwhile. */
export function waitForChange(manager: QueueManager, queue: QueueId, token: number, timeoutMs: number): void {
  const { store, chores } = manager;
  let now = Date.now();
  const deadline = now + timeoutMs;
  const sleep = (): void => store.wait(queue, token, Math.min(deadline - now, chores.idleMs(now)));
  do {
    if (process.listenerCount("SIGINT") > 0) interruptibly(sleep);
    else sleep();
    now = manager.enter();
  } while (now < deadline && store.token(queue) === token);
}

/** Resolves when the queue changes after `token`, the time is up, `signal` aborts, or its entry in `waits` does. */
export async function awaitChange(
  store: Store,
  queue: QueueId,
  token: number,
  timeoutMs: number,
  waits: Set<AbortController>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const wait = new AbortController();
  const stop = (): void => wait.abort(null);
  const timer = timeoutMs < LONGEST_TIMER_MS ? setTimeout(stop, timeoutMs) : undefined;
  signal?.addEventListener("abort", stop);
  waits.add(wait);
  try {
    await store.changed(queue, token, wait.signal);
  } finally {
    waits.delete(wait);
    signal?.removeEventListener("abort", stop);
    clearTimeout(timer);
  }
}
