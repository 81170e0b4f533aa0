import { MQMSG_SENDERID_TYPE_NONE } from "../../model/constants.js";
import { type Guid, ID_SIZE, NULL_GUID } from "../../model/guid.js";
import { type Extras, type Message, NO_BYTES, NO_EXTRAS } from "../../model/message.js";
import type { Packet, StreamPosition } from "../packet.js";
import { Supplement } from "../supplement.js";
import { textSize, Writer } from "./bytes.js";
import {
  BASE,
  PACKET_SIZE_OFFSET,
  SECTION,
  SECURITY,
  TRANSACTION,
  transactionFromBits,
  USER,
  writeBaseHeader,
} from "./layout.js";
import { encodeDestination, encodeReplyQueue, writeQueueList } from "./queues.js";

const ZERO_ID = Buffer.alloc(ID_SIZE);
const MAX_SECURITY_ITEM_BYTES = 0xffff;

/** `destinationMachine` is the computer that holds a public destination. */
export function writeMessage(out: Writer, packet: Packet, destinationMachine: Guid = NULL_GUID): void {
  const { message, position, receipt } = packet;
  const { extras } = message;
  const supplement = new Supplement();
  const destination = encodeDestination(message.destination);
  const admin = encodeReplyQueue(message.adminQueue);
  const response = encodeReplyQueue(message.responseQueue);
  supplement.add("destination", message.destination, destination.carried);
  supplement.add("adminQueue", message.adminQueue, admin.carried);
  supplement.add("responseQueue", message.responseQueue, response.carried);

  const start = out.at;
  writeBaseHeader(out, message.priority | (message.trace ? BASE.debug | BASE.trace : 0), 0, message.timeToReachQueue);
  out.guid(message.sourceMachine);
  const machine = destination.machine === NULL_GUID ? destinationMachine : destination.machine;
  if (machine === NULL_GUID) out.skip(16);
  else out.guid(machine);
  out
    .u32(message.timeToReceive)
    .u32(Math.floor(message.sentAt / 1000))
    .u32(message.ordinal);
  const flagsAt = out.skip(4);
  out.bytes(destination.bytes).bytes(admin.bytes).bytes(response.bytes);

  let flags = USER.properties | (message.delivery ? USER.recoverable : 0) | (message.journal << USER.journalShift);
  flags |= destination.type << USER.destinationShift;
  flags |= (admin.type << USER.adminShift) | (response.type << USER.responseShift);
  if (extras.connectorType !== undefined) {
    flags |= USER.connector;
    out.guid(extras.connectorType);
  }
  if (position) {
    flags |= USER.transaction;
    writeTransaction(out, message, position);
    supplement.add("transaction", message.transaction, transactionFromBits(message.transaction));
  }
  if (writeSecurity(out, message, supplement)) flags |= USER.security;
  writeProperties(out, message, receipt ? receiptBody(message, receipt) : message.body);
  if (extras.extension?.length === 0) supplement.add("extension", extras.extension);
  // A debug header that names no report queue.
  if (message.trace) out.u32(0);
  // The lists come last, but what they cannot hold goes in the SOAP header before them.
  const lists = encodeLists(extras, supplement);
  if (writeSoap(out, extras, supplement)) flags |= USER.soap;
  if (lists) flags |= USER.multiQueue;
  out.bytes(lists ?? NO_BYTES);

  out.buffer.writeUInt32LE(flags, flagsAt);
  out.sizeSince(start, start + PACKET_SIZE_OFFSET);
}

function writeTransaction(out: Writer, message: Message, position: StreamPosition): void {
  const flags =
    (message.journal ? TRANSACTION.finalAck : 0) |
    (message.firstInTransaction ? TRANSACTION.first : 0) |
    (message.lastInTransaction ? TRANSACTION.last : 0) |
    ((message.transaction % TRANSACTION.numbers) << TRANSACTION.numberShift);
  out.u32(flags).u64(position.id).u32(position.number).u32(position.previous);
}

function receiptBody(message: Message, { id, number, previous }: StreamPosition): Buffer {
  return new Writer()
    .u64(id)
    .u32(number)
    .u32(previous)
    .bytes(message.correlationId ?? ZERO_ID)
    .finish();
}

