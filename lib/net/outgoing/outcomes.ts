/**
 * A transactional message that asks for a journal copy or a dead letter is kept after delivery, until the other
 * computer says whether it was received (JRN-2, JRN-4). The two can come in either order, so each waits in the store.
 */
import { LONGEST_TRANSIT } from "../../manager/acknowledgments.js";
import type { Failure } from "../../manager/failures.js";
import type { QueueManager } from "../../manager/manager.js";
import { entryFor, type Plan } from "../../manager/plan.js";
import { TRANSFER_QUEUE_IDS } from "../../manager/queue-ids.js";
import type { Transfer } from "../../manager/transfer.js";
import { MQMSG_CLASS_ACK_RECEIVE, MQMSG_CLASS_NACK_RECEIVE_TIMEOUT_AT_SENDER } from "../../model/constants.js";
import { messageClassName } from "../../model/errors.js";
import { deadline, type Message, NO_BYTES } from "../../model/message.js";
import { decodeRecord } from "../../model/record.js";
import { BEFORE_FIRST, type Key, type QueueId } from "../../store/store.js";
import type { StreamPosition } from "../../wire/packet.js";
import { settleAll } from "./settlement.js";

const { awaitingOutcome, outcomes } = TRANSFER_QUEUE_IDS;
const TRANSIT_MS = LONGEST_TRANSIT * 1000;
const ENTRIES_PER_BATCH = 256;
const ENTRIES_PER_SCAN = 1024;

/** Both are stored in one band, so that new entries are always last. */
function keep(plan: Plan, queue: QueueId, message: Message, { id, number }: StreamPosition, expiresAt: number): void {
  const marked = { ...message, extras: { ...message.extras, streamPosition: `${id}/${number}` } };
  plan.add({ ...entryFor(queue, marked, expiresAt, false), band: 0 });
}

export function keepUntilOutcome(plan: Plan, message: Message, position: StreamPosition): void {
  keep(plan, awaitingOutcome, message, position, Number.POSITIVE_INFINITY);
}

/** One that matches nothing expires when its message would have. */
export function keepOutcome(plan: Plan, report: Message, position: StreamPosition): void {
  keep(plan, outcomes, { ...report, body: NO_BYTES, delivery: 1, extras: {} }, position, plan.now + TRANSIT_MS);
}

interface Waiting {
  readonly key: Key;
  readonly destination: string;
  /** After this, no acknowledgment can be on its way. */
  readonly givesUpAt: number;
}

interface Outcome {
  readonly key: Key;
  readonly messageClass: number;
}

export class Outcomes {
  readonly #waiting = new Map<string, Waiting>();
  readonly #unmatched = new Map<string, Outcome>();
  readonly #countByDestination = new Map<string, number>();
  readonly #cursors = new Map<QueueId, Key>();

  constructor(
    private readonly manager: QueueManager,
    private readonly transfer: Transfer,
  ) {}

  waitingCount(destination: string): number {
    return this.#waiting.size === 0 ? 0 : (this.#countByDestination.get(destination.toLowerCase()) ?? 0);
  }

  /** Concludes each message whose outcome has come. */
  async match(): Promise<void> {
    const fresh = new Set<string>();
    this.#readNew(awaitingOutcome, (place, key, message) => {
      const destination = message.destination.toLowerCase();
      this.#waiting.set(place, { key, destination, givesUpAt: deadline(message, message.timeToReceive) + TRANSIT_MS });
      this.#count(destination, 1);
      fresh.add(place);
    });
    this.#readNew(outcomes, (place, key, { messageClass }) => {
      if (!this.#unmatched.has(place)) this.#unmatched.set(place, { key, messageClass });
      fresh.add(place);
    });
    await this.#conclude([...fresh].filter((place) => this.#waiting.has(place) && this.#unmatched.has(place)));
  }

  /** Gives up on messages that are long overdue, and forgets what has left the store. */
  async sweep(now: number): Promise<void> {
    for (const [place, { key }] of this.#unmatched) {
      if (!this.manager.store.peek(outcomes, "at", key)) this.#unmatched.delete(place);
    }
    const due = [...this.#waiting].filter(([place, { givesUpAt }]) => givesUpAt <= now || this.#unmatched.has(place));
    await this.#conclude(due.map(([place]) => place));
  }

  #count(destination: string, change: number): void {
    this.#countByDestination.set(destination, (this.#countByDestination.get(destination) ?? 0) + change);
  }

  #readNew(queue: QueueId, note: (place: string, key: Key, message: Message) => void): void {
    for (;;) {
      const entries = this.manager.store.scan(queue, this.#cursors.get(queue) ?? BEFORE_FIRST, ENTRIES_PER_SCAN);
      if (entries.length === 0) return;
      for (const { key, bytes } of entries) {
        const message = decodeRecord(bytes);
        note(message.extras.streamPosition ?? "", key, message);
        this.#cursors.set(queue, key);
      }
    }
  }

  async #conclude(places: readonly string[]): Promise<void> {
    for (let from = 0; from < places.length; from += ENTRIES_PER_BATCH) {
      const some = places.slice(from, from + ENTRIES_PER_BATCH);
      await settleAll(this.manager, some, (plan, place) => this.#decide(plan, place));
      for (const place of some) {
        const waiting = this.#waiting.get(place);
        if (waiting) this.#count(waiting.destination, -1);
        this.#waiting.delete(place);
        this.#unmatched.delete(place);
      }
    }
  }

  #decide(plan: Plan, place: string): void {
    const waiting = this.#waiting.get(place);
    // Another service on this store may have been first.
    const entry = waiting && this.manager.store.peek(awaitingOutcome, "at", waiting.key);
    if (!entry) return;
    const outcome = this.#unmatched.get(place);
    plan.remove(entry);
    const report = outcome && this.manager.store.peek(outcomes, "at", outcome.key);
    if (report) plan.remove(report);
    const message = decodeRecord(entry.bytes);
    message.extras = { ...message.extras, streamPosition: undefined };
    const messageClass = outcome?.messageClass ?? MQMSG_CLASS_NACK_RECEIVE_TIMEOUT_AT_SENDER;
    if (messageClass === MQMSG_CLASS_ACK_RECEIVE) this.transfer.conclude(plan, message, null);
    else this.transfer.concludeElsewhere(plan, message, failureOf(messageClass, outcome !== undefined));
  }
}

function failureOf(messageClass: number, wasReported: boolean): Failure {
  const reported = `its destination computer reported ${messageClassName(messageClass)}`;
  return {
    messageClass,
    reason: wasReported ? reported : "its destination computer never said whether it was received",
  };
}
