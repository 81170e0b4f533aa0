/** The ids of messages that have arrived, so that one which is sent again is not queued again. */
import { createHash } from "node:crypto";
import type { Plan } from "../../manager/plan.js";
import { type Incoming, lastArrivalTime } from "../../manager/transfer.js";
import { NULL_GUID } from "../../model/guid.js";
import type { Message } from "../../model/message.js";
import { Table } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import { RowCache } from "./row-cache.js";

/** One row has a bit for each of a run of ordinals, so that a batch writes a row or two and not one for each message. */
const ORDINALS_PER_ROW = 1024;
/** Rows also go by the time of sending, so that an ordinal that wraps, or comes from a restored store, is new. */
const PERIOD_MS = 1_024_000;
/** A clock that is set back by less than this lets no replay in. */
const CLOCK_MARGIN_MS = 3_600_000;
const MAX_UNSIGNED_ROWS = 20_000;

interface Stored {
  readonly bits: string;
  readonly changedAt: number;
  /** After this, every message in the row would be refused as late. */
  readonly until: number;
}

const HISTORY = new Table<Stored>("incoming.history");
/** Messages with a valid signature have rows of their own, which nothing else can fill or push out. */
const SIGNED = "signed/";
const UNSIGNED = "unsigned/";

function sameRow(a: Message, b: Message): boolean {
  return (
    a.sourceMachine === b.sourceMachine &&
    a.destination === b.destination &&
    Math.floor(a.ordinal / ORDINALS_PER_ROW) === Math.floor(b.ordinal / ORDINALS_PER_ROW) &&
    Math.floor(a.sentAt / PERIOD_MS) === Math.floor(b.sentAt / PERIOD_MS)
  );
}

function keyOf(message: Message, certificate: Buffer | undefined): string {
  const place = [
    message.sourceMachine,
    Math.floor(message.ordinal / ORDINALS_PER_ROW),
    Math.floor(message.sentAt / PERIOD_MS),
  ];
  // The copies of a message for several queues share its id.
  const hash = createHash("sha256").update(JSON.stringify([place, message.destination.toLowerCase()]));
  return (certificate ? SIGNED : UNSIGNED) + hash.update(certificate ?? "").digest("base64url");
}

/** The history as one batch sees and changes it. */
export class History {
  readonly #rows;
  #last: { message: Message; key: string } | undefined;

  constructor(private readonly plan: Plan) {
    this.#rows = new RowCache(plan, HISTORY, (stored) => ({
      bits: stored ? Buffer.from(stored.bits, "base64") : Buffer.alloc(ORDINALS_PER_ROW / 8),
      until: stored?.until ?? 0,
      changed: false,
    }));
  }

  /** Records the message. False if it was recorded before. */
  add({ message, flaw }: Incoming): boolean {
    const certificate =
      message.extras.signature && (!flaw || flaw.isDoubt) ? message.extras.senderCertificate : undefined;
    // A stream keeps its own order, but no signature covers a message's place in it. The null GUID is nobody's id.
    if (!certificate && (message.transaction || message.sourceMachine === NULL_GUID)) return true;
    const row = this.#rows.get(certificate ? keyOf(message, certificate) : this.#unsignedKey(message));
    const at = (message.ordinal % ORDINALS_PER_ROW) >> 3;
    const bit = 1 << (message.ordinal & 7);
    const byte = row.bits[at] ?? 0;
    if (byte & bit) return false;
    row.bits[at] = byte | bit;
    row.until = Math.max(row.until, Math.min(lastArrivalTime(message), Number.MAX_SAFE_INTEGER));
    row.changed = true;
    return true;
  }

  #unsignedKey(message: Message): string {
    if (!this.#last || !sameRow(this.#last.message, message)) this.#last = { message, key: keyOf(message, undefined) };
    return this.#last.key;
  }

  save(): void {
    const changedAt = this.plan.now;
    this.#rows.save(({ bits, until, changed }) =>
      changed ? { bits: bits.toString("base64"), changedAt, until } : null,
    );
  }
}

export async function trimHistory(store: Store, now: number): Promise<void> {
  const rows = store.rows(HISTORY.name).map((row) => ({ ...row, stored: JSON.parse(row.value) as Stored }));
  let unsigned = 0;
  const stale = rows
    .sort((a, b) => b.stored.changedAt - a.stored.changedAt)
    .filter(
      ({ key, stored }) =>
        stored.until + CLOCK_MARGIN_MS < now || (key.startsWith(UNSIGNED) && ++unsigned > MAX_UNSIGNED_ROWS),
    );
  if (stale.length === 0) return;
  await store.commitAsync({
    operations: stale.map(({ key }) => HISTORY.delete(key)),
    guards: stale.map(({ key, version }) => ({ table: HISTORY.name, key, version })),
    limits: [],
    durable: false,
  });
}
