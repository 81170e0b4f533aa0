import {
  INFINITE,
  MQMSG_CLASS_NORMAL,
  MQMSG_DELIVERY_RECOVERABLE,
  MQMSG_SENDERID_TYPE_NONE,
} from "../../model/constants.js";
import { GUID_SIZE, type Guid, ID_SIZE } from "../../model/guid.js";
import { type Message, NO_BYTES, newMessage } from "../../model/message.js";
import {
  correlationOrNull,
  type DraftExtras,
  inRange,
  MAX_LABEL_LENGTH,
  MAX_UINT32,
  MalformedPacket,
  ORDER_ACK,
  type Packet,
  STREAM_RECEIPT_LABEL,
  type StreamPosition,
} from "../packet.js";
import { applySupplement, SUPPLEMENT_END, SUPPLEMENT_START } from "../supplement.js";
import { Reader } from "./bytes.js";
import { BASE, RECEIPT_BODY_SIZE, SECURITY, TRANSACTION, transactionFromBits, USER } from "./layout.js";
import { readQueue, readQueueList } from "./queues.js";

const TIME_TO_REACH_QUEUE_OFFSET = 12;
const ORDER_QUEUE_NAME = /^DIRECT=.*\\order_queue\$$|^PRIVATE=.*\\00000004$/i;

export interface UserFrame {
  readonly kind: "user";
  readonly packet: Packet;
  /** The null GUID for a direct name. */
  readonly destinationMachine: Guid;
}

/** The message's buffers are views of `bytes`, which is one whole packet. */
export function readMessage(bytes: Buffer, baseFlags: number): UserFrame {
  const input = new Reader(bytes, TIME_TO_REACH_QUEUE_OFFSET);
  const message = newMessage();
  const extras: DraftExtras = {};
  message.priority = baseFlags & BASE.priority;
  message.trace = baseFlags & BASE.trace ? 1 : 0;
  message.timeToReachQueue = timer(input.u32());
  message.sourceMachine = input.guid();
  const destinationMachine = input.optionalGuid();
  message.timeToReceive = timer(input.u32());
  message.sentAt = input.u32() * 1000;
  message.ordinal = input.u32();
  const flags = input.u32();
  message.delivery = flags & (USER.recoverable | USER.transaction) ? MQMSG_DELIVERY_RECOVERABLE : 0;
  message.journal = (flags >> USER.journalShift) & 3;

  const context = { source: message.sourceMachine, destination: destinationMachine, adminQueue: "" };
  message.destination = readQueue(input, (flags >> USER.destinationShift) & 7, context);
  message.adminQueue = context.adminQueue = readQueue(input, (flags >> USER.adminShift) & 7, context);
  message.responseQueue = readQueue(input, (flags >> USER.responseShift) & 7, context);
  if (flags & USER.connector) extras.connectorType = input.guid();

  const inStream = flags & USER.transaction ? readTransaction(input, message) : undefined;
  message.senderIdType = MQMSG_SENDERID_TYPE_NONE;
  if (flags & USER.security) readSecurity(input, message, extras);
  readProperties(input, message, extras);
  if (baseFlags & BASE.debug && (input.u32() & 3) === 1) input.skip(GUID_SIZE);
  const supplement = flags & USER.soap ? readSoap(input, extras) : "";
  if (flags & USER.multiQueue) readLists(input, extras);
  if (supplement) applySupplement(supplement, message, extras);
  if (Object.keys(extras).length > 0) message.extras = extras;

  if (inStream) return { kind: "user", packet: inStream, destinationMachine };
  if (message.transaction !== 0) throw new MalformedPacket("a transactional message is not in a stream");
  const packet = isReceipt(message) ? { message, receipt: readReceipt(message, destinationMachine) } : { message };
  return { kind: "user", packet, destinationMachine };
}

function timer(seconds: number): number {
  return seconds === MAX_UINT32 ? INFINITE : seconds;
}

function readTransaction(input: Reader, message: Message): Packet {
  const flags = input.u32();
  message.firstInTransaction = (flags & TRANSACTION.first) !== 0;
  message.lastInTransaction = (flags & TRANSACTION.last) !== 0;
  message.transaction = transactionFromBits(flags >>> TRANSACTION.numberShift);
  const id = input.u64();
  const number = inRange(input.u32(), 1, MAX_UINT32, "the sequence number");
  const previous = inRange(input.u32(), 0, number - 1, "the previous sequence number");
  if (flags & TRANSACTION.connector) input.skip(GUID_SIZE);
  const position = { machine: message.sourceMachine, id, number, previous };
  const asksForOutcome = (flags & TRANSACTION.finalAck) !== 0 && !message.journal;
  return asksForOutcome ? { message, position, asksForOutcome } : { message, position };
}

