/**
 * The messages that have arrived, so that one which is sent again is not queued again. A message is known by its id
 * and its second of sending together, because a store that is put back from a copy gives its ids out again.
 */
import { createHash } from "node:crypto";
import type { Plan } from "../../manager/plan.js";
import { type Incoming, lastArrivalTime } from "../../manager/transfer.js";
import { NULL_GUID } from "../../model/guid.js";
import type { Message } from "../../model/message.js";
import { Table } from "../../store/rows.js";
import { RowCache } from "./row-cache.js";
import { Runs } from "./runs.js";

/** One row covers a range of ordinals and seconds, so that a batch writes a row or two and not one for each message. */
const ORDINALS_PER_ROW = 1024;
const SECONDS_PER_ROW = 1024;

export interface Stored {
  readonly steps: readonly number[];
  /** The latest time of sending among the authenticated messages, or 0. */
  readonly lastAuthenticated: number;
  readonly changedAt: number;
  /** After this, every message in the row would be refused as late. */
  readonly until: number;
}

/**
 * By `channel/range`, where a channel is a sender, a destination and any certificate. The row under `channel` alone
 * stands for those rows with authenticated messages that had to go before their time.
 */
export const HISTORY = new Table<Stored>("incoming.history");

/** "forgotten" is for an authenticated message that is too old to tell from a replay. */
export type Novelty = "new" | "seen" | "forgotten";

/** The history as one batch sees and changes it. */
export class History {
  readonly #rows;
  #last: { message: Message; certificate: Buffer | undefined; channel: string } | undefined;

  constructor(private readonly plan: Plan) {
    this.#rows = new RowCache(plan, HISTORY, (stored) => ({
      seen: new Runs(stored?.steps),
      lastAuthenticated: stored?.lastAuthenticated ?? 0,
      until: stored?.until ?? 0,
      changed: false,
    }));
  }

  /** Records the message if it is new. One that `isUndated` has its time of arrival for its time of sending. */
  add({ message, flaw }: Incoming, isUndated: boolean): Novelty {
    const certificate =
      message.extras.signature && (!flaw || flaw.isDoubt) ? message.extras.senderCertificate : undefined;
    // A stream keeps its own order, but no signature covers a message's place in it. The null GUID is nobody's id.
    if (!certificate && (message.transaction || message.sourceMachine === NULL_GUID)) return "new";
    const until = Math.min(lastArrivalTime(message), Number.MAX_SAFE_INTEGER);
    const deadline = until < Number.MAX_SAFE_INTEGER ? until : 0;
    const second = Math.floor((isUndated && !certificate ? deadline : message.sentAt) / 1000);
    const [block, period] = [Math.floor(message.ordinal / ORDINALS_PER_ROW), Math.floor(second / SECONDS_PER_ROW)];
    const channel = this.#channelOf(message, certificate);
    const row = this.#rows.get(`${channel}/${block}.${period}`);
    const place = (second - period * SECONDS_PER_ROW) * ORDINALS_PER_ROW + (message.ordinal % ORDINALS_PER_ROW);
    if (row.seen.has(place)) return "seen";
    if (message.authenticatedAs) {
      if (message.sentAt <= this.#rows.get(channel).lastAuthenticated) return "forgotten";
      row.lastAuthenticated = Math.max(row.lastAuthenticated, message.sentAt);
    }
    row.seen.add(place);
    row.until = Math.max(row.until, until);
    row.changed = true;
    return "new";
  }

  #channelOf(message: Message, certificate: Buffer | undefined): string {
    const last = this.#last;
    const isSame =
      last?.message.sourceMachine === message.sourceMachine &&
      last.message.destination === message.destination &&
      (certificate ? last.certificate?.equals(certificate) : !last.certificate);
    if (isSame) return last.channel;
    // The copies of a message for several queues share its id, and a forged copy must not keep a signed one out.
    const hash = createHash("sha256").update(
      JSON.stringify([message.sourceMachine, message.destination.toLowerCase()]),
    );
    this.#last = { message, certificate, channel: hash.update(certificate ?? "").digest("base64url") };
    return this.#last.channel;
  }

  save(): void {
    const changedAt = this.plan.now;
    this.#rows.save(({ seen, lastAuthenticated, until, changed }) =>
      changed ? { steps: seen.steps, lastAuthenticated, changedAt, until } : null,
    );
  }
}
