// The ways in which messages are printed.
import { isatty } from "node:tty";
import type { MessageData } from "../com/tools/message-data.js";
import { printable } from "../model/errors.js";
import { VARENUM } from "../model/variant.js";
import type { Common } from "./commands/define.js";
import { printableLines, propertyLines, toJson } from "./output.js";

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

// These differ from message to message. Neighbours mostly share the rest.
const OWN = ["LookupId", "Label", "Body", "BodyLength", "Id", "SentTime", "ArrivedTime", "TransactionId"];
const WITHOUT_OWN = Object.fromEntries(OWN.map((name) => [name, undefined]));
const MOST_BYTES_PER_CHARACTER = 3;

/** Writing JSON is most of a receive's time, so the text of what neighbours share is reused. */
function jsonMessages(messages: readonly MessageData[]): Buffer {
  let bytes = Buffer.allocUnsafe(1024 * messages.length);
  let end = 0;
  let names: string[] = [];
  let values: unknown[] = [];
  let isOwn: boolean[] = [];
  let shared = bytes;
  for (const message of messages) {
    let same = 0;
    let all = 0;
    for (const name in message) {
      if (name === names[all] && (isOwn[all] || message[name as keyof MessageData] === values[all])) same++;
      all++;
    }
    if (same !== all || all !== names.length) {
      names = Object.keys(message);
      values = Object.values(message);
      isOwn = names.map((name) => OWN.includes(name));
      shared = Buffer.from(`${toJson({ ...message, ...WITHOUT_OWN }).slice(1)}\n`);
    }
    const { LookupId, Label, Body, BodyLength, Id, SentTime, ArrivedTime, TransactionId } = message;
    const own =
      `{"LookupId":"${LookupId}","Label":${toJson(Label)},"Body":${toJson(Body)},"BodyLength":${BodyLength},"Id":"${Id}",` +
      `"SentTime":"${SentTime}","ArrivedTime":"${ArrivedTime}",${TransactionId ? `"TransactionId":"${TransactionId}",` : ""}`;
    const needed = end + MOST_BYTES_PER_CHARACTER * own.length + shared.length;
    if (needed > bytes.length) bytes = Buffer.concat([bytes.subarray(0, end)], 2 * needed);
    end += bytes.write(own, end);
    bytes.set(shared, end);
    end += shared.length;
  }
  return bytes.subarray(0, end);
}

export function render(messages: readonly MessageData[], options: FormOptions): string | Buffer {
  if (options.json) return jsonMessages(messages);
  if (!options.bodyOnly) return messages.map(options.verbose ? verbose : brief).join("");
  const sealed = messages.find((message) => message.DestinationSymmetricKey);
  if (sealed) throw new Error(`The body of message ${sealed.LookupId} cannot be decrypted with this computer's keys.`);
  return isatty(1) ? messages.map(bodyLines).join("") : Buffer.concat(messages.map(rawBody));
}
