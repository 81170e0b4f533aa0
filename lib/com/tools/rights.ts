// Users, groups and rights, by the names that the tools give them.
import { spawnSync } from "node:child_process";
import { quote } from "../../model/errors.js";
import { ADMINISTRATORS, ANONYMOUS, AUTHENTICATED_USERS, EVERYONE, parseSid } from "../../security/identity.js";
import * as Rights from "../../security/permissions.js";
import { remembered } from "../../wire/remembered.js";

const WELL_KNOWN = new Map([
  ["everyone", EVERYONE],
  ["anonymous", ANONYMOUS.sid],
  ["authenticated", AUTHENTICATED_USERS],
  ["administrators", ADMINISTRATORS],
]);

/** A file can name one account thousands of times. */
function accountsIn(database: string): (key: string) => { name?: string; id?: string } {
  return remembered((key) => {
    const [name, , id] = (spawnSync("getent", ["--", database, key], { encoding: "utf8" }).stdout ?? "").split(":");
    return { name, id };
  });
}

const ACCOUNTS = [
  { kind: "user", lookUp: accountsIn("passwd"), prefix: "S-1-22-1-" },
  { kind: "group", lookUp: accountsIn("group"), prefix: "S-1-22-2-" },
];

export function sidOf(who: string): string {
  const account = ACCOUNTS.find(({ kind }) => who.toLowerCase().startsWith(`${kind}:`));
  if (account) {
    const name = who.slice(account.kind.length + 1);
    const sid = parseSid(`${account.prefix}${/^\d+$/.test(name) ? name : account.lookUp(name).id}`);
    if (sid) return sid;
    throw new Error(`This computer has no ${account.kind} ${quote(name)}.`);
  }
  const sid = WELL_KNOWN.get(who.toLowerCase()) ?? parseSid(who);
  if (sid) return sid;
  throw new Error(`${quote(who)} should be user:NAME, group:NAME, ${[...WELL_KNOWN.keys()].join(", ")} or a SID.`);
}

export function nameOf(sid: string): string {
  const account = ACCOUNTS.find(({ prefix }) => sid.startsWith(prefix));
  if (!account) return [...WELL_KNOWN].find(([, known]) => known === sid)?.[0] ?? sid;
  const id = sid.slice(account.prefix.length);
  return `${account.kind}:${account.lookUp(id).name || id}`;
}

// Sets come before their parts.
const RIGHTS = new Map([
  ["full", Rights.MQSEC_QUEUE_GENERIC_ALL],
  ["read", Rights.MQSEC_QUEUE_GENERIC_READ],
  ["write", Rights.MQSEC_QUEUE_GENERIC_WRITE],
  ["receive", Rights.MQSEC_RECEIVE_MESSAGE],
  ["receive-journal", Rights.MQSEC_RECEIVE_JOURNAL_MESSAGE],
  ["send", Rights.MQSEC_WRITE_MESSAGE],
  ["peek", Rights.MQSEC_PEEK_MESSAGE],
  ["delete-message", Rights.MQSEC_DELETE_MESSAGE],
  ["delete-journal-message", Rights.MQSEC_DELETE_JOURNAL_MESSAGE],
  ["get-properties", Rights.MQSEC_GET_QUEUE_PROPERTIES],
  ["set-properties", Rights.MQSEC_SET_QUEUE_PROPERTIES],
  ["get-permissions", Rights.MQSEC_GET_QUEUE_PERMISSIONS],
  ["set-permissions", Rights.MQSEC_CHANGE_QUEUE_PERMISSIONS],
  ["take-ownership", Rights.MQSEC_TAKE_QUEUE_OWNERSHIP],
  ["delete", Rights.MQSEC_DELETE_QUEUE],
]);

/** Each of `words` may hold several, with commas between. */
export function rightsOf(words: readonly string[]): number {
  return words
    .flatMap((word) => word.split(","))
    .reduce((rights, word) => {
      const bits = RIGHTS.get(word.trim().toLowerCase());
      if (bits === undefined)
        throw new Error(`${quote(word)} is not a right. They are ${[...RIGHTS.keys()].join(", ")}.`);
      return rights | bits;
    }, 0);
}

export function wordsFor(rights: number): string[] {
  let unnamed = rights;
  return [...RIGHTS].flatMap(([word, bits]) => {
    if ((rights & bits) !== bits || (unnamed & bits) === 0) return [];
    unnamed &= ~bits;
    return word;
  });
}
