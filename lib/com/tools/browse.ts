// Looking at a queue's messages without removing any.
import { keyOf, lookupIdOf } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import { AFTER_LAST, BEFORE_FIRST } from "../../store/store.js";
import { type Filter, matcher } from "./filter.js";
import { type MessageData, messageData } from "./message-data.js";
import { OpenQueue } from "./open-queue.js";

export interface PageRequest {
  /** A lookup id to start behind; by default the queue's front, or its end if going backwards. */
  readonly from?: string;
  readonly backwards?: boolean;
  readonly limit: number;
  readonly filter?: Filter;
  /** A search returns what it has found after this long. */
  readonly budgetMs?: number;
}

export interface Page {
  /** In the order of the walk. */
  readonly messages: MessageData[];
  /** The `from` that carries on; null at the end of the queue. */
  readonly next: string | null;
}

const SEARCH_STEP = 512;
const PAGE_BYTES = 32 * 1024 * 1024;

export function pageOf(queue: OpenQueue, { from, backwards, limit, filter, budgetMs = 100 }: PageRequest): Page {
  const matches = matcher(queue, filter);
  const seek = backwards ? "before" : "after";
  const stopAt = performance.now() + budgetMs;
  const messages: MessageData[] = [];
  let key = from === undefined ? (backwards ? AFTER_LAST : BEFORE_FIRST) : keyOf(from, seek);
  for (let bytes = 0, step = Math.min(limit + 1, SEARCH_STEP), isFirst = true; ; step = SEARCH_STEP) {
    const deliveries = queue[seek](key, step);
    if (deliveries.length === 0) return { messages, next: null };
    for (const delivery of deliveries) {
      const isSpent = bytes > PAGE_BYTES || (!isFirst && delivery === deliveries[0] && performance.now() > stopAt);
      if (messages.length >= limit || isSpent) return { messages, next: lookupIdOf(key) };
      key = delivery.key;
      if (!matches(delivery)) continue;
      messages.push(messageData(queue.readable(delivery)));
      bytes += delivery.bytes.length;
    }
    isFirst = false;
  }
}

function peeking<T>(manager: QueueManager, name: string, look: (queue: OpenQueue) => T): T {
  const queue = new OpenQueue(manager, name, "peek");
  try {
    return look(queue);
  } finally {
    queue.close();
  }
}

export function browse(manager: QueueManager, name: string, request: PageRequest): Page {
  return peeking(manager, name, (queue) => pageOf(queue, request));
}

/** null if the message has gone, or is locked. */
export function messageAt(manager: QueueManager, name: string, lookupId: string): MessageData | null {
  return peeking(manager, name, (queue) => {
    const delivery = queue.peek("at", keyOf(lookupId, "at"));
    return delivery && messageData(queue.readable(delivery));
  });
}
