import { isUtf8 } from "node:buffer";
import {
  MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE,
  MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL,
  MQMSG_ACKNOWLEDGMENT_POS_RECEIVE,
  MQMSG_CALG_RC4,
  MQMSG_CLASS_ACK_REACH_QUEUE,
  MQMSG_CLASS_ACK_RECEIVE,
  MQMSG_DEADLETTER,
  MQMSG_JOURNAL,
  MQMSG_SENDERID_TYPE_NONE,
} from "../../model/constants.js";
import { MSMQError, messageOf } from "../../model/errors.js";
import { GUID_SIZE, ID_SIZE, readGuid } from "../../model/guid.js";
import type { Extras, Message } from "../../model/message.js";
import type { Packet, StreamPosition } from "../packet.js";
import { Supplement } from "../supplement.js";
import { formatNameOf, isHttpName, printDate, timerEnd, timerUntil, uriOf } from "./values.js";
import {
  escapeText,
  MAX_ENVELOPE_LENGTH,
  MSMQ,
  type Outline,
  ROUTING,
  readOutline,
  representable,
  SOAP,
  SRMP,
} from "./xml.js";

const UNDERSTAND = 'se:mustUnderstand="1"';
/** An envelope that passes at Send must still pass when its place in a stream has been added. */
const ROOM_FOR_STREAM = 4096;
const ZERO_ID = Buffer.alloc(ID_SIZE);

function envelopeOf(header: string, body: string): string {
  return `<se:Envelope xmlns:se="${SOAP}" xmlns="${SRMP}"><se:Header>${header}</se:Header><se:Body>${body}</se:Body></se:Envelope>`;
}

function element(name: string, content: string | number | undefined): string {
  return content === undefined ? "" : `<${name}>${content}</${name}>`;
}

function flag(name: string, present: number | boolean): string {
  return present ? `<${name}/>` : "";
}

/** Throws MQ_ERROR_BAD_XML_FORMAT if XML that the caller supplied is not well-formed, or would not keep to its place. */
export function writeEnvelope(packet: Packet): string {
  const { message } = packet;
  const { soapHeader = "", soapBody = "" } = message.extras;
  const signature = checkCallersXml(message.extras);
  const sentAt = Math.floor(message.sentAt / 1000);
  const supplement = supplementOf(packet, sentAt);
  const entries =
    path(message, supplement) +
    `<properties ${UNDERSTAND}><expiresAt>${printDate(timerEnd(sentAt, message.timeToReceive))}</expiresAt>` +
    `<sentAt>${printDate(sentAt)}</sentAt></properties>` +
    services(message, supplement) +
    stream(packet) +
    receipts(packet, sentAt) +
    msmq(message, sentAt, supplement);
  const envelope = envelopeOf(entries + supplement.toXml() + soapHeader + signature, soapBody);
  const maxLength = MAX_ENVELOPE_LENGTH - (packet.position ? 0 : ROOM_FOR_STREAM);
  if (envelope.length > maxLength) {
    const limit = `the limit is ${maxLength}`;
    throw new MSMQError(
      "MQ_ERROR_INSUFFICIENT_RESOURCES",
      `The SOAP envelope has ${envelope.length} characters; ${limit}`,
    );
  }
  return envelope;
}

function supplementOf({ message }: Packet, sentAt: number): Supplement {
  const { extras, timeToReachQueue, timeToReceive } = message;
  const supplement = new Supplement();
  supplement.add("timeToReachQueue", timeToReachQueue, timerUntil(sentAt, timerEnd(sentAt, timeToReachQueue)));
  supplement.add("timeToReceive", timeToReceive, timerUntil(sentAt, timerEnd(sentAt, timeToReceive)));
  supplement.add("senderIdType", message.senderIdType, MQMSG_SENDERID_TYPE_NONE);
  supplement.add("senderId", message.senderId);
  supplement.add("privLevel", message.privLevel, 0);
  supplement.add("encryptAlgorithm", message.encryptAlgorithm, MQMSG_CALG_RC4);
  if (message.transaction > 1) supplement.add("transaction", message.transaction);
  supplement.add("senderCertificate", extras.senderCertificate);
  supplement.add("symmetricKey", extras.symmetricKey);
  if (extras.soapHeader?.trim() === "") supplement.add("soapHeader", extras.soapHeader);
  if (extras.soapBody?.trim() === "") supplement.add("soapBody", extras.soapBody);
  return supplement;
}

