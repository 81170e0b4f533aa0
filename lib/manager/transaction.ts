// A transaction (TX): sends wait in memory, receives hold claims, and one batch commits them all.
import { MSMQError } from "../model/errors.js";
import type { Message } from "../model/message.js";
import { type Entry, type Key, MAX_BATCH_BYTES, type QueueId } from "../store/store.js";
import { releaseClaims } from "./claims.js";
import type { KnownQueue } from "./definitions.js";
import { QUEUE_DELETED } from "./emptying.js";
import { discard } from "./failures.js";
import type { QueueManager } from "./manager.js";
import { dispatch, type Parcel } from "./parcel.js";
import { commit, commitAsync, type Plan } from "./plan.js";
import { reexamine, reveal } from "./protection.js";
import type { Delivery } from "./reading.js";
import { receive } from "./receipt.js";
import { putInSubqueue } from "./subqueues.js";

/** Another computer's part in a coordinated transaction. It commits after this computer has, so nothing is lost. */
export interface Participant {
  /** Throws if the part is lost already, while this computer can still abort. */
  prepare(): void;
  prepareAsync(): Promise<void>;
  commit(): void;
  commitAsync(): Promise<void>;
  abort(): void;
}

/** "anyQueue" is for tools: it can receive from queues that are not transactional, and its aborts are not counted. */
export type TransactionKind = "internal" | "coordinated" | "anyQueue";

interface Held {
  readonly queue: KnownQueue | null;
  readonly entry: Entry;
  /** The subqueue that the message moves to instead of being received; "" is the queue itself. */
  moveTo: string | null;
}

// Half the store's limit, since acknowledgments and journal copies join the batch.
const MAX_TRANSACTION_BYTES = MAX_BATCH_BYTES / 2;
const TYPICAL_HEAD_BYTES = 256;

export class Transaction {
  #manager: QueueManager | undefined;
  #outcome: "committed" | "aborted" | undefined;
  #first: Message | undefined;
  #bytes = 0;
  #parcels: Parcel[] = [];
  #held: Held[] = [];
  /** Made by the first move, and brought up to date by each. No two queues have a key in common. */
  #heldByKey: Map<Key, Held> | undefined;
  readonly #participants: Participant[] = [];

  constructor(readonly kind: TransactionKind) {}

  /** For a receive or a move outside any transaction that takes more than one step. */
  static implicit(manager: QueueManager): Transaction {
    const transaction = new Transaction("anyQueue");
    transaction.join(manager);
    return transaction;
  }

  /** Gives up a claim that no reader has seen. */
  static putBack(manager: QueueManager, entry: Entry): void {
    releaseClaims(manager, [entry], false);
  }

  get isActive(): boolean {
    return this.#outcome === undefined;
  }

  get isCommitted(): boolean {
    return this.#outcome === "committed";
  }

  /** What it holds in memory, roughly. */
  get bytes(): number {
    return this.#bytes;
  }

  assertActive(): void {
    if (this.#outcome) {
      throw new MSMQError(
        "MQ_ERROR_TRANSACTION_SEQUENCE",
        `The transaction has been ${this.#outcome}. Begin a new one.`,
      );
    }
  }

  join(manager: QueueManager): void {
    this.assertActive();
    this.#manager ??= manager;
    if (this.#manager !== manager) {
      throw new MSMQError(
        "MQ_ERROR_TRANSACTION_USAGE",
        `A transaction of ${this.#manager.location} cannot be used in another home.`,
      );
    }
  }

  enlist(participant: Participant): void {
    this.assertActive();
    this.#participants.push(participant);
  }

  /** Gives a message the transaction's number and the timers of its first message (TX-6). */
  stamp(message: Message): void {
    const first = this.#first;
    message.transaction = first?.transaction ?? this.#manager?.computer.nextOrdinal() ?? 0;
    if (!first) return;
    message.timeToReachQueue = first.timeToReachQueue;
    message.timeToReceive = first.timeToReceive;
  }

