import { BEFORE_FIRST, type Entry, type Key, type QueueId } from "../store.js";
import { lacksBytes } from "./packed-entries.js";
import * as reads from "./reads.js";
import type { Session } from "./session.js";

/** A taker that pauses for longer gains little, and others are likelier to have taken what it has read. */
const LIFE_MS = 250;
const MOST_QUEUES = 16;
const MOST_SPARE_ENTRIES = 64;
const LONGEST_REST = 1024;

/**
 * Copies of the entries at the front of one queue. Nothing is held on the server: a take names the entries that it
 * expects, and happens only if they are still the first. Having their bytes already saves it a round trip.
 */
export class Front {
  /** Each has the state that a removing take would give it. */
  #entries: Entry[] = [];
  #lastKey: Key = BEFORE_FIRST;
  #takenInARow = 0;
  /** How many takes go by before the next read. It doubles whenever one was in vain, as with competing takers. */
  #rest = 2;
  #restLeft = 2;
  usedAt = 0;

  constructor(private readonly queue: QueueId) {}

  /** Up to `count` entries that a take would all remove, or all claim, in that state. */
  next(count: number, removesAfter: number): Entry[] {
    const isLeaving = ({ state, expiresAt }: Entry) => state === "removed" && expiresAt > removesAfter;
    const [first] = this.#entries;
    const leaves = first !== undefined && isLeaving(first);
    const unlike = this.#entries.findIndex((entry, index) => index === count || isLeaving(entry) !== leaves);
    const entries = this.#entries.splice(0, unlike < 0 ? count : unlike);
    return leaves ? entries : entries.map((entry) => ({ ...entry, state: "claimed" }));
  }

  took(entries: readonly Entry[], wereReadAhead: boolean): void {
    const last = entries.at(-1);
    this.#lastKey = last && last.bytes.length <= reads.LARGEST_LISTED_BYTES ? last.key : BEFORE_FIRST;
    this.#takenInARow += entries.length;
    if (!wereReadAhead) this.#restLeft--;
    else if (this.#entries.length === 0) this.#rest = Math.max(this.#rest / 2, 2);
  }

  wasInVain(): void {
    this.#entries = [];
    this.#takenInARow = 0;
    this.#rest = this.#restLeft = Math.min(this.#rest * 2, LONGEST_REST);
  }

  /** Reads what the next take of `count` entries will want, if that is likely to pay. */
  async refill(session: Session, count: number): Promise<void> {
    if (this.#restLeft > 0 || this.#lastKey === BEFORE_FIRST || this.#entries.length >= count) return;
    const wanted = Math.max(count, Math.min(this.#takenInARow, MOST_SPARE_ENTRIES)) - this.#entries.length;
    const read = await session.read(reads.following(this.queue, this.#entries.at(-1)?.key ?? this.#lastKey, wanted));
    const large = read.findIndex(lacksBytes);
    this.#entries.push(...(large < 0 ? read : read.slice(0, large)));
    if (this.#entries.length === 0) this.wasInVain();
  }
}

/** The fronts of the queues that are being taken from just now. */
export class ReadAhead {
  readonly #fronts = new Map<QueueId, Front>();

  frontOf(queue: QueueId): Front {
    this.forgetIdle();
    const front = this.#fronts.get(queue) ?? new Front(queue);
    front.usedAt = performance.now();
    if (this.#fronts.size < MOST_QUEUES) this.#fronts.set(queue, front);
    return front;
  }

  forgetIdle(): void {
    const now = performance.now();
    for (const [queue, { usedAt }] of this.#fronts) if (now - usedAt > LIFE_MS) this.#fronts.delete(queue);
  }
}