function readSecurity(input: Reader, message: Message, extras: DraftExtras): void {
  const flags = input.u16();
  const senderIdSize = input.u16();
  const keySize = input.u16();
  const signatureSize = input.u16();
  const certificateSize = input.u32();
  const providerSize = input.u32();
  message.senderIdType = flags & SECURITY.senderIdType;
  if (senderIdSize) message.senderId = paddedItem(input, senderIdSize);
  if (keySize) extras.symmetricKey = paddedItem(input, keySize);
  else if (flags & SECURITY.encrypted) throw new MalformedPacket("an encrypted body has no key");
  if (signatureSize) extras.signature = paddedItem(input, signatureSize);
  if (certificateSize) extras.senderCertificate = paddedItem(input, certificateSize);
  if (providerSize) {
    const provider = new Reader(paddedItem(input, providerSize));
    extras.providerType = provider.u32() | 0;
    extras.providerName = provider.text(provider.remaining);
  }
}

function paddedItem(input: Reader, size: number): Buffer {
  const item = input.bytes(size);
  input.align();
  return item;
}

function readProperties(input: Reader, message: Message, extras: DraftExtras): void {
  message.ack = input.u8() & 0xf;
  const labelLength = inRange(input.u8(), 0, MAX_LABEL_LENGTH + 1, "the label's length");
  message.messageClass = input.u16();
  message.correlationId = input.optionalBytes(ID_SIZE);
  message.bodyType = input.u32();
  message.appSpecific = input.u32() | 0;
  const bodySize = input.u32();
  const allocatedSize = input.u32();
  message.privLevel = inRange(input.u32(), 0, 0xff, "the privacy level");
  message.hashAlgorithm = input.u32() | 0;
  message.encryptAlgorithm = input.u32() | 0;
  const extensionSize = input.u32();
  message.label = input.text(labelLength * 2);
  if (extensionSize) extras.extension = input.bytes(extensionSize);
  message.body = input.bytes(bodySize);
  const unused = allocatedSize - bodySize;
  if (unused > 0 && unused <= input.remaining) input.skip(unused);
  input.align();
}

/** Returns the supplement's JSON, or "". */
function readSoap(input: Reader, extras: DraftExtras): string {
  const section = () => {
    input.skip(4);
    const text = input.text(input.u32() * 2);
    input.align();
    return text;
  };
  const [header, body] = [section(), section()];
  const end = header.startsWith(SUPPLEMENT_START) ? header.indexOf(SUPPLEMENT_END) : -1;
  const callersHeader = end < 0 ? header : header.slice(end + SUPPLEMENT_END.length);
  if (callersHeader) extras.soapHeader = callersHeader;
  if (body) extras.soapBody = body;
  return end < 0 ? "" : header.slice(SUPPLEMENT_START.length, end);
}

function readLists(input: Reader, extras: DraftExtras): void {
  const [destinations, , responses] = [readQueueList(input), readQueueList(input), readQueueList(input)];
  if (destinations) extras.destinationList = destinations;
  if (responses) extras.responseDestination = responses;
  input.skip(4);
  const signature = input.bytes(input.u32());
  if (signature.length > 0) extras.signature ??= signature;
}

function isReceipt({ messageClass, body, label, destination }: Message): boolean {
  if (messageClass === MQMSG_CLASS_NORMAL || body.length !== RECEIPT_BODY_SIZE) return false;
  return label === STREAM_RECEIPT_LABEL && ORDER_QUEUE_NAME.test(destination);
}

/** Takes the receipt out of the message's body. */
function readReceipt(message: Message, machine: Guid): StreamPosition {
  const body = new Reader(message.body);
  const receipt = { machine, id: body.u64(), number: body.u32(), previous: body.u32() };
  if (message.messageClass !== ORDER_ACK) message.correlationId = correlationOrNull(body.bytes(ID_SIZE));
  message.body = NO_BYTES;
  return receipt;
}
