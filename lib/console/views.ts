// What the console shows of queues.
import { ownName, shortNameOf, toolName } from "../com/tools/names.js";
import type { QueueSummary } from "../com/tools/overview.js";
import { placeOf } from "../com/tools/places.js";
import { stateName } from "../com/tools/queue-data.js";
import { nameOf, wordsFor } from "../com/tools/rights.js";
import { isPrivate } from "../manager/definitions.js";
import type { QueueManager } from "../manager/manager.js";
import { journalOf } from "../manager/queue-ids.js";
import { unsupportedName } from "../manager/resolver.js";
import { hasCode } from "../model/errors.js";
import type { QueueId } from "../store/store.js";
import type { History } from "./history.js";

const QUEUES_PER_PAGE = 50;

export interface ListRequest {
  readonly filter: string;
  readonly sort: "Name" | "MessageCount" | "BytesInQueue" | "OldestAge";
  readonly page: number;
}

export function queueList(manager: QueueManager, history: History, all: readonly QueueSummary[], request: ListRequest) {
  const { sort } = request;
  const filter = request.filter.toLowerCase();
  const found = all.filter(({ Name, Label = "" }) => !filter || `${Name}\0${Label}`.toLowerCase().includes(filter));
  if (sort !== "Name") found.sort((a, b) => b[sort] - a[sort]);
  const pages = Math.max(1, Math.ceil(found.length / QUEUES_PER_PAGE));
  const page = Math.min(request.page, pages);

  const latestOf = (name: string) => {
    try {
      return history.points(placeOf(manager, name)?.ids ?? [], 1)[0] ?? null;
    } catch (error) {
      // The list may be a moment old.
      if (hasCode(error, "MQ_ERROR_QUEUE_NOT_FOUND")) return null;
      throw error;
    }
  };
  const shown = found.slice((page - 1) * QUEUES_PER_PAGE, page * QUEUES_PER_PAGE);
  const totals = { queues: 0, messages: 0, outgoing: 0, oldestAge: 0 };
  for (const { Kind, MessageCount, OldestAge } of all) {
    if (Kind === "outgoing") totals.outgoing += MessageCount;
    else if (Kind !== "system") {
      totals.queues++;
      totals.messages += MessageCount;
      totals.oldestAge = Math.max(totals.oldestAge, OldestAge);
    }
  }
  return {
    queues: shown.map((queue) => ({ ...queue, latest: latestOf(queue.Name) })),
    found: found.length,
    page,
    pages,
    totals: { ...totals, bytes: manager.store.usage().bytes },
    points: history.points(null),
  };
}

export function queueView(manager: QueueManager, history: History, name: string) {
  const { store } = manager;
  const place = placeOf(manager, name);
  if (!place) throw unsupportedName(name, "shown", "it is on another computer");
  const { ids, definition } = place;
  const status = manager.administration(".").queueStatus(toolName(manager, name));
  if (!status) throw manager.resolver.notFound(name);
  const count = (id: QueueId): number => store.usage(id).count;
  return {
    formatName: status.formatName,
    ...status.messages,
    points: history.points(ids),
    outgoing: status.outgoing && { state: stateName(status.outgoing.state), nextHops: status.outgoing.nextHops },
    /** The application's queue that this is, or is the journal or a subqueue of. */
    family: definition && {
      name: shortNameOf(definition),
      label: definition.properties.label,
      isPrivate: isPrivate(definition),
      transactional: definition.transactional,
      count: count(definition.id),
      journalCount: count(journalOf(definition.id)),
      subqueues: definition.subqueues.map((each) => ({ name: each.name, count: count(each.id) })),
    },
  };
}

export function queueSettings(manager: QueueManager, text: string) {
  const name = ownName(manager, text);
  const described = manager.queues.describe(name, manager.caller);
  if (!described) throw unsupportedName(text, "given settings", "it is a system queue");
  const { owner, entries } = manager.queues.security(name, manager.caller);
  const { properties, createdAt, modifiedAt } = described.record;
  return {
    properties,
    createdAt,
    modifiedAt,
    owner: nameOf(owner),
    permissions: entries.map(({ type, sid, rights }) => ({
      type,
      who: nameOf(sid),
      rights: wordsFor(rights).join(", "),
    })),
  };
}
