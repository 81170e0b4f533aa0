/**
 * The properties, or the exact values, for which a protocol has no place. They travel as JSON in one SOAP header
 * entry of our own, which both protocols allow and other receivers skip. Signatures cover them, so they must arrive.
 */
import { type Extras, MAX_MESSAGE_BYTES, type Message } from "../model/message.js";
import {
  type DraftExtras,
  inRange,
  limited,
  MAX_INT32,
  MAX_LABEL_LENGTH,
  MAX_NAME_LENGTH,
  MAX_UINT32,
  MalformedPacket,
} from "./packet.js";

export const SUPPLEMENT_NAMESPACE = "urn:mqoa";
export const SUPPLEMENT_START = `<Supplement xmlns="${SUPPLEMENT_NAMESPACE}">`;
export const SUPPLEMENT_END = "</Supplement>";

type Reader<T> = (value: unknown, name: string) => T;
type Readers<T> = { readonly [Name in keyof T]?: Reader<T[Name]> };

function integer(min: number, max: number): Reader<number> {
  return (value, name) => inRange(value, min, max, name);
}

function text(maxLength: number): Reader<string> {
  return (value, name) => {
    if (typeof value !== "string") throw new MalformedPacket(`${name} is not text`);
    return limited(value, maxLength, name);
  };
}

function bytes(maxBytes: number): Reader<Buffer> {
  const base64 = text(Math.ceil(maxBytes / 3) * 4);
  return (value, name) => Buffer.from(base64(value, name), "base64");
}

const MESSAGE_READERS = {
  label: text(MAX_LABEL_LENGTH),
  destination: text(MAX_NAME_LENGTH),
  adminQueue: text(MAX_NAME_LENGTH),
  responseQueue: text(MAX_NAME_LENGTH),
  ack: integer(0, 15),
  timeToReachQueue: integer(-1, MAX_UINT32 - 1),
  timeToReceive: integer(-1, MAX_UINT32 - 1),
  senderIdType: integer(0, 15),
  senderId: bytes(0xffff),
  privLevel: integer(0, 0xff),
  encryptAlgorithm: integer(~MAX_INT32, MAX_INT32),
  transaction: integer(1, MAX_UINT32),
} satisfies Readers<Message>;

const EXTRAS_READERS = {
  extension: bytes(0),
  destinationList: text(MAX_MESSAGE_BYTES),
  responseDestination: text(MAX_MESSAGE_BYTES),
  senderCertificate: bytes(MAX_MESSAGE_BYTES),
  signature: bytes(MAX_MESSAGE_BYTES),
  symmetricKey: bytes(MAX_MESSAGE_BYTES),
  providerName: text(MAX_MESSAGE_BYTES),
  providerType: integer(~MAX_INT32, MAX_INT32),
  soapHeader: text(MAX_MESSAGE_BYTES),
  soapBody: text(MAX_MESSAGE_BYTES),
} satisfies Readers<Extras>;

type Name = keyof typeof MESSAGE_READERS | keyof typeof EXTRAS_READERS;

/** Characters that JSON leaves bare but XML text cannot hold. */
const UNSAFE_IN_XML = /[<>&\ufffe\uffff]/g;

export class Supplement {
  #members = "";

  /** Adds the value, unless it is unset or is what the receiver will get anyway. */
  add(name: Name, value: string | number | Buffer | null | undefined, carried?: string | number): void {
    if (value === undefined || value === null || value === carried) return;
    const json = JSON.stringify(typeof value === "object" ? value.toString("base64") : value);
    this.#members += `,"${name}":${json}`;
  }

  /** The header entry; "" if nothing was added. */
  toXml(): string {
    if (this.#members === "") return "";
    const members = this.#members.slice(1).replace(UNSAFE_IN_XML, (char) => {
      return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    });
    return `${SUPPLEMENT_START}{${members}}${SUPPLEMENT_END}`;
  }
}

const messageReaders = new Map<string, Reader<unknown>>(Object.entries(MESSAGE_READERS));
const extrasReaders = new Map<string, Reader<unknown>>(Object.entries(EXTRAS_READERS));

/** Members are flat, so this refuses deep nesting before the JSON parser spends memory on it. */
const MAX_STRUCTURE_LENGTH = 4096;

export function applySupplement(json: string, message: Message, extras: DraftExtras): void {
  for (const [name, value] of Object.entries(parseObject(json))) {
    const readProperty = messageReaders.get(name);
    const readExtra = extrasReaders.get(name);
    if (readProperty) Reflect.set(message, name, readProperty(value, name));
    else if (readExtra) Reflect.set(extras, name, readExtra(value, name));
  }
}

function parseObject(json: string): object {
  if (json.length > MAX_STRUCTURE_LENGTH) {
    limited(json.replace(/\\./g, "").replace(/"[^"]*"/g, ""), MAX_STRUCTURE_LENGTH, "the supplement's structure");
  }
  try {
    return Object(JSON.parse(json));
  } catch (cause) {
    throw new MalformedPacket("the supplement is not JSON", { cause });
  }
}
