// The rows that define this computer's queues.
import type { QueueRecord } from "../directory/entries.js";
import { MSMQError, quote } from "../model/errors.js";
import { type Guid, NULL_GUID } from "../model/guid.js";
import { type RowEdit, type RowReader, Table } from "../store/rows.js";
import type { QueueId, RowGuard } from "../store/store.js";
import { journalOf } from "./queue-ids.js";

export interface Subqueue {
  readonly name: string;
  readonly id: QueueId;
  /** Milliseconds since 1970. */
  readonly createdAt: number;
}

export interface QueueDefinition extends QueueRecord {
  /** Also a private queue's number. */
  readonly id: QueueId;
  readonly subqueues: readonly Subqueue[];
}

export const QUEUES = new Table<QueueDefinition>("queue");
/** By `name` or `private$\name`. */
export const QUEUE_NAMES = new Table<QueueId>("queue.name");
export const QUEUE_GUIDS = new Table<QueueId>("queue.guid");
/** By `address/id`. */
export const LISTENERS = new Table<QueueId>("queue.multicast");
/** Store queues whose messages are still to be discarded, by the deleted queue's id. */
export const DELETED = new Table<readonly QueueId[]>("queue.deleted");
/** Multicast addresses that private queues have joined or left, of which the directory has yet to hear. */
export const UNPUBLISHED_ADDRESSES = new Table<string>("queue.unpublished");

export function isPrivate(queue: { readonly guid: Guid }): boolean {
  return queue.guid === NULL_GUID;
}

export function nameKey(isPrivateQueue: boolean, name: string): string {
  return `${isPrivateQueue ? "private$\\" : ""}${name.toLowerCase()}`;
}

export function pathNameOf(computer: string, queue: QueueRecord): string {
  return `${computer}\\${nameKey(isPrivate(queue), queue.name)}`;
}

/** The store queues that share the queue's quota: itself and its subqueues. */
export function familyOf(queue: QueueDefinition): QueueId[] {
  return [queue.id, ...queue.subqueues.map(({ id }) => id)];
}

/** Creates (`old` is null), changes or deletes (`next` is null) a queue's rows. */
export function writeDefinition(rows: RowEdit, old: QueueDefinition | null, next: QueueDefinition | null): void {
  const queue = next ?? old;
  if (!queue) return;
  const key = String(queue.id);
  const name = nameKey(isPrivate(queue), queue.name);
  rows.write(next ? QUEUES.set(key, next) : QUEUES.delete(key));
  if (!old) {
    rows.write(QUEUE_NAMES.set(name, queue.id));
    if (!isPrivate(queue)) rows.write(QUEUE_GUIDS.set(queue.guid, queue.id));
  } else if (!next) {
    const emptied = [...familyOf(queue), journalOf(queue.id)];
    rows.write(QUEUE_NAMES.delete(name), QUEUE_GUIDS.delete(queue.guid), DELETED.set(key, emptied));
    rows.write(...emptied.map((id) => ({ kind: "wake", queue: id }) as const));
  }

  const left = old?.properties.multicastAddress ?? "";
  const joined = next?.properties.multicastAddress ?? "";
  if (left === joined) return;
  if (left) rows.write(LISTENERS.delete(`${left}/${key}`));
  if (joined) rows.write(LISTENERS.set(`${joined}/${key}`, queue.id));
  if (isPrivate(queue))
    rows.write(...[left, joined].filter(Boolean).map((each) => UNPUBLISHED_ADDRESSES.set(each, each)));
}

/** A queue's definition as last read. A batch that relies on it carries its guard, so it need not be read each time. */
export class KnownQueue {
  deleted = false;
  /** The number of the last plan that relied on this queue. */
  lastPlan = 0;

  private constructor(
    private readonly store: RowReader,
    readonly pathName: string,
    public definition: QueueDefinition,
    public guard: RowGuard,
  ) {}

  static load(store: RowReader, computer: string, id: QueueId | null): KnownQueue | null {
    if (id === null) return null;
    const { value, guard } = QUEUES.guarded(store, String(id));
    return value && new KnownQueue(store, pathNameOf(computer, value), value, guard);
  }

  reload(): void {
    if ((this.store.row(this.guard.table, this.guard.key)?.version ?? 0) === this.guard.version) return;
    const { value, guard } = QUEUES.guarded(this.store, this.guard.key);
    this.guard = guard;
    if (value) this.definition = value;
    else this.deleted = true;
  }

  assertNotDeleted(): void {
    if (!this.deleted) return;
    throw new MSMQError(
      "MQ_ERROR_QUEUE_DELETED",
      `The queue ${quote(this.pathName)} was deleted after it was opened. If it has been created again, open it again.`,
    );
  }
}
