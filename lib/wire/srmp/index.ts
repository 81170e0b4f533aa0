/** SRMP, the SOAP form in which MSMQ sends messages over HTTP and multicast ([MC-MQSRM]). */
import { isUtf8 } from "node:buffer";
import { MQMSG_CLASS_NORMAL } from "../../model/constants.js";
import { MAX_MESSAGE_BYTES, type Message, NO_BYTES } from "../../model/message.js";
import { MalformedPacket, type Packet } from "../packet.js";
import { type Entity, joinParts, type Part, packParts, splitParts, unpackParts } from "./multipart.js";
import { readEnvelope } from "./read-envelope.js";
import { isHttpName, uriOf } from "./values.js";
import { writeEnvelope } from "./write-envelope.js";

export type { Entity };

/** Twice a message's limit, since XML and base64 take more room than the properties that they spell. */
export const MAX_ENTITY_BYTES = 2 * MAX_MESSAGE_BYTES;

/** The headers that every request has, beside Host and those of its entity. */
export const REQUEST_HEADERS = { SOAPAction: '"MSMQMessage"', "Proxy-Accept": "NonInteractiveClient" } as const;

/**
 * The `SoapEnvelope` of a message. Throws MQ_ERROR_BAD_XML_FORMAT if its SOAP header, SOAP body or signature is not
 * well-formed, or would not keep to its place.
 */
export function buildEnvelope(message: Message): string {
  return writeEnvelope({ message });
}

/** The `CompoundMessage` of a message: the whole POST that carries it. */
export function buildCompoundMessage(message: Message, envelope: string): Buffer {
  const { contentType, bytes } = entityOf(message, envelope);
  const { host, path } = requestTarget(message.destination);
  const headers = { Host: host, "Content-Type": contentType, "Content-Length": bytes.length, ...REQUEST_HEADERS };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.concat([Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n`), bytes]);
}

/** The Host header and the request target for a destination, in characters that are safe there. */
export function requestTarget(destination: string): { host: string; path: string } {
  const safe = (text: string) => text.replace(/[^!-~]|[#%"<>]/gu, percentEncoded);
  if (!isHttpName(destination)) {
    const address = safe(destination.slice(destination.indexOf("=") + 1));
    return { host: address, path: address };
  }
  const [, , host = "", ...segments] = uriOf(destination).split(/[/\\]/);
  return { host: safe(host), path: safe(`/${segments.join("/")}`) };
}

function percentEncoded(char: string): string {
  return Buffer.from(char).toString("hex").toUpperCase().replace(/../g, "%$&");
}

export function encodeEntity(packet: Packet): Entity {
  return entityOf(packet.message, writeEnvelope(packet));
}

function entityOf(message: Message, envelope: string): Entity {
  const { body, sourceMachine } = message;
  const { extension, attachments: others } = message.extras;
  if (message.messageClass !== MQMSG_CLASS_NORMAL && body.length === 0 && !extension && !others) {
    return { contentType: "text/xml", bytes: Buffer.from(envelope) };
  }
  const attachments: Part[] = [{ id: `body@${sourceMachine}`, content: body }];
  if (extension) attachments.push({ id: `extension@${sourceMachine}`, content: extension });
  if (others) attachments.push(...unpackParts(others));
  return joinParts(envelope, attachments, message.ordinal);
}

/** The message's buffers are views of the entity's bytes. */
export function decodeEntity(entity: Entity, now: number): Packet {
  if (entity.bytes.length > MAX_ENTITY_BYTES)
    throw new MalformedPacket(`the message is over ${MAX_ENTITY_BYTES} bytes`);
  const [envelope, ...attachments] = splitParts(entity);
  if (!envelope || !isUtf8(envelope.content)) throw new MalformedPacket("there is no envelope in UTF-8");
  const extension = attachments.find(({ id }) => id.startsWith("extension@"));
  // Windows calls the body so, but the specification lets it have any id, or none.
  const body = attachments.find(({ id }) => id.startsWith("body@")) ?? attachments.find((part) => part !== extension);
  const packet = readEnvelope(envelope.content.toString(), body?.content ?? NO_BYTES, extension?.content, now);
  const others = attachments.filter((part) => part !== body && part !== extension);
  if (others.length === 0) return packet;
  const { message } = packet;
  if (message.extras.signature) throw new MalformedPacket("a signed message has a part that no signature covers");
  message.extras = { ...message.extras, attachments: packParts(others) };
  return packet;
}
