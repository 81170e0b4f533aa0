// The service's way into the rules: what becomes of outgoing messages, and admitting those from the network.
import {
  MQMSG_CLASS_NACK_BAD_SIGNATURE,
  MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT,
  MQMSG_CLASS_NACK_Q_EXCEED_QUOTA,
  MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT,
  MQMSG_DEADLETTER,
  MQMSG_JOURNAL,
} from "../model/constants.js";
import { hasCode, MSMQError } from "../model/errors.js";
import { type FormatName, parseFormatName } from "../model/format-name.js";
import type { Guid } from "../model/guid.js";
import { deadline, MAX_MESSAGE_BYTES, type Message } from "../model/message.js";
import { LONGEST_TRANSIT, verifiedSender } from "./acknowledgments.js";
import { type Arrival, admit, admitMulticast, type Flaw } from "./admission.js";
import type { KnownQueue } from "./definitions.js";
import { type Failure, fail } from "./failures.js";
import type { QueueManager } from "./manager.js";
import type { Plan } from "./plan.js";
import { examine } from "./protection.js";
import { copyToComputerJournal } from "./receipt.js";
import { OUTGOING } from "./routes.js";

/** A message from the network, with its signature and encryption checked. */
export interface Incoming extends Arrival {
  /** Null if the name cannot be read. */
  readonly destination: FormatName | null;
  readonly queue: KnownQueue | null;
}

/** The protocols drop the fraction of a second from the time of sending. */
const ROUNDING_MS = 1000;

const MAX_OUTGOING_QUEUES = 4096;

const TOO_LATE: Failure = {
  messageClass: MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT,
  reason: "its MaxTimeToReachQueue had run out when it arrived; if that is a surprise, compare the computers' clocks",
};
const MISDIRECTED: Flaw = {
  messageClass: MQMSG_CLASS_NACK_BAD_SIGNATURE,
  reason: "it was signed for a computer that is not known to be this one; if it is, give that name with --advertise",
  isDoubt: true,
};
/** Its id would have to be remembered until then. */
const POSTDATED: Flaw = {
  messageClass: MQMSG_CLASS_NACK_BAD_SIGNATURE,
  reason: "it is signed with a time more than four days ahead; compare the computers' clocks",
};
const TOO_LARGE: Failure = {
  messageClass: MQMSG_CLASS_NACK_Q_EXCEED_QUOTA,
  reason: `it is over the size limit of ${MAX_MESSAGE_BYTES} bytes for one message`,
};

/** When the message stops being admitted. A signed one always has such a time, so that it need not be known for ever. */
export function lastArrivalTime(message: Message): number {
  const seconds = message.timeToReachQueue || 1;
  const limit = message.extras.signature ? Math.min(seconds >>> 0, LONGEST_TRANSIT) : seconds;
  return deadline(message, limit) + ROUNDING_MS;
}

export class Transfer {
  readonly #reportable = new Set<string>();

  constructor(
    private readonly manager: QueueManager,
    /** Names and addresses by which others reach this computer, beside those that it knows itself by. */
    private readonly aliases: readonly string[],
  ) {}

  /** The message with its private body under the key of the computer that it goes to (PRIV-7). */
  encryptFor(message: Message, machine: Guid): Message | Failure {
    if (!message.extras.symmetricKey) return message;
    const { protector, directory } = this.manager;
    const publicKey = directory.computer(machine)?.publicKey;
    try {
      const clear = protector.decrypt(message);
      if (publicKey) return protector.encrypt(clear, Buffer.from(publicKey, "base64"));
    } catch (error) {
      // The application encrypted it for the destination itself.
      if (error instanceof MSMQError && message.extras.connectorType) return message;
      throw error;
    }
    const reason = "the directory has no public key for its computer";
    return { messageClass: MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT, reason };
  }

  /** Adds what follows from a sent message's delivery (null) or failure (JRN-2, JRN-4). */
  conclude(plan: Plan, message: Message, failure: Failure | null): void {
    if (failure) fail(plan, message, failure);
    else if (message.journal & MQMSG_JOURNAL) copyToComputerJournal(plan, message);
  }

  /** As `conclude`, for a failure on the destination computer, which has sent any acknowledgment and kept any copy. */
  concludeElsewhere(plan: Plan, message: Message, failure: Failure): void {
    if (!(message.journal & MQMSG_DEADLETTER)) return;
    fail(plan, { ...message, ack: 0 }, failure);
  }

