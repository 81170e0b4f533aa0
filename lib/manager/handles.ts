// Which queues are open, across processes, and the share modes that follow from it (OPEN-5 to OPEN-7).
import { MSMQError, quote } from "../model/errors.js";
import { editRows, type RowEdit, Table } from "../store/rows.js";
import { isShared, type SharedStore } from "../store/shared.js";
import type { Operation, QueueId, Store } from "../store/store.js";

/** A handle is "open"; one with receive access "receives" too, and one with MQ_DENY_RECEIVE_SHARE "denies". */
const MARKS = ["open", "receives", "denies"] as const;
export type Mark = (typeof MARKS)[number];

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
  /** It has only to differ from other processes', which spares loading node:crypto. */
  readonly #owner = [Math.random(), Math.random()].map((part) => part.toString(36).slice(2)).join("");
  readonly #counts = new Map<string, number>();
  /** For a shared store, the tenure in which each open queue's rows were set. */
  readonly #tenures = new Map<QueueId, number>();
  readonly #shared: SharedStore | null;

  constructor(private readonly store: Store) {
    this.#shared = isShared(store) ? store : null;
  }

  #key(queue: QueueId, mark: Mark): string {
    return `${queue}/${mark}/${this.#owner}`;
  }

  /** Gives the function that closes the handle. */
  open(queue: QueueId, name: string, marks: readonly Mark[]): () => void {
    if (marks.some((mark) => mark !== "open")) this.reassert(queue, name);
    const keys = marks.map((mark) => this.#key(queue, mark));
    this.#mark(queue, marks, false, `The queue ${quote(name)} cannot be opened`);
    for (const key of keys) this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return () => this.#close(queue, keys);
  }

  /** A process that was cut off from a shared store has lost its rows. Sets them again, unless another now clashes. */
  reassert(queue: QueueId, name: string): void {
    if (!this.#shared || (this.#tenures.get(queue) ?? this.#shared.tenure) === this.#shared.tenure) return;
    const marks = MARKS.filter((mark) => this.#counts.has(this.#key(queue, mark)));
    this.#mark(queue, marks, true, `This process was cut off from the store, and cannot have ${quote(name)} back`);
  }

  #mark(queue: QueueId, marks: readonly Mark[], again: boolean, refusal: string): void {
    const tenure = this.#shared?.tenure;
    const edit = (rows: RowEdit): void => {
      for (const mark of marks) {
        const key = this.#key(queue, mark);
        if (again || !this.#counts.has(key)) rows.write(HANDLES.set(key, queue, true));
        if (mark === "open") continue;
        rows.read(SHARING, String(queue));
        rows.write(SHARING.set(String(queue), 0));
        const clash = CLASHES[mark];
        const rivals = HANDLES.entries(this.store, `${queue}/${clash.mark}/`);
        if (rivals.some(([rival]) => !again || rival !== this.#key(queue, clash.mark))) {
          throw new MSMQError("MQ_ERROR_SHARING_VIOLATION", `${refusal}: ${clash.cause}.`);
        }
      }
    };
    editRows(this.store, edit, { durable: false });
    if (tenure !== undefined && (again || !this.#tenures.has(queue))) this.#tenures.set(queue, tenure);
  }

  #close(queue: QueueId, keys: readonly string[]): void {
    const operations: Operation[] = [];
    for (const key of keys) {
      const count = this.#counts.get(key) ?? 0;
      if (count > 1) this.#counts.set(key, count - 1);
      else if (this.#counts.delete(key)) operations.push(HANDLES.delete(key));
    }
    if (!this.#counts.has(this.#key(queue, "open"))) this.#tenures.delete(queue);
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