function queueUri(
  name: "destination" | "adminQueue" | "responseQueue",
  message: Message,
  supplement: Supplement,
): string {
  const uri = representable(uriOf(message[name])).trim();
  supplement.add(name, message[name], formatNameOf(uri));
  return escapeText(uri);
}

function path(message: Message, supplement: Supplement): string {
  supplement.add("label", message.label, representable(message.label));
  const to = queueUri("destination", message, supplement);
  const rev = message.responseQueue && `<rev><via>${queueUri("responseQueue", message, supplement)}</via></rev>`;
  return (
    `<path xmlns="${ROUTING}" ${UNDERSTAND}><action>MSMQ:${escapeText(message.label)}</action><to>${to}</to>${rev}` +
    `<id>uuid:${message.ordinal}@${message.sourceMachine}</id></path>`
  );
}

function services(message: Message, supplement: Supplement): string {
  const asked = isHttpName(message.adminQueue) ? message.ack : 0;
  const delivery = asked & MQMSG_ACKNOWLEDGMENT_POS_ARRIVAL;
  const positive = asked & MQMSG_ACKNOWLEDGMENT_POS_RECEIVE;
  const negative = asked & MQMSG_ACKNOWLEDGMENT_NEG_RECEIVE;
  supplement.add("ack", message.ack, delivery | positive | negative);
  let content = flag("durable", message.delivery);
  if (delivery | positive | negative) {
    const sendTo = element("sendTo", queueUri("adminQueue", message, supplement));
    const outcomes = flag("positiveOnly", positive) + flag("negativeOnly", negative);
    if (delivery) content += element("deliveryReceiptRequest", sendTo);
    if (outcomes) content += element("commitmentReceiptRequest", sendTo + outcomes);
  } else {
    supplement.add("adminQueue", message.adminQueue, "");
  }
  return content && `<services ${UNDERSTAND}>${content}</services>`;
}

function streamId({ machine, id }: StreamPosition): string {
  return `<streamId>uid:${machine}\\${id}</streamId>`;
}

// The specification's text spells the element `stream`; the example that Windows accepted, and the SDK, `Stream`.
function stream({ position, receiptsTo }: Packet): string {
  if (!position) return "";
  const previous = position.previous === position.number - 1 ? "" : element("previous", position.previous);
  const start = receiptsTo ? element("start", element("sendReceiptsTo", escapeText(receiptsTo))) : "";
  return `<Stream ${UNDERSTAND}>${streamId(position)}<current>${position.number}</current>${previous}${start}</Stream>`;
}

function receipts({ message, receipt }: Packet, sentAt: number): string {
  const ofStream = receipt ? element("streamReceipt", streamId(receipt) + element("lastOrdinal", receipt.number)) : "";
  const { messageClass } = message;
  if (messageClass !== MQMSG_CLASS_ACK_REACH_QUEUE && messageClass < MQMSG_CLASS_ACK_RECEIVE) return ofStream;
  const original = message.correlationId ?? ZERO_ID;
  const id = element("id", `uuid:${original.readUInt32LE(GUID_SIZE)}@${readGuid(original, 0)}`);
  if (messageClass === MQMSG_CLASS_ACK_REACH_QUEUE) {
    return element("deliveryReceipt", element("receivedAt", printDate(sentAt)) + id) + ofStream;
  }
  const decision = element("decision", messageClass === MQMSG_CLASS_ACK_RECEIVE ? "positive" : "negative");
  return element("commitmentReceipt", element("decidedAt", printDate(sentAt)) + decision + id) + ofStream;
}

