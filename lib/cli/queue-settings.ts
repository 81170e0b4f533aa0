// A queue's settings, as options of `create` and `update` and as keys of the file that `apply` reads.
import type { QueueProperties } from "../model/queue-properties.js";
import { flag, kilobytes, oneOf, type Parser, wholeNumber } from "./values.js";

interface Setting<T> {
  /** As in MSMQQueueInfo. */
  readonly name: string;
  /** Commander turns these into the property's own name. */
  readonly flags: string;
  readonly help: string;
  readonly parse: Parser<T>;
}

export const QUEUE_SETTINGS: { readonly [Key in keyof QueueProperties]: Setting<QueueProperties[Key]> } = {
  label: { name: "Label", flags: "--label <text>", help: "a description", parse: String },
  journal: { name: "Journal", flags: "--journal", help: "keep a copy of each message that is received", parse: flag },
  authenticate: { name: "Authenticate", flags: "--authenticate", help: "take only signed messages", parse: flag },
  privLevel: {
    name: "PrivLevel",
    flags: "--priv-level <level>",
    help: "whether messages are encrypted: none, optional or body",
    parse: oneOf({ none: 0, optional: 1, body: 2 }),
  },
  quota: { name: "Quota", flags: "--quota <kilobytes>", help: "the most it may hold, or none", parse: kilobytes },
  journalQuota: {
    name: "JournalQuota",
    flags: "--journal-quota <kilobytes>",
    help: "the most its journal may hold, or none",
    parse: kilobytes,
  },
  basePriority: {
    name: "BasePriority",
    flags: "--base-priority <number>",
    help: "for a public queue",
    parse: wholeNumber(-32_768, 32_767),
  },
  multicastAddress: {
    name: "MulticastAddress",
    flags: "--multicast-address <address:port>",
    help: 'the group that it listens to, or ""',
    parse: String,
  },
  serviceType: { name: "ServiceTypeGuid", flags: "--service-type <guid>", help: "for look-ups", parse: String },
};

export const SETTING_KEYS = Object.keys(QUEUE_SETTINGS) as (keyof QueueProperties)[];

/** The settings among a command's options. */
export function settingsIn(options: Partial<QueueProperties>): Partial<QueueProperties> {
  return Object.fromEntries(SETTING_KEYS.filter((key) => options[key] !== undefined).map((key) => [key, options[key]]));
}
