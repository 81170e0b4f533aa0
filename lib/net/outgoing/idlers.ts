import type { QueueId, Store } from "../../store/store.js";
import { leasedQueues } from "./lease.js";

/** The senders that have nothing to do. One look at the store serves all that are not watching their own queue. */
export class Idlers {
  /** The longest idle first. */
  readonly #watching = new Set<AbortController>();
  readonly #forMessages = new Map<QueueId, () => void>();
  readonly #forLeases = new Map<QueueId, () => void>();

  constructor(
    private readonly store: Store,
    private readonly mostWatched: number,
  ) {}

  /** Resolves when the empty queue may have a message, or the signal aborts. */
  async forMessages(queue: QueueId, token: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const watch = new AbortController();
    const end = () => watch.abort(null);
    const [oldest] = this.#watching.add(watch);
    if (oldest && this.#watching.size > this.mostWatched && this.#watching.delete(oldest)) oldest.abort(null);
    signal.addEventListener("abort", end);
    try {
      await this.store.changed(queue, token, watch.signal);
    } finally {
      signal.removeEventListener("abort", end);
      this.#watching.delete(watch);
    }
    if (watch.signal.aborted) await waitIn(this.#forMessages, queue, signal);
  }

  /** Resolves when another service no longer has the queue's lease, the queue is empty, or the signal aborts. */
  forLease(queue: QueueId, signal: AbortSignal): Promise<void> {
    return waitIn(this.#forLeases, queue, signal);
  }

  look(): void {
    if (this.#forMessages.size + this.#forLeases.size === 0) return;
    const usage = this.store.usageByQueue();
    for (const queue of usage.keys()) this.#forMessages.get(queue)?.();
    if (this.#forLeases.size === 0) return;
    const leased = leasedQueues(this.store);
    for (const [queue, end] of this.#forLeases) if (!leased.has(queue) || !usage.has(queue)) end();
  }
}

function waitIn(waiting: Map<QueueId, () => void>, queue: QueueId, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const end = () => {
      signal.removeEventListener("abort", end);
      waiting.delete(queue);
      resolve();
    };
    waiting.set(queue, end);
    signal.addEventListener("abort", end);
  });
}
