// A queue that a tool has open. One of this computer is read many messages at a time; another's, through its reader.
import { bandStart, sequenceOf } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import { openReader } from "../../manager/opening.js";
import { reveal } from "../../manager/protection.js";
import { Reader, type Source } from "../../manager/reader.js";
import type { Delivery, QueueReader } from "../../manager/reading.js";
import { MQ_ADMIN_ACCESS, MQ_DENY_NONE, MQ_PEEK_ACCESS, MQ_RECEIVE_ACCESS } from "../../model/constants.js";
import { MSMQError } from "../../model/errors.js";
import { AFTER_LAST, type Entry, type Key, LIST_BYTES, type Seek } from "../../store/store.js";
import { isOutgoingName, toolName } from "./names.js";
import { placeOf } from "./places.js";

const SCAN_BYTES = 2 * 1024 * 1024;

export class OpenQueue {
  readonly reader: QueueReader;
  /** null for a queue on another computer. */
  readonly local: Source | null;
  /** How many messages like the last ones make SCAN_BYTES. */
  #likelyToFit = Number.POSITIVE_INFINITY;

  constructor(
    readonly manager: QueueManager,
    readonly name: string,
    access: "peek" | "receive",
  ) {
    // Opening would make the outgoing queue, for good, however its name was mistyped.
    if (isOutgoingName(name)) placeOf(manager, name);
    const mode =
      (access === "peek" ? MQ_PEEK_ACCESS : MQ_RECEIVE_ACCESS) | (isOutgoingName(name) ? MQ_ADMIN_ACCESS : 0);
    this.reader = openReader(manager, toolName(manager, name), mode, MQ_DENY_NONE, manager.caller);
    this.local = this.reader instanceof Reader ? this.reader.source : null;
  }

  /** In a queue of this computer, the result is an Entry, and a private body is still encrypted. */
  peek(position: Seek, key: Key): Delivery | null {
    return this.reader.read({ position, key, action: "peek", wantBody: !this.local, timeoutMs: 0 }, null);
  }

  /** Up to `limit` messages after `key`, as `peek` gives them; none only at the end. Locked ones are left out. */
  after(key: Key, limit: number): Delivery[] {
    if (!this.local) return this.#oneByOne("after", key, limit);
    for (let from = key; ; ) {
      const now = this.manager.enter();
      const entries = this.manager.store.scan(this.local.id, from, Math.min(limit, this.#likelyToFit));
      const size = entries.reduce((sum, { bytes }) => sum + bytes.length, 0);
      if (size > 0) this.#likelyToFit = Math.ceil((SCAN_BYTES * entries.length) / size);
      const free = entries.filter(({ state, expiresAt }) => state === "free" && expiresAt > now);
      const last = entries.at(-1);
      if (free.length > 0 || !last) return free;
      from = last.key;
    }
  }

  /** As `after`, backwards. */
  before(key: Key, limit: number): Delivery[] {
    return this.#oneByOne("before", key, limit);
  }

  #oneByOne(seek: Seek, from: Key, limit: number): Delivery[] {
    const found: Delivery[] = [];
    for (let key = from, bytes = 0; found.length < limit && bytes < LIST_BYTES; ) {
      const next = this.peek(seek, key);
      if (!next) break;
      found.push(next);
      key = next.key;
      bytes += next.bytes.length;
    }
    return found;
  }

  /** The last message of each priority. */
  tails(): Key[] {
    const keys: Key[] = [];
    for (let last = this.peek("before", AFTER_LAST); last; last = this.peek("before", bandStart(last.key))) {
      keys.push(last.key);
    }
    return keys;
  }

  /** Messages that arrive from now on have a higher sequence number than this. */
  newestSequence(): number {
    return Math.max(0, ...this.tails().map(sequenceOf));
  }

  /** The message with its private body decrypted, or as it is if this computer's key cannot do that. */
  readable(delivery: Delivery): Delivery {
    try {
      return this.local ? reveal(this.manager, delivery as Entry, true) : delivery;
    } catch (error) {
      if (error instanceof MSMQError) return delivery;
      throw error;
    }
  }

  close(): void {
    this.reader.close();
  }
}
