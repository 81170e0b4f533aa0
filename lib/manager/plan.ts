import type { Message } from "../model/message.js";
import { encodeHead } from "../model/record.js";
import type { Batch, ByteLimit, Entry, Operation, Outcome, Put, QueueId, RowGuard } from "../store/store.js";
import type { KnownQueue } from "./definitions.js";
import { bandOf } from "./lookup-id.js";
import type { QueueManager } from "./manager.js";

let plansMade = 0;

/** One try at an atomic change: what the rules decided, and the guards under which that still holds. */
export class Plan implements Batch {
  readonly operations: Operation[] = [];
  readonly guards: RowGuard[] = [];
  readonly limits: ByteLimit[] = [];
  durable = false;
  readonly #number = ++plansMade;
  readonly #reliedOn: KnownQueue[] = [];
  #freeBytes: Map<QueueId, number> | undefined;
  /** On a later try: the entries removed, and what the store held under each of `limits`. */
  #removed: Entry[] | undefined;
  #heldBytes: Map<ByteLimit, number> | undefined;
  #afterwards: Map<string, () => void> | undefined;

  constructor(
    readonly manager: QueueManager,
    readonly now: number,
    /** A first try takes it that there is room, and leaves it to the store to say otherwise. */
    private readonly isFirstTry: boolean,
  ) {}

  /** Makes the plan conflict if the queue's definition is no longer the one known. */
  relyOn(queue: KnownQueue): void {
    if (queue.lastPlan === this.#number) return;
    queue.lastPlan = this.#number;
    this.#reliedOn.push(queue);
    this.guards.push(queue.guard);
  }

  add(put: Put): void {
    this.operations.push(put);
    this.durable ||= put.durable;
  }

  remove(entry: Entry): void {
    this.operations.push({ kind: "remove", queue: entry.queue, key: entry.key, claimed: entry.state === "claimed" });
    this.durable ||= entry.durable;
    if (this.isFirstTry) return;
    this.#removed ??= [];
    this.#removed.push(entry);
  }

  /**
   * Sets room aside for the entry under a limit on these queues together (on all, if null).
   * Gives the number of bytes that are missing; 0 if it fits.
   */
  claimRoom(put: Put, queues: readonly QueueId[] | null, maxBytes: number): number {
    const key = queues?.[0] ?? 0;
    this.#freeBytes ??= new Map();
    const free = this.#freeBytes.get(key) ?? this.#addLimit({ queues, maxBytes });
    const left = free - put.head.length - put.body.length;
    this.#freeBytes.set(key, left < 0 ? free : left);
    return Math.max(0, -left);
  }

  /** Gives the room under the limit. */
  #addLimit(limit: ByteLimit): number {
    this.limits.push(limit);
    if (this.isFirstTry) return Number.POSITIVE_INFINITY;
    const { store } = this.manager;
    const held = limit.queues?.reduce((sum, id) => sum + store.usage(id).bytes, 0) ?? store.usage().bytes;
    this.#heldBytes ??= new Map();
    this.#heldBytes.set(limit, held);
    return limit.maxBytes - held - this.#growth(limit);
  }

  /** What the plan so far adds to the limit's queues. */
  #growth({ queues }: ByteLimit): number {
    const counts = (queue: QueueId): boolean => queues?.includes(queue) ?? true;
    let bytes = 0;
    for (const each of this.operations) {
      if (each.kind === "put" && counts(each.queue)) bytes += each.head.length + each.body.length;
    }
    for (const entry of this.#removed ?? []) if (counts(entry.queue)) bytes -= entry.bytes.length;
    return bytes;
  }

  /** The store also counts what no quota refuses, such as acknowledgments, and would turn the plan down for ever. */
  allowForExemptions(): void {
    if (!this.#heldBytes) return;
    for (const [index, limit] of this.limits.entries()) {
      const after = (this.#heldBytes.get(limit) ?? 0) + this.#growth(limit);
      if (after > limit.maxBytes) this.limits[index] = { ...limit, maxBytes: after };
    }
  }

  /** Runs once for each topic, if the plan is committed. */
  afterwards(topic: string, action: () => void): void {
    this.#afterwards ??= new Map();
    this.#afterwards.set(topic, action);
  }

  /** True if committed; false if an entry or a row of the caller's own conflicted; null if the rules must decide again. */
  conclude(outcome: Outcome): boolean | null {
    if (outcome === "committed") {
      if (this.#afterwards) for (const action of this.#afterwards.values()) action();
      return true;
    }
    return outcome === "conflict" && !this.wasOutOfDate() ? false : null;
  }

  /** Reads again the definitions that the plan relied on, and tells whether any has changed. */
  wasOutOfDate(): boolean {
    for (const queue of this.#reliedOn) queue.reload();
    const used = new Set(this.guards);
    return !this.#reliedOn.every((queue) => used.has(queue.guard));
  }
}

/** The operation that puts a message in a store queue. `plain` says that receiving it has no further effect. */
export function entryFor(queue: QueueId, message: Message, expiresAt: number, plain: boolean): Put {
  return {
    kind: "put",
    queue,
    band: bandOf(message),
    head: encodeHead(message),
    body: message.body,
    expiresAt,
    durable: message.delivery !== 0,
    // A private body must be decrypted before it is removed, in case it cannot be.
    plain: plain && message.extras.symmetricKey === undefined,
    aborts: 0,
  };
}

export type Decision = (plan: Plan) => void;

export function decided(manager: QueueManager, decide: Decision, now: number, isFirstTry: boolean): Plan {
  for (;;) {
    const plan = new Plan(manager, now, isFirstTry);
    try {
      decide(plan);
      plan.allowForExemptions();
      return plan;
    } catch (error) {
      // A refusal, over a quota for one, must not rest on an old definition.
      if (!plan.wasOutOfDate()) throw error;
    }
  }
}

/** Has the rules decide, and commits. False if an entry was not as they found it; nothing has changed then. */
export function commit(manager: QueueManager, decide: Decision, now = Date.now()): boolean {
  for (let isFirstTry = true; ; isFirstTry = false) {
    const plan = decided(manager, decide, now, isFirstTry);
    const result = plan.conclude(manager.store.commit(plan));
    if (result !== null) return result;
  }
}

export async function commitAsync(manager: QueueManager, decide: Decision, now = Date.now()): Promise<boolean> {
  for (let isFirstTry = true; ; isFirstTry = false) {
    const plan = decided(manager, decide, now, isFirstTry);
    const result = plan.conclude(await manager.store.commitAsync(plan));
    if (result !== null) return result;
  }
}
