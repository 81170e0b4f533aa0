// Where a message for a format name is put first: in a queue of this computer, or in an outgoing queue.
import { hasCode, MSMQError, quote } from "../model/errors.js";
import { type FormatName, parseFormatName, printFormatName } from "../model/format-name.js";
import type { Guid } from "../model/guid.js";
import { editRows, Table } from "../store/rows.js";
import type { QueueId } from "../store/store.js";
import type { KnownQueue } from "./definitions.js";
import type { QueueManager } from "./manager.js";
import { newQueueId, OUTGOING_NEWS } from "./queue-ids.js";
import { type QueueName, unsupportedName } from "./resolver.js";

export interface OutgoingQueue {
  readonly id: QueueId;
  readonly formatName: string;
  readonly paused: boolean;
}

/** By the destination's format name in lower case. They are never deleted. */
export const OUTGOING = new Table<OutgoingQueue>("outgoing");

export type Route = {
  readonly id: QueueId;
  readonly element: FormatName;
  /** The format name that the message carries. */
  readonly name: string;
} & (
  | { readonly kind: "local"; readonly queue: KnownQueue }
  | { readonly kind: "outgoing" }
  /** `id` is the outgoing queue for listeners on other computers. */
  | { readonly kind: "multicast"; readonly address: string }
);

const REMEMBERED_ROUTES = 1024;
const NO_ROUTE: readonly string[] = [
  "MQ_ERROR_QUEUE_NOT_FOUND",
  "MQ_ERROR_ILLEGAL_FORMATNAME",
  "MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION",
  "MQ_ERROR_UNSUPPORTED_OPERATION",
];

/** Refuses what FMT-14 and FMT-18 say cannot be sent to. */
export function assertSendable(element: FormatName): void {
  const { kind } = element;
  if (kind === "system" || kind === "machine" || kind === "connector" || ("suffix" in element && element.suffix)) {
    throw unsupportedName(
      printFormatName(element),
      "sent to",
      "journals, subqueues and system queues can only be read",
    );
  }
}

export class Routes {
  readonly #reportRoutes = new Map<string, Route>();

  constructor(private readonly manager: QueueManager) {}

  /** One route for each element, with lists expanded and repeats dropped (FMT-17). */
  forSending(elements: readonly FormatName[]): Route[] {
    const leaves = new Map<string, FormatName>();
    const expanded = new Set<Guid>();
    const listNames = new Map<FormatName, string>();
    // A stack rather than recursion, so that no depth of nesting is too much.
    for (const stack = elements.toReversed(); stack.length > 0; ) {
      const element = stack.pop() as FormatName;
      if (element.kind !== "list") {
        const key = printFormatName(element).toLowerCase();
        if (!leaves.has(key)) leaves.set(key, element);
      } else if (!expanded.has(element.guid)) {
        expanded.add(element.guid);
        this.manager.requireDomain(`The name ${quote(printFormatName(element))}`);
        const list = this.manager.directory.lists.get(element.guid);
        if (!list) throw this.#notFound(element, listNames.get(element));
        for (const member of list.members.toReversed().map(parseFormatName)) {
          stack.push(member);
          listNames.set(member, list.name);
        }
      }
    }
    return [...leaves.values()].map((element) => {
      try {
        return this.#route(element);
      } catch (error) {
        throw hasCode(error, "MQ_ERROR_QUEUE_NOT_FOUND") ? this.#notFound(element, listNames.get(element)) : error;
      }
    });
  }

  #notFound(element: FormatName, listName: string | undefined): MSMQError {
    const name = printFormatName(element);
    if (listName === undefined) return this.manager.resolver.notFound(name);
    return new MSMQError(
      "MQ_ERROR_QUEUE_NOT_FOUND",
      `The distribution list ${quote(listName)} has the member ${quote(name)}, which does not exist. ` +
        "Remove it with updateDistributionList.",
    );
  }

  #route(element: FormatName): Route {
    assertSendable(element);
    const name = this.manager.resolver.absolute(element);
    if (element.kind === "multicast") {
      return { kind: "multicast", id: this.#outgoing(name).id, element, name, address: element.address };
    }
    if (element.kind === "list" || element.kind === "connector")
      throw unsupportedName(name, "used here", "it is not one queue");
    const location = this.manager.resolver.locate(element);
    if (location.kind !== "local") return this.#outgoingRoute(element, name);
    return { kind: "local", id: location.queue.definition.id, element, name, queue: location.queue };
  }

  #outgoingRoute(element: FormatName, name: string): Route {
    return { kind: "outgoing", id: this.#outgoing(name).id, element, name };
  }

  #outgoing(formatName: string): OutgoingQueue {
    const { store } = this.manager;
    const key = formatName.toLowerCase();
    return editRows(
      store,
      (rows) => {
        const existing = rows.read(OUTGOING, key);
        if (existing) return existing;
        const made = { id: newQueueId(store, "outgoing"), formatName, paused: false };
        rows.write(OUTGOING.set(key, made), { kind: "wake", queue: OUTGOING_NEWS });
        return made;
      },
      { durable: false },
    );
  }

  /** The outgoing queue for a destination on another computer. */
  outgoingFor(name: QueueName): OutgoingQueue {
    const [element, second] = this.manager.resolver.elements(name);
    const route = element && !second ? this.#route(element) : null;
    if (!route || route.kind === "local") {
      throw unsupportedName(
        name.text,
        "opened with MQ_ADMIN_ACCESS",
        "only one queue on another computer has an outgoing queue",
      );
    }
    return this.#outgoing(route.name);
  }

  /** The route for an acknowledgment, or null if it has none (ACK-2). */
  forReport(formatName: string): Route | null {
    const known = this.#reportRoutes.get(formatName);
    if (known && !(known.kind === "local" && known.queue.deleted)) return known;
    if (this.#reportRoutes.size >= REMEMBERED_ROUTES) this.#reportRoutes.clear();
    try {
      const route = this.#route(parseFormatName(formatName));
      this.#reportRoutes.set(formatName, route);
      return route;
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      if (NO_ROUTE.includes(error.code)) return null;
      // The service looks the queue up when the directory is back.
      if (error.code === "MQ_ERROR_NO_DS") return this.#outgoingRoute(parseFormatName(formatName), formatName);
      throw error;
    }
  }
}
