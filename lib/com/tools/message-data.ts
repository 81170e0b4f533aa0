// A message as plain data, under the names of MSMQMessage's properties.
import { lookupIdOf } from "../../manager/lookup-id.js";
import type { Delivery } from "../../manager/reading.js";
import { messageClassName } from "../../model/errors.js";
import { bracedGuid, type Guid, idBytes } from "../../model/guid.js";
import type { Message } from "../../model/message.js";
import { decodeRecord } from "../../model/record.js";
import { sidFromBytes } from "../../security/identity.js";
import { type BodyEncoding, bodyData } from "./body-text.js";

/** Bytes are in hex, times in ISO 8601 and queues are format names. An optional property is absent when not set. */
export interface MessageData {
  LookupId: string;
  Label: string;
  Body: string | number | boolean;
  BodyEncoding: BodyEncoding;
  /** The VARIANT subtype. */
  BodyType: number;
  BodyLength: number;
  Id: string;
  MsgClass: number;
  Priority: number;
  Delivery: number;
  Journal: number;
  Ack: number;
  AppSpecific: number;
  SentTime: string;
  ArrivedTime: string;
  /** As the sender set them: seconds from SentTime, or -1. */
  MaxTimeToReachQueue: number;
  MaxTimeToReceive: number;
  DestinationQueueInfo: string;
  SourceMachineGuid: string;
  IsAuthenticated: boolean;
  PrivLevel: number;
  AbortCount: number;
  /** As S-1-... */
  SenderId?: string;
  CorrelationId?: string;
  AdminQueueInfo?: string;
  ResponseQueueInfo?: string;
  ResponseDestination?: string;
  Destination?: string;
  Extension?: string;
  Trace?: number;
  ConnectorTypeGuid?: string;
  TransactionId?: string;
  IsFirstInTransaction?: boolean;
  IsLastInTransaction?: boolean;
  ReceivedAuthenticationLevel?: number;
  HashAlgorithm?: number;
  SenderCertificate?: string;
  Signature?: string;
  EncryptAlgorithm?: number;
  /** Present when Body is still ciphertext, because this computer's key cannot open it. */
  DestinationSymmetricKey?: string;
  SoapEnvelope?: string;
  MsgClassName?: string;
  RefusalReason?: string;
}

/** Neighbours in a queue mostly share their times, sender and computer, and converting those costs most of the time. */
function rememberingLast<From, To>(convert: (from: From) => To, same: (a: From, b: From) => boolean = Object.is) {
  let last: { from: From; to: To } | undefined;
  return (from: From): To => {
    if (!last || !same(last.from, from)) last = { from, to: convert(from) };
    return last.to;
  };
}

const isoTime = (milliseconds: number): string => new Date(milliseconds).toJSON();
const sentTime = rememberingLast(isoTime);
const arrivedTime = rememberingLast(isoTime);
const machineHex = rememberingLast((machine: Guid) => idBytes(machine, 0).toString("hex", 0, 16));
const senderText = rememberingLast(
  (sid: Buffer) => sidFromBytes(sid) ?? sid.toString("hex"),
  (a, b) => a.equals(b),
);
const className = rememberingLast(messageClassName);
const BYTE_HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export function idText(machine: Guid, n: number): string {
  return `${machineHex(machine)}${BYTE_HEX[n & 255]}${BYTE_HEX[(n >>> 8) & 255]}${BYTE_HEX[(n >>> 16) & 255]}${BYTE_HEX[n >>> 24]}`;
}

export function messageData(delivery: Delivery, message: Message = decodeRecord(delivery.bytes)): MessageData {
  const { Body, BodyEncoding } = bodyData(message.bodyType, message.body);
  const { extras } = message;
  const data: MessageData = {
    LookupId: lookupIdOf(delivery.key),
    Label: message.label,
    Body,
    BodyEncoding,
    BodyType: message.bodyType,
    BodyLength: message.body.length,
    Id: idText(message.sourceMachine, message.ordinal),
    MsgClass: message.messageClass,
    Priority: message.priority,
    Delivery: message.delivery,
    Journal: message.journal,
    Ack: message.ack,
    AppSpecific: message.appSpecific,
    SentTime: sentTime(message.sentAt),
    ArrivedTime: arrivedTime(message.arrivedAt),
    MaxTimeToReachQueue: message.timeToReachQueue,
    MaxTimeToReceive: message.timeToReceive,
    DestinationQueueInfo: extras.deliveredTo ?? message.destination,
    SourceMachineGuid: message.sourceMachine,
    IsAuthenticated: message.authenticatedAs !== 0,
    PrivLevel: message.privLevel,
    AbortCount: delivery.aborts,
  };
  if (message.senderId) data.SenderId = senderText(message.senderId);
  if (message.correlationId) data.CorrelationId = message.correlationId.toString("hex");
  if (message.adminQueue) data.AdminQueueInfo = message.adminQueue;
  if (message.responseQueue) data.ResponseQueueInfo = message.responseQueue;
  if (extras.responseDestination) data.ResponseDestination = extras.responseDestination;
  if (extras.destinationList) data.Destination = extras.destinationList;
  if (extras.extension) data.Extension = extras.extension.toString("hex");
  if (message.trace) data.Trace = message.trace;
  if (extras.connectorType) data.ConnectorTypeGuid = bracedGuid(extras.connectorType);
  if (message.transaction) {
    data.TransactionId = idText(message.sourceMachine, message.transaction);
    data.IsFirstInTransaction = message.firstInTransaction;
    data.IsLastInTransaction = message.lastInTransaction;
  }
  if (extras.signature) {
    data.ReceivedAuthenticationLevel = message.authenticatedAs;
    data.HashAlgorithm = message.hashAlgorithm;
    data.Signature = extras.signature.toString("hex");
  }
  if (extras.senderCertificate) data.SenderCertificate = extras.senderCertificate.toString("hex");
  if (message.privLevel) data.EncryptAlgorithm = message.encryptAlgorithm;
  if (extras.symmetricKey) data.DestinationSymmetricKey = extras.symmetricKey.toString("hex");
  if (extras.soapEnvelope) data.SoapEnvelope = extras.soapEnvelope;
  if (message.messageClass) data.MsgClassName = className(message.messageClass);
  if (extras.refusal) data.RefusalReason = extras.refusal;
  return data;
}
