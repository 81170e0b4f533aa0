// The abort path: for a transaction's receives, and for those of a reader that has died.
import type { Entry, QueueId } from "../store/store.js";
import { familyOf, QUEUES } from "./definitions.js";
import { purgeFailure, QUEUE_DELETED } from "./emptying.js";
import { discard, type Failure } from "./failures.js";
import type { QueueManager } from "./manager.js";
import { commit } from "./plan.js";
import { roleOf } from "./queue-ids.js";

function whyDoomed({ store }: QueueManager, queue: QueueId): Failure {
  const role = roleOf(queue);
  const isDeleted =
    (role === "queue" && !QUEUES.get(store, String(queue))) ||
    (role === "subqueue" && !QUEUES.values(store).some((parent) => familyOf(parent).includes(queue)));
  return isDeleted ? QUEUE_DELETED : purgeFailure(queue);
}

function tryRelease(manager: QueueManager, entries: readonly Entry[], countAbort: boolean): boolean {
  return commit(manager, (plan) => {
    const reasons = new Map<QueueId, Failure>();
    for (const entry of entries) {
      const { queue, key } = entry;
      if (entry.doomed) {
        const failure = reasons.get(queue) ?? whyDoomed(manager, queue);
        reasons.set(queue, failure);
        discard(plan, entry, failure);
      } else plan.operations.push({ kind: "release", queue, key, countAbort });
    }
  });
}

/** Puts claimed messages back in their places, unless a purge or a deletion has doomed them (READ-6). */
export function releaseClaims(manager: QueueManager, entries: readonly Entry[], countAbort: boolean): void {
  if (entries.length === 0 || tryRelease(manager, entries, countAbort)) return;
  const current = entries.flatMap(({ queue, key }) =>
    manager.store.scan(queue, key - 1, 1).filter((entry) => entry.key === key && entry.state === "claimed"),
  );
  if (tryRelease(manager, current, countAbort)) return;
  // One by one, so that a claim which is no longer ours does not hold up the rest.
  for (const entry of current) {
    if (!tryRelease(manager, [entry], countAbort) && !entry.doomed) {
      const [again] = manager.store.scan(entry.queue, entry.key - 1, 1);
      if (again?.key === entry.key && again.doomed) tryRelease(manager, [again], countAbort);
    }
  }
}
