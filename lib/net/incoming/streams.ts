/** The receiving half of exactly-once, in-order delivery, which is the same for both protocols. */
import type { Plan } from "../../manager/plan.js";
import type { Incoming } from "../../manager/transfer.js";
import { INCOMING_STREAMS } from "../../manager/transfer-status.js";
import { Table } from "../../store/rows.js";
import type { Packet, StreamPosition } from "../../wire/packet.js";
import { RowCache } from "./row-cache.js";

interface Stored {
  readonly id: string;
  readonly last: number;
  readonly rejectCount: number;
  readonly receiptsTo: string;
}

/** By `sender/destination`. These outlive the queue, so that deleting and creating it again doubles nothing. */
const STREAMS = new Table<Stored>("incoming.position");

export class IncomingStream {
  id: bigint;
  last: number;
  rejectCount: number;
  /** The URL at which an SRMP sender wants receipts. */
  receiptsTo: string;

  constructor(stored: Stored | null) {
    this.id = BigInt(stored?.id ?? 0);
    this.last = stored?.last ?? 0;
    this.rejectCount = stored?.rejectCount ?? 0;
    this.receiptsTo = stored?.receiptsTo ?? "";
  }

  /** Moves on to the position if it is the next one. False for a duplicate, and for a message that is early. */
  advance({ id, number, previous }: StreamPosition, { receiptsTo }: Packet): boolean {
    const isNext = id === this.id ? number > this.last && previous <= this.last : id > this.id && previous === 0;
    this.rejectCount = isNext ? 0 : this.rejectCount + 1;
    if (!isNext) return false;
    this.id = id;
    this.last = number;
    this.receiptsTo = receiptsTo ?? this.receiptsTo;
    return true;
  }

  /** How far the stream of this position has come, unless a different one is under way. */
  receiptFor({ machine, id }: StreamPosition): StreamPosition | undefined {
    return id === this.id && this.last > 0 ? { machine, id, number: this.last, previous: this.last - 1 } : undefined;
  }
}

/** The streams as one batch sees and changes them. */
export class IncomingStreams {
  readonly #rows;
  readonly #used = new Map<IncomingStream, { sender: string; incoming: Incoming; key: string }>();
  #last: { sender: string; destination: string; stream: IncomingStream } | undefined;

  constructor(private readonly plan: Plan) {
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
    this.#rows.save(({ id, last, rejectCount, receiptsTo }) => ({ id: String(id), last, rejectCount, receiptsTo }));
    for (const [{ id, last, rejectCount }, { sender, incoming, key }] of this.#used) {
      if (!incoming.queue) continue;
      const shown = { queueFormatName: incoming.message.destination, sender, sequenceId: String(id), number: last };
      const value = { ...shown, lastAccessAt: this.plan.now, rejectCount };
      this.plan.operations.push(INCOMING_STREAMS.set(`${incoming.queue.definition.id}/${key}`, value));
    }
  }
}
