/** How SRMP spells dates, ids and queue names. */
import { INFINITE } from "../../model/constants.js";
import { quote } from "../../model/errors.js";
import { type Guid, parseGuid } from "../../model/guid.js";
import { inRange, limited, MAX_INT32, MAX_NAME_LENGTH, MAX_UINT32, MalformedPacket } from "../packet.js";
import { remembered } from "../remembered.js";

/** Windows writes no later date, and means "never" by it. In seconds since 1970, as all times here are. */
const NEVER = MAX_INT32;

export const printDate = remembered((seconds: number) => {
  return new Date(seconds * 1000).toISOString().replace(/[-:]|\..*/g, "");
});

export const parseDate = remembered((text: string) => {
  const fields = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)$/;
  const time = fields.test(text) ? Date.parse(text.replace(fields, "$1-$2-$3T$4:$5:$6Z")) : Number.NaN;
  if (!(time >= 0)) throw new MalformedPacket(`${quote(text)} is not a date`);
  return Math.min(time / 1000, MAX_UINT32);
});

export function timerEnd(sentAt: number, timer: number): number {
  return timer === INFINITE ? NEVER : Math.min(sentAt + timer, NEVER);
}

export function timerUntil(sentAt: number, end: number): number {
  return end >= NEVER ? INFINITE : Math.max(end - sentAt, 0);
}

export function parseInteger(text: string, min: number, max: number, what: string): number {
  return inRange(/^-?\d+$/.test(text) ? Number(text) : null, min, max, what);
}

export const requireGuid = remembered((text: string): Guid => {
  const guid = parseGuid(text);
  if (!guid) throw new MalformedPacket(`${quote(text)} is not a GUID`);
  return guid;
});

export function parseMessageId(text: string): { machine: Guid; ordinal: number } {
  const [, ordinal = "", machine = ""] = /^uuid:(\d+)@(.*)$/.exec(text) ?? [];
  return { ordinal: parseInteger(ordinal, 0, MAX_UINT32, "the message's ordinal"), machine: requireGuid(machine) };
}

export function parseStreamId(text: string): { machine: Guid; id: bigint } {
  const [, machine = "", id = ""] = /^uid:(.{36})\\(\d{1,20})$/.exec(text) ?? [];
  if (id === "" || BigInt(id) >> 64n) throw new MalformedPacket(`${quote(text)} is not a stream id`);
  return { machine: requireGuid(machine), id: BigInt(id) };
}

export function isHttpName(formatName: string): boolean {
  return /^DIRECT=HTTPS?:/i.test(formatName);
}

export function uriOf(formatName: string): string {
  return isHttpName(formatName) ? formatName.slice("DIRECT=".length) : `MSMQ:${formatName}`;
}

export function formatNameOf(uri: string): string {
  if (uri === "") return "";
  return limited(/^MSMQ:/i.test(uri) ? uri.slice("MSMQ:".length) : `DIRECT=${uri}`, MAX_NAME_LENGTH, "a queue's name");
}
