// Armed notifications (EVENT). Each is a peek that fires from the event loop, or from a script's blocking wait.
import type { QueueManager } from "../manager/manager.js";
import { Reader } from "../manager/reader.js";
import type { QueueReader, ReadRequest } from "../manager/reading.js";
import { waitForChange } from "../manager/waiting.js";
import { MQ_ERROR_IO_TIMEOUT } from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import { ANY_QUEUE, BEFORE_FIRST } from "../store/store.js";
import type { MSMQEvent } from "./event.js";
import type { MSMQQueue } from "./queue.js";
import { ambient } from "./transaction.js";

export interface Watch {
  readonly queue: MSMQQueue;
  readonly event: MSMQEvent;
  /** An MQMSGCURSOR. */
  readonly cursor: number;
  readonly timeoutMs: number;
}

const POSITIONS = ["after", "current", "next"] as const;
/** For queues whose arrivals do not wake a blocked wait: those of other computers or of a second home. */
const POLL_MS = 50;
const LONGEST_SLEEP_MS = 2 ** 31;

const armed = new Set<Notification>();
/** Those whose asynchronous wait has not begun. In a script, whose event loop stands still, it never does. */
const waitingToStart = new Set<Notification>();
const byQueue = new WeakMap<MSMQQueue, Set<Notification>>();
let isStartScheduled = false;

class Notification {
  readonly deadline: number;
  #position: ReadRequest["position"];
  #wait: AbortController | undefined;

  constructor(
    readonly watch: Watch,
    readonly reader: QueueReader,
    readonly manager: QueueManager,
  ) {
    this.deadline = Date.now() + watch.timeoutMs;
    this.#position = POSITIONS[watch.cursor] ?? "after";
  }

  #request(timeoutMs: number): ReadRequest {
    const position = this.#position;
    // The cursor steps once, however many looks it takes.
    if (position === "next") this.#position = "current";
    return { position, key: BEFORE_FIRST, action: "peek", wantBody: false, timeoutMs };
  }

  start(): void {
    this.#wait = new AbortController();
    this.reader.readAsync(this.#request(Math.max(0, this.deadline - Date.now())), null, this.#wait.signal).then(
      (found) => queueMicrotask(() => this.#fire(found ? 0 : MQ_ERROR_IO_TIMEOUT)),
      (error: unknown) => queueMicrotask(() => armed.has(this) && this.#fire(errorNumber(error))),
    );
  }

  /** Looks once, and fires if it is time to. */
  poll(): boolean {
    let code: number;
    try {
      code = this.reader.read(this.#request(0), null) ? 0 : MQ_ERROR_IO_TIMEOUT;
      if (code !== 0 && Date.now() < this.deadline) return false;
    } catch (error) {
      code = errorNumber(error);
    }
    this.#fire(code);
    return true;
  }

  /** False if it had ended already. */
  end(): boolean {
    waitingToStart.delete(this);
    byQueue.get(this.watch.queue)?.delete(this);
    this.#wait?.abort(null);
    return armed.delete(this);
  }

  #fire(code: number): void {
    const { event, queue, cursor } = this.watch;
    if (!this.end()) return;
    if (code === 0) event.emit("Arrived", queue, cursor);
    else event.emit("ArrivedError", queue, code, cursor);
  }
}

function errorNumber(error: unknown): number {
  if (error instanceof MSMQError) return error.number;
  throw error;
}

function startWaits(): void {
  isStartScheduled = false;
  for (const notification of waitingToStart) notification.start();
  waitingToStart.clear();
}

export function arm(watch: Watch, reader: QueueReader, manager: QueueManager): void {
  const notification = new Notification(watch, reader, manager);
  armed.add(notification);
  waitingToStart.add(notification);
  byQueue.set(watch.queue, (byQueue.get(watch.queue) ?? new Set<Notification>()).add(notification));
  if (isStartScheduled) return;
  isStartScheduled = true;
  // The handlers, other callers' among them, are no part of the transaction that this one is in.
  if (ambient.getStore()) ambient.run(undefined, setImmediate, startWaits);
  else setImmediate(startWaits);
}

export function disarm(queue: MSMQQueue): void {
  for (const notification of byQueue.get(queue) ?? []) notification.end();
}

export function hasArmedNotifications(): boolean {
  return armed.size > 0;
}

/** For code that cannot return to the event loop: blocks until a notification has fired (true) or the time is up. */
export function pumpEvents(timeoutMs: number): boolean {
  const end = Date.now() + timeoutMs;
  for (;;) {
    const notifications = [...armed];
    const manager = notifications.find((each) => each.manager.isOpen)?.manager;
    const token = manager?.store.token(ANY_QUEUE) ?? 0;
    if (notifications.filter((each) => armed.has(each) && each.poll()).length > 0) return true;

    const now = Date.now();
    if (now >= end) return false;
    let waitMs = end - now;
    for (const each of notifications) {
      const wakesUs = each.manager === manager && each.reader instanceof Reader;
      waitMs = Math.min(waitMs, Math.max(0, each.deadline - now), wakesUs ? waitMs : POLL_MS);
    }
    if (manager) waitForChange(manager, ANY_QUEUE, token, waitMs);
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.min(waitMs, LONGEST_SLEEP_MS));
  }
}
