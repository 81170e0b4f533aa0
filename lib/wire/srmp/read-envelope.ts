import {
  MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE,
  MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL,
  MQMSG_ACKNOWLEDGMENT_POS_RECEIVE,
  MQMSG_CLASS_ACK_REACH_QUEUE,
  MQMSG_CLASS_ACK_RECEIVE,
  MQMSG_CLASS_NACK_RECEIVE_REJECTED,
  MQMSG_DEADLETTER,
  MQMSG_DELIVERY_RECOVERABLE,
  MQMSG_JOURNAL,
  MQMSG_SENDERID_TYPE_NONE,
} from "../../model/constants.js";
import { ID_SIZE, idBytes } from "../../model/guid.js";
import { type Message, newMessage } from "../../model/message.js";
import {
  correlationOrNull,
  type DraftExtras,
  limited,
  MAX_INT32,
  MAX_LABEL_LENGTH,
  MAX_NAME_LENGTH,
  MAX_UINT32,
  MalformedPacket,
  ORDER_ACK,
  type Packet,
  type StreamPosition,
} from "../packet.js";
import { applySupplement } from "../supplement.js";
import {
  formatNameOf,
  parseDate,
  parseInteger,
  parseMessageId,
  parseStreamId,
  requireGuid,
  timerUntil,
} from "./values.js";
import { type Field, readOutline } from "./xml.js";

function child(parent: Field | undefined, name: string): Field | undefined {
  return parent?.children.find((field) => field.name === name);
}

function required(parent: Field, name: string): Field {
  const field = child(parent, name);
  if (!field) throw new MalformedPacket(`${parent.name} has no ${name} element`);
  return field;
}

function value(parent: Field, name: string): string {
  return required(parent, name).text.trim();
}

function unsigned(parent: Field, name: string, max: number): number {
  return parseInteger(value(parent, name), 0, max, name);
}

/** 32 bits, written with or without a sign. */
function int32(field: Field): number {
  return parseInteger(field.text.trim(), ~MAX_INT32, MAX_UINT32, field.name) | 0;
}

/** `now` is the time of sending for an envelope that gives none. */
export function readEnvelope(envelope: string, body: Buffer, extension: Buffer | undefined, now: number): Packet {
  const outline = readOutline(envelope);
  const header: Field = { name: "the header", text: "", children: outline.entries };
  const message = newMessage();
  const extras: DraftExtras = { soapEnvelope: envelope };
  message.extras = extras;
  message.body = body;
  message.senderIdType = MQMSG_SENDERID_TYPE_NONE;
  if (extension) extras.extension = extension;
  if (outline.signature) extras.signature = Buffer.from(outline.signature);
  if (outline.otherHeaders.trim()) extras.soapHeader = outline.otherHeaders;
  if (outline.body.trim()) extras.soapBody = outline.body;

  const path = required(header, "path");
  readPath(path, message);
  readServices(child(header, "services"), message);
  const receipt = readReceipts(header, message);

  const properties = required(header, "properties");
  const isDated = child(properties, "sentAt") !== undefined;
  const sentAt = isDated ? parseDate(value(properties, "sentAt")) : Math.floor(now / 1000);
  const untilExpiry = timerUntil(sentAt, parseDate(value(properties, "expiresAt")));
  message.sentAt = sentAt * 1000;
  const msmq = child(header, "Msmq");
  if (msmq) {
    message.ordinal = parseMessageId(value(path, "id")).ordinal;
    message.timeToReceive = untilExpiry;
    message.timeToReachQueue = timerUntil(sentAt, parseDate(value(msmq, "TTrq")));
    readMsmq(msmq, message, extras);
  } else {
    message.ordinal = 1;
    message.timeToReachQueue = untilExpiry;
  }

  const supplement = child(header, "Supplement");
  if (supplement) applySupplement(supplement.text, message, extras);
  const stream = child(header, "stream");
  if (stream) return readStream(stream, message);
  if (message.transaction !== 0) throw new MalformedPacket("a transactional message is not in a stream");
  if (receipt) return { message, receipt };
  return isDated ? { message } : { message, isUndated: true };
}

function readPath(path: Field, message: Message): void {
  const action = required(path, "action").text;
  if (action.startsWith("MSMQ:")) message.label = limited(action.slice("MSMQ:".length), MAX_LABEL_LENGTH, "the label");
  message.destination = formatNameOf(value(path, "to"));
  message.responseQueue = formatNameOf(child(child(path, "rev"), "via")?.text.trim() ?? "");
}

