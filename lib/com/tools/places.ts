// Which of this computer's queues a name stands for.
import { familyOf, type QueueDefinition } from "../../manager/definitions.js";
import type { QueueManager } from "../../manager/manager.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "../../manager/queue-ids.js";
import { OUTGOING } from "../../manager/routes.js";
import { MSMQError } from "../../model/errors.js";
import { JOURNAL } from "../../model/format-name.js";
import type { QueueId } from "../../store/store.js";
import { remembered } from "../../wire/remembered.js";
import { isOutgoingName, shortNameOf, toolName } from "./names.js";

export interface Place {
  /** The store queues behind the name. */
  readonly ids: QueueId[];
  /** The application's queue that they belong to. */
  readonly definition: QueueDefinition | null;
}

/** null for a queue on another computer. */
export function placeOf(manager: QueueManager, text: string): Place | null {
  const { resolver, store } = manager;
  const name = toolName(manager, text);
  if (isOutgoingName(text)) {
    const named = (formatName = "") => OUTGOING.get(store, formatName.toLowerCase());
    const queue = named(name.text) ?? named(manager.administration(".").queueStatus(name)?.formatName);
    if (!queue) throw resolver.notFound(text);
    return { ids: [queue.id], definition: null };
  }
  const location = resolver.locate(resolver.single(name, "shown"));
  if (location.kind === "remote") return null;
  if (location.kind === "system") return { ids: [SYSTEM_QUEUE_IDS[location.queue]], definition: null };
  const { definition } = location.queue;
  if (location.suffix === "") return { ids: familyOf(definition), definition };
  if (location.suffix === JOURNAL) return { ids: [journalOf(definition.id)], definition };
  return { ids: definition.subqueues.filter((each) => each.name === location.suffix).map(({ id }) => id), definition };
}

/** For one listing: gives the short name for a format name of this computer's, and any other as it is. */
export function familiarNames(manager: QueueManager): (formatName: string) => string {
  return remembered((formatName) => {
    try {
      const definition = placeOf(manager, formatName)?.definition;
      return definition ? shortNameOf(definition) : formatName;
    } catch (error) {
      if (error instanceof MSMQError) return formatName;
      throw error;
    }
  });
}
