import { isatty } from "node:tty";
import { currentManager } from "../../com/home.js";
import { type MessageFields, Outbox, sendMessage } from "../../com/tools/sending.js";
import {
  MQMSG_AUTH_LEVEL_ALWAYS,
  MQMSG_DEADLETTER,
  MQMSG_JOURNAL,
  MQMSG_PRIV_LEVEL_BODY_ENHANCED,
} from "../../model/constants.js";
import { messageOf } from "../../model/errors.js";
import { MAX_MESSAGE_BYTES } from "../../model/message.js";
import type { Common } from "../commands/define.js";
import { tell, withContext } from "../exit.js";
import { counted, jsonLines, say, write } from "../output.js";
import { withAccount, withProgress } from "../terminal.js";

type Flag =
  "bytes" | "lines" | "jsonLines" | "recoverable" | "transactional" | "journal" | "deadLetter" | "sign" | "encrypt";
type Text = "body" | "file" | "encoding" | "label" | "adminQueue" | "responseQueue" | "correlationId" | "extension";
type Numeric = "priority" | "timeToReachQueue" | "timeToReceive" | "ack" | "appSpecific";
type Options = Common & Partial<Record<Flag, boolean> & Record<Text, string> & Record<Numeric, number>>;

// JSON can take six characters for a byte.
const LONGEST_LINE = 8 * MAX_MESSAGE_BYTES;

function fieldsOf(options: Options): MessageFields {
  const journal = (options.journal ? MQMSG_JOURNAL : 0) | (options.deadLetter ? MQMSG_DEADLETTER : 0);
  const fields = {
    Label: options.label,
    Priority: options.priority,
    Delivery: options.recoverable && 1,
    Journal: journal || undefined,
    MaxTimeToReachQueue: options.timeToReachQueue,
    MaxTimeToReceive: options.timeToReceive,
    Ack: options.ack,
    AdminQueueInfo: options.adminQueue,
    ResponseQueueInfo: options.responseQueue,
    CorrelationId: options.correlationId,
    AppSpecific: options.appSpecific,
    Extension: options.extension,
    AuthLevel: options.sign && MQMSG_AUTH_LEVEL_ALWAYS,
    PrivLevel: options.encrypt && MQMSG_PRIV_LEVEL_BODY_ENHANCED,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

async function bodyOf({ body, file = "-", bytes, encoding }: Options): Promise<string | Buffer> {
  if (body !== undefined) return bytes ? Buffer.from(body) : body;
  const { readBytes, readText } = await import("../input.js");
  if (bytes) return readBytes(file, MAX_MESSAGE_BYTES);
  return readText(file, 2 * MAX_MESSAGE_BYTES, encoding).catch((error) => {
    throw withContext(error, (text) => (text.includes("--encoding") ? `${text} Or send it with --bytes.` : text));
  });
}

function parseLine(line: string): Record<string, unknown> {
  let cause = "";
  try {
    const value = JSON.parse(line);
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch (error) {
    cause = ` (${messageOf(error)})`;
  }
  throw new Error(`It should be one JSON object, such as {"Label":"a","Body":"b"}${cause}.`);
}

/** Stops at the first line that cannot be sent. All before it are sent, so the rest can follow with no doubles. */
async function sendLines(name: string, options: Options): Promise<void> {
  const { LINE_END, linesOf } = await import("../input.js");
  const outbox = new Outbox(currentManager(), name, options.transactional);
  const given = fieldsOf(options);
  const source =
    options.body === undefined
      ? linesOf(options.file ?? "-", LONGEST_LINE, options.encoding)
      : [options.body.split(LINE_END)];
  let sent = 0;
  let lineNumber = 1;

  const sendAll = (lines: readonly string[]): void => {
    const numbers: number[] = [];
    try {
      for (const line of lines) {
        if (options.jsonLines ? line.trim() : line) {
          outbox.add(Object.assign(options.jsonLines ? parseLine(line) : { Body: line }, given));
          numbers.push(lineNumber);
        }
        lineNumber++;
      }
    } finally {
      flush(numbers);
    }
  };
  const flush = (numbers: readonly number[]): void => {
    const next = lineNumber;
    lineNumber = numbers[0] ?? next;
    const result = outbox.flush();
    sent += result.sent;
    lineNumber = numbers[result.sent] ?? next;
    if (result.refusal) throw new Error(`The queue refused it: ${result.refusal}.`);
  };

  const howFar = (): string => `Stopped at line ${lineNumber}, having sent ${counted(sent, "message")}`;
  await withAccount(options, howFar, () =>
    withProgress(async (progress) => {
      for await (const lines of source) {
        sendAll(lines);
        progress(sent);
      }
    }),
  ).finally(() => outbox.close());
  await say(options, { Sent: sent }, `Sent ${counted(sent, "message")}.`);
}

export async function send(name: string, options: Options): Promise<void> {
  const isTyped = options.body === undefined && (options.file ?? "-") === "-" && isatty(0);
  if (isTyped) tell("Reading from the keyboard, up to Ctrl-D. --body and --file are the other ways.");
  if (options.lines || options.jsonLines) return sendLines(name, options);
  const fields = { ...fieldsOf(options), Body: await bodyOf(options) };
  const Id = sendMessage(currentManager(), name, fields, options.transactional);
  await write(options.json ? jsonLines([{ Sent: 1, Id }]) : `${Id}\n`);
}
