// What becomes of a message that will never be received: dead letters (JRN-4 to JRN-6) and the refused list.
import {
  MQMSG_CLASS_NACK_PURGED,
  MQMSG_CLASS_NACK_Q_DELETED,
  MQMSG_CLASS_NACK_Q_PURGED,
  MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT,
  MQMSG_CLASS_NACK_RECEIVE_TIMEOUT,
  MQMSG_DEADLETTER,
} from "../model/constants.js";
import { messageClassName, quote } from "../model/errors.js";
import type { Message } from "../model/message.js";
import { decodeRecord } from "../model/record.js";
import { BEFORE_FIRST, type Entry } from "../store/store.js";
import { acknowledge } from "./acknowledgments.js";
import type { QueueManager } from "./manager.js";
import { commit, entryFor, type Plan } from "./plan.js";
import { roleOf, SYSTEM_QUEUE_IDS } from "./queue-ids.js";

export interface Failure {
  /** The negative acknowledgment's class. */
  readonly messageClass: number;
  readonly reason: string;
}

const REFUSED_MAX_MESSAGES = 10_000;
const REFUSED_MAX_BYTES = 64 * 1024 * 1024;

const DELIBERATE: readonly number[] = [MQMSG_CLASS_NACK_PURGED, MQMSG_CLASS_NACK_Q_PURGED, MQMSG_CLASS_NACK_Q_DELETED];
const EXPIRED: readonly number[] = [MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT, MQMSG_CLASS_NACK_RECEIVE_TIMEOUT];

/** `warnAbout` is the queue's name if the sender is this process, and otherwise "". */
export function fail(plan: Plan, message: Message, { messageClass, reason }: Failure, warnAbout = ""): void {
  acknowledge(plan, message, messageClass);
  const wantsDeadLetter = (message.journal & MQMSG_DEADLETTER) !== 0;
  if (DELIBERATE.includes(messageClass) && !(wantsDeadLetter && message.transaction)) return;
  // The sending computer keeps this dead letter, once the final acknowledgment tells it to.
  if (wantsDeadLetter && message.extras.transactionStatusQueue) return;

  const copy = { ...message, messageClass, arrivedAt: plan.now, extras: { ...message.extras, refusal: reason } };
  const deadLetters = message.transaction ? SYSTEM_QUEUE_IDS.DEADXACT : SYSTEM_QUEUE_IDS.DEADLETTER;
  const put = entryFor(wantsDeadLetter ? deadLetters : SYSTEM_QUEUE_IDS.REFUSED, copy, Number.POSITIVE_INFINITY, true);
  if (wantsDeadLetter) {
    plan.add(put);
    return;
  }

  // The list is trimmed from the front, so a flood of expired messages cannot push the refused ones out.
  plan.add({ ...put, band: EXPIRED.includes(messageClass) ? 0 : 1 });
  const { manager } = plan;
  plan.afterwards("trim", () => manager.chores.quietly(() => trimRefused(manager)));
  if (!warnAbout) return;
  const topic = `${warnAbout} ${messageClass}`;
  plan.afterwards(topic, () =>
    manager.warnOnce(
      topic,
      `The queue ${quote(warnAbout)} refused a message (${messageClassName(messageClass)}): ${reason}. ` +
        'The message is kept: see "mqoa refused".',
      "MQOA_MESSAGE_REFUSED",
    ),
  );
}

/** Removes an entry that fails. A copy in a journal or a system queue, or on its way to a multicast group, just goes. */
export function discard(plan: Plan, entry: Entry, failure: Failure): void {
  plan.remove(entry);
  const role = roleOf(entry.queue);
  if (role === "journal" || role === "system") return;
  const message = decodeRecord(entry.bytes);
  if (role !== "outgoing" || !message.destination.startsWith("MULTICAST=")) fail(plan, message, failure);
}

function trimRefused(manager: QueueManager): void {
  const { store } = manager;
  for (let from = BEFORE_FIRST; ; ) {
    let { count, bytes } = store.usage(SYSTEM_QUEUE_IDS.REFUSED);
    if (count <= REFUSED_MAX_MESSAGES && bytes <= REFUSED_MAX_BYTES) return;
    const oldest = store.scan(SYSTEM_QUEUE_IDS.REFUSED, from, Math.max(count - REFUSED_MAX_MESSAGES, 16));
    const surplus = oldest.filter((entry) => {
      if (entry.state !== "free" || (count <= REFUSED_MAX_MESSAGES && bytes <= REFUSED_MAX_BYTES)) return false;
      count--;
      bytes -= entry.bytes.length;
      return true;
    });
    const last = oldest.at(-1);
    if (!last) return;
    const removed = commit(manager, (plan) => {
      for (const entry of surplus) plan.remove(entry);
      plan.durable = false;
    });
    if (removed) from = last.key;
  }
}
