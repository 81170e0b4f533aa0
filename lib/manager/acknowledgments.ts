// Acknowledgment messages (ACK).
import {
  MQMSG_ACKNOWLEDGMENT_NEG_ARRIVAL,
  MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE,
  MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL,
  MQMSG_ACKNOWLEDGMENT_POS_RECEIVE,
  MQMSG_CLASS_ACK_REACH_QUEUE,
  MQMSG_DELIVERY_RECOVERABLE,
  MQMSG_SENDERID_TYPE_NONE,
} from "../model/constants.js";
import { idBytes } from "../model/guid.js";
import { type Message, newMessage } from "../model/message.js";
import { ANONYMOUS, type Caller, callerOf, sidFromBytes } from "../security/identity.js";
import { admit, enqueueOutgoing } from "./admission.js";
import type { Plan } from "./plan.js";

/** The configured maximum for MaxTimeToReachQueue: four days, in seconds (TIME-2). */
export const LONGEST_TRANSIT = 345_600;

// Two bits of a class say what it reports.
const NEGATIVE = 0x8000;
const ABOUT_RECEIPT = 0x4000;

function requestBit(messageClass: number): number {
  const aboutReceipt = (messageClass & ABOUT_RECEIPT) !== 0;
  if (messageClass & NEGATIVE)
    return aboutReceipt ? MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE : MQMSG_ACKNOWLEDGMENT_NEG_ARRIVAL;
  return aboutReceipt ? MQMSG_ACKNOWLEDGMENT_POS_RECEIVE : MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL;
}

/** Who sent a message from the network: its SenderId counts only if a signature vouches for it. */
export function verifiedSender(message: Message): Caller {
  const sid = message.authenticatedAs && message.senderId ? sidFromBytes(message.senderId) : null;
  return sid ? callerOf(sid) : ANONYMOUS;
}

function reportOn(plan: Plan, original: Message, messageClass: number, destination: string): Message {
  const { computer } = plan.manager;
  const report = newMessage();
  report.sourceMachine = computer.guid;
  report.ordinal = computer.nextOrdinal();
  report.messageClass = messageClass;
  report.correlationId = idBytes(original.sourceMachine, original.ordinal);
  report.destination = destination;
  report.responseQueue = original.extras.deliveredTo ?? original.destination;
  report.sentAt = plan.now;
  report.timeToReachQueue = LONGEST_TRANSIT;
  report.senderIdType = MQMSG_SENDERID_TYPE_NONE;
  return report;
}

function post(plan: Plan, original: Message, report: Message): void {
  // A peer must not reach, through an acknowledgment, a queue that it may not send to.
  const sender = original.extras.receivedFrom === undefined ? null : verifiedSender(original);
  const arrival = { message: report, sender, flaw: null, origin: "manager" } as const;
  const route = plan.manager.routes.forReport(report.destination);
  if (route?.kind === "outgoing") enqueueOutgoing(plan, route.id, arrival);
  else admit(plan, route?.kind === "local" ? route.queue : null, arrival);
}

/** Reports what became of a message to whoever asked to know. */
export function acknowledge(plan: Plan, original: Message, messageClass: number): void {
  const { extension, symmetricKey, transactionStatusQueue, streamPosition } = original.extras;
  if (original.adminQueue && original.ack & requestBit(messageClass)) {
    const report = reportOn(plan, original, messageClass, original.adminQueue);
    report.label = original.label;
    report.appSpecific = original.appSpecific;
    report.priority = original.priority;
    report.delivery = original.delivery;
    if (extension) report.extras = { extension };
    if (messageClass & NEGATIVE && !symmetricKey) {
      report.bodyType = original.bodyType;
      report.body = original.body;
    }
    post(plan, original, report);
  }
  if (transactionStatusQueue && messageClass !== MQMSG_CLASS_ACK_REACH_QUEUE) {
    const report = reportOn(plan, original, messageClass, transactionStatusQueue);
    report.delivery = MQMSG_DELIVERY_RECOVERABLE;
    report.extras = { streamPosition };
    post(plan, original, report);
  }
}
