// A transactional message's number in its stream follows from its key, and an import gives it a new key. The other
// computer may have stored the message already, so those that can have been sent must keep their numbers.
import { roleOf } from "../../manager/queue-ids.js";
import { WINDOW_MESSAGES } from "../../net/limits.js";
import { STREAMS, type StoredStream } from "../../net/outgoing/stream.js";
import { BEFORE_FIRST, type Key, type QueueId, type Store } from "../../store/store.js";
import type { ExportedEntry } from "./format.js";

const MOST_IN_FLIGHT = 4 * WINDOW_MESSAGES;

export class StreamNumbers {
  /** The first old keys of each outgoing queue, in the band of transactional messages. */
  readonly #oldKeys = new Map<QueueId, Key[]>();

  constructor(private readonly store: Store) {}

  note(entries: readonly ExportedEntry[]): void {
    for (const { queue, band, key } of entries) {
      if (band !== 0 || roleOf(queue) !== "outgoing") continue;
      const keys = this.#oldKeys.get(queue) ?? [];
      if (keys.length < MOST_IN_FLIGHT) keys.push(key);
      this.#oldKeys.set(queue, keys);
    }
  }

  #newKeys(queue: QueueId, count: number): Key[] {
    const keys: Key[] = [];
    while (keys.length < count) {
      const entries = this.store.scan(queue, keys.at(-1) ?? BEFORE_FIRST, count - keys.length);
      if (entries.length === 0) throw new Error("Another program has taken messages from the store during the import.");
      keys.push(...entries.map(({ key }) => key));
    }
    return keys;
  }

  /** A row's value as the new store needs it. All entries must be in the store by now. */
  rewrite(table: string, rowKey: string, value: string): string {
    if (table !== STREAMS.name) return value;
    const { id, firstKey, lastKey, carried }: StoredStream = JSON.parse(value);
    if (firstKey === null) return value;
    const oldKeys = this.#oldKeys.get(Number(rowKey)) ?? [];
    const earlier = new Map(carried);
    const numbers = this.#newKeys(Number(rowKey), oldKeys.length).flatMap((key, index): [Key, number][] => {
      const oldKey = oldKeys[index] ?? 0;
      const number = earlier.get(oldKey) ?? (oldKey >= firstKey && oldKey <= lastKey ? oldKey - firstKey + 1 : null);
      return number === null ? [] : [[key, number]];
    });
    // With no key counted as sent, the other messages get a new stream.
    const stream: StoredStream = { id, firstKey, lastKey: 0, carried: numbers };
    return JSON.stringify(stream);
  }
}