function readServices(services: Field | undefined, message: Message): void {
  for (const service of services?.children ?? []) {
    if (service.name === "durable") {
      message.delivery = MQMSG_DELIVERY_RECOVERABLE;
    } else if (service.name === "deliveryReceiptRequest") {
      message.adminQueue = formatNameOf(value(service, "sendTo"));
      message.ack |= MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL;
    } else if (service.name === "commitmentReceiptRequest") {
      message.adminQueue = formatNameOf(value(service, "sendTo"));
      if (child(service, "positiveOnly")) message.ack |= MQMSG_ACKNOWLEDGMENT_POS_RECEIVE;
      if (child(service, "negativeOnly")) message.ack |= MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE;
    }
  }
}

/** Sets the class and correlation id that a receipt implies. The Msmq element, if there is one, has the last word. */
function readReceipts(header: Field, message: Message): StreamPosition | undefined {
  const ofStream = child(header, "streamReceipt");
  const commitment = child(header, "commitmentReceipt");
  const ofMessage = commitment ?? child(header, "deliveryReceipt");
  if (ofStream) message.messageClass = ORDER_ACK;
  if (ofMessage) {
    const { machine, ordinal } = parseMessageId(value(ofMessage, "id"));
    message.correlationId = correlationOrNull(idBytes(machine, ordinal));
    message.messageClass = MQMSG_CLASS_ACK_REACH_QUEUE;
  }
  if (commitment) {
    const positive = value(commitment, "decision") === "positive";
    message.messageClass = positive ? MQMSG_CLASS_ACK_RECEIVE : MQMSG_CLASS_NACK_RECEIVE_REJECTED;
  }
  if (!ofStream) return undefined;
  const number = unsigned(ofStream, "lastOrdinal", MAX_UINT32);
  return { ...parseStreamId(value(ofStream, "streamId")), number, previous: Math.max(number - 1, 0) };
}

function readMsmq(msmq: Field, message: Message, extras: DraftExtras): void {
  message.messageClass = unsigned(msmq, "Class", 0xffff);
  message.priority = unsigned(msmq, "Priority", 7);
  message.bodyType = unsigned(msmq, "BodyType", MAX_UINT32);
  message.sourceMachine = requireGuid(value(msmq, "SourceQmGuid"));
  for (const field of msmq.children) {
    switch (field.name) {
      case "Journal":
        message.journal |= MQMSG_JOURNAL;
        break;
      case "DeadLetter":
        message.journal |= MQMSG_DEADLETTER;
        break;
      case "Correlation":
        message.correlationId = readCorrelation(field.text) ?? message.correlationId;
        break;
      case "Trace":
        message.trace = 1;
        break;
      case "ConnectorType":
        extras.connectorType = requireGuid(field.text.trim());
        break;
      case "App":
        message.appSpecific = int32(field);
        break;
      case "HashAlgorithm":
        message.hashAlgorithm = int32(field);
        break;
      case "Eod":
        message.firstInTransaction = child(field, "First") !== undefined;
        message.lastInTransaction = child(field, "Last") !== undefined;
        break;
      case "Provider":
        extras.providerType = int32(required(field, "Type"));
        extras.providerName = required(field, "Name").text;
        break;
      case "DestinationMqf":
        extras.destinationList = readNameList(field);
        break;
      case "ResponseMqf":
        extras.responseDestination = readNameList(field);
        break;
    }
  }
}

function readCorrelation(base64: string): Buffer | null {
  const bytes = Buffer.from(base64, "base64");
  if (bytes.length !== ID_SIZE) throw new MalformedPacket(`Correlation is not ${ID_SIZE} bytes`);
  return correlationOrNull(bytes);
}

function readNameList(field: Field): string {
  return field.text.trim().split(/\s+/).map(formatNameOf).join();
}

function readStream(stream: Field, message: Message): Packet {
  message.delivery = MQMSG_DELIVERY_RECOVERABLE;
  message.transaction ||= 1;
  const number = parseInteger(value(stream, "current"), 1, MAX_UINT32, "current");
  const previous = child(stream, "previous") ? unsigned(stream, "previous", number - 1) : number - 1;
  const { machine, id } = parseStreamId(value(stream, "streamId"));
  const position = { machine, id, number, previous };
  const start = child(stream, "start");
  if (!start) return { message, position };
  return { message, position, receiptsTo: limited(value(start, "sendReceiptsTo"), MAX_NAME_LENGTH, "sendReceiptsTo") };
}
