/** Queue names in the user header, and lists of them in the multi-queue header. */
import { hasCode } from "../../model/errors.js";
import { type FormatName, parseFormatName, printFormatName } from "../../model/format-name.js";
import { type Guid, NULL_GUID } from "../../model/guid.js";
import { NO_BYTES } from "../../model/message.js";
import { limited, MAX_NAME_LENGTH, MalformedPacket } from "../packet.js";
import { remembered } from "../remembered.js";
import { type Reader, textSize, Writer } from "./bytes.js";

const QUEUE = { none: 0, sameAsAdmin: 1, atSource: 2, atDestination: 3, atAdmin: 4, public: 5, private: 6, direct: 7 };
const MEMBER = { public: 1, private: 2, direct: 3, list: 6 };
const DIRECT = "DIRECT=";

export interface EncodedQueue {
  readonly type: number;
  readonly bytes: Buffer;
  /** The computer of a private destination. */
  readonly machine: Guid;
  /** The name that the receiver will read. */
  readonly carried: string;
}

const NO_QUEUE: EncodedQueue = { type: QUEUE.none, bytes: NO_BYTES, machine: NULL_GUID, carried: "" };

function directPart(formatName: string): string | null {
  return /^DIRECT=[^\0]+$/i.test(formatName) ? formatName.slice(DIRECT.length) : null;
}

function parseOrNull(formatName: string): FormatName | null {
  try {
    return parseFormatName(formatName);
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_ILLEGAL_FORMATNAME")) return null;
    throw error;
  }
}

function publicName(guid: Guid): string {
  return printFormatName({ kind: "public", guid, suffix: "" });
}

function privateName(machine: Guid, number: number): string {
  return printFormatName({ kind: "private", machine, number, suffix: "" });
}

function encodeQueue(formatName: string, isDestination: boolean): EncodedQueue {
  const out = new Writer();
  const encoded = (type: number, carried: string, machine = NULL_GUID) => ({
    type,
    bytes: out.finish(),
    machine,
    carried,
  });
  const direct = directPart(formatName);
  if (direct) {
    out.u16(textSize(direct)).text(direct).align();
    return encoded(QUEUE.direct, DIRECT + direct);
  }
  const name = parseOrNull(formatName);
  if (name?.kind === "public") {
    out.guid(name.guid);
    return encoded(QUEUE.public, publicName(name.guid));
  }
  if (name?.kind !== "private") return NO_QUEUE;
  if (!isDestination) out.guid(name.machine);
  out.u32(name.number);
  return encoded(
    isDestination ? QUEUE.atDestination : QUEUE.private,
    privateName(name.machine, name.number),
    name.machine,
  );
}

export const encodeDestination = remembered((formatName: string) => encodeQueue(formatName, true));
export const encodeReplyQueue = remembered((formatName: string) => encodeQueue(formatName, false));

/** What the short forms of a name refer to. */
export interface QueueContext {
  readonly source: Guid;
  readonly destination: Guid;
  readonly adminQueue: string;
}

export function readQueue(input: Reader, type: number, context: QueueContext): string {
  switch (type) {
    case QUEUE.none:
      return "";
    case QUEUE.sameAsAdmin:
      return context.adminQueue;
    case QUEUE.atSource:
      return privateName(context.source, input.u32());
    case QUEUE.atDestination:
      return privateName(context.destination, input.u32());
    case QUEUE.atAdmin: {
      const admin = parseOrNull(context.adminQueue);
      if (admin?.kind !== "private") throw new MalformedPacket("the response queue's computer is not named");
      return privateName(admin.machine, input.u32());
    }
    case QUEUE.public:
      return publicName(input.guid());
    case QUEUE.private:
      return privateName(input.guid(), input.u32());
    default: {
      const name = limited(DIRECT + input.text(input.u16()), MAX_NAME_LENGTH, "a queue's name");
      input.align();
      return name;
    }
  }
}

/** Leaves out members that the protocol cannot name, and returns the list that the receiver will read. */
export function writeQueueList(out: Writer, section: number, list: string | undefined): string | undefined {
  const start = out.skip(4);
  const countAt = out.u32(section).skip(4);
  const carried = (list ? list.split(",") : []).map((member) => writeMember(out, member)).filter(Boolean);
  out.align().sizeSince(start, start);
  out.buffer.writeUInt32LE(carried.length, countAt);
  return carried.join() || undefined;
}

function writeMember(out: Writer, formatName: string): string {
  const direct = directPart(formatName);
  if (direct) {
    out.u16(MEMBER.direct).text(direct);
    return DIRECT + direct;
  }
  const name = parseOrNull(formatName);
  switch (name?.kind) {
    case "public":
      out.u16(MEMBER.public).align().guid(name.guid);
      return publicName(name.guid);
    case "private":
      out.u16(MEMBER.private).align().guid(name.machine).u32(name.number);
      return privateName(name.machine, name.number);
    case "list":
      out.u16(MEMBER.list).align().guid(name.guid);
      return printFormatName({ ...name, domain: "" });
    default:
      return "";
  }
}

export function readQueueList(input: Reader): string | undefined {
  const end = input.at + input.u32();
  input.skip(4);
  const members: string[] = [];
  for (let count = input.u32(); count > 0; count--) members.push(readMember(input));
  input.skip(end - input.at);
  return members.join() || undefined;
}

function readMember(input: Reader): string {
  const kind = input.u16();
  if (kind === MEMBER.direct) return DIRECT + input.textUntilNul();
  input.align();
  if (kind === MEMBER.public) return publicName(input.guid());
  if (kind === MEMBER.private) return privateName(input.guid(), input.u32());
  if (kind === MEMBER.list) return printFormatName({ kind: "list", guid: input.guid(), domain: "" });
  throw new MalformedPacket(`a list has a queue of the unknown kind ${kind}`);
}
