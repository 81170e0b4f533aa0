/** What one computer's directory needs to know of another, for computers that share no directory. */
import { createPublicKey } from "node:crypto";
import { type Computer, MULTICAST_MEMBERS, type PublicQueue } from "../directory/entries.js";
import { findQueues } from "../directory/query.js";
import { LISTENERS } from "../manager/definitions.js";
import type { QueueManager } from "../manager/manager.js";
import { parseMulticastAddress } from "../model/format-name.js";
import { NULL_GUID, parseGuid } from "../model/guid.js";
import { computerNameFault } from "../model/path-name.js";
import { DEFAULT_QUEUE_PROPERTIES } from "../model/queue-properties.js";
import { parseListener } from "./addresses.js";

export interface PeerCard extends Computer {
  readonly publicQueues: readonly PublicQueue[];
  readonly multicastAddresses: readonly string[];
}

function publicQueuesOf(manager: QueueManager, machine: string): PublicQueue[] {
  return findQueues(manager.directory, null, []).filter((queue) => queue.machine === machine);
}

export function ownCard(manager: QueueManager): PeerCard {
  manager.publishKey();
  const { guid, name } = manager.computer;
  const computer = manager.directory.computer(guid);
  if (!computer?.endpoints.length)
    throw new Error(`Run "mqoa serve" once first, so that ${name} knows where it listens.`);
  const addresses = LISTENERS.entries(manager.store).map(([key]) => key.slice(0, key.indexOf("/")));
  return { ...computer, publicQueues: publicQueuesOf(manager, guid), multicastAddresses: [...new Set(addresses)] };
}

function isListOf<Item>(value: unknown, isValid: (item: Item) => unknown): boolean {
  return Array.isArray(value) && value.every(isValid);
}

function isQueue(queue: PublicQueue, machine: string): boolean {
  const hasProperties = Object.entries(DEFAULT_QUEUE_PROPERTIES).every(([name, value]) => {
    return typeof Reflect.get(queue.properties, name) === typeof value;
  });
  const hasNames =
    queue.guid !== NULL_GUID && parseGuid(queue.guid) === queue.guid && queue.name === queue.name.toLowerCase();
  return hasProperties && hasNames && queue.machine === machine && Array.isArray(queue.security.entries);
}

const CHECKS: { readonly [Field in keyof PeerCard]: (card: PeerCard) => unknown } = {
  guid: ({ guid }) => parseGuid(guid) === guid,
  name: ({ name }) => name === name.toLowerCase() && computerNameFault(name) === null,
  endpoints: ({ endpoints }) =>
    isListOf(endpoints, (url: string) => URL.canParse(url)) && endpoints.some(parseListener),
  publicKey: ({ publicKey }) => createPublicKey({ key: Buffer.from(publicKey, "base64"), format: "der", type: "spki" }),
  publicQueues: ({ publicQueues, guid }) => isListOf(publicQueues, (queue: PublicQueue) => isQueue(queue, guid)),
  multicastAddresses: ({ multicastAddresses }) => isListOf(multicastAddresses, parseMulticastAddress),
};

export function parseCard(text: string): PeerCard {
  let part = "JSON";
  try {
    const card: PeerCard = JSON.parse(text);
    for (const [field, isValid] of Object.entries(CHECKS)) {
      part = field;
      if (!isValid(card)) throw new TypeError(field);
    }
    return card;
  } catch (cause) {
    throw new Error(`That is not what "mqoa peer card" writes: its ${part} is missing or not valid.`, { cause });
  }
}

/** Makes the directory's entries for that computer those of the card. */
export function addPeer(manager: QueueManager, card: PeerCard): void {
  const { directory } = manager;
  const { guid, name, endpoints, publicKey } = card;
  if (guid === manager.computer.guid) throw new Error("That is this computer's own card. Add it on the other one.");
  const foreign = card.publicQueues.find((queue) => (directory.queue(queue.guid)?.machine ?? guid) !== guid);
  if (foreign) throw new Error(`The card claims the public queue ${foreign.guid}, which is on another computer.`);
  directory.saveComputer({ guid, name, endpoints, publicKey });
  const listed = new Map(card.publicQueues.map((queue) => [queue.guid, queue]));
  for (const old of publicQueuesOf(manager, guid)) directory.changeQueue(old.guid, () => listed.get(old.guid) ?? null);
  for (const queue of card.publicQueues) directory.addQueue(queue);
  const before = MULTICAST_MEMBERS.entries(directory.rows).filter(([, member]) => member.machine === guid);
  for (const address of new Set([
    ...before.map(([key]) => key.slice(0, key.indexOf("/"))),
    ...card.multicastAddresses,
  ])) {
    directory.setPrivateMembership(guid, address, () => card.multicastAddresses.includes(address));
  }
}
