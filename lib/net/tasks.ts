import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { messageOf } from "../model/errors.js";
import type { QueueId, Store } from "../store/store.js";
import { pause } from "./pause.js";

const RETRY_MS = 1000;

/** The service's background work. A task that fails is logged and tried again: the store or the directory may be away. */
export class Tasks {
  readonly #stop = new AbortController();
  readonly #running: Promise<void>[] = [];
  readonly #ownStops: AbortController[] = [];
  readonly signal: AbortSignal = this.#stop.signal;

  constructor(private readonly log: Logger) {
    setMaxListeners(0, this.signal);
  }

  /** For a task of which there may be thousands, since adding a listener to a signal walks past all its others. */
  newSignal(): AbortSignal {
    const stop = new AbortController();
    this.#ownStops.push(stop);
    return stop.signal;
  }

  add(task: Promise<void>): void {
    this.#running.push(task);
  }

  /** Resolves after the first round. */
  every(intervalMs: number, what: string, work: () => void | Promise<void>): Promise<void> {
    return new Promise((resolve) => {
      this.#repeat(what, async () => {
        try {
          await work();
        } finally {
          resolve();
        }
        await pause(intervalMs, this.signal);
      });
    });
  }

  /** Works now, and whenever the store's queue changes. */
  onChange(store: Store, queue: QueueId, what: string, work: () => void | Promise<void>): void {
    this.#repeat(what, async () => {
      const token = store.token(queue);
      await work();
      await store.changed(queue, token, this.signal);
    });
  }

  #repeat(what: string, round: () => Promise<void>): void {
    const loop = async () => {
      let lastReason = "";
      while (!this.signal.aborted) {
        try {
          await round();
        } catch (error) {
          const reason = messageOf(error);
          this.log[reason === lastReason ? "debug" : "warn"]({ reason }, `could not ${what}, and will try again`);
          lastReason = reason;
          await pause(RETRY_MS, this.signal);
        }
      }
    };
    this.add(loop());
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    for (const stop of this.#ownStops) stop.abort(null);
    await Promise.all(this.#running);
  }
}
