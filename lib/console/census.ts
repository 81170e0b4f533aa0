// The list of all queues. With thousands it takes a while to make, so requests share one and do not wait for the next.
import { overview, type QueueSummary } from "../com/tools/overview.js";
import type { QueueManager } from "../manager/manager.js";

/** Making lists takes at most a tenth of the service's time. */
const REST_FACTOR = 10;
/** A list that has been due for longer than this is not shown: nobody was watching. */
const GRACE_MS = 5000;
/** A list that is made this quickly is made for each request. */
const QUICK_MS = 5;

export class Census {
  #latest: { readonly queues: readonly QueueSummary[]; readonly dueAt: number } | undefined;
  #making: Promise<readonly QueueSummary[]> | undefined;
  #forgettings = 0;

  constructor(private readonly manager: QueueManager) {}

  /** As they are now. */
  fresh(): Promise<readonly QueueSummary[]> {
    this.#making ??= this.#make(this.#forgettings);
    return this.#making;
  }

  /** A list that was begun before a change is not kept. */
  async #make(forgettings: number): Promise<readonly QueueSummary[]> {
    const start = performance.now();
    const queues = await overview(this.manager).finally(() => {
      if (forgettings === this.#forgettings) this.#making = undefined;
    });
    const end = performance.now();
    if (forgettings === this.#forgettings)
      this.#latest = end - start < QUICK_MS ? undefined : { queues, dueAt: end + (end - start) * REST_FACTOR };
    return queues;
  }

  async recent(): Promise<readonly QueueSummary[]> {
    const latest = this.#latest;
    const overdueMs = performance.now() - (latest?.dueAt ?? 0);
    if (!latest || overdueMs > GRACE_MS) return this.fresh();
    // After the reply has gone. If it fails, the next request meets the failure itself.
    if (overdueMs > 0) setImmediate(() => this.fresh().catch(() => this.forget()));
    return latest.queues;
  }

  /** For when a queue has been created, changed or deleted. */
  forget(): void {
    this.#forgettings++;
    this.#making = undefined;
    this.#latest = undefined;
  }
}
