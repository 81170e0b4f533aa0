// A message as it is stored: a head, then the body. docs/architecture.md gives the layout.
import { MSMQError, quote } from "./errors.js";
import { GUID_SIZE, ID_SIZE, readGuid, writeGuid } from "./guid.js";
import { asksForSequel, type Extras, MAX_MESSAGE_BYTES, type Message, NO_EXTRAS } from "./message.js";

const RECORD_VERSION = 1;

const AT = {
  version: 0,
  flags: 1,
  bodyType: 2,
  bodyOffset: 4,
  sentAt: 8,
  arrivedAt: 16,
  ordinal: 24,
  transaction: 28,
  appSpecific: 32,
  timeToReachQueue: 36,
  timeToReceive: 40,
  hashAlgorithm: 44,
  encryptAlgorithm: 48,
  messageClass: 52,
  priority: 54,
  journal: 55,
  ack: 56,
  senderIdType: 57,
  privLevel: 58,
  authenticatedAs: 59,
  sourceMachine: 60,
  fields: 60 + GUID_SIZE,
} as const;

const FLAG = {
  recoverable: 1,
  trace: 2,
  firstInTransaction: 4,
  lastInTransaction: 8,
  encrypted: 16,
  sequel: 32,
} as const;

// A field is a tag, a length and a value. Tags are stored: never reuse one.
const TAG = { destination: 1, label: 2, correlationId: 3, senderId: 4, adminQueue: 5, responseQueue: 6 } as const;
const EXTRA_TAG = {
  extension: 16,
  connectorType: 17,
  destinationList: 18,
  responseDestination: 19,
  senderCertificate: 20,
  signature: 21,
  providerName: 22,
  providerType: 23,
  symmetricKey: 24,
  soapHeader: 25,
  soapBody: 26,
  soapEnvelope: 27,
  transactionStatusQueue: 28,
  streamPosition: 29,
  receivedFrom: 30,
  deliveredTo: 31,
  refusal: 32,
  attachments: 33,
} as const satisfies Record<keyof Extras, number>;
const EXTRA_NAMES = Object.keys(EXTRA_TAG) as (keyof Extras)[];
const EXTRA_OF_TAG = new Map<number, keyof Extras>(EXTRA_NAMES.map((name) => [EXTRA_TAG[name], name]));

// The top two bits of a tag say how its value is written.
const FORM = { bytes: 0x00, latin1: 0x40, utf16: 0x80, number: 0xc0 } as const;
const FORM_MASK = 0xc0;
const LONG_LENGTH = 0xff;
const LONGEST_FIELD_HEAD = 6;
// Below this length a loop beats a call into Node.
const SHORT_TEXT = 96;

// Heads are written one after another into a slab, which spares measuring each one first.
const SLAB_SIZE = 64 * 1024;
let slab = Buffer.alloc(0);
// Typed arrays, since Node 20 does not inline DataView's methods. Like the store, they assume a little-endian machine.
let memory = slab.buffer;
let shorts = new Uint16Array(0);
let words = new Uint32Array(0);
let doubles = new Float64Array(0);
let start = 0;
let end = 0;

function aligned(offset: number): number {
  return (offset + 7) & ~7;
}

function makeRoom(size: number): void {
  if (end + size <= slab.length) return;
  const next = Buffer.allocUnsafeSlow(aligned(Math.max(SLAB_SIZE, 2 * (end - start) + size)));
  end = slab.copy(next, 0, start, end);
  start = 0;
  slab = next;
  memory = next.buffer;
  shorts = new Uint16Array(memory);
  words = new Uint32Array(memory);
  doubles = new Float64Array(memory);
}

function beginField(tag: number, length: number): void {
  makeRoom(LONGEST_FIELD_HEAD + length);
  slab[end++] = tag;
  slab[end++] = Math.min(length, LONG_LENGTH);
  if (length >= LONG_LENGTH) end = slab.writeUInt32LE(length, end);
}

function writeBytes(tag: number, bytes: Uint8Array): void {
  beginField(tag | FORM.bytes, bytes.length);
  slab.set(bytes, end);
  end += bytes.length;
}

