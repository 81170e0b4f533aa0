// Sending for an operator, who wants to be told of a refusal at once, and not to have to know the queue's mode.
import { MQMSG_CLASS_ACK_REACH_QUEUE, MQMSG_DELIVERY_RECOVERABLE } from "../model/constants.js";
import type { Message } from "../model/message.js";
import { acknowledge } from "./acknowledgments.js";
import { place } from "./admission.js";
import type { KnownQueue } from "./definitions.js";
import type { Failure } from "./failures.js";
import type { QueueManager } from "./manager.js";
import { dispatch, type Parcel } from "./parcel.js";
import type { Plan } from "./plan.js";
import type { Signing } from "./protection.js";
import type { QueueName } from "./resolver.js";
import type { Route } from "./routes.js";
import { Sender } from "./sender.js";
import { Transaction } from "./transaction.js";

export class Courier {
  readonly #sender: Sender;
  /** Whether the destination is transactional; null if that is not known here, or its queues differ. */
  readonly transactional: boolean | null;
  /** The destination, if it is one queue of this computer. */
  readonly queue: KnownQueue | null;

  constructor(
    private readonly manager: QueueManager,
    name: QueueName,
  ) {
    this.#sender = new Sender(manager, name);
    const { routes } = this.#sender;
    const modes = new Set(routes.map((route) => this.#modeOf(route)));
    modes.delete(null);
    this.transactional = modes.size === 1 ? modes.has(true) : null;
    this.queue = routes.length === 1 && routes[0]?.kind === "local" ? routes[0].queue : null;
  }

  #modeOf(route: Route): boolean | null {
    if (route.kind === "local") return route.queue.definition.transactional;
    if (route.kind === "multicast") return false;
    if (route.element.kind !== "public") return null;
    return this.manager.directory.queue(route.element.guid)?.transactional ?? null;
  }

  /** Stamps the message as Send does. A transactional one is a transaction of its own. */
  pack(message: Message, signing: Signing | null, transactional: boolean, now: number): Parcel[] {
    message.firstInTransaction = transactional;
    message.lastInTransaction = transactional;
    return this.#sender.pack(message, signing, transactional ? new Transaction("internal") : null, now);
  }

  close(): void {
    this.#sender.close();
  }
}

/** Queues every copy of one message or, if a queue of this computer refuses one, none. */
export function deliver(plan: Plan, parcels: readonly Parcel[]): Failure | null {
  const before = plan.operations.length;
  for (const parcel of parcels) {
    if (parcel.route.kind !== "local") {
      dispatch(plan, parcel);
      continue;
    }
    // With this origin a full queue is a refusal like any other.
    const { message, sender, flaw } = parcel;
    const failure = place(plan, parcel.route.queue, { message, sender, flaw, origin: "several" });
    if (failure) {
      plan.operations.length = before;
      return failure;
    }
    acknowledge(plan, message, MQMSG_CLASS_ACK_REACH_QUEUE);
  }
  return null;
}

/** Queues a stored message as it is, id and timers included. Only its transactional mode follows the queue's. */
export function rehouse(plan: Plan, queue: KnownQueue, stored: Message): Failure | null {
  const { computer, caller } = plan.manager;
  const { transactional } = queue.definition;
  const message = { ...stored };
  if (transactional !== (stored.transaction !== 0)) {
    message.transaction = transactional ? computer.nextOrdinal() : 0;
    message.firstInTransaction = transactional;
    message.lastInTransaction = transactional;
    if (transactional) Object.assign(message, { priority: 0, delivery: MQMSG_DELIVERY_RECOVERABLE });
  }
  return place(plan, queue, { message, sender: caller, flaw: null, origin: "manager" });
}
