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
import type { RowGuard, Store } from "../../store/store.js";
import { RowCache } from "./row-cache.js";
import { Runs } from "./runs.js";

/** One row covers a range of ordinals and seconds, so that a batch writes a row or two and not one for each message. */
const ORDINALS_PER_ROW = 1024;
const SECONDS_PER_ROW = 1024;
/** A clock that is set back by less than this lets no replay in. */
const CLOCK_MARGIN_MS = 3_600_000;
/** For rows with authenticated messages, and as much again for the others. */
const MAX_BYTES = 8 * 1024 * 1024;
const ROW_OVERHEAD_BYTES = 256;

interface Stored {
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
const HISTORY = new Table<Stored>("incoming.history");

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

  /** Records the message if it is new. One that `mayBeUndated` may have its time of arrival for its time of sending. */
  add({ message, flaw }: Incoming, mayBeUndated: boolean): Novelty {
    const certificate =
      message.extras.signature && (!flaw || flaw.isDoubt) ? message.extras.senderCertificate : undefined;
    // A stream keeps its own order, but no signature covers a message's place in it. The null GUID is nobody's id.
    if (!certificate && (message.transaction || message.sourceMachine === NULL_GUID)) return "new";
    const until = Math.min(lastArrivalTime(message), Number.MAX_SAFE_INTEGER);
    const goesByDeadline = mayBeUndated && !certificate && until < Number.MAX_SAFE_INTEGER;
    const second = Math.floor((goesByDeadline ? until : message.sentAt) / 1000);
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

interface Listed extends Stored, RowGuard {
  readonly channel: string;
  readonly bytes: number;
}

/** Those that do not fit. Every channel keeps its newest row before any keeps its second, so none crowds out another. */
function surplusOf(rows: readonly Listed[], maxBytes: number): Listed[] {
  const counts = new Map<string, number>();
  const ranked = rows
    .toSorted((a, b) => b.changedAt - a.changedAt)
    .map((row) => {
      const rank = counts.get(row.channel) ?? 0;
      counts.set(row.channel, rank + 1);
      return { row, rank };
    });
  let bytes = 0;
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .flatMap(({ row }) => {
      bytes += row.bytes;
      return bytes > maxBytes ? row : [];
    });
}

export async function trimHistory(store: Store, now: number, maxBytes = MAX_BYTES): Promise<void> {
  const table = HISTORY.name;
  const rows = store.rows(table).map(({ key, value, version }): Listed => {
    const [channel = key] = key.split("/");
    return { ...JSON.parse(value), table, key, version, channel, bytes: value.length + ROW_OVERHEAD_BYTES };
  });
  const isOver = ({ until }: Stored) => until + CLOCK_MARGIN_MS < now;
  const live = rows.filter((row) => row.key !== row.channel && !isOver(row));
  const [authenticated, others] = [
    live.filter((row) => row.lastAuthenticated),
    live.filter((row) => !row.lastAuthenticated),
  ];
  const forgotten = surplusOf(authenticated, maxBytes);
  const stale = [...rows.filter(isOver), ...surplusOf(others, maxBytes), ...forgotten];
  if (stale.length === 0) return;

  const marks = new Map<string, Stored>();
  const guards = stale.map(({ key, version }) => ({ table, key, version }));
  for (const row of forgotten) {
    if (!marks.has(row.channel)) {
      const { value, guard } = HISTORY.guarded(store, row.channel);
      marks.set(row.channel, value ?? row);
      guards.push(guard);
    }
    const mark = marks.get(row.channel) ?? row;
    const lastAuthenticated = Math.max(mark.lastAuthenticated, row.lastAuthenticated);
    marks.set(row.channel, { steps: [], lastAuthenticated, changedAt: now, until: Math.max(mark.until, row.until) });
  }
  const operations = [
    ...stale.flatMap(({ key }) => (marks.has(key) ? [] : HISTORY.delete(key))),
    ...[...marks].map(([channel, mark]) => HISTORY.set(channel, mark)),
  ];
  await store.commitAsync({ operations, guards, limits: [], durable: false });
}
