import type { QueueId } from "../store.js";

const RETRY_MS = 1000;

interface Waiter {
  readonly token: number;
  wake(): void;
}

interface Watch {
  /** The clock at the queue's last change, once the server has told. */
  changed: number;
  readonly waiters: Set<Waiter>;
}

/** The queues whose next change the server will announce, and who waits for it. Waiting again is then free. */
export class Watches {
  readonly #watches = new Map<QueueId, Watch>();
  readonly #ask: (queue: QueueId) => Promise<number>;

  /** `ask` has the server watch a queue, and gives the clock at its last change. */
  constructor(ask: (queue: QueueId) => Promise<number>) {
    this.#ask = ask;
  }

  /** Calls `wake` once the queue may have changed after `token`. Gives a way to stop waiting. */
  add(queue: QueueId, token: number, wake: () => void): () => void {
    const watch = this.#watches.get(queue) ?? this.#start(queue);
    const waiter = { token, wake };
    if (watch.changed > token) wake();
    else watch.waiters.add(waiter);
    return () => watch.waiters.delete(waiter);
  }

  fire(queue: QueueId): void {
    for (const { wake } of this.#watches.get(queue)?.waiters ?? []) wake();
    this.#watches.delete(queue);
  }

  fireAll(): void {
    for (const queue of this.#watches.keys()) this.fire(queue);
  }

  #start(queue: QueueId): Watch {
    const watch: Watch = { changed: 0, waiters: new Set() };
    this.#watches.set(queue, watch);
    this.#ask(queue).then(
      (changed) => {
        watch.changed = changed;
        for (const waiter of watch.waiters) if (changed > waiter.token && watch.waiters.delete(waiter)) waiter.wake();
      },
      // The waiters look again or ask again, but not in a tight loop.
      () => setTimeout(() => this.fire(queue), RETRY_MS),
    );
    return watch;
  }
}
