// Asynchronous sends are in flight together, and one that must be decided again would be overtaken by those behind it.
// So each carries the guards of those ahead of it to the same queues and fails with them, and all start again in order.
import type { QueueId, RowGuard } from "../store/store.js";
import type { QueueManager } from "./manager.js";
import { type Decision, decided, type Plan } from "./plan.js";

// A shared admin queue can link sends to any number of queues. Past this, waiting is cheaper than carrying.
const MOST_CARRIED_GUARDS = 256;

interface Job {
  readonly place: number;
  readonly decide: Decision;
  readonly now: number;
  readonly isFirstTry: boolean;
}

function areAlike(guards: readonly RowGuard[], others: readonly RowGuard[]): boolean {
  return guards.length === others.length && guards.every((guard, index) => guard === others[index]);
}

function nameOf({ table, key, version }: RowGuard): string {
  return `${table}\0${key}\0${version}`;
}

export class SendOrder {
  #places = 0;
  #inFlight = 0;
  /** Those that failed, and all that came since. They wait until nothing is in flight. */
  #held: { readonly job: Job; resolve(result: Promise<boolean>): void }[] = [];
  /** The guards of the last batch in flight to each queue. */
  readonly #guardsAhead = new Map<QueueId, readonly RowGuard[]>();

  constructor(private readonly manager: QueueManager) {}

  /** As `commitAsync`. */
  commit(decide: Decision, now = Date.now()): Promise<boolean> {
    return this.#submit({ place: ++this.#places, decide, now, isFirstTry: true });
  }

  #submit(job: Job): Promise<boolean> {
    return this.#held.length > 0 ? this.#hold(job) : this.#run(job);
  }

  #hold(job: Job): Promise<boolean> {
    return new Promise((resolve) => this.#held.push({ job, resolve }));
  }

  async #run(job: Job): Promise<boolean> {
    const { manager } = this;
    this.#inFlight++;
    try {
      manager.assertOpen();
      const plan = decided(manager, job.decide, job.now, job.isFirstTry);
      const carried = this.#carryGuards(plan);
      if (carried > MOST_CARRIED_GUARDS) return this.#hold(job);
      const result = plan.conclude(await manager.store.commitAsync(plan));
      return result || (result === false && carried === 0) ? result : this.#hold({ ...job, isFirstTry: false });
    } finally {
      if (--this.#inFlight === 0) this.#startAgain();
    }
  }

  /** Gives the number of guards that the plan has taken on. */
  #carryGuards({ operations, guards }: Plan): number {
    const own = guards.length;
    let seen: readonly RowGuard[] = guards;
    let names: Set<string> | undefined;
    for (const operation of operations) {
      if (operation.kind !== "put") continue;
      const ahead = this.#guardsAhead.get(operation.queue) ?? guards;
      this.#guardsAhead.set(operation.queue, guards);
      if (ahead === seen || ahead === guards) continue;
      seen = ahead;
      if (areAlike(ahead, guards)) continue;
      names ??= new Set(guards.map(nameOf));
      for (const guard of ahead) if (names.size < names.add(nameOf(guard)).size) guards.push(guard);
    }
    return guards.length - own;
  }

  #startAgain(): void {
    this.#guardsAhead.clear();
    if (this.#held.length === 0) return;
    const held = this.#held.sort((a, b) => a.job.place - b.job.place);
    this.#held = [];
    for (const { job, resolve } of held) resolve(this.#submit(job));
  }
}
