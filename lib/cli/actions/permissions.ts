import { currentManager } from "../../com/home.js";
import { ownName } from "../../com/tools/names.js";
import { nameOf, rightsOf, sidOf, wordsFor } from "../../com/tools/rights.js";
import { checkSecurityChange, type SecurityChange } from "../../security/descriptor.js";
import { type AccessEntry, MQSEC_QUEUE_GENERIC_ALL, type SecurityDescriptor } from "../../security/permissions.js";
import { parseSddl, toSddl } from "../../security/sddl.js";
import type { Common } from "../commands/define.js";
import { jsonLines, write } from "../output.js";
import { table } from "../table.js";

async function print(security: SecurityDescriptor, { json }: Common): Promise<void> {
  const Entries = security.entries.map(({ type, sid, rights }) => ({
    Type: type,
    Sid: sid,
    Who: nameOf(sid),
    Rights: wordsFor(rights),
  }));
  if (json) return write(jsonLines([{ Owner: security.owner, Sddl: toSddl(security), Entries }]));
  const rows = [{ Type: "owner", Sid: security.owner, Who: nameOf(security.owner), Rights: [] }, ...Entries];
  await write(
    await table(rows, {
      TYPE: (row) => row.Type,
      WHO: (row) => row.Who,
      SID: (row) => row.Sid,
      RIGHTS: (row) => row.Rights.join(", "),
    }),
  );
}

export function show(queue: string, options: Common): Promise<void> {
  const manager = currentManager();
  return print(manager.queues.security(ownName(manager, queue), manager.caller), options);
}

function change(
  queue: string,
  options: Common,
  changes: (old: () => SecurityDescriptor) => SecurityChange,
): Promise<void> {
  const manager = currentManager();
  const name = ownName(manager, queue);
  const old = (): SecurityDescriptor => manager.queues.security(name, manager.caller);
  const { owner = old().owner, entries = old().entries } = checkSecurityChange(changes(old));
  manager.queues.setSecurity(name, { owner, entries }, manager.caller);
  return print({ owner, entries }, options);
}

function without(entries: readonly AccessEntry[], sid: string, rights: number): AccessEntry[] {
  return entries
    .map((entry) => (entry.sid === sid ? { ...entry, rights: entry.rights & ~rights } : entry))
    .filter((entry) => entry.rights !== 0);
}

/** The first entry that names a right decides, so denials go first. */
function decide(type: AccessEntry["type"]) {
  return (queue: string, who: string, words: string[], options: Common): Promise<void> =>
    change(queue, options, (old) => {
      const sid = sidOf(who);
      const rights = rightsOf(words);
      const others = without(old().entries, sid, rights);
      const same = others.find((entry) => entry.sid === sid && entry.type === type);
      const entry = { type, sid, rights: rights | (same?.rights ?? 0) };
      const rest = others.filter((each) => each !== same);
      return { entries: type === "deny" ? [entry, ...rest] : [...rest, entry] };
    });
}

export const grant = decide("allow");
export const deny = decide("deny");

export function revoke(queue: string, who: string, words: string[], options: Common): Promise<void> {
  const rights = words.length > 0 ? rightsOf(words) : MQSEC_QUEUE_GENERIC_ALL;
  return change(queue, options, (old) => ({ entries: without(old().entries, sidOf(who), rights) }));
}

export function owner(queue: string, who: string, options: Common): Promise<void> {
  return change(queue, options, () => ({ owner: sidOf(who) }));
}

export function set(queue: string, sddl: string, options: Common): Promise<void> {
  return change(queue, options, () => parseSddl(sddl));
}
