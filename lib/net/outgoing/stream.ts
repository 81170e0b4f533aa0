/** The sending half of exactly-once, in-order delivery, which is the same for both protocols. */

import type { QueueManager } from "../../manager/manager.js";
import { Table } from "../../store/rows.js";
import type { Key, QueueId } from "../../store/store.js";
import { MAX_UINT32, type StreamPosition } from "../../wire/packet.js";
import { unsynced } from "../unsynced.js";
import type { Lease } from "./lease.js";

export interface StoredStream {
  readonly id: string;
  /** The key of message 1; null once the stream has ended. */
  readonly firstKey: Key | null;
  /** The last key that may have been sent. */
  readonly lastKey: Key;
  /** The numbers that messages had before an import gave them new keys. */
  readonly carried?: readonly (readonly [Key, number])[];
}

/** By outgoing queue id. */
export const STREAMS = new Table<StoredStream>("outgoing.stream");

/**
 * A message's number is its key's distance from the stream's first. Keys never change and both protocols allow gaps,
 * so a message keeps its number through any crash with no row of its own.
 */
export class OutgoingStream {
  id = 0n;
  /** The highest number that this process has sent, and the highest that the peer has stored. */
  highestSent = 0;
  receipted = 0;
  receiptCount = 0;
  receiptAt = 0;
  #firstKey: Key | null = null;
  #lastKey: Key = 0;
  #carried = new Map<Key, number>();
  #isTakenOver = false;
  #version = -1;

  constructor(
    private readonly manager: QueueManager,
    private readonly queue: QueueId,
    private readonly lease: Lease,
  ) {}

  /** Another service may have sent from the queue since this one did. */
  load(): void {
    const { value, guard } = STREAMS.guarded(this.manager.store, String(this.queue));
    const id = BigInt(value?.id ?? 0);
    if (id !== this.id) this.highestSent = this.receipted = 0;
    this.id = id;
    this.#firstKey = value?.firstKey ?? null;
    this.#lastKey = value?.lastKey ?? 0;
    this.#carried = new Map(value?.carried);
    this.#isTakenOver ||= guard.version !== this.#version;
    this.#version = guard.version;
  }

  /**
   * The entry's number, or null if it needs a new stream. A stream that was taken over gets no new messages: the store
   * may have been put back from a copy, and then the peer would drop them under numbers that it has seen.
   */
  numberOf(key: Key): number | null {
    if (this.#firstKey === null || (this.#isTakenOver && key > this.#lastKey)) return this.#carried.get(key) ?? null;
    const number = key - this.#firstKey + 1;
    return number >= 1 && number <= MAX_UINT32 ? number : null;
  }

  /** Must be durable before the message with this number leaves. */
  async noteSent(number: number): Promise<void> {
    const firstKey = this.#firstKey;
    if (firstKey === null || this.#isTakenOver || firstKey + number - 1 <= this.#lastKey) return;
    await this.#save({ id: String(this.id), firstKey, lastKey: firstKey + number - 1 });
  }

  /** Only when no earlier transactional message is left in the queue. Must be durable before a message leaves. */
  begin(firstKey: Key): Promise<void> {
    const seconds = Math.max(Math.floor(Date.now() / 1000), Number(this.id >> 32n));
    // Receipts name no queue, so the low half differs among all of the computer's streams.
    const id = (BigInt(seconds) << 32n) + BigInt(this.manager.store.reserve("stream", 1) >>> 0);
    return this.#save({ id: String(id > this.id ? id : id + (1n << 32n)), firstKey, lastKey: firstKey });
  }

  /** Only when no message that was sent is left in the queue. */
  async end(): Promise<void> {
    this.load();
    if (this.#firstKey !== null) await this.#save({ id: String(this.id), firstKey: null, lastKey: 0 });
  }

  /** For when the peer has seen a later stream, as after the store was put back from a copy. The next is later still. */
  giveWayTo(id: bigint): Promise<void> {
    return this.#save({ id: String(id), firstKey: null, lastKey: 0 });
  }

  async #save(stored: StoredStream): Promise<void> {
    const key = String(this.queue);
    const { guard } = this.lease;
    const operations = [STREAMS.set(key, stored)];
    const guards = guard && [guard, { table: STREAMS.name, key, version: this.#version }];
    const outcome = guards && (await this.manager.store.commitAsync(unsynced(operations, guards)));
    if (outcome !== "committed") throw new Error("another service is sending from the queue");
    this.load();
    this.#isTakenOver = false;
  }

  /** False if the receipt is for another stream. */
  accept({ id, number }: StreamPosition): boolean {
    if (id !== this.id) return false;
    this.receipted = Math.max(this.receipted, Math.min(number, this.highestSent));
    this.receiptCount++;
    this.receiptAt = Date.now();
    return true;
  }
}
