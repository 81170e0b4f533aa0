// A store queue's id tells its role, so that an entry can be judged with no look-up.
import type { SystemQueue } from "../model/format-name.js";
import type { QueueId, Store } from "../store/store.js";

export const SYSTEM_QUEUE_IDS: Readonly<Record<SystemQueue, QueueId>> = {
  JOURNAL: 1,
  DEADLETTER: 2,
  DEADXACT: 3,
  REFUSED: 4,
};

/** Never holds an entry. It is woken when an outgoing queue is made. */
export const OUTGOING_NEWS: QueueId = 5;

/** The service's own. */
export const TRANSFER_QUEUE_IDS = {
  /** Delivered transactional messages whose journal copy or dead letter waits on their final acknowledgment. */
  awaitingOutcome: 6,
  /** Final acknowledgments that are yet to be matched with those. */
  outcomes: 7,
} as const;

const ROLES = ["queue", "journal", "subqueue", "outgoing"] as const;
const FIRST_ID = 16;

export type Role = (typeof ROLES)[number] | "system";

export function newQueueId(store: Store, role: "queue" | "subqueue" | "outgoing"): QueueId {
  return FIRST_ID + (store.reserve("queue", 1) - 1) * ROLES.length + ROLES.indexOf(role);
}

export function roleOf(id: QueueId): Role {
  return (id >= FIRST_ID && ROLES[id % ROLES.length]) || "system";
}

export function journalOf(queue: QueueId): QueueId {
  return queue + 1;
}