function msmq(message: Message, sentAt: number, supplement: Supplement): string {
  const { extras } = message;
  const ends = flag("First", message.firstInTransaction) + flag("Last", message.lastInTransaction);
  return (
    `<Msmq xmlns="${MSMQ}"><Class>${message.messageClass}</Class><Priority>${message.priority}</Priority>` +
    flag("Journal", message.journal & MQMSG_JOURNAL) +
    flag("DeadLetter", message.journal & MQMSG_DEADLETTER) +
    element("Correlation", (message.correlationId ?? ZERO_ID).toString("base64")) +
    flag("Trace", message.trace) +
    element("ConnectorType", extras.connectorType) +
    `<App>${message.appSpecific >>> 0}</App><BodyType>${message.bodyType}</BodyType>` +
    `<HashAlgorithm>${message.hashAlgorithm >>> 0}</HashAlgorithm>` +
    (ends && element("Eod", ends)) +
    provider(extras, supplement) +
    element("SourceQmGuid", message.sourceMachine) +
    nameList("DestinationMqf", "destinationList", extras, supplement) +
    nameList("ResponseMqf", "responseDestination", extras, supplement) +
    `<TTrq>${printDate(timerEnd(sentAt, message.timeToReachQueue))}</TTrq></Msmq>`
  );
}

function provider({ providerName, providerType }: Extras, supplement: Supplement): string {
  if (providerName === undefined || providerType === undefined) {
    supplement.add("providerName", providerName);
    supplement.add("providerType", providerType);
    return "";
  }
  supplement.add("providerName", providerName, representable(providerName));
  return element("Provider", element("Type", providerType >>> 0) + element("Name", escapeText(providerName)));
}

function nameList(
  tag: string,
  name: "destinationList" | "responseDestination",
  extras: Extras,
  supplement: Supplement,
): string {
  const list = extras[name];
  if (list === undefined) return "";
  // White space ends a URL here.
  const uris = list.split(",").map((member) => representable(uriOf(member)).replace(/\s/g, "%20"));
  supplement.add(name, list, uris.map(formatNameOf).join());
  return element(tag, uris.map((uri) => `${escapeText(uri)}\n`).join(""));
}

/** Returns the signature's text. */
function checkCallersXml({ soapHeader, soapBody, signature }: Extras): string {
  if (soapHeader) checkPlace("SoapHeader", soapHeader, "otherHeaders");
  if (soapBody) checkPlace("SoapBody", soapBody, "body");
  if (!signature) return "";
  if (signature.length === 0 || !isUtf8(signature)) throw badXml("Signature", "it is not UTF-8 text");
  const text = signature.toString();
  checkPlace("Signature", text, "signature");
  return text;
}

const EXPECTED = {
  otherHeaders: "it closes the header, or holds an element that SRMP defines",
  body: "it closes the body",
  signature: "it is not exactly one Signature element in the XML signature namespace",
};

/** The XML keeps to its place if a receiver would find exactly that text there. */
function checkPlace(property: string, xml: string, place: keyof typeof EXPECTED): void {
  if (/\p{Cs}/u.test(xml)) throw badXml(property, "it has half of a surrogate pair");
  if (xml.length > MAX_ENVELOPE_LENGTH) return;
  let outline: Outline;
  try {
    outline = readOutline(place === "body" ? envelopeOf("", xml) : envelopeOf(xml, ""));
  } catch (error) {
    throw badXml(property, messageOf(error));
  }
  if (outline[place] !== xml) throw badXml(property, EXPECTED[place]);
}

function badXml(property: string, reason: string): MSMQError {
  return new MSMQError("MQ_ERROR_BAD_XML_FORMAT", `${property} cannot go in a SOAP envelope: ${reason}`);
}
