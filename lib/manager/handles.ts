// Which queues are open, across processes, and the share modes that follow from it (OPEN-5 to OPEN-7).
import { randomUUID } from "node:crypto";
import { MSMQError, quote } from "../model/errors.js";
import { editRows, type RowEdit, Table } from "../store/rows.js";
import type { Operation, QueueId, Store } from "../store/store.js";

/** A handle is "open"; one with receive access "receives" too, and one with MQ_DENY_RECEIVE_SHARE "denies". */
export type Mark = "open" | "receives" | "denies";

/** Owned rows, by `queue/mark/owner`: one for all the handles of a process. */
const HANDLES = new Table<QueueId>("handle");
/** Rewritten by each open that could clash with another, so that two of them cannot both pass the check. */
const SHARING = new Table<0>("handle.sharing");

const CLASHES = {
  receives: { mark: "denies", cause: "another handle has it open with MQ_DENY_RECEIVE_SHARE" },
  denies: {
    mark: "receives",
    cause: "MQ_DENY_RECEIVE_SHARE was asked for, and another handle has it open for receiving",
  },
} as const;

export function forgetSharing(queue: QueueId): Operation {
  return SHARING.delete(String(queue));
}

export class Handles {
  readonly #owner = randomUUID();
  readonly #counts = new Map<string, number>();

  constructor(private readonly store: Store) {}

  /** Gives the function that closes the handle. */
  open(queue: QueueId, name: string, marks: readonly Mark[]): () => void {
    const keys = marks.map((mark) => `${queue}/${mark}/${this.#owner}`);
    const mark = (rows: RowEdit): void => {
      for (const each of marks) {
        if (each === "open") continue;
        rows.read(SHARING, String(queue));
        rows.write(SHARING.set(String(queue), 0));
        if (HANDLES.hasAny(this.store, `${queue}/${CLASHES[each].mark}/`)) {
          throw new MSMQError(
            "MQ_ERROR_SHARING_VIOLATION",
            `The queue ${quote(name)} cannot be opened: ${CLASHES[each].cause}.`,
          );
        }
      }
      rows.write(...keys.filter((key) => !this.#counts.has(key)).map((key) => HANDLES.set(key, queue, true)));
    };
    editRows(this.store, mark, { durable: false });
    for (const key of keys) this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return () => this.#close(keys);
  }

  #close(keys: readonly string[]): void {
    const operations: Operation[] = [];
    for (const key of keys) {
      const count = this.#counts.get(key) ?? 0;
      if (count > 1) this.#counts.set(key, count - 1);
      else if (this.#counts.delete(key)) operations.push(HANDLES.delete(key));
    }
    if (operations.length > 0) this.store.commit({ operations, guards: [], limits: [], durable: false });
  }

  isOpen(queue: QueueId): boolean {
    return HANDLES.hasAny(this.store, `${queue}/open/`);
  }

  openQueues(): Set<QueueId> {
    return new Set(HANDLES.values(this.store));
  }

  /** For a store that has closed, which ends its rows by itself. */
  forgetAll(): void {
    this.#counts.clear();
  }
}
