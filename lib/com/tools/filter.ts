// Choosing messages by what they hold.
import type { Delivery } from "../../manager/reading.js";
import { decodeRecord } from "../../model/record.js";
import { readableBody } from "./body-text.js";
import { idText } from "./message-data.js";
import type { OpenQueue } from "./open-queue.js";

/** A message must meet all that is given. Text is a part to look for, in any letter case. */
export interface Filter {
  /** In the label, the body or the reason for refusal. */
  readonly text?: string;
  readonly label?: string;
  readonly body?: string;
  /** In hex. */
  readonly id?: string;
  readonly correlationId?: string;
  readonly appSpecific?: number;
  readonly messageClass?: number;
  /** Milliseconds since 1970. */
  readonly arrivedBefore?: number;
  readonly minAborts?: number;
}

/** Shorter ones are mostly numbers or words, which would choose binary bodies by chance. */
const HEX_BYTES = /^([\da-f]{2}){4,}$/;

function has(whole: string, part: string): boolean {
  return whole.toLowerCase().includes(part);
}

/** For bytes read as Latin-1: finds the text in UTF-8 or UTF-16 in any case, and the bytes that it spells in hex. */
function bytePattern(text: string): RegExp {
  const escaped = (bytes: Buffer): string => bytes.toString("hex").replace(/../g, "\\x$&");
  const spellings = (["utf8", "utf16le"] as const).map((encoding) => {
    const bytesOf = (char: string): string => escaped(Buffer.from(char, encoding));
    return [...text].map((char) => `(?:${[...new Set([char, char.toUpperCase()])].map(bytesOf).join("|")})`).join("");
  });
  if (HEX_BYTES.test(text)) spellings.push(escaped(Buffer.from(text, "hex")));
  return new RegExp(spellings.join("|"));
}

function bodyMatcher(queue: OpenQueue, part: string): (delivery: Delivery) => boolean {
  let inBytes: RegExp | undefined;
  return (delivery) => {
    const { bodyType, body, extras } = decodeRecord(queue.readable(delivery).bytes);
    if (extras.symmetricKey) return false;
    const readable = readableBody(bodyType, body);
    if (readable) return has(String(readable.Body), part);
    inBytes ??= bytePattern(part);
    return inBytes.test(body.toString("latin1"));
  };
}

export function matcher(queue: OpenQueue, filter: Filter = {}): (delivery: Delivery) => boolean {
  if (Object.values(filter).every((value) => value === undefined)) return () => true;
  const [text, label, body, id, correlationId] = [
    filter.text,
    filter.label,
    filter.body,
    filter.id,
    filter.correlationId,
  ].map((part) => part?.toLowerCase());
  const hasBody = bodyMatcher(queue, body ?? "");
  const hasTextInBody = bodyMatcher(queue, text ?? "");
  return (delivery) => {
    const message = decodeRecord(delivery.bytes);
    return (
      delivery.aborts >= (filter.minAborts ?? 0) &&
      message.arrivedAt < (filter.arrivedBefore ?? Number.POSITIVE_INFINITY) &&
      message.appSpecific === (filter.appSpecific ?? message.appSpecific) &&
      message.messageClass === (filter.messageClass ?? message.messageClass) &&
      (id === undefined || id === idText(message.sourceMachine, message.ordinal)) &&
      (correlationId === undefined || correlationId === message.correlationId?.toString("hex")) &&
      (label === undefined || has(message.label, label)) &&
      (body === undefined || hasBody(delivery)) &&
      (text === undefined || has(`${message.label}\0${message.extras.refusal ?? ""}`, text) || hasTextInBody(delivery))
    );
  };
}
