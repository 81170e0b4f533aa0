// Whether a message gets into a queue (ACK-9), and what it takes along.
import {
  MQ_PRIV_LEVEL_BODY,
  MQ_PRIV_LEVEL_NONE,
  MQMSG_CLASS_ACK_REACH_QUEUE,
  MQMSG_CLASS_NACK_ACCESS_DENIED,
  MQMSG_CLASS_NACK_BAD_DST_Q,
  MQMSG_CLASS_NACK_BAD_ENCRYPTION,
  MQMSG_CLASS_NACK_BAD_SIGNATURE,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
  MQMSG_CLASS_NACK_Q_EXCEED_QUOTA,
} from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { printFormatName } from "../model/format-name.js";
import { asksForSequel, deadline, type Message } from "../model/message.js";
import { quotaBytes } from "../model/queue-properties.js";
import { ANONYMOUS, type Caller } from "../security/identity.js";
import { isAllowed, MQSEC_WRITE_MESSAGE } from "../security/permissions.js";
import type { Put, QueueId } from "../store/store.js";
import { denial } from "./access.js";
import { acknowledge } from "./acknowledgments.js";
import { familyOf, type KnownQueue, LISTENERS, type QueueDefinition } from "./definitions.js";
import { type Failure, fail } from "./failures.js";
import { entryFor, type Plan } from "./plan.js";

export interface Flaw extends Failure {
  /** A valid signature that authenticates nobody: only a queue that asks for authentication objects to it. */
  readonly isDoubt?: boolean;
}

export interface Arrival {
  /** As it is to be stored. */
  readonly message: Message;
  /** Whose right to send counts; null for the queue manager's own messages. */
  readonly sender: Caller | null;
  /** What was wrong with its signature or its encryption. */
  readonly flaw: Flaw | null;
  /** "only": a local Send to this one queue, which a quota makes fail. "several": a local Send to many. */
  readonly origin: "only" | "several" | "network" | "manager";
}

const NO_SUCH_QUEUE: Failure = { messageClass: MQMSG_CLASS_NACK_BAD_DST_Q, reason: "the queue does not exist" };

function objection(queue: QueueDefinition, { message, sender, flaw }: Arrival): Failure | null {
  if (queue.transactional && !message.transaction) {
    return {
      messageClass: MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
      reason: "the queue is transactional and the message is not; send it with a transaction or MQ_SINGLE_MESSAGE",
    };
  }
  if (!queue.transactional && message.transaction) {
    return {
      messageClass: MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
      reason: "the message is transactional and the queue is not; send it with MQ_NO_TRANSACTION",
    };
  }
  const { authenticate, privLevel } = queue.properties;
  if (flaw && (authenticate || !flaw.isDoubt)) return flaw;
  if (authenticate && !message.authenticatedAs) {
    return {
      messageClass: MQMSG_CLASS_NACK_BAD_SIGNATURE,
      reason: "the queue takes only authenticated messages; set AuthLevel, and sign with a registered certificate",
    };
  }
  if (privLevel === (message.privLevel ? MQ_PRIV_LEVEL_NONE : MQ_PRIV_LEVEL_BODY)) {
    return {
      messageClass: MQMSG_CLASS_NACK_BAD_ENCRYPTION,
      reason: `the queue takes ${message.privLevel ? "no" : "only"} private messages; see the message's PrivLevel`,
    };
  }
  if (sender && !isAllowed(queue.security, sender, MQSEC_WRITE_MESSAGE)) {
    return { messageClass: MQMSG_CLASS_NACK_ACCESS_DENIED, reason: denial(sender, MQSEC_WRITE_MESSAGE) };
  }
  return null;
}

function overQuota(destination: string, cause: string): MSMQError {
  return new MSMQError(
    "MQ_ERROR_INSUFFICIENT_RESOURCES",
    `The message for ${quote(destination)} was not sent: ${cause}.`,
  );
}

function checkComputerQuota(plan: Plan, put: Put, { message, origin }: Arrival): void {
  const { quotaBytes } = plan.manager.settings;
  if (quotaBytes === Number.POSITIVE_INFINITY || origin === "manager") return;
  const missing = plan.claimRoom(put, null, quotaBytes);
  if (missing === 0) return;
  throw overQuota(
    message.destination,
    `it would go ${missing} bytes over the computer's MQOA_QUOTA of ${quotaBytes / 1024} KB`,
  );
}

function quotaObjection(plan: Plan, queue: QueueDefinition, put: Put, arrival: Arrival): Failure | null {
  const maxBytes = quotaBytes(queue.properties.quota);
  const missing = maxBytes === Number.POSITIVE_INFINITY ? 0 : plan.claimRoom(put, familyOf(queue), maxBytes);
  if (missing === 0) return null;
  const reason = `it would go ${missing} bytes over the queue's Quota of ${maxBytes / 1024} KB`;
  if (arrival.origin === "only") throw overQuota(arrival.message.destination, reason);
  return { messageClass: MQMSG_CLASS_NACK_Q_EXCEED_QUOTA, reason };
}

/** The entry for a message in one of the application's queues. */
export function queuedEntry(queue: QueueId, message: Message): Put {
  return entryFor(queue, message, deadline(message, message.timeToReceive), !asksForSequel(message));
}

/** Queues the message, or gives the reason why not. Nobody is told either way. */
export function place(plan: Plan, queue: KnownQueue | null, arrival: Arrival): Failure | null {
  arrival.message.arrivedAt = plan.now;
  if (!queue || queue.deleted) return NO_SUCH_QUEUE;
  plan.relyOn(queue);
  const put = queuedEntry(queue.definition.id, arrival.message);
  const failure = objection(queue.definition, arrival) ?? quotaObjection(plan, queue.definition, put, arrival);
  if (failure) return failure;
  checkComputerQuota(plan, put, arrival);
  plan.add(put);
  return null;
}

/** Queues the message, or rejects it (ACK-7) and gives the reason. */
export function admit(plan: Plan, queue: KnownQueue | null, arrival: Arrival): Failure | null {
  const { message, origin } = arrival;
  const failure = place(plan, queue, arrival);
  if (!failure) acknowledge(plan, message, MQMSG_CLASS_ACK_REACH_QUEUE);
  else fail(plan, message, failure, origin === "only" || origin === "several" ? (queue?.pathName ?? "") : "");
  return failure;
}

/** Gives a copy to every queue of this computer that is bound to the address (MCAST-3). */
export function admitMulticast(plan: Plan, address: string, arrival: Arrival): void {
  const { resolver, store } = plan.manager;
  for (const id of LISTENERS.values(store, `${address}/`)) {
    const queue = resolver.queue(id);
    if (queue?.definition.properties.multicastAddress !== address) continue;
    const deliveredTo = printFormatName(resolver.formatNameOf(queue.definition));
    const message = { ...arrival.message, extras: { ...arrival.message.extras, deliveredTo } };
    admit(plan, queue, { ...arrival, message, sender: ANONYMOUS });
  }
}

/** Puts the message in an outgoing queue, where it waits until the first of its timers runs out (TIME-3). */
export function enqueueOutgoing(plan: Plan, queue: QueueId, arrival: Arrival): void {
  const { message } = arrival;
  message.arrivedAt = plan.now;
  // A time of 0 still gets one attempt (TIME-4).
  const transitEnds = deadline(message, message.timeToReachQueue || 1);
  const put = entryFor(queue, message, Math.min(transitEnds, deadline(message, message.timeToReceive)), true);
  checkComputerQuota(plan, put, arrival);
  plan.add(put);
}
