import {
  DEFAULT_M_PRIORITY,
  INFINITE,
  MQMSG_ACKNOWLEDGMENT_POS_RECEIVE,
  MQMSG_CALG_RC4,
  MQMSG_CALG_SHA1,
  MQMSG_CLASS_NORMAL,
  MQMSG_JOURNAL,
  MQMSG_SENDERID_TYPE_SID,
} from "./constants.js";
import { type Guid, NULL_GUID } from "./guid.js";

/** The limit on a whole message, properties included. */
export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

/** The properties that few messages have. An absent one is not set. Never changed in place. */
export interface Extras {
  readonly extension?: Buffer;
  readonly connectorType?: Guid;
  /** The whole format name that the sender opened, when it names several queues. */
  readonly destinationList?: string;
  /** A format name, which may name several queues. */
  readonly responseDestination?: string;
  readonly senderCertificate?: Buffer;
  readonly signature?: Buffer;
  readonly providerName?: string;
  readonly providerType?: number;
  /** The session key, wrapped for the destination. Present exactly when `body` is ciphertext. */
  readonly symmetricKey?: Buffer;
  readonly soapHeader?: string;
  readonly soapBody?: string;
  /** The SRMP envelope that carried the message. */
  readonly soapEnvelope?: string;
  /** The parts of an SRMP message beside its body and extension, in the codec's own form. */
  readonly attachments?: Buffer;
  /** Where the sender wants to hear what became of a transactional message. */
  readonly transactionStatusQueue?: string;
  /** The message's place in its exactly-once stream, in the network layer's own words. Its final acknowledgment has it too. */
  readonly streamPosition?: string;
  /** The network address of the peer that the message came from. */
  readonly receivedFrom?: string;
  /** The format name of the queue that holds this copy, when `destination` is a multicast address. */
  readonly deliveredTo?: string;
  /** Why the message is in the list of refused messages. */
  readonly refusal?: string;
}

export const NO_EXTRAS: Extras = Object.freeze({});
export const NO_BYTES: Buffer = Buffer.alloc(0);

/** A message as the queue manager, the codecs and the security code see it. Queues are format names; "" is none. */
export interface Message {
  /** With `ordinal`, the message's id. */
  sourceMachine: Guid;
  ordinal: number;
  messageClass: number;
  priority: number;
  delivery: number;
  journal: number;
  ack: number;
  trace: number;
  /** Signed 32-bit. */
  appSpecific: number;
  label: string;
  /** 20 bytes, or null for all zero. */
  correlationId: Buffer | null;
  /** A VARIANT type. */
  bodyType: number;
  body: Buffer;
  /** Milliseconds since 1970. */
  sentAt: number;
  arrivedAt: number;
  /** Seconds from `sentAt`; -1 is no limit. */
  timeToReachQueue: number;
  timeToReceive: number;
  /** The single queue, or the multicast address, that this copy was sent to. */
  destination: string;
  adminQueue: string;
  responseQueue: string;
  senderIdType: number;
  /** A binary SID. */
  senderId: Buffer | null;
  privLevel: number;
  hashAlgorithm: number;
  encryptAlgorithm: number;
  /** An MQMSGAUTHENTICATION value. Only the receiving queue manager sets it. */
  authenticatedAs: number;
  /** The sender's number for the transaction, or 0 if the message is not transactional. */
  transaction: number;
  firstInTransaction: boolean;
  lastInTransaction: boolean;
  extras: Extras;
}

/** A message with MSMQ's defaults. */
export function newMessage(): Message {
  return {
    sourceMachine: NULL_GUID,
    ordinal: 0,
    messageClass: MQMSG_CLASS_NORMAL,
    priority: DEFAULT_M_PRIORITY,
    delivery: 0,
    journal: 0,
    ack: 0,
    trace: 0,
    appSpecific: 0,
    label: "",
    correlationId: null,
    bodyType: 0,
    body: NO_BYTES,
    sentAt: 0,
    arrivedAt: 0,
    timeToReachQueue: INFINITE,
    timeToReceive: INFINITE,
    destination: "",
    adminQueue: "",
    responseQueue: "",
    senderIdType: MQMSG_SENDERID_TYPE_SID,
    senderId: null,
    privLevel: 0,
    hashAlgorithm: MQMSG_CALG_SHA1,
    encryptAlgorithm: MQMSG_CALG_RC4,
    authenticatedAs: 0,
    transaction: 0,
    firstInTransaction: false,
    lastInTransaction: false,
    extras: NO_EXTRAS,
  };
}

/** Faster than a spread, whose copies also have another shape, which slows all code that meets both. */
export function copyOf(message: Message): Message {
  return {
    sourceMachine: message.sourceMachine,
    ordinal: message.ordinal,
    messageClass: message.messageClass,
    priority: message.priority,
    delivery: message.delivery,
    journal: message.journal,
    ack: message.ack,
    trace: message.trace,
    appSpecific: message.appSpecific,
    label: message.label,
    correlationId: message.correlationId,
    bodyType: message.bodyType,
    body: message.body,
    sentAt: message.sentAt,
    arrivedAt: message.arrivedAt,
    timeToReachQueue: message.timeToReachQueue,
    timeToReceive: message.timeToReceive,
    destination: message.destination,
    adminQueue: message.adminQueue,
    responseQueue: message.responseQueue,
    senderIdType: message.senderIdType,
    senderId: message.senderId,
    privLevel: message.privLevel,
    hashAlgorithm: message.hashAlgorithm,
    encryptAlgorithm: message.encryptAlgorithm,
    authenticatedAs: message.authenticatedAs,
    transaction: message.transaction,
    firstInTransaction: message.firstInTransaction,
    lastInTransaction: message.lastInTransaction,
    extras: message.extras,
  };
}

/** When a timer of `seconds` runs out, in milliseconds since 1970; Infinity if it never does. */
export function deadline(message: Message, seconds: number): number {
  return seconds === INFINITE ? Number.POSITIVE_INFINITY : message.sentAt + seconds * 1000;
}

/** Whether the message asks for something to follow its receipt: an acknowledgment or a journal copy. */
export function asksForSequel(message: Message): boolean {
  return (
    (message.ack & MQMSG_ACKNOWLEDGMENT_POS_RECEIVE) !== 0 ||
    (message.journal & MQMSG_JOURNAL) !== 0 ||
    message.extras.transactionStatusQueue !== undefined
  );
}
