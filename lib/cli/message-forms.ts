// The ways in which messages are printed.
import { isatty } from "node:tty";
import { type MessageData, messageData } from "../com/tools/message-data.js";
import type { Delivery } from "../manager/reading.js";
import { printable } from "../model/errors.js";
import { VARENUM } from "../model/variant.js";
import type { Common } from "./commands/define.js";
import { jsonLines, printableLines, propertyLines } from "./output.js";

export interface FormOptions extends Common {
  readonly verbose?: boolean;
  readonly bodyOnly?: boolean;
}

export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(+time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

export function preview(text: string, length: number): string {
  const line = text.slice(0, 4 * length).replace(/\s+/g, " ");
  return line.length > length || text.length > 4 * length ? `${line.slice(0, length - 3)}...` : line;
}

function bodyLines({ Body }: MessageData): string {
  const text = printableLines(String(Body));
  return text.endsWith("\n") ? text : `${text}\n`;
}

function brief(message: MessageData): string {
  const { LookupId, ArrivedTime, Label, BodyEncoding } = message;
  const heading = `${LookupId}  ${localTime(ArrivedTime)}  ${printable(Label)}`.trimEnd();
  const mark = message.DestinationSymmetricKey ? "encrypted: " : BodyEncoding === "hex" ? "hex: " : "";
  return `${heading}\n${mark}${bodyLines(message)}\n`;
}

function verbose(message: MessageData): string {
  const { Body, ...properties } = message;
  return `${propertyLines(properties)}${bodyLines(message)}\n`;
}

/** A byte array goes as it is, and anything else as a line of UTF-8. */
function rawBody({ Body, BodyEncoding, BodyType }: MessageData): Buffer {
  if (BodyEncoding === "hex") return Buffer.from(String(Body), "hex");
  const text = String(Body);
  const isBytes = BodyEncoding === "utf-8" || (BodyEncoding === "utf-16" && BodyType !== VARENUM.VT_BSTR);
  if (isBytes) return Buffer.from(text, BodyEncoding === "utf-8" ? "utf8" : "utf16le");
  return Buffer.from(text.endsWith("\n") ? text : `${text}\n`);
}

export function render(deliveries: readonly Delivery[], options: FormOptions): string | Buffer {
  const messages = deliveries.map((delivery) => messageData(delivery));
  if (options.json) return jsonLines(messages);
  if (!options.bodyOnly) return messages.map(options.verbose ? verbose : brief).join("");
  const sealed = messages.find((message) => message.DestinationSymmetricKey);
  if (sealed) throw new Error(`The body of message ${sealed.LookupId} cannot be decrypted with this computer's keys.`);
  return isatty(1) ? messages.map(bodyLines).join("") : Buffer.concat(messages.map(rawBody));
}
