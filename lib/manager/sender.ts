// An open destination, and what Send does to a message (MSG).
import { INFINITE, LONG_LIVED, MQMSG_DELIVERY_RECOVERABLE, MQMSG_SENDERID_TYPE_NONE } from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { copyOf, type Message } from "../model/message.js";
import { checkSize } from "../model/record.js";
import { MQSEC_WRITE_MESSAGE } from "../security/permissions.js";
import { requireRights } from "./access.js";
import { LONGEST_TRANSIT } from "./acknowledgments.js";
import type { QueueManager } from "./manager.js";
import { dispatch, type Parcel } from "./parcel.js";
import { commit, type Decision } from "./plan.js";
import { needsProtection, Protection, type Signing } from "./protection.js";
import { type QueueName, unsupportedName } from "./resolver.js";
import type { Route } from "./routes.js";
import type { Transaction } from "./transaction.js";
import { SERVICES } from "./transfer-status.js";

export class Sender {
  readonly #manager: QueueManager;
  readonly #routes: readonly Route[];
  /** The whole name, if it stands for several queues. */
  readonly #listName: string | undefined;
  readonly #releases: (() => void)[];
  readonly #multicast: Route | undefined;
  #unsentTo: Route | undefined;
  #checkedIn: Transaction | undefined;

  constructor(manager: QueueManager, name: QueueName) {
    const { resolver, handles, caller } = manager;
    const elements = resolver.elements(name);
    const routes = manager.routes.forSending(elements);
    for (const route of routes) {
      if (route.kind === "local")
        requireRights(route.name, route.queue.definition.security, caller, MQSEC_WRITE_MESSAGE);
    }
    const isList = elements.length > 1 || elements[0]?.kind === "list";
    this.#manager = manager;
    this.#routes = routes;
    this.#listName = isList ? elements.map((element) => resolver.absolute(element)).join(",") : undefined;
    this.#multicast = routes.find(({ kind }) => kind === "multicast");
    this.#unsentTo = routes.find(({ kind }) => kind === "outgoing");
    this.#releases = routes.map(({ id }) => handles.open(id, name.text, ["open"]));
  }

  get manager(): QueueManager {
    return this.#manager;
  }

  get routes(): readonly Route[] {
    return this.#routes;
  }

  /** What `send` would queue, for a caller that commits it in a batch of its own. */
  pack(message: Message, signing: Signing | null, transaction: Transaction | null, now: number): Parcel[] {
    return this.#pack(message, signing, transaction, now);
  }

  /** Takes `message` over, and stamps it with its id, its time and its sender. */
  send(message: Message, signing: Signing | null, transaction: Transaction | null): void {
    const now = this.#manager.enter();
    const parcels = this.#pack(message, signing, transaction, now);
    if (transaction) transaction.send(parcels);
    else commit(this.#manager, this.#dispatching(parcels), now);
  }

  /** Outside any transaction. Inside one, `send` does not wait. */
  sendAsync(message: Message, signing: Signing | null): Promise<unknown> {
    const now = this.#manager.enter();
    return this.#manager.sendOrder.commit(this.#dispatching(this.#pack(message, signing, null, now)), now);
  }

  #dispatching(parcels: readonly Parcel[]): Decision {
    return (plan) => {
      this.#onlyQueue?.assertNotDeleted();
      for (const parcel of parcels) dispatch(plan, parcel);
    };
  }

  get #onlyQueue() {
    const route = this.#routes[0];
    return this.#listName === undefined && route?.kind === "local" ? route.queue : undefined;
  }

  #enlist(message: Message, transaction: Transaction): void {
    transaction.join(this.#manager);
    if (this.#multicast) {
      throw new MSMQError(
        "MQ_ERROR_INVALID_PARAMETER",
        `A transactional message cannot be sent to ${quote(this.#multicast.name)}: no transactional queue can listen.`,
      );
    }
    // Nothing is committed yet, so no guard would tell that the queue has gone.
    if (this.#checkedIn !== transaction) this.#onlyQueue?.reload();
    this.#checkedIn = transaction;
    this.#onlyQueue?.assertNotDeleted();
    message.priority = 0;
    message.delivery = MQMSG_DELIVERY_RECOVERABLE;
    transaction.stamp(message);
  }

  #pack(message: Message, signing: Signing | null, transaction: Transaction | null, now: number): Parcel[] {
    const manager = this.#manager;
    if (message.ack && !message.adminQueue) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_PROPERTIES",
        "Ack asks for acknowledgments, so AdminQueueInfo must be set.",
      );
    }
    const { timeToReachQueue, timeToReceive } = message;
    message.timeToReachQueue = Math.min(timeToReachQueue >>> 0, LONGEST_TRANSIT);
    message.timeToReceive = timeToReceive === INFINITE || timeToReceive === LONG_LIVED ? INFINITE : timeToReceive >>> 0;
    if (transaction) this.#enlist(message, transaction);
    message.sourceMachine = manager.computer.guid;
    message.ordinal = manager.computer.nextOrdinal();
    message.sentAt = now;
    message.senderId =
      message.senderIdType === MQMSG_SENDERID_TYPE_NONE ? null : (message.senderId ?? manager.callerId);
    if (this.#listName) message.extras = { ...message.extras, destinationList: this.#listName };
    if (this.#unsentTo) this.#warnIfNoService(this.#unsentTo);

    const origin = this.#listName || this.#multicast ? "several" : "only";
    const protection = needsProtection(message, signing) ? new Protection(manager, signing) : null;
    return this.#routes.map((route) => {
      const copy = origin === "only" ? message : copyOf(message);
      copy.destination = route.name;
      const isSrmp = route.kind === "multicast" || route.element.kind === "http";
      if (message.privLevel) assertPrivacyPossible(route, isSrmp);
      if (isSrmp) {
        copy.senderIdType = MQMSG_SENDERID_TYPE_NONE;
        copy.senderId = null;
      }
      const parcel: Parcel = { route, message: copy, sender: manager.caller, flaw: null, origin };
      protection?.apply(parcel, isSrmp);
      if (isSrmp) this.#addEnvelope(parcel);
      checkSize(parcel.message);
      return parcel;
    });
  }

  #addEnvelope({ route, message }: Parcel): void {
    // Built for another computer too, so that bad XML fails here and not in the service.
    const soapEnvelope = this.#manager.srmp.buildEnvelope(message);
    if (route.kind !== "outgoing") message.extras = { ...message.extras, soapEnvelope };
  }

  #warnIfNoService(route: Route): void {
    this.#unsentTo = undefined;
    if (SERVICES.hasAny(this.#manager.store)) return;
    this.#manager.warnOnce(
      "service",
      `Messages for ${quote(route.name)} wait in an outgoing queue until "mqoa serve" runs for ${this.#manager.location}.`,
      "MQOA_NO_SERVICE",
    );
  }

  close(): void {
    for (const release of this.#releases.splice(0)) release();
  }
}

function assertPrivacyPossible(route: Route, isSrmp: boolean): void {
  const operation = "sent a private message";
  if (isSrmp) throw unsupportedName(route.name, operation, "HTTP and multicast messages cannot be encrypted");
  if (route.kind === "outgoing" && route.element.kind === "direct") {
    throw unsupportedName(
      route.name,
      operation,
      "a direct name does not tell whose key to use. Use PUBLIC= or PRIVATE=",
    );
  }
}
