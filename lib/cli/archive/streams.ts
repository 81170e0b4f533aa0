// A transactional message's number in its stream follows from its key, and an import gives it a new key. The other
// computer may have stored the message already, so those that can have been sent must keep their numbers.
import { roleOf } from "../../manager/queue-ids.js";
import { WINDOW_MESSAGES } from "../../net/limits.js";
import { BEFORE_FIRST, type Key, type QueueId, type Store } from "../../store/store.js";
import type { ExportedEntry } from "./format.js";

interface StoredStream {
  readonly id: string;
  readonly firstKey: Key | null;
  readonly carried?: readonly (readonly [Key, number])[];
}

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
    if (table !== "outgoing.stream") return value;
    const { id, firstKey, carried }: StoredStream = JSON.parse(value);
    if (firstKey === null) return value;
    const oldKeys = this.#oldKeys.get(Number(rowKey)) ?? [];
    const earlier = new Map(carried);
    const numbers = this.#newKeys(Number(rowKey), oldKeys.length).map((key, index): [Key, number] => {
      const oldKey = oldKeys[index] ?? 0;
      return [key, earlier.get(oldKey) ?? oldKey - firstKey + 1];
    });
    const last = numbers.at(-1);
    const stream: StoredStream = last
      ? { id, firstKey: last[0] - last[1] + 1, carried: numbers }
      : { id, firstKey: null };
    return JSON.stringify(stream);
  }
}
