// Looking at a queue's messages without removing any.
import { keyOf, lookupIdOf } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import type { Delivery } from "../../manager/reading.js";
import { decodeRecord } from "../../model/record.js";
import { AFTER_LAST, BEFORE_FIRST } from "../../store/store.js";
import { bodyData } from "./body-text.js";
import { idText, type MessageData, messageData } from "./message-data.js";
import { OpenQueue } from "./open-queue.js";

/** A message must meet all that is given. Text is a part to look for, in any letter case. */
export interface Filter {
  /** In the label, the body or the reason for refusal. */
  readonly text?: string;
  readonly label?: string;
  readonly body?: string;
  /** In hex. */
  readonly id?: string;
  readonly correlationId?: string;
  readonly appSpecific?: number;
  readonly messageClass?: number;
  /** Milliseconds since 1970. */
  readonly arrivedBefore?: number;
  readonly minAborts?: number;
}

export function matcher(queue: OpenQueue, filter: Filter = {}): (delivery: Delivery) => boolean {
  if (Object.values(filter).every((value) => value === undefined)) return () => true;
  const [text, label, body, id, correlationId] = [
    filter.text,
    filter.label,
    filter.body,
    filter.id,
    filter.correlationId,
  ].map((part) => part?.toLowerCase());
  const has = (whole: string, part: string): boolean => whole.toLowerCase().includes(part);
  const bodyHas = (delivery: Delivery, part: string): boolean => {
    const clear = decodeRecord(queue.readable(delivery).bytes);
    const { Body, BodyEncoding } = bodyData(clear.bodyType, clear.body);
    // Words inside a binary body count too.
    return has(String(Body), part) || (BodyEncoding === "hex" && has(clear.body.toString().replaceAll("\0", ""), part));
  };
  return (delivery) => {
    const message = decodeRecord(delivery.bytes);
    return (
      delivery.aborts >= (filter.minAborts ?? 0) &&
      message.arrivedAt < (filter.arrivedBefore ?? Number.POSITIVE_INFINITY) &&
      message.appSpecific === (filter.appSpecific ?? message.appSpecific) &&
      message.messageClass === (filter.messageClass ?? message.messageClass) &&
      (id === undefined || id === idText(message.sourceMachine, message.ordinal)) &&
      (correlationId === undefined || correlationId === message.correlationId?.toString("hex")) &&
      (label === undefined || has(message.label, label)) &&
      (body === undefined || bodyHas(delivery, body)) &&
      (text === undefined || has(`${message.label}\0${message.extras.refusal ?? ""}`, text) || bodyHas(delivery, text))
    );
  };
}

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