  /** Each message must have `extras.receivedFrom`. The computer in a direct name does not matter for finding the queue. */
  examine(messages: readonly Message[]): Incoming[] {
    const flaws = examine(this.manager, messages);
    const places = new Map<string, Pick<Incoming, "destination" | "queue">>();
    return messages.map((message, index) => {
      const place = places.get(message.destination) ?? this.#place(message.destination);
      places.set(message.destination, place);
      // A body that came in the clear is not private, whatever it claims.
      if (!message.extras.symmetricKey) message.privLevel = 0;
      const flaw = this.#flawOfOrigin(message, place.destination) ?? flaws[index] ?? null;
      if (flaw) message.authenticatedAs = 0;
      if (message.ack && message.adminQueue && !this.mayReportTo(message.adminQueue)) message.ack = 0;
      const { destination, queue } = place;
      return { message, sender: verifiedSender(message), flaw, origin: "network", destination, queue };
    });
  }

  /** Outgoing queues are never deleted, so there is a limit to those that peers can bring about by naming them. */
  mayReportTo(formatName: string): boolean {
    if (this.#reportable.has(formatName)) return true;
    const { store, routes } = this.manager;
    const isKnown = !formatName.includes("\0") && OUTGOING.get(store, formatName.toLowerCase()) !== null;
    if (!isKnown && store.rows(OUTGOING.name).length >= MAX_OUTGOING_QUEUES) {
      const warning = `There are ${MAX_OUTGOING_QUEUES} outgoing queues, so no acknowledgment goes to a new one.`;
      this.manager.warnOnce("outgoing queues", warning, "MQOA_TOO_MANY_OUTGOING_QUEUES");
      return false;
    }
    // Makes the outgoing queue now, so that it counts.
    routes.forReport(formatName);
    if (this.#reportable.size >= MAX_OUTGOING_QUEUES) this.#reportable.clear();
    this.#reportable.add(formatName);
    return true;
  }

  /** Queues or rejects the message. Throws MQ_ERROR_INSUFFICIENT_RESOURCES over the computer's quota. */
  admit(plan: Plan, incoming: Incoming): Failure | null {
    const { message, destination, queue } = incoming;
    const isTooLarge = message.body.length + (message.extras.extension?.length ?? 0) > MAX_MESSAGE_BYTES;
    const failure = plan.now > lastArrivalTime(message) ? TOO_LATE : isTooLarge ? TOO_LARGE : null;
    if (destination?.kind === "multicast") {
      // This computer's own listeners got their copies when it was sent.
      if (!failure && message.sourceMachine !== this.manager.computer.guid)
        admitMulticast(plan, destination.address, incoming);
      return failure;
    }
    if (!failure) return admit(plan, queue, incoming);
    fail(plan, message, failure);
    return failure;
  }

  #flawOfOrigin(message: Message, destination: FormatName | null): Flaw | null {
    if (message.extras.signature && message.sentAt > Date.now() + LONGEST_TRANSIT * 1000) return POSTDATED;
    return message.authenticatedAs && !this.#wasSignedToComeHere(destination, message) ? MISDIRECTED : null;
  }

  #place(formatName: string): Pick<Incoming, "destination" | "queue"> {
    const { resolver, domain } = this.manager;
    try {
      const destination = parseFormatName(formatName);
      if (destination.kind === "multicast" || ("suffix" in destination && destination.suffix))
        return { destination, queue: null };
      const queue = resolver.findHere(destination);
      const mayBePublic = destination.kind === "public" || ("path" in destination && !destination.path.isPrivate);
      if (queue || !mayBePublic || !this.manager.isDomain) return { destination, queue };
      // Another computer may have created it. While the directory is away this throws, and the sender keeps the message.
      domain.synchronize();
      return { destination, queue: resolver.findHere(destination) };
    } catch (error) {
      if (hasCode(error, "MQ_ERROR_ILLEGAL_FORMATNAME")) return { destination: null, queue: null };
      throw error;
    }
  }

  /** Otherwise a message could be played to another computer with a queue of its name, or back to its own. */
  #wasSignedToComeHere(destination: FormatName | null, message: Message): boolean {
    const { computer, routes } = this.manager;
    if (message.sourceMachine === computer.guid && routes.forReport(message.destination)?.kind !== "outgoing")
      return false;
    if (!destination || !("path" in destination)) return true;
    const host = destination.path.computer.toLowerCase();
    // Every computer answers to these.
    if (/^(\.|localhost|127\..*|\[::1\])$/.test(host)) return /^(127\.|::1$)/.test(message.extras.receivedFrom ?? "");
    return this.aliases.includes(host) || computer.isCalled(host) || computer.isCalled(host.replace(/\..*/s, ""));
  }
}
