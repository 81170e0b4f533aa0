import { quote } from "../model/errors.js";
import { checkSecurityChange, illegalDescriptor, type SecurityChange, SID_ALIASES } from "./descriptor.js";
import { ANONYMOUS, EVERYONE } from "./identity.js";
import * as Rights from "./permissions.js";

const MAX_LENGTH = 1024 * 1024;

// SDDL names these bits after what they mean for a directory object, whatever the object is.
const RIGHT_CODES: ReadonlyMap<string, number> = new Map([
  ["CC", Rights.MQSEC_DELETE_MESSAGE],
  ["DC", Rights.MQSEC_PEEK_MESSAGE],
  ["LC", Rights.MQSEC_WRITE_MESSAGE],
  ["SW", Rights.MQSEC_DELETE_JOURNAL_MESSAGE],
  ["RP", Rights.MQSEC_SET_QUEUE_PROPERTIES],
  ["WP", Rights.MQSEC_GET_QUEUE_PROPERTIES],
  ["SD", Rights.MQSEC_DELETE_QUEUE],
  ["RC", Rights.MQSEC_GET_QUEUE_PERMISSIONS],
  ["WD", Rights.MQSEC_CHANGE_QUEUE_PERMISSIONS],
  ["WO", Rights.MQSEC_TAKE_QUEUE_OWNERSHIP],
  ["GA", Rights.MQSEC_QUEUE_GENERIC_ALL],
  ["GR", Rights.MQSEC_QUEUE_GENERIC_READ],
  ["GW", Rights.MQSEC_QUEUE_GENERIC_WRITE],
  ["GX", Rights.MQSEC_QUEUE_GENERIC_EXECUTE],
]);

const ENTRY_TYPES = new Map([
  ["A", "allow"],
  ["D", "deny"],
]);

export function toSddl({ owner, entries }: Rights.SecurityDescriptor): string {
  const name = (sid: string) => [...SID_ALIASES].find(([, known]) => known === sid)?.[0] ?? sid;
  const list = entries.map(
    ({ type, sid, rights }) => `(${type === "allow" ? "A" : "D"};;0x${rights.toString(16)};;;${name(sid)})`,
  );
  return `O:${name(owner)}D:${list.join("")}`;
}

function parseRights(text: string): number {
  if (/^(?:0X[0-9A-F]{1,8}|0|[1-9]\d{0,9})$/.test(text)) return Number(text);
  return (text.match(/..?/g) ?? []).reduce((rights, code) => {
    const bits = RIGHT_CODES.get(code);
    if (bits === undefined) throw illegalDescriptor(`${quote(code)} in ${quote(text)} is not a right of a queue`);
    return rights | bits;
  }, 0);
}

function parseEntry(text: string): object[] {
  const [, code = "", flags = "", rights = "", sid] = /^(\w*);(\w*);(\w*);;;([\w-]*)$/.exec(text) ?? [];
  const type = ENTRY_TYPES.get(code);
  const flagList: string[] = flags.match(/..?/g) ?? [];
  if (type === undefined || flagList.some((flag) => !["CI", "OI", "NP", "IO", "ID"].includes(flag))) {
    throw illegalDescriptor(`${quote(`(${text})`)} is not an entry of the form (A;;rights;;;SID) or (D;;rights;;;SID)`);
  }
  // An inherit-only entry is for children, and a queue has none.
  return flagList.includes("IO") ? [] : [{ type, sid, rights: parseRights(rights) }];
}

function parseEntries(text: string): object[] {
  const list = text.replace(/^(?:P|AI|AR){0,3}/, "");
  if (list === "") return [];
  if (list === "NO_ACCESS_CONTROL") {
    return [EVERYONE, ANONYMOUS.sid].map((sid) => ({ type: "allow", sid, rights: Rights.MQSEC_QUEUE_GENERIC_ALL }));
  }
  if (!list.startsWith("(") || !list.endsWith(")")) throw illegalDescriptor(`${quote(list)} is not a list of entries`);
  return list.slice(1, -1).split(")(").flatMap(parseEntry);
}

/** Reads the owner (O:) and the entries (D:). The group (G:) has no effect on a queue, and is dropped. */
export function parseSddl(text: string): SecurityChange {
  if (text.length > MAX_LENGTH) throw illegalDescriptor(`it is longer than ${MAX_LENGTH} characters`);
  const parts = new Map<string, string>();
  const compact = text.replace(/\s+/g, "").toUpperCase();
  for (const part of compact.split(/(?=[OGDS]:)/)) {
    const tag = part.slice(0, 2);
    if (!/^[OGDS]:$/.test(tag)) throw illegalDescriptor(`${quote(text)} does not start with O:, G: or D:`);
    if (parts.has(tag)) throw illegalDescriptor(`it has ${tag} twice`);
    parts.set(tag, part.slice(2));
  }
  if (parts.get("S:")?.includes("(")) throw illegalDescriptor("it has audit entries (S:), and nothing is audited");
  const list = parts.get("D:");
  return checkSecurityChange({ owner: parts.get("O:"), entries: list === undefined ? undefined : parseEntries(list) });
}
