// Purging a queue, and discarding the messages of a deleted one.
import { MQMSG_CLASS_NACK_PURGED, MQMSG_CLASS_NACK_Q_DELETED, MQMSG_CLASS_NACK_Q_PURGED } from "../model/constants.js";
import { editRows, Table } from "../store/rows.js";
import { BEFORE_FIRST, type QueueId } from "../store/store.js";
import { latestSequence } from "./cursor.js";
import { DELETED } from "./definitions.js";
import { discard, type Failure } from "./failures.js";
import { forgetSharing } from "./handles.js";
import { sequenceOf } from "./lookup-id.js";
import type { QueueManager } from "./manager.js";
import { commit } from "./plan.js";
import { roleOf } from "./queue-ids.js";

export const QUEUE_DELETED: Failure = { messageClass: MQMSG_CLASS_NACK_Q_DELETED, reason: "the queue was deleted" };

export function purgeFailure(queue: QueueId): Failure {
  const messageClass = roleOf(queue) === "outgoing" ? MQMSG_CLASS_NACK_PURGED : MQMSG_CLASS_NACK_Q_PURGED;
  return { messageClass, reason: "the queue was purged" };
}

const ENTRIES_PER_BATCH = 2048;

/** Discards what the queue holds now. A locked message goes when its transaction ends (READ-6). */
export function empty(manager: QueueManager, queue: QueueId, failure: Failure): void {
  const { store } = manager;
  const newest = latestSequence(store, queue);
  for (let from = BEFORE_FIRST, size = ENTRIES_PER_BATCH; ; ) {
    const entries = store.scan(queue, from, size);
    const last = entries.at(-1);
    if (!last) return;
    const discarded = commit(manager, (plan) => {
      for (const entry of entries) {
        if (entry.state === "claimed") {
          plan.operations.push({ kind: "doom", queue, key: entry.key });
          plan.durable ||= entry.durable;
        } else if (sequenceOf(entry.key) <= newest) discard(plan, entry, failure);
      }
    });
    if (discarded) from = last.key;
    // A busy receiver at the front would spoil every large batch.
    size = discarded ? Math.min(size * 2, ENTRIES_PER_BATCH) : Math.ceil(size / 8);
  }
}

/** Owned by whoever is discarding a deleted queue's messages. */
const DELETERS = new Table<true>("queue.deleter");

/** Empties the deleted queues that nobody alive is emptying. */
export function finishDeletions(manager: QueueManager): void {
  const { store } = manager;
  for (const [key, queues] of DELETED.entries(store)) {
    const isMine = editRows(
      store,
      (rows) => {
        if (rows.read(DELETERS, key) || !rows.read(DELETED, key)) return false;
        rows.write(DELETERS.set(key, true, true));
        return true;
      },
      { durable: false },
    );
    if (!isMine) continue;
    const operations = [DELETERS.delete(key)];
    try {
      for (const queue of queues) empty(manager, queue, QUEUE_DELETED);
      operations.push(DELETED.delete(key), ...queues.map(forgetSharing));
    } finally {
      store.commit({ operations, guards: [], limits: [], durable: false });
    }
  }
}
