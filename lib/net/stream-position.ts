/** A place in a stream, as a stored message holds it in `extras.streamPosition`. */

import { LONGEST_TRANSIT } from "../manager/acknowledgments.js";
import type { ThisComputer } from "../manager/computer.js";
import { MQMSG_CLASS_NORMAL, MQMSG_DEADLETTER, MQMSG_SENDERID_TYPE_NONE } from "../model/constants.js";
import type { Message } from "../model/message.js";
import { newMessage } from "../model/message.js";
import { ORDER_ACK, type Packet, STREAM_RECEIPT_LABEL, type StreamPosition } from "../wire/packet.js";
import type { Protocol } from "./transport/greeting.js";

/** The number in a receipt which says only that the sender's stream is older than the one with the receipt's id. */
export const OVERTAKEN = 0;

export function printPosition({ machine, id, number, previous }: StreamPosition): string {
  return `${machine}/${id}/${number}/${previous}`;
}

function parsePosition(text: string): StreamPosition {
  const [machine = "", id = "", number, previous] = text.split("/");
  return { machine, id: BigInt(id), number: Number(number), previous: Number(previous) };
}

/** Whether a queue manager made the message in answer to another, so that a peer chose where it goes. */
export function isReport({ messageClass, extras }: Message): boolean {
  return messageClass !== MQMSG_CLASS_NORMAL && extras.connectorType === undefined;
}

/** The packet for an outgoing message that is not transactional. A report with a position is a stream's receipt. */
export function plainPacket(message: Message): Packet {
  const { streamPosition } = message.extras;
  if (streamPosition === undefined || !isReport(message)) return { message };
  return { message: { ...message, label: STREAM_RECEIPT_LABEL, priority: 0 }, receipt: parsePosition(streamPosition) };
}

export function newOrderAck(computer: ThisComputer, destination: string): Message {
  const message = newMessage();
  message.sourceMachine = computer.guid;
  message.ordinal = computer.nextOrdinal();
  message.messageClass = ORDER_ACK;
  message.priority = 0;
  message.label = STREAM_RECEIPT_LABEL;
  message.destination = destination;
  message.sentAt = Date.now();
  message.timeToReachQueue = LONGEST_TRANSIT;
  message.senderIdType = MQMSG_SENDERID_TYPE_NONE;
  return message;
}

/** Whether the sender of a transactional message keeps it until it hears what finally became of it. */
export function wantsOutcome({ journal }: Message, protocol: Protocol): boolean {
  return (protocol === "tcp" ? journal : journal & MQMSG_DEADLETTER) !== 0;
}
