// Every queue of this computer with its depth, in one pass over the store.
import { outgoingStatusOf } from "../../manager/administration.js";
import { isPrivate, pathNameOf, QUEUES, type QueueDefinition } from "../../manager/definitions.js";
import { bandStart } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "../../manager/queue-ids.js";
import { OUTGOING } from "../../manager/routes.js";
import { QUEUE_STATE } from "../../model/constants.js";
import { printFormatName, SYSTEM_QUEUES } from "../../model/format-name.js";
import { arrivedAtOf } from "../../model/record.js";
import { BAND_SPAN, BEFORE_FIRST, type QueueId, type Store, type Usage } from "../../store/store.js";
import { OUTGOING_PREFIX, shortName } from "./names.js";

export interface Depth {
  /** What every tool takes as this queue's name. */
  Name: string;
  /** Locked messages count, and so do a queue's subqueues. */
  MessageCount: number;
  BytesInQueue: number;
  /** Seconds since the oldest message that is not locked arrived; 0 if there is none. */
  OldestAge: number;
}

export interface QueueSummary extends Depth {
  Kind: "private" | "public" | "system" | "outgoing";
  FormatName: string;
  /** The rest of this group is for private and public queues. */
  PathName?: string;
  Label?: string;
  IsTransactional?: boolean;
  JournalMessageCount?: number;
  BytesInJournal?: number;
  /** Those that hold messages. */
  Subqueues?: Depth[];
  /** For an outgoing queue: a QUEUE_STATE, and its last word in lower case, such as "onhold". */
  State?: number;
  StateName?: string;
  NextHops?: readonly string[];
}

const LOOKS_AT_ONCE = 64;

/** Each priority has its own oldest message. */
async function oldestArrival(store: Store, queue: QueueId, count: number): Promise<number> {
  let oldest = Number.POSITIVE_INFINITY;
  for (let key = BEFORE_FIRST, left = count; left > 0; left--) {
    const entry = await store.peekAsync(queue, "after", key);
    if (!entry) break;
    oldest = Math.min(oldest, arrivedAtOf(entry.bytes));
    key = bandStart(entry.key) + BAND_SPAN;
  }
  return oldest;
}

async function agesOf(store: Store, usages: [QueueId, Usage][]): Promise<Map<QueueId, number>> {
  const ages = new Map<QueueId, number>();
  const now = Date.now();
  const work = async (): Promise<void> => {
    for (let next = usages.pop(); next; next = usages.pop()) {
      ages.set(next[0], Math.max(0, now - (await oldestArrival(store, next[0], next[1].count))) / 1000);
    }
  };
  await Promise.all(Array.from({ length: LOOKS_AT_ONCE }, work));
  return ages;
}

/** Private, public, system and outgoing queues, in that order and then by name. Empty ones are there too. */
export async function overview(manager: QueueManager): Promise<QueueSummary[]> {
  const { store, computer, resolver } = manager;
  manager.enter();
  manager.chores.expireAll();
  const usages = store.usageByQueue();
  const ages = await agesOf(store, [...usages]);
  const depth = (Name: string, id: QueueId): Depth => ({
    Name,
    MessageCount: usages.get(id)?.count ?? 0,
    BytesInQueue: usages.get(id)?.bytes ?? 0,
    OldestAge: ages.get(id) ?? 0,
  });

  const summarize = (queue: QueueDefinition): QueueSummary => {
    const { Name, MessageCount, BytesInQueue, OldestAge } = depth(shortName(isPrivate(queue), queue.name), queue.id);
    const journal = usages.get(journalOf(queue.id));
    const Subqueues = queue.subqueues.filter(({ id }) => usages.has(id)).map((s) => depth(`${Name}+${s.name}`, s.id));
    return {
      Name,
      MessageCount: Subqueues.reduce((sum, each) => sum + each.MessageCount, MessageCount),
      BytesInQueue: Subqueues.reduce((sum, each) => sum + each.BytesInQueue, BytesInQueue),
      OldestAge: Subqueues.reduce((most, each) => Math.max(most, each.OldestAge), OldestAge),
      Kind: isPrivate(queue) ? "private" : "public",
      FormatName: printFormatName(resolver.formatNameOf(queue)),
      PathName: pathNameOf(computer.name, queue),
      Label: queue.properties.label,
      IsTransactional: queue.transactional,
      JournalMessageCount: journal?.count ?? 0,
      BytesInJournal: journal?.bytes ?? 0,
      Subqueues,
    };
  };
  const system = SYSTEM_QUEUES.map(
    (queue): QueueSummary => ({
      ...depth(`system/${queue.toLowerCase()}`, SYSTEM_QUEUE_IDS[queue]),
      Kind: "system",
      FormatName: printFormatName({ kind: "system", protocol: "OS", computer: computer.name, queue }),
    }),
  );
  const outgoing = OUTGOING.values(store)
    .sort((a, b) => (a.formatName < b.formatName ? -1 : 1))
    .map((queue): QueueSummary => {
      const { state, nextHops } = outgoingStatusOf(manager, queue);
      return {
        ...depth(OUTGOING_PREFIX + queue.formatName, queue.id),
        Kind: "outgoing",
        FormatName: queue.formatName,
        State: state,
        StateName: stateName(state),
        NextHops: nextHops,
      };
    });
  // Parsed one at a time: with thousands of definitions alive at once, collecting garbage takes longer than the work.
  const queues = store
    .rows(QUEUES.name)
    .map(({ value }) => summarize(JSON.parse(value)))
    .sort((a, b) => (a.Name < b.Name ? -1 : 1));
  const ofKind = (kind: QueueSummary["Kind"]): QueueSummary[] => queues.filter(({ Kind }) => Kind === kind);
  return ofKind("private").concat(ofKind("public"), system, outgoing);
}

export function stateName(state: number): string {
  return String(QUEUE_STATE[state] ?? state)
    .replace("MQ_QUEUE_STATE_", "")
    .toLowerCase();
}
