// The service's way into the rules: taking messages from outgoing queues, and admitting those from the network.
import { MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT, MQMSG_JOURNAL } from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import type { FormatName } from "../model/format-name.js";
import type { Guid } from "../model/guid.js";
import type { Message } from "../model/message.js";
import { decodeRecord } from "../model/record.js";
import { BEFORE_FIRST, type Entry, type QueueId } from "../store/store.js";
import { verifiedSender } from "./acknowledgments.js";
import { admit, admitMulticast } from "./admission.js";
import { releaseClaims } from "./claims.js";
import type { KnownQueue } from "./definitions.js";
import { discard, type Failure } from "./failures.js";
import type { QueueManager } from "./manager.js";
import { commitAsync, type Decision } from "./plan.js";
import { examine } from "./protection.js";
import { copyToComputerJournal } from "./receipt.js";
import { OUTGOING, type OutgoingQueue } from "./routes.js";

export interface OutgoingMessage {
  readonly entry: Entry;
  readonly message: Message;
}

export interface IncomingMessage {
  /** With `extras.receivedFrom` set. */
  readonly message: Message;
  /** The computer in a direct name is not looked at. */
  readonly destination: FormatName;
}

export class Transfer {
  constructor(private readonly manager: QueueManager) {}

  outgoingQueues(): OutgoingQueue[] {
    return OUTGOING.values(this.manager.store);
  }

  /** Claims the first messages that are free. They are durable here by the time this resolves. */
  async claim(queue: QueueId, limit: number): Promise<OutgoingMessage[]> {
    const { store, chores } = this.manager;
    const wanted = Math.min(limit, store.usage(queue).count);
    const taken = await Promise.all(
      Array.from({ length: wanted }, () => store.takeAsync(queue, "after", BEFORE_FIRST, "claimPeekable", null)),
    );
    const entries = taken.filter((entry) => entry !== null && entry !== "conflict").sort((a, b) => a.key - b.key);
    const now = Date.now();
    const expired = entries.filter(({ expiresAt }) => expiresAt <= now);
    if (expired.length > 0) {
      releaseClaims(this.manager, expired, false);
      chores.expireAll();
    }
    const live = entries.filter(({ expiresAt }) => expiresAt > now);
    if (live.some(({ durable }) => durable)) await store.flush();
    return live.map((entry) => ({ entry, message: decodeRecord(entry.bytes) }));
  }

  /** Puts claimed messages back, to be sent again. */
  release(messages: readonly OutgoingMessage[]): void {
    releaseClaims(
      this.manager,
      messages.map(({ entry }) => entry),
      false,
    );
  }

  /** The message with its private body under the key of the computer that it goes to (PRIV-7). */
  encryptFor(message: Message, machine: Guid): Message | Failure {
    if (!message.extras.symmetricKey) return message;
    const { protector, directory } = this.manager;
    const publicKey = directory.computer(machine)?.publicKey;
    try {
      const clear = protector.decrypt(message);
      if (publicKey) return protector.encrypt(clear, Buffer.from(publicKey, "base64"));
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      // The application encrypted it for the destination itself.
      if (message.extras.connectorType) return message;
      throw error;
    }
    return {
      messageClass: MQMSG_CLASS_NACK_COULD_NOT_ENCRYPT,
      reason: "the directory has no public key for its computer",
    };
  }

  /** Removes messages that were delivered (null) or have failed. `also` adds to the same batch. False on its conflict. */
  settle(outcomes: readonly (readonly [OutgoingMessage, Failure | null])[], also?: Decision): Promise<boolean> {
    return commitAsync(this.manager, (plan) => {
      for (const [{ entry, message }, failure] of outcomes) {
        if (failure) discard(plan, entry, failure);
        else {
          plan.remove(entry);
          if (message.journal & MQMSG_JOURNAL) copyToComputerJournal(plan, message);
        }
      }
      also?.(plan);
    });
  }

  /**
   * Queues or rejects each message, in one batch with what `also` adds. Gives each one's failure or null;
   * "conflict" if a guard of `also` failed. Throws MQ_ERROR_INSUFFICIENT_RESOURCES over the computer's quota.
   */
  async admit(incoming: readonly IncomingMessage[], also?: Decision): Promise<(Failure | null)[] | "conflict"> {
    const { manager } = this;
    manager.enter();
    const flaws = examine(
      manager,
      incoming.map(({ message }) => message),
    );
    const queues = new Map<string, KnownQueue | null>();
    const arrivals = incoming.map(({ message, destination }, index) => {
      if (!queues.has(message.destination)) queues.set(message.destination, this.#find(destination));
      // A body that came in the clear is not private, whatever it claims.
      const flaw = flaws[index] ?? null;
      const stored = message.privLevel && !message.extras.symmetricKey ? { ...message, privLevel: 0 } : message;
      return { message: stored, sender: verifiedSender(message), flaw, origin: "network", destination } as const;
    });
    let failures: (Failure | null)[] = [];
    const committed = await commitAsync(manager, (plan) => {
      failures = arrivals.map((arrival) => {
        const { destination, message } = arrival;
        if (destination.kind !== "multicast") return admit(plan, queues.get(message.destination) ?? null, arrival);
        admitMulticast(plan, destination.address, arrival);
        return null;
      });
      also?.(plan);
    });
    return committed ? failures : "conflict";
  }

  #find(name: FormatName): KnownQueue | null {
    const { resolver, domain } = this.manager;
    if (name.kind === "multicast" || ("suffix" in name && name.suffix)) return null;
    return resolver.findHere(name) ?? (domain.trySynchronize() ? resolver.findHere(name) : null);
  }
}