function writeText(tag: number, text: string): void {
  if (/[\u0100-\uffff]/.test(text)) {
    beginField(tag | FORM.utf16, 2 * text.length);
    end += slab.write(text, end, "utf16le");
    return;
  }
  beginField(tag | FORM.latin1, text.length);
  if (text.length > SHORT_TEXT) slab.write(text, end, "latin1");
  else for (let i = 0, bytes = slab, at = end; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
  end += text.length;
}

function writeExtras(extras: Extras): void {
  for (const name of EXTRA_NAMES) {
    const value = extras[name];
    if (typeof value === "string") writeText(EXTRA_TAG[name], value);
    else if (typeof value === "number") {
      beginField(EXTRA_TAG[name] | FORM.number, 8);
      end = slab.writeDoubleLE(value, end);
    } else if (value) writeBytes(EXTRA_TAG[name], value);
  }
}

// A run of messages mostly has one sender and one destination, so those bytes are kept.
const last = { sourceMachine: "", destination: "", senderId: null as Buffer | null, bytes: new Uint8Array(0) };

function writeAddresses({ sourceMachine, destination, senderId }: Message): void {
  end += AT.sourceMachine;
  if (sourceMachine === last.sourceMachine && destination === last.destination && senderId === last.senderId) {
    makeRoom(last.bytes.length);
    slab.set(last.bytes, end);
    end += last.bytes.length;
    return;
  }
  writeGuid(slab, end, sourceMachine);
  end += GUID_SIZE;
  writeText(TAG.destination, destination);
  if (senderId) writeBytes(TAG.senderId, senderId);
  last.sourceMachine = sourceMachine;
  last.destination = destination;
  last.senderId = senderId;
  last.bytes = new Uint8Array(memory, start + AT.sourceMachine, end - start - AT.sourceMachine);
}

/** Everything but the body. */
export function encodeHead(message: Message): Uint8Array {
  end = aligned(end);
  start = end;
  makeRoom(AT.fields);
  const bytes = slab;
  const at = start;
  bytes[at + AT.version] = RECORD_VERSION;
  bytes[at + AT.flags] =
    (message.delivery ? FLAG.recoverable : 0) |
    (message.trace ? FLAG.trace : 0) |
    (message.firstInTransaction ? FLAG.firstInTransaction : 0) |
    (message.lastInTransaction ? FLAG.lastInTransaction : 0) |
    (message.extras.symmetricKey ? FLAG.encrypted : 0) |
    (asksForSequel(message) ? FLAG.sequel : 0);
  shorts[(at + AT.bodyType) >> 1] = message.bodyType;
  doubles[(at + AT.sentAt) >> 3] = message.sentAt;
  doubles[(at + AT.arrivedAt) >> 3] = message.arrivedAt;
  words[(at + AT.ordinal) >> 2] = message.ordinal;
  words[(at + AT.transaction) >> 2] = message.transaction;
  words[(at + AT.appSpecific) >> 2] = message.appSpecific;
  words[(at + AT.timeToReachQueue) >> 2] = message.timeToReachQueue;
  words[(at + AT.timeToReceive) >> 2] = message.timeToReceive;
  words[(at + AT.hashAlgorithm) >> 2] = message.hashAlgorithm;
  words[(at + AT.encryptAlgorithm) >> 2] = message.encryptAlgorithm;
  shorts[(at + AT.messageClass) >> 1] = message.messageClass;
  bytes[at + AT.priority] = message.priority;
  bytes[at + AT.journal] = message.journal;
  bytes[at + AT.ack] = message.ack;
  bytes[at + AT.senderIdType] = message.senderIdType;
  bytes[at + AT.privLevel] = message.privLevel;
  bytes[at + AT.authenticatedAs] = message.authenticatedAs;
  writeAddresses(message);
  if (message.label) writeText(TAG.label, message.label);
  if (message.correlationId) writeBytes(TAG.correlationId, message.correlationId.subarray(0, ID_SIZE));
  if (message.adminQueue) writeText(TAG.adminQueue, message.adminQueue);
  if (message.responseQueue) writeText(TAG.responseQueue, message.responseQueue);
  if (message.extras !== NO_EXTRAS) writeExtras(message.extras);
  words[(start + AT.bodyOffset) >> 2] = end - start;
  return new Uint8Array(memory, start, end - start);
}

// More than the properties outside `extras` can take.
const LARGEST_PLAIN_HEAD = 128 * 1024;

/** Refuses a message over MSMQ's limit (QUOTA-5). */
export function checkSize(message: Message): void {
  if (message.extras === NO_EXTRAS && message.body.length < MAX_MESSAGE_BYTES - LARGEST_PLAIN_HEAD) return;
  const size = encodeHead(message).length + message.body.length;
  if (size <= MAX_MESSAGE_BYTES) return;
  throw new MSMQError(
    "MQ_ERROR_INSUFFICIENT_RESOURCES",
    `The message for ${quote(message.destination)} takes ${size} bytes with its properties, ` +
      `${size - MAX_MESSAGE_BYTES} over the size limit of ${MAX_MESSAGE_BYTES} for one message.`,
  );
}

export function encodeRecord(message: Message): Buffer {
  return Buffer.concat([encodeHead(message), message.body]);
}

// These few answers are needed for nearly every message, and cost no decoding.

export function isEncrypted(record: Buffer): boolean {
  return (record.readUInt8(AT.flags) & FLAG.encrypted) !== 0;
}

export function hasSequel(record: Buffer): boolean {
  return (record.readUInt8(AT.flags) & FLAG.sequel) !== 0;
}

export function arrivedAtOf(record: Buffer): number {
  return record.readDoubleLE(AT.arrivedAt);
}

export function bodyTypeOf(record: Buffer): number {
  return record.readUInt16LE(AT.bodyType);
}

export function bodyOf(record: Buffer): Buffer {
  return record.subarray(record.readUInt32LE(AT.bodyOffset));
}

function readTimer(record: Buffer, offset: number): number {
  const seconds = record.readUInt32LE(offset);
  return seconds === 0xffffffff ? -1 : seconds;
}

export function decodeRecord(record: Buffer): Message {
  const version = record.readUInt8(AT.version);
  if (version !== RECORD_VERSION) {
    throw new MSMQError(
      "MQ_ERROR_MESSAGE_STORAGE_FAILED",
      `A message is stored in record format ${version}, and this mqoa reads format ${RECORD_VERSION}. Upgrade mqoa.`,
    );
  }
  const flags = record.readUInt8(AT.flags);
  const message: Message = {
    sourceMachine: readGuid(record, AT.sourceMachine),
    ordinal: record.readUInt32LE(AT.ordinal),
    messageClass: record.readUInt16LE(AT.messageClass),
    priority: record.readUInt8(AT.priority),
    delivery: flags & FLAG.recoverable ? 1 : 0,
    journal: record.readUInt8(AT.journal),
    ack: record.readUInt8(AT.ack),
    trace: flags & FLAG.trace ? 1 : 0,
    appSpecific: record.readInt32LE(AT.appSpecific),
    label: "",
    correlationId: null,
    bodyType: bodyTypeOf(record),
    body: bodyOf(record),
    sentAt: record.readDoubleLE(AT.sentAt),
    arrivedAt: record.readDoubleLE(AT.arrivedAt),
    timeToReachQueue: readTimer(record, AT.timeToReachQueue),
    timeToReceive: readTimer(record, AT.timeToReceive),
    destination: "",
    adminQueue: "",
    responseQueue: "",
    senderIdType: record.readUInt8(AT.senderIdType),
    senderId: null,
    privLevel: record.readUInt8(AT.privLevel),
    hashAlgorithm: record.readInt32LE(AT.hashAlgorithm),
    encryptAlgorithm: record.readInt32LE(AT.encryptAlgorithm),
    authenticatedAs: record.readUInt8(AT.authenticatedAs),
    transaction: record.readUInt32LE(AT.transaction),
    firstInTransaction: (flags & FLAG.firstInTransaction) !== 0,
    lastInTransaction: (flags & FLAG.lastInTransaction) !== 0,
    extras: NO_EXTRAS,
  };
  readFields(record, message);
  return message;
}

function readFields(record: Buffer, message: Message): void {
  const fieldsEnd = record.length - message.body.length;
  let extras: Record<string, string | number | Buffer> | undefined;
  for (let at: number = AT.fields; at < fieldsEnd; ) {
    const tagAndForm = record.readUInt8(at++);
    let length = record.readUInt8(at++);
    if (length === LONG_LENGTH) {
      length = record.readUInt32LE(at);
      at += 4;
    }
    const tag = tagAndForm & ~FORM_MASK;
    const value = readValue(record, tagAndForm & FORM_MASK, at, at + length);
    at += length;
    if (tag >= EXTRA_TAG.extension) {
      extras ??= {};
      extras[EXTRA_OF_TAG.get(tag) ?? tag] = value;
    } else if (typeof value === "string") {
      if (tag === TAG.destination) message.destination = value;
      else if (tag === TAG.label) message.label = value;
      else if (tag === TAG.adminQueue) message.adminQueue = value;
      else message.responseQueue = value;
    } else if (typeof value !== "number") {
      if (tag === TAG.senderId) message.senderId = value;
      else message.correlationId = value;
    }
  }
  if (extras) message.extras = extras;
}

function readValue(record: Buffer, form: number, from: number, to: number): string | number | Buffer {
  if (form === FORM.bytes) return record.subarray(from, to);
  if (form === FORM.number) return record.readDoubleLE(from);
  return record.toString(form === FORM.latin1 ? "latin1" : "utf16le", from, to);
}