/** Returns whether there was anything to write. */
function writeSecurity(out: Writer, message: Message, supplement: Supplement): boolean {
  const { extras } = message;
  const senderId = securityItem("senderId", message.senderId, supplement);
  const key = securityItem("symmetricKey", extras.symmetricKey, supplement);
  const signature = securityItem("signature", extras.signature, supplement);
  const certificate = securityItem("senderCertificate", extras.senderCertificate, supplement);
  const provider = encodeProvider(extras, supplement);
  if (senderId.length + key.length + signature.length + certificate.length + provider.length === 0) {
    supplement.add("senderIdType", message.senderIdType, MQMSG_SENDERID_TYPE_NONE);
    return false;
  }
  const defaultProvider = signature.length > 0 && provider.length === 0 ? SECURITY.defaultProvider : 0;
  out.u16(message.senderIdType | (key.length > 0 ? SECURITY.encrypted : 0) | defaultProvider);
  out.u16(senderId.length).u16(key.length).u16(signature.length).u32(certificate.length).u32(provider.length);
  out.bytes(senderId).align();
  if (extras === NO_EXTRAS) return true;
  for (const item of [key, signature, certificate, provider]) out.bytes(item).align();
  return true;
}

function securityItem(
  name: "senderId" | "symmetricKey" | "signature" | "senderCertificate",
  value: Buffer | null | undefined,
  supplement: Supplement,
): Buffer {
  if (value && value.length > 0 && value.length <= MAX_SECURITY_ITEM_BYTES) return value;
  supplement.add(name, value);
  return NO_BYTES;
}

function encodeProvider({ providerName, providerType }: Extras, supplement: Supplement): Buffer {
  if (providerName !== undefined && providerType !== undefined) {
    return new Writer().u32(providerType).text(providerName).finish();
  }
  supplement.add("providerName", providerName);
  supplement.add("providerType", providerType);
  return NO_BYTES;
}

function writeProperties(out: Writer, message: Message, body: Buffer): void {
  const { label } = message;
  const extension = message.extras.extension ?? NO_BYTES;
  out
    .u8(message.ack)
    .u8(label ? label.length + 1 : 0)
    .u16(message.messageClass);
  out
    .bytes(message.correlationId ?? ZERO_ID)
    .u32(message.bodyType)
    .u32(message.appSpecific);
  out.u32(body.length).u32(body.length);
  out.u32(message.privLevel).u32(message.hashAlgorithm).u32(message.encryptAlgorithm).u32(extension.length);
  if (label) out.text(label);
  out.bytes(extension).bytes(body).align();
}

function encodeLists({ destinationList, responseDestination }: Extras, supplement: Supplement): Buffer | null {
  if (destinationList === undefined && responseDestination === undefined) return null;
  const out = new Writer();
  supplement.add("destinationList", destinationList, writeQueueList(out, SECTION.destinations, destinationList));
  writeQueueList(out, SECTION.admins, undefined);
  supplement.add(
    "responseDestination",
    responseDestination,
    writeQueueList(out, SECTION.responses, responseDestination),
  );
  return out.u32(SECTION.signature).u32(0).finish();
}

/** Returns whether there was anything to write. */
function writeSoap(out: Writer, { soapHeader, soapBody }: Extras, supplement: Supplement): boolean {
  // The receiver takes a leading supplement for ours, so a caller's header that looks like one travels inside it.
  const headerIsPlain = soapHeader !== "" && !soapHeader?.includes("<Supplement");
  if (!headerIsPlain) supplement.add("soapHeader", soapHeader);
  if (soapBody === "") supplement.add("soapBody", soapBody);
  const header = supplement.toXml() + (headerIsPlain ? (soapHeader ?? "") : "");
  if (header === "" && soapBody === undefined) return false;
  writeSoapSection(out, SECTION.soapHeader, header);
  writeSoapSection(out, SECTION.soapBody, soapBody ?? "");
  return true;
}

function writeSoapSection(out: Writer, section: number, text: string): void {
  out
    .u32(section)
    .u32(textSize(text) / 2)
    .text(text)
    .align();
}