  #makeRoom(bytes: number): void {
    const total = this.#bytes + bytes;
    if (total > MAX_TRANSACTION_BYTES) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_RESOURCES",
        `The transaction would go ${total - MAX_TRANSACTION_BYTES} bytes over its limit of ${MAX_TRANSACTION_BYTES}. ` +
          "Commit it and begin another.",
      );
    }
    this.#bytes = total;
  }

  send(parcels: readonly Parcel[]): void {
    let bytes = 0;
    for (const { message } of parcels) bytes += TYPICAL_HEAD_BYTES + message.body.length;
    this.#makeRoom(bytes);
    for (const parcel of parcels) this.#parcels.push(parcel);
    this.#first ??= parcels[0]?.message;
  }

  /** Takes charge of an entry that has just been claimed, or gives the claim up and throws. */
  receive(queue: KnownQueue | null, entry: Entry, wantBody: boolean): Delivery {
    const manager = this.#manager as QueueManager;
    try {
      this.assertActive();
      const delivery = reveal(manager, entry, wantBody);
      this.#makeRoom(entry.bytes.length);
      this.#held.push({ queue, entry, moveTo: null });
      // The reader may change its body before the journal copy is made from ours.
      return delivery === entry ? { key: entry.key, aborts: entry.aborts, bytes: Buffer.from(entry.bytes) } : delivery;
    } catch (error) {
      Transaction.putBack(manager, entry);
      throw error;
    }
  }

  /** Has a message that this transaction holds moved to a subqueue at commit. False if it holds no such message. */
  divert(queue: QueueId, key: Key, subqueue: string): boolean {
    this.#heldByKey ??= new Map();
    for (const each of this.#held.slice(this.#heldByKey.size)) this.#heldByKey.set(each.entry.key, each);
    const held = this.#heldByKey.get(key);
    if (held?.entry.queue !== queue) return false;
    held.moveTo = subqueue;
    return true;
  }

  #markEnds(): void {
    const lastFor = new Map<QueueId, Message>();
    for (const { route, message } of this.#parcels) {
      message.firstInTransaction = !lastFor.has(route.id);
      lastFor.set(route.id, message);
    }
    for (const message of lastFor.values()) message.lastInTransaction = true;
  }

  readonly #decide = (plan: Plan): void => {
    for (const { queue, entry, moveTo } of this.#held) {
      if (queue && moveTo !== null) move(plan, queue, entry, moveTo);
      else receive(plan, queue, entry);
    }
    for (const parcel of this.#parcels) dispatch(plan, parcel);
  };

  /** The manager to commit in, or undefined if there is nothing to commit there. */
  #startCommit(): QueueManager | undefined {
    this.#outcome = "committed";
    this.#markEnds();
    this.#manager?.assertOpen();
    if (this.#manager) reexamine(this.#manager, this.#parcels);
    return this.#held.length + this.#parcels.length > 0 ? this.#manager : undefined;
  }

  /** A transaction that cannot commit is aborted. */
  commit(): void {
    this.assertActive();
    try {
      const manager = this.#startCommit();
      for (const participant of this.#participants) participant.prepare();
      if (manager && !commit(manager, this.#decide)) throw claimsLost();
    } catch (error) {
      this.#failCommit(error);
    }
    this.#forget();
    commitEach(this.#participants);
  }

  async commitAsync(): Promise<void> {
    this.assertActive();
    try {
      const manager = this.#startCommit();
      for (const participant of this.#participants) await participant.prepareAsync();
      if (manager && !(await this.#storeAsync(manager))) throw claimsLost();
    } catch (error) {
      this.#failCommit(error);
    }
    this.#forget();
    if (this.#participants.length > 0) await Promise.all(this.#participants.map((each) => each.commitAsync()));
  }

  #storeAsync(manager: QueueManager): Promise<boolean> {
    return this.#parcels.length > 0 ? manager.sendOrder.commit(this.#decide) : commitAsync(manager, this.#decide);
  }

  #failCommit(error: unknown): never {
    // The cause of the failure matters more than whether the store could also take the abort.
    this.#manager?.chores.quietly(() => this.#rollBack());
    throw error;
  }

  abort(): void {
    this.assertActive();
    this.#rollBack();
  }

  #rollBack(): void {
    const entries = this.#held.map(({ entry }) => entry);
    this.#outcome = "aborted";
    this.#forget();
    for (const participant of this.#participants) participant.abort();
    if (this.#manager?.isOpen) releaseClaims(this.#manager, entries, this.kind !== "anyQueue");
  }

  #forget(): void {
    this.#held = [];
    this.#heldByKey = undefined;
    this.#parcels = [];
    this.#first = undefined;
  }
}

/** One that fails does not keep the others from committing. */
function commitEach(participants: readonly Participant[], from = 0): void {
  if (from === participants.length) return;
  try {
    participants[from]?.commit();
  } finally {
    commitEach(participants, from + 1);
  }
}

function claimsLost(): MSMQError {
  return new MSMQError(
    "MQ_ERROR_TRANSACTION_SEQUENCE",
    "The transaction was aborted: this process was cut off from the store, and its messages went back to their queues.",
  );
}

function move(plan: Plan, queue: KnownQueue, entry: Entry, subqueue: string): void {
  if (queue.deleted) {
    discard(plan, entry, QUEUE_DELETED);
    return;
  }
  plan.remove(entry);
  putInSubqueue(plan, queue, entry, subqueue);
}
