import { bandStart } from "../../manager/lookup-id.js";
import {
  AFTER_LAST,
  BAND_SPAN,
  BEFORE_FIRST,
  type Entry,
  type Key,
  type QueueId,
  type Store,
} from "../../store/store.js";

/**
 * Reads each entry of an outgoing queue once, highest priority first. It takes no claims: the lease keeps other
 * senders away, and a dead sender's claims would hide the oldest messages from the next one.
 */
export class Backlog {
  /** The last key read in each band, by the band's start. */
  readonly #cursors = new Map<Key, Key>();
  /** Whether the last read stopped at a claimed entry. The store does not announce that one has gone. */
  isHeldUp = false;

  constructor(
    private readonly store: Store,
    private readonly queue: QueueId,
  ) {}

  /** Stops at `maxCount`, or after the entry that passes `maxBytes`. */
  next(maxCount: number, maxBytes: number): Entry[] {
    const { store, queue } = this;
    this.isHeldUp = false;
    const usage = store.usage(queue);
    const limit = Math.min(maxCount, Math.ceil((maxBytes * usage.count) / (usage.bytes || 1)));
    const taken: Entry[] = [];
    let bytes = 0;
    for (let from = this.#firstBand(); from < AFTER_LAST && taken.length < limit && bytes < maxBytes; ) {
      // With a cursor in the band, its first entries are in flight, and need not be read again.
      const entries = store.scan(
        queue,
        this.#cursors.get(from) ?? from,
        this.#cursors.has(from) ? limit - taken.length : 1,
      );
      const [first] = entries;
      if (!first) break;
      const band = bandStart(first.key);
      if (band !== from || !this.#cursors.has(band)) {
        if (!this.#cursors.has(band)) this.#cursors.set(band, band);
        from = band;
        continue;
      }
      for (const entry of entries) {
        // A receiver with MQ_ADMIN_ACCESS may yet give a claimed entry back, and nothing may overtake it.
        this.isHeldUp ||= entry.state === "claimed";
        if (entry.key >= band + BAND_SPAN || entry.state === "claimed" || bytes >= maxBytes) break;
        taken.push(entry);
        bytes += entry.bytes.length;
        this.#cursors.set(band, entry.key);
      }
      from = band + BAND_SPAN;
    }
    return taken;
  }

  /** Looks backwards from the first known band, which mostly finds nothing and so reads nothing. */
  #firstBand(): Key {
    if (this.#cursors.size === 0) return BEFORE_FIRST;
    const known = Math.min(...this.#cursors.keys());
    return known > BEFORE_FIRST && this.store.peek(this.queue, "before", known) ? BEFORE_FIRST : known;
  }
}
