/** Who is asking: a user and the groups that user is in, as SIDs in text form. */
export interface Caller {
  readonly sid: string;
  readonly groups: readonly string[];
}

export const EVERYONE = "S-1-1-0";
export const AUTHENTICATED_USERS = "S-1-5-11";
export const ADMINISTRATORS = "S-1-5-32-544";

/** A network sender whose identity is not verified. As on Windows, Everyone does not include it. */
export const ANONYMOUS: Caller = Object.freeze({ sid: "S-1-5-7", groups: Object.freeze([]) });

/** A network sender whose identity is verified. */
export function callerOf(sid: string): Caller {
  return { sid, groups: [EVERYONE, AUTHENTICATED_USERS] };
}

let local: Caller | undefined;

/** The account that this process runs as, under the SIDs that Samba gives Unix users and groups. */
export function localCaller(): Caller {
  const uid = process.geteuid?.();
  if (uid === undefined) return ANONYMOUS;
  const sid = `S-1-22-1-${uid}`;
  if (local?.sid !== sid) {
    const groups = (process.getgroups?.() ?? []).map((gid) => `S-1-22-2-${gid}`);
    local = { sid, groups: [EVERYONE, AUTHENTICATED_USERS, ...groups, ...(uid === 0 ? [ADMINISTRATORS] : [])] };
  }
  return local;
}

const SID_HEADER_BYTES = 8;
const AUTHORITY_BYTES = 6;
const MAX_SUB_AUTHORITIES = 15;

/** The one spelling of a SID; null if the text is not one. */
export function parseSid(text: string): string | null {
  if (!/^S-1-(?:\d{1,15}|0x[0-9a-f]{1,12})(?:-\d{1,10}){0,15}$/i.test(text)) return null;
  const [authority = 0, ...parts] = text.split("-").slice(2).map(Number);
  if (authority >= 2 ** 48 || parts.some((part) => part >= 2 ** 32)) return null;
  return ["S-1", authority, ...parts].join("-");
}

/** The binary form of a well-formed SID. */
export function sidToBytes(sid: string): Buffer {
  const [authority = 0, ...parts] = sid.split("-").slice(2).map(Number);
  const bytes = Buffer.alloc(SID_HEADER_BYTES + 4 * parts.length);
  bytes[0] = 1;
  bytes[1] = parts.length;
  bytes.writeUIntBE(authority, 2, AUTHORITY_BYTES);
  for (const [index, part] of parts.entries()) bytes.writeUInt32LE(part, SID_HEADER_BYTES + 4 * index);
  return bytes;
}

/** Null if the bytes are not exactly one SID. */
export function sidFromBytes(bytes: Buffer): string | null {
  const count = bytes[1] ?? 0;
  if (bytes[0] !== 1 || count > MAX_SUB_AUTHORITIES || bytes.length !== SID_HEADER_BYTES + 4 * count) return null;
  let sid = `S-1-${bytes.readUIntBE(2, AUTHORITY_BYTES)}`;
  for (let at = SID_HEADER_BYTES; at < bytes.length; at += 4) sid += `-${bytes.readUInt32LE(at)}`;
  return sid;
}
