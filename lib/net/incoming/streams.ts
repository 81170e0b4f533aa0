/** The receiving half of exactly-once, in-order delivery, which is the same for both protocols. */

import type { Plan } from "../../manager/plan.js";
import { type Incoming, lastArrivalTime } from "../../manager/transfer.js";
import { INCOMING_STREAMS } from "../../manager/transfer-status.js";
import { Table } from "../../store/rows.js";
import type { Store } from "../../store/store.js";
import type { Packet, StreamPosition } from "../../wire/packet.js";
import { OVERTAKEN } from "../stream-position.js";
import { unsynced } from "../unsynced.js";
import { RowCache } from "./row-cache.js";

interface Stored {
  readonly id: string;
  readonly last: number;
  readonly rejectCount: number;
  readonly receiptsTo: string;
  /** After this, every message that was taken would be refused as late. */
  readonly until: number;
}

/** By `sender/destination`. These outlive the queue, so that deleting and creating it again doubles nothing. */
const STREAMS = new Table<Stored>("incoming.position");

export class IncomingStream {
  id: bigint;
  last: number;
  rejectCount: number;
  /** The URL at which an SRMP sender wants receipts. */
  receiptsTo: string;
  until: number;
  readonly isNew: boolean;

  constructor(stored: Stored | null) {
    this.isNew = stored === null;
    this.until = stored?.until ?? 0;
    this.id = BigInt(stored?.id ?? 0);
    this.last = stored?.last ?? 0;
    this.rejectCount = stored?.rejectCount ?? 0;
    this.receiptsTo = stored?.receiptsTo ?? "";
  }

  /** Moves on to the position if it is the next one. False for a duplicate, and for a message that is early. */
  advance({ id, number, previous }: StreamPosition, { message, receiptsTo }: Packet): boolean {
    const isNext = id === this.id ? number > this.last && previous <= this.last : id > this.id && previous === 0;
    this.rejectCount = isNext ? 0 : this.rejectCount + 1;
    if (!isNext) return false;
    this.id = id;
    this.last = number;
    this.until = Math.max(this.until, Math.min(lastArrivalTime(message), Number.MAX_SAFE_INTEGER));
    this.receiptsTo = receiptsTo ?? this.receiptsTo;
    return true;
  }

  /** How far the stream of this position has come, unless a different one is under way. */
  receiptFor({ machine, id }: StreamPosition): StreamPosition | undefined {
    return id === this.id && this.last > 0 ? { machine, id, number: this.last, previous: this.last - 1 } : undefined;
  }

  /** Tells one of our own senders that its stream is older than the one under way, so that it can begin a later one. */
  noticeFor({ machine, id }: StreamPosition): StreamPosition | undefined {
    return id < this.id ? { machine, id: this.id, number: OVERTAKEN, previous: 0 } : undefined;
  }
}

const CLOCK_MARGIN_MS = 30 * 86_400_000;

/** Keeps the number of streams' rows within a limit, since every process holds them in memory. */
export class StreamCensus {
  #count = 0;

  constructor(
    private readonly store: Store,
    private readonly limit: number,
  ) {}

  /** Throws at the limit, so that the sender keeps its messages. */
  makeRoom(plan: Plan, count: number): void {
    if (count === 0) return;
    if (this.#count + count > this.limit) throw new Error(`there are already ${this.limit} incoming streams`);
    plan.afterwards("count streams", () => {
      this.#count += count;
    });
  }

  /** Counts afresh, and forgets the streams of which no message could be taken again. */
  async trim(now: number): Promise<void> {
    const rows = this.store.rows(STREAMS.name);
    const stale = rows.filter(({ value }) => (JSON.parse(value) as Stored).until + CLOCK_MARGIN_MS < now);
    this.#count = rows.length - stale.length;
    if (stale.length === 0) return;
    const keys = new Set(stale.map(({ key }) => key));
    const shown = this.store.rows(INCOMING_STREAMS.name).filter(({ key }) => keys.has(key.slice(key.indexOf("/") + 1)));
    const operations = [
      ...stale.map(({ key }) => STREAMS.delete(key)),
      ...shown.map(({ key }) => INCOMING_STREAMS.delete(key)),
    ];
    const guards = stale.map(({ key, version }) => ({ table: STREAMS.name, key, version }));
    await this.store.commitAsync(unsynced(operations, guards));
  }
}

/** The streams as one batch sees and changes them. */
export class IncomingStreams {
  readonly #rows;
  readonly #used = new Map<IncomingStream, { sender: string; incoming: Incoming; key: string }>();
  #last: { sender: string; destination: string; stream: IncomingStream } | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly census: StreamCensus,
  ) {
    this.#rows = new RowCache(plan, STREAMS, (stored) => new IncomingStream(stored));
  }

  of({ machine: sender }: StreamPosition, incoming: Incoming): IncomingStream {
    const { destination } = incoming.message;
    if (this.#last?.sender === sender && this.#last.destination === destination) return this.#last.stream;
    // JSON, because a key may hold no NUL.
    const key = `${sender}/${JSON.stringify(destination.toLowerCase())}`;
    const stream = this.#rows.get(key);
    this.#used.set(stream, { sender, incoming, key });
    this.#last = { sender, destination, stream };
    return stream;
  }

  save(): void {
    this.#rows.save(({ id, last, rejectCount, receiptsTo, until }) =>
      last > 0 ? { id: String(id), last, rejectCount, receiptsTo, until } : null,
    );
    this.census.makeRoom(this.plan, [...this.#used.keys()].filter(({ isNew, last }) => isNew && last > 0).length);
    for (const [{ id, last, rejectCount }, { sender, incoming, key }] of this.#used) {
      if (!incoming.queue || last === 0) continue;
      const shown = { queueFormatName: incoming.message.destination, sender, sequenceId: String(id), number: last };
      const value = { ...shown, lastAccessAt: this.plan.now, rejectCount };
      this.plan.operations.push(INCOMING_STREAMS.set(`${incoming.queue.definition.id}/${key}`, value));
    }
  }
}
