// A subqueue appears when it is opened or moved to, and is forgotten once it is empty and closed (FMT-20).
import { MSMQError, quote } from "../model/errors.js";
import { decodeRecord } from "../model/record.js";
import type { QueueId } from "../store/store.js";
import { queuedEntry } from "./admission.js";
import { type KnownQueue, QUEUES } from "./definitions.js";
import type { QueueManager } from "./manager.js";
import type { Plan } from "./plan.js";
import { newQueueId } from "./queue-ids.js";
import type { Delivery } from "./reading.js";

const MAX_SUBQUEUES = 1000;
// Long enough for whoever made a subqueue to have opened it or moved a message into it.
const GRACE_MS = 60_000;

/** The subqueue's id under `queue.guard`. It is made if need be. */
function subqueueId(manager: QueueManager, queue: KnownQueue, name: string): QueueId {
  const { store, handles } = manager;
  for (;;) {
    queue.assertNotDeleted();
    const { definition, guard } = queue;
    const existing = definition.subqueues.find((each) => each.name === name);
    if (existing) return existing.id;

    const now = Date.now();
    const unused = new Set(
      definition.subqueues
        .filter(({ id, createdAt }) => now - createdAt > GRACE_MS && store.usage(id).count === 0 && !handles.isOpen(id))
        .map(({ id }) => id),
    );
    const kept = definition.subqueues.filter(({ id }) => !unused.has(id));
    if (kept.length >= MAX_SUBQUEUES) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_RESOURCES",
        `The queue ${quote(queue.pathName)} has ${MAX_SUBQUEUES} subqueues in use, which is the limit.`,
      );
    }
    const subqueues = [...kept, { name, id: newQueueId(store, "subqueue"), createdAt: now }];
    store.commit({
      operations: [QUEUES.set(guard.key, { ...definition, subqueues })],
      guards: [guard],
      limits: unused.size > 0 ? [{ queues: [...unused], maxBytes: 0 }] : [],
      durable: false,
    });
    queue.reload();
  }
}

/** Adds the message to a subqueue, or to the queue itself (""), where it gets a fresh start. */
export function putInSubqueue(plan: Plan, queue: KnownQueue, { bytes, aborts }: Delivery, name: string): void {
  const target = name ? subqueueId(plan.manager, queue, name) : queue.definition.id;
  plan.relyOn(queue);
  plan.add({ ...queuedEntry(target, decodeRecord(bytes)), aborts: name ? aborts : 0 });
}

/** Opens a subqueue by `open`, and sees to it that the subqueue was not being forgotten at that moment. */
export function openSubqueue(
  manager: QueueManager,
  queue: KnownQueue,
  name: string,
  open: (id: QueueId) => () => void,
): { id: QueueId; close: () => void } {
  for (; ; queue.reload()) {
    const id = subqueueId(manager, queue, name);
    const close = open(id);
    // Rewriting the parent's row makes a sweep that did not see this handle conflict.
    const operations = [QUEUES.set(queue.guard.key, queue.definition)];
    if (manager.store.commit({ operations, guards: [queue.guard], limits: [], durable: false }) === "committed") {
      return { id, close };
    }
    close();
  }
}
