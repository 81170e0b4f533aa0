// Every queue of this computer with its depth, in one pass over the store.
import { outgoingStatusOf } from "../../manager/administration.js";
import { isPrivate, pathNameOf, QUEUES, type QueueDefinition } from "../../manager/definitions.js";
import type { QueueManager } from "../../manager/manager.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "../../manager/queue-ids.js";
import { OUTGOING } from "../../manager/routes.js";
import { printFormatName, SYSTEM_QUEUES } from "../../model/format-name.js";
import type { QueueId } from "../../store/store.js";
import { oldestAge } from "./age.js";
import { OUTGOING_PREFIX, shortNameOf } from "./names.js";
import { outgoingData } from "./queue-data.js";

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

interface Look {
  readonly id: QueueId;
  readonly count: number;
  readonly depth: Depth;
}

const LOOKS_AT_ONCE = 64;

function empty(Name: string): Depth {
  return { Name, MessageCount: 0, BytesInQueue: 0, OldestAge: 0 };
}

/** Private, public, system and outgoing queues, in that order and then by name. Empty ones are there too. */
export async function overview(
  manager: QueueManager,
  isWanted: (name: string) => boolean = () => true,
): Promise<QueueSummary[]> {
  const { store, computer, resolver } = manager;
  manager.enter();
  manager.chores.expireAll();
  const usages = store.usageByQueue();
  const looks: Look[] = [];
  const summaries: Record<QueueSummary["Kind"], QueueSummary[]> = { private: [], public: [], system: [], outgoing: [] };

  /** Adds a store queue's messages to a depth. Their age follows later. */
  const including = <T extends Depth>(id: QueueId, depth: T): T => {
    const { count = 0, bytes = 0 } = usages.get(id) ?? {};
    depth.MessageCount += count;
    depth.BytesInQueue += bytes;
    if (count > 0) looks.push({ id, count, depth });
    return depth;
  };

  // Parsed one at a time: with thousands of definitions alive at once, collecting garbage takes longer than the work.
  for (const { value } of store.rows(QUEUES.name)) {
    const queue: QueueDefinition = JSON.parse(value);
    const Name = shortNameOf(queue);
    if (!isWanted(Name)) continue;
    const journal = usages.get(journalOf(queue.id));
    const subqueues = queue.subqueues.filter(({ id }) => usages.has(id));
    const summary: QueueSummary = {
      Name,
      MessageCount: 0,
      BytesInQueue: 0,
      OldestAge: 0,
      Kind: isPrivate(queue) ? "private" : "public",
      FormatName: printFormatName(resolver.formatNameOf(queue)),
      PathName: pathNameOf(computer.name, queue),
      Label: queue.properties.label,
      IsTransactional: queue.transactional,
      JournalMessageCount: journal?.count ?? 0,
      BytesInJournal: journal?.bytes ?? 0,
      Subqueues: subqueues.map(({ id, name }) => including(id, empty(`${Name}+${name}`))),
    };
    for (const { id } of subqueues) including(id, summary);
    summaries[summary.Kind].push(including(queue.id, summary));
  }
  for (const queue of SYSTEM_QUEUES) {
    const depth = empty(`system/${queue.toLowerCase()}`);
    if (!isWanted(depth.Name)) continue;
    const FormatName = printFormatName({ kind: "system", protocol: "OS", computer: computer.name, queue });
    summaries.system.push(including(SYSTEM_QUEUE_IDS[queue], { ...depth, Kind: "system", FormatName }));
  }
  for (const queue of OUTGOING.values(store)) {
    const depth = empty(OUTGOING_PREFIX + queue.formatName);
    if (!isWanted(depth.Name)) continue;
    const transfer = outgoingData(outgoingStatusOf(manager, queue));
    summaries.outgoing.push(
      including(queue.id, { ...depth, Kind: "outgoing", FormatName: queue.formatName, ...transfer }),
    );
  }

  const look = async (): Promise<void> => {
    for (let next = looks.pop(); next; next = looks.pop()) {
      const age = await oldestAge(store, next.id, next.count);
      next.depth.OldestAge = Math.max(next.depth.OldestAge, age);
    }
  };
  await Promise.all(Array.from({ length: LOOKS_AT_ONCE }, look));
  const byName = (queues: QueueSummary[]): QueueSummary[] => queues.sort((a, b) => (a.Name < b.Name ? -1 : 1));
  return byName(summaries.private).concat(byName(summaries.public), summaries.system, byName(summaries.outgoing));
}
