// The file that `mqoa apply` reads: YAML, or JSON. Keys ignore case, and one that is not known is an error.
import { parse } from "yaml";
import { rightsOf, sidOf } from "../com/tools/rights.js";
import { messageOf, quote } from "../model/errors.js";
import type { QueueProperties } from "../model/queue-properties.js";
import type { SecurityChange } from "../security/descriptor.js";
import type { AccessEntry } from "../security/permissions.js";
import { parseSddl } from "../security/sddl.js";
import { withContext } from "./exit.js";
import { QUEUE_SETTINGS, SETTING_KEYS } from "./queue-settings.js";
import { flag, type Parser } from "./values.js";

interface Declared {
  readonly name: string;
  readonly isAbsent: boolean;
}

export interface DeclaredQueue extends Declared {
  readonly transactional: boolean | undefined;
  readonly properties: Partial<QueueProperties>;
  readonly security: SecurityChange;
  /** Entries that were given one by one leave the owner full control, unless they name the owner. */
  readonly sparesOwner: boolean;
}

export interface DeclaredList extends Declared {
  readonly members: readonly string[];
}

export interface Declaration {
  readonly queues: readonly DeclaredQueue[];
  readonly lists: readonly DeclaredList[];
}

/** A mapping of the file, which knows its place for messages. */
class Section {
  readonly #values = new Map<string, unknown>();

  constructor(
    value: unknown,
    readonly place: string,
    keys: readonly string[],
  ) {
    if (!(value instanceof Map)) throw new Error(`${place} should have keys such as ${keys[0]}.`);
    for (const [given, each] of value) {
      const key = keys.find((known) => known.toLowerCase() === String(given).trim().toLowerCase());
      if (!key) throw new Error(`${place} has the key ${quote(String(given))}. It takes ${keys.join(", ")}.`);
      if (this.#values.has(key)) throw new Error(`${place} has ${key} twice.`);
      this.#values.set(key, each);
    }
  }

  isText(key: string): boolean {
    return typeof this.#values.get(key) === "string";
  }

  #parse<T>(key: string, value: unknown, parser: Parser<T>): T {
    if (typeof value !== "string")
      throw new Error(`${this.place}: ${key} should be a single value; quote it if it has brackets.`);
    try {
      return parser(value);
    } catch (error) {
      throw withContext(error, (text) => `${this.place}: ${key} cannot be ${quote(value)}. ${text}`);
    }
  }

  get<T>(key: string, parser: Parser<T>): T | undefined {
    const value = this.#values.get(key) ?? undefined;
    return value === undefined ? undefined : this.#parse(key, value, parser);
  }

  need<T>(key: string, parser: Parser<T>): T {
    return this.get(key, parser) ?? this.lacks(key);
  }

  lacks(key: string): never {
    throw new Error(`${this.place} has no ${key}.`);
  }

  /** A single item may stand for a list of one. */
  #items(key: string): unknown[] | undefined {
    const value = this.#values.get(key) ?? undefined;
    return value === undefined ? undefined : [value].flat();
  }

  values<T>(key: string, parser: Parser<T>): T[] | undefined {
    return this.#items(key)?.map((item) => this.#parse(key, item, parser));
  }

  sections(key: string, what: string, keys: readonly string[]): Section[] | undefined {
    return this.#items(key)?.map((item, index) => new Section(item, `${what} ${index + 1}`, keys));
  }
}

function entryOf(section: Section): AccessEntry {
  const allowed = section.get("Allow", sidOf);
  const denied = section.get("Deny", sidOf);
  if (allowed && denied) throw new Error(`${section.place} has both Allow and Deny.`);
  const rights = section.values("Rights", (words) => rightsOf([words])) ?? section.lacks("Rights");
  const sid = allowed ?? denied ?? section.lacks("Allow or Deny");
  return { type: allowed ? "allow" : "deny", sid, rights: rights.reduce((all, bits) => all | bits, 0) };
}

const trimmed: Parser<string> = (text) => text.trim();

function declared(section: Section): Declared {
  return { name: section.need("Name", trimmed), isAbsent: section.get("Absent", flag) ?? false };
}

function queueOf(section: Section): DeclaredQueue {
  const properties = SETTING_KEYS.map((key) => [
    key,
    section.get<unknown>(QUEUE_SETTINGS[key].name, QUEUE_SETTINGS[key].parse),
  ]);
  const isSddl = section.isText("Permissions");
  const sddl = isSddl ? section.need("Permissions", parseSddl) : {};
  const entries = isSddl
    ? undefined
    : section.sections("Permissions", `${section.place}, permission`, ["Allow", "Deny", "Rights"])?.map(entryOf);
  return {
    ...declared(section),
    transactional: section.get("IsTransactional", flag),
    properties: Object.fromEntries(properties.filter(([, value]) => value !== undefined)),
    security: {
      owner: section.get("Owner", sidOf) ?? sddl.owner,
      // The first entry that names a right decides, so denials go first.
      entries: entries?.toSorted((a, b) => Number(b.type === "deny") - Number(a.type === "deny")) ?? sddl.entries,
    },
    sparesOwner: !isSddl,
  };
}

const QUEUE_KEYS = [
  "Name",
  "IsTransactional",
  ...SETTING_KEYS.map((key) => QUEUE_SETTINGS[key].name),
  "Owner",
  "Permissions",
  "Absent",
];

export function parseDeclaration(text: string): Declaration {
  let document: unknown;
  try {
    // Every value is read as text, so that a queue called 007 or a label "no" stays as it is.
    document = parse(text.replace(/\r\n?/g, "\n"), {
      schema: "failsafe",
      customTags: ["null"],
      mapAsMap: true,
      merge: true,
      logLevel: "error",
    });
  } catch (error) {
    throw new Error(`It is not YAML or JSON: ${messageOf(error).replace(/:?\n.*/s, "")}.`);
  }
  const top = new Section(document, "It", ["Queues", "Lists"]);
  const lists = top.sections("Lists", "List", ["Name", "Members", "Absent"]) ?? [];
  return {
    queues: top.sections("Queues", "Queue", QUEUE_KEYS)?.map(queueOf) ?? [],
    lists: lists.map((section) => {
      const list = declared(section);
      return {
        ...list,
        members: section.values("Members", trimmed) ?? (list.isAbsent ? [] : section.lacks("Members")),
      };
    }),
  };
}
