// What copying, moving, resending or removing one message adds to a batch.
import { Courier, deliver, rehouse } from "../../manager/courier.js";
import type { KnownQueue } from "../../manager/definitions.js";
import { purgeFailure } from "../../manager/emptying.js";
import { discard } from "../../manager/failures.js";
import type { Parcel } from "../../manager/parcel.js";
import type { Plan } from "../../manager/plan.js";
import { roleOf } from "../../manager/queue-ids.js";
import type { Delivery } from "../../manager/reading.js";
import { receive } from "../../manager/receipt.js";
import { putInSubqueue } from "../../manager/subqueues.js";
import {
  MQMSG_AUTH_LEVEL_ALWAYS,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
} from "../../model/constants.js";
import { MSMQError, quote } from "../../model/errors.js";
import { type FormatName, JOURNAL, printFormatName } from "../../model/format-name.js";
import type { Message } from "../../model/message.js";
import { decodeRecord } from "../../model/record.js";
import type { Entry } from "../../store/store.js";
import { draftFrom } from "../message-state.js";
import { isOutgoingName, toolName } from "./names.js";
import type { OpenQueue } from "./open-queue.js";
import { refusalText } from "./sending.js";

/** For messages that are sent anew. */
export interface SendOptions {
  /** For a target whose mode cannot be told from here. By default, the mode that the message should have had. */
  readonly transactional?: boolean;
  /** Sign as the caller. The old signature cannot be kept. */
  readonly sign?: boolean;
  /** Seconds, or -1. By default the message's own, counted afresh. */
  readonly timeToReceive?: number;
}

/** Gives null, or else why the message stays where it is. */
export type Errand = (plan: Plan) => string | null;

function intendedMode({ messageClass, transaction }: Message): boolean {
  if (messageClass === MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG) return true;
  return transaction !== 0 && messageClass !== MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q;
}

function withoutSuffix(name: FormatName): FormatName {
  return "suffix" in name ? { ...name, suffix: "" } : name;
}

export class Errands {
  /** A destination that cannot be opened is tried once, however many messages name it. */
  readonly #couriers = new Map<string, Courier | MSMQError>();

  constructor(
    private readonly source: OpenQueue,
    private readonly target: string | null,
    private readonly options: SendOptions,
  ) {}

  /** The application's queue that the source is, or is a subqueue of. */
  get #home() {
    const { local } = this.source;
    return local && roleOf(local.id) !== "journal" ? local.queue : null;
  }

  #courier(name: string): Courier {
    const { manager } = this.source;
    let courier = this.#couriers.get(name);
    try {
      courier ??= new Courier(manager, toolName(manager, name));
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      courier = error;
    }
    this.#couriers.set(name, courier);
    if (courier instanceof MSMQError) throw courier;
    return courier;
  }

  checkTarget(): void {
    if (this.target !== null) this.#courier(this.target);
  }

  /** For a move between one queue's parts: the target's subqueue name, or "" for the queue itself. Otherwise null. */
  targetSubqueue(): string | null {
    const { manager, name } = this.source;
    const [from, to] = [name, this.target ?? ""].map((each) => {
      const [element, second] = manager.resolver.elements(toolName(manager, each));
      if (second || !element) return null;
      const suffix = "suffix" in element ? element.suffix : "";
      const location = "suffix" in element ? manager.resolver.locate(element) : null;
      const whole = location?.kind === "local" ? location.queue.pathName : printFormatName(withoutSuffix(element));
      return { whole: whole.toLowerCase(), suffix };
    });
    if (!from || from.whole !== to?.whole) return null;
    if (from.suffix === to.suffix) {
      throw new MSMQError(
        "E_INVALIDARG",
        `The messages are in ${quote(name)} already. Name another queue, or resend them to put them at its end.`,
      );
    }
    return isOutgoingName(name) || from.suffix === JOURNAL || to.suffix === JOURNAL ? null : to.suffix;
  }

  #pack(delivery: Delivery): Parcel[] {
    const { manager } = this.source;
    const { transactional, sign, timeToReceive } = this.options;
    const old = decodeRecord(this.source.readable(delivery).bytes);
    if (old.extras.symmetricKey) {
      throw new MSMQError("MQ_ERROR_CORRUPTED_SECURITY_DATA", "this computer's key cannot decrypt its body");
    }
    const courier = this.#courier(this.target ?? old.extras.deliveredTo ?? old.destination);
    const message = draftFrom(old);
    message.timeToReachQueue = old.timeToReachQueue;
    message.timeToReceive = timeToReceive ?? old.timeToReceive;
    const signing = sign
      ? { authLevel: MQMSG_AUTH_LEVEL_ALWAYS, context: manager.protector.signingContext(undefined) }
      : null;
    return courier.pack(message, signing, transactional ?? courier.transactional ?? intendedMode(old), Date.now());
  }

  copy(delivery: Delivery): Errand {
    try {
      const parcels = this.#pack(delivery);
      return (plan) => {
        const failure = deliver(plan, parcels);
        return failure && refusalText(failure);
      };
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      return () => error.message;
    }
  }

  /** `leave` takes the message out of a queue of this computer, in the batch that `arrive` adds to. */
  #then(arrive: Errand, delivery: Delivery, leave: (plan: Plan, entry: Entry) => void): Errand {
    if (!this.source.local) return arrive;
    return (plan) => {
      // As if free, so that a message which another reader has locked makes the batch conflict.
      const entry: Entry = { ...(delivery as Entry), state: "free" };
      const refusal = arrive(plan);
      if (refusal === null) leave(plan, entry);
      return refusal;
    };
  }

  resend(delivery: Delivery): Errand {
    return this.#then(this.copy(delivery), delivery, (plan, entry) => receive(plan, this.#home, entry));
  }

  move(delivery: Delivery): Errand {
    const queue = this.#home && this.target !== null ? this.#courier(this.target).queue : null;
    if (!queue) return this.resend(delivery);
    const arrive: Errand = (plan) => {
      const failure = rehouse(plan, queue, decodeRecord(delivery.bytes));
      return failure && refusalText(failure);
    };
    return this.#then(arrive, delivery, (plan, entry) => plan.remove(entry));
  }

  /** To a subqueue of the source's queue, or with "" back to that queue, where it gets a fresh start. */
  moveWithin(delivery: Delivery, subqueue: string): Errand {
    const arrive: Errand = (plan) => {
      const queue = this.#home as KnownQueue;
      queue.assertNotDeleted();
      putInSubqueue(plan, queue, delivery, subqueue);
      return null;
    };
    return this.#then(arrive, delivery, (plan, entry) => plan.remove(entry));
  }

  /** A purge of one message. */
  remove(delivery: Delivery): Errand {
    return this.#then(
      () => null,
      delivery,
      (plan, entry) => discard(plan, entry, purgeFailure(entry.queue)),
    );
  }

  close(): void {
    for (const courier of this.#couriers.values()) if (courier instanceof Courier) courier.close();
  }
}
