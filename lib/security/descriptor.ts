import { MSMQError, quote } from "../model/errors.js";
import { ADMINISTRATORS, ANONYMOUS, AUTHENTICATED_USERS, EVERYONE, parseSid } from "./identity.js";
import { type AccessEntry, MQSEC_QUEUE_GENERIC_ALL, type SecurityDescriptor } from "./permissions.js";

/** A part that is left out stays as it is. */
export type SecurityChange = Partial<SecurityDescriptor>;

// About what fits in the 64 KB that Windows gives an access list.
const MAX_ENTRIES = 2048;

/** SDDL's names for well-known SIDs. Those that depend on a Windows domain mean nothing here. */
export const SID_ALIASES: ReadonlyMap<string, string> = new Map([
  ["WD", EVERYONE],
  ["AN", ANONYMOUS.sid],
  ["AU", AUTHENTICATED_USERS],
  ["BA", ADMINISTRATORS],
  ["BU", "S-1-5-32-545"],
  ["BG", "S-1-5-32-546"],
  ["SY", "S-1-5-18"],
  ["LS", "S-1-5-19"],
  ["NS", "S-1-5-20"],
]);

export function illegalDescriptor(reason: string): MSMQError {
  return new MSMQError("MQ_ERROR_ILLEGAL_SECURITY_DESCRIPTOR", `The security descriptor is not valid: ${reason}.`);
}

function shown(value: unknown): string {
  if (typeof value === "string") return quote(value);
  return typeof value === "number" || value === undefined || value === null ? String(value) : `a ${typeof value}`;
}

function checkSid(value: unknown, where: string): string {
  const sid = typeof value === "string" ? (SID_ALIASES.get(value.toUpperCase()) ?? parseSid(value)) : null;
  if (sid !== null) return sid;
  const aliases = [...SID_ALIASES.keys()].join(", ");
  throw illegalDescriptor(`${where} is ${shown(value)}, not a SID such as S-1-22-1-1000 or one of ${aliases}`);
}

// A misspelt member must not leave a queue more open than was meant.
function membersOf(value: unknown, where: string, allowed: readonly string[]): Record<string, unknown> {
  if (typeof value !== "object" || value === null)
    throw illegalDescriptor(`${where} is ${shown(value)}, not an object`);
  const stray = Object.keys(value).find((name) => !allowed.includes(name));
  if (stray !== undefined) throw illegalDescriptor(`${where} has ${quote(stray)}; it takes ${allowed.join(", ")}`);
  return { ...value };
}

function checkEntry(value: unknown, index: number): AccessEntry {
  const where = `entry ${index + 1}`;
  const { type, sid, rights } = membersOf(value, where, ["type", "sid", "rights"]);
  if (type !== "allow" && type !== "deny") {
    throw illegalDescriptor(`the type of ${where} is ${shown(type)}, not "allow" or "deny"`);
  }
  if (typeof rights !== "number" || (rights & MQSEC_QUEUE_GENERIC_ALL) !== rights) {
    throw illegalDescriptor(`the rights of ${where} are ${shown(rights)}, not a combination of MQSEC_ constants`);
  }
  return { type, sid: checkSid(sid, `the SID of ${where}`), rights };
}

/** A checked copy of a user's object, with each SID in its one spelling. */
export function checkSecurityChange(value: unknown): SecurityChange {
  const { owner, entries } = membersOf(value, "it", ["owner", "entries"]);
  if (owner === undefined && entries === undefined) throw illegalDescriptor("it has neither an owner nor entries");
  if (entries !== undefined && !(Array.isArray(entries) && entries.length <= MAX_ENTRIES)) {
    throw illegalDescriptor(`its entries are not an array of at most ${MAX_ENTRIES}`);
  }
  return {
    ...(owner !== undefined && { owner: checkSid(owner, "the owner") }),
    ...(entries !== undefined && { entries: Array.from(entries, checkEntry) }),
  };
}
