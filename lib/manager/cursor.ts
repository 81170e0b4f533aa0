// A handle's cursor (CURSOR). It follows a key, not an index.
import { MSMQError, quote } from "../model/errors.js";
import { AFTER_LAST, BAND_SPAN, BEFORE_FIRST, type Key, type QueueId, type Seek, type Store } from "../store/store.js";
import { bandStart, sequenceOf } from "./lookup-id.js";

/** The sequence number of the newest visible entry before `limit`, which is the start of a band; 0 if there is none. */
export function latestSequence(store: Store, queue: QueueId, limit: Key = AFTER_LAST): number {
  let latest = 0;
  for (let last = store.peek(queue, "before", limit); last; last = store.peek(queue, "before", bandStart(last.key))) {
    latest = Math.max(latest, sequenceOf(last.key));
  }
  return latest;
}

export type Finder<T> = (seek: Seek, key: Key) => T | null;

export class Cursor {
  #key: Key = BEFORE_FIRST;
  /** On the message at `#key`, or else unread just behind it. */
  #isOn = false;
  /** Set at the end of the queue: messages with a later sequence number arrived while the cursor waited there. */
  #waitingSince: number | null = null;

  constructor(
    private readonly store: Store,
    private readonly queue: QueueId,
    private readonly name: string,
  ) {}

  reset(): void {
    this.#moveTo(BEFORE_FIRST, false);
  }

  #moveTo(key: Key, isOn: boolean): void {
    this.#key = key;
    this.#isOn = isOn;
    this.#waitingSince = null;
  }

  /** Steps off the current message, so that `current` gives the next one. */
  advance(): void {
    if (!this.#isOn) {
      throw new MSMQError(
        "MQ_ERROR_ILLEGAL_CURSOR_ACTION",
        `PeekNext on queue ${quote(this.name)} needs the cursor to be on a message. Call PeekCurrent first.`,
      );
    }
    this.#isOn = false;
  }

  /** Reads the cursor's message with `find`, which `removes` it or not. */
  current<T extends { readonly key: Key }>(find: Finder<T>, removes: boolean): T | null {
    const found = this.#isOn ? find("at", this.#key) : (this.#findArrival(find) ?? find("after", this.#key));
    if (found) {
      this.#moveTo(found.key, !removes);
      if (removes && bandStart(found.key) > 0 && !this.store.peek(this.queue, "after", found.key)) this.#startWaiting();
    } else if (this.#isOn) {
      throw new MSMQError(
        "MQ_ERROR_MESSAGE_ALREADY_RECEIVED",
        `The message under the cursor of queue ${quote(this.name)} has gone or is locked. Call PeekNext or Reset.`,
      );
    } else if (this.#waitingSince === null) this.#startWaiting();
    return found;
  }

  #startWaiting(): void {
    this.#waitingSince = latestSequence(this.store, this.queue, bandStart(this.#key));
  }

  /** A cursor that waits at the end jumps to a new message of higher priority (CURSOR-8). */
  #findArrival<T>(find: Finder<T>): T | null {
    if (this.#waitingSince === null) return null;
    for (let band = 0; band < bandStart(this.#key); band += BAND_SPAN) {
      const entry = this.store.peek(this.queue, "after", band + this.#waitingSince);
      const found = entry && bandStart(entry.key) === band ? find("at", entry.key) : null;
      if (found) return found;
    }
    return null;
  }
}
