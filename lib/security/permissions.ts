import { ADMINISTRATORS, ANONYMOUS, type Caller, EVERYONE } from "./identity.js";

export const MQSEC_DELETE_MESSAGE = 0x1;
export const MQSEC_PEEK_MESSAGE = 0x2;
export const MQSEC_WRITE_MESSAGE = 0x4;
export const MQSEC_DELETE_JOURNAL_MESSAGE = 0x8;
export const MQSEC_SET_QUEUE_PROPERTIES = 0x10;
export const MQSEC_GET_QUEUE_PROPERTIES = 0x20;
export const MQSEC_DELETE_QUEUE = 0x10000;
export const MQSEC_GET_QUEUE_PERMISSIONS = 0x20000;
export const MQSEC_CHANGE_QUEUE_PERMISSIONS = 0x40000;
export const MQSEC_TAKE_QUEUE_OWNERSHIP = 0x80000;

export const MQSEC_RECEIVE_MESSAGE = MQSEC_DELETE_MESSAGE | MQSEC_PEEK_MESSAGE;
export const MQSEC_RECEIVE_JOURNAL_MESSAGE = MQSEC_DELETE_JOURNAL_MESSAGE | MQSEC_PEEK_MESSAGE;
export const MQSEC_QUEUE_GENERIC_EXECUTE = 0;
export const MQSEC_QUEUE_GENERIC_WRITE = MQSEC_GET_QUEUE_PROPERTIES | MQSEC_GET_QUEUE_PERMISSIONS | MQSEC_WRITE_MESSAGE;
export const MQSEC_QUEUE_GENERIC_READ =
  MQSEC_GET_QUEUE_PROPERTIES | MQSEC_GET_QUEUE_PERMISSIONS | MQSEC_RECEIVE_MESSAGE | MQSEC_RECEIVE_JOURNAL_MESSAGE;
export const MQSEC_QUEUE_GENERIC_ALL = 0xf003f;

export interface AccessEntry {
  readonly type: "allow" | "deny";
  /** A user or a group. */
  readonly sid: string;
  /** MQSEC_ bits. */
  readonly rights: number;
}

/** Who owns a queue and who may do what with it. For each right, the first entry that names it and the caller decides. */
export interface SecurityDescriptor {
  readonly owner: string;
  readonly entries: readonly AccessEntry[];
}

const READ_MESSAGES = MQSEC_RECEIVE_MESSAGE | MQSEC_RECEIVE_JOURNAL_MESSAGE;

/** SEC-2, SEC-3 and SEC-4. */
export function defaultSecurity(owner: Caller, worldReadable: boolean): SecurityDescriptor {
  return {
    owner: owner.sid,
    entries: [
      { type: "allow", sid: owner.sid, rights: MQSEC_QUEUE_GENERIC_ALL },
      { type: "allow", sid: EVERYONE, rights: MQSEC_QUEUE_GENERIC_WRITE | (worldReadable ? READ_MESSAGES : 0) },
      { type: "allow", sid: ANONYMOUS.sid, rights: MQSEC_WRITE_MESSAGE },
    ],
  };
}

// As on Windows, no list of entries can lock a queue for good.
const OWNERS_RIGHTS = MQSEC_GET_QUEUE_PERMISSIONS | MQSEC_CHANGE_QUEUE_PERMISSIONS;
const ADMINISTRATORS_RIGHTS = MQSEC_TAKE_QUEUE_OWNERSHIP;

function actsAs(caller: Caller, sid: string): boolean {
  return caller.sid === sid || caller.groups.includes(sid);
}

/** Whether the caller has every one of these rights. */
export function isAllowed(descriptor: SecurityDescriptor, caller: Caller, rights: number): boolean {
  let wanted = rights;
  if (wanted & OWNERS_RIGHTS && actsAs(caller, descriptor.owner)) wanted &= ~OWNERS_RIGHTS;
  if (wanted & ADMINISTRATORS_RIGHTS && actsAs(caller, ADMINISTRATORS)) wanted &= ~ADMINISTRATORS_RIGHTS;
  for (const entry of descriptor.entries) {
    if (wanted === 0) break;
    if ((entry.rights & wanted) === 0 || !actsAs(caller, entry.sid)) continue;
    if (entry.type === "deny") return false;
    wanted &= ~entry.rights;
  }
  return wanted === 0;
}

export function isWorldReadable(descriptor: SecurityDescriptor): boolean {
  return isAllowed(descriptor, { sid: EVERYONE, groups: [] }, MQSEC_RECEIVE_MESSAGE);
}

// Combined rights come before their parts.
const RIGHT_NAMES: readonly (readonly [number, string])[] = [
  [MQSEC_QUEUE_GENERIC_ALL, "full control"],
  [MQSEC_RECEIVE_MESSAGE, "receive"],
  [MQSEC_RECEIVE_JOURNAL_MESSAGE, "receive from the journal"],
  [MQSEC_DELETE_MESSAGE, "delete messages"],
  [MQSEC_PEEK_MESSAGE, "peek"],
  [MQSEC_WRITE_MESSAGE, "send"],
  [MQSEC_DELETE_JOURNAL_MESSAGE, "delete journal messages"],
  [MQSEC_SET_QUEUE_PROPERTIES, "set properties"],
  [MQSEC_GET_QUEUE_PROPERTIES, "get properties"],
  [MQSEC_DELETE_QUEUE, "delete the queue"],
  [MQSEC_GET_QUEUE_PERMISSIONS, "get permissions"],
  [MQSEC_CHANGE_QUEUE_PERMISSIONS, "change permissions"],
  [MQSEC_TAKE_QUEUE_OWNERSHIP, "take ownership"],
];

/** Such as "receive, send". */
export function describeRights(rights: number): string {
  const names: string[] = [];
  let unnamed = rights;
  for (const [bits, name] of RIGHT_NAMES) {
    if ((rights & bits) !== bits || (unnamed & bits) === 0) continue;
    names.push(name);
    unnamed &= ~bits;
  }
  return names.join(", ") || "none";
}
