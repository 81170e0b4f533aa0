// Sleeping until a queue changes.
import { once } from "node:events";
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

/** One listener for each signal, since Node warns of a leak when more than ten waits share one. */
const waitsBySignal = new WeakMap<AbortSignal, Set<AbortController>>();

export function endWaits(waits: Iterable<AbortController>): void {
  for (const wait of waits) wait.abort(null);
}

export function waitsOn(signal: AbortSignal): Set<AbortController> {
  const known = waitsBySignal.get(signal);
  if (known) return known;
  const waits = new Set<AbortController>();
  waitsBySignal.set(signal, waits);
  signal.addEventListener("abort", () => endWaits(waits), { once: true });
  return waits;
}

function untilAborted(signal: AbortSignal): Promise<unknown> {
  return once(signal, "abort");
}

/** Resolves with `until`, which is told to end when the time is up or one of the `groups` has its waits ended. */
export async function awaitEnd(
  timeoutMs: number,
  groups: readonly Set<AbortController>[],
  until = untilAborted,
): Promise<void> {
  const wait = new AbortController();
  const timer = timeoutMs < LONGEST_TIMER_MS ? setTimeout(() => wait.abort(null), timeoutMs) : undefined;
  for (const group of groups) group.add(wait);
  try {
    await until(wait.signal);
  } finally {
    for (const group of groups) group.delete(wait);
    clearTimeout(timer);
  }
}

const lines = new WeakMap<Store, Map<QueueId, WaitingLine>>();

/** This thread's receives that wait at the front of one queue. One watches it, so that an arrival does not wake all. */
export class WaitingLine {
  readonly #sleepers = new Set<AbortController>();
  #members = 0;
  #isWatched = false;

  private constructor(
    private readonly store: Store,
    private readonly queue: QueueId,
  ) {}

  static join(store: Store, queue: QueueId): WaitingLine {
    const byQueue = lines.get(store) ?? new Map<QueueId, WaitingLine>();
    const line = byQueue.get(queue) ?? new WaitingLine(store, queue);
    lines.set(store, byQueue.set(queue, line));
    line.#members++;
    return line;
  }

  /** Resolves when it is time to look again. */
  async wait(token: number, timeoutMs: number, groups: readonly Set<AbortController>[]): Promise<void> {
    if (this.#isWatched) return awaitEnd(timeoutMs, [...groups, this.#sleepers]);
    this.#isWatched = true;
    try {
      await awaitEnd(timeoutMs, groups, (signal) => this.store.changed(this.queue, token, signal));
    } finally {
      this.#isWatched = false;
    }
  }

  /** Wakes two, so that the watch goes on, and a burst of messages soon has enough receives to share its syncs. */
  leave(): void {
    if (--this.#members === 0) lines.get(this.store)?.delete(this.queue);
    const [first, second] = this.#sleepers;
    for (const sleeper of [first, second]) if (sleeper && this.#sleepers.delete(sleeper)) sleeper.abort(null);
  }
}
