// The form in which batches cross to the connection's thread. Cloning costs by the object, so like operations are joined.
import { MSMQError } from "../../model/errors.js";
import type { Batch, Key, Operation, Put, QueueId } from "../store.js";

/** A batch travels as one parameter, and PostgreSQL holds a few copies of it, each under 1 GiB. */
const MAX_BYTES = 512 * 1024 * 1024;

export interface Puts extends Omit<Put, "head" | "body" | "expiresAt"> {
  readonly lengths: number[];
  readonly expiries: number[];
}

type Mark = Extract<Operation, { kind: "remove" | "release" | "doom" }>;

export interface Marks {
  readonly kind: Mark["kind"];
  readonly queue: QueueId;
  /** A removal's `claimed`, or a release's `countAbort`. */
  readonly flag: boolean;
  readonly keys: Key[];
}

export type PackedOperation = Exclude<Operation, Put | Mark> | Puts | Marks;

export interface PackedBatch extends Omit<Batch, "operations"> {
  readonly operations: readonly PackedOperation[];
  /** Of operations, before they were joined. */
  readonly count: number;
  /** The bytes of all the puts, in order. */
  readonly bytes: Uint8Array;
}

/** A number is the index of the broken limit. */
export type PackedOutcome = "committed" | "conflict" | number;

/** Packs a batch, and any that are added to it under its guards. Their bytes are copied at once. */
export class BatchPacker {
  readonly #operations: PackedOperation[] = [];
  #bytes = Buffer.alloc(0);
  size = 0;
  count = 0;

  constructor(readonly first: Batch) {
    this.add(first);
  }

  add({ operations }: Batch): void {
    let total = this.size;
    for (const each of operations) if (each.kind === "put") total += each.head.length + each.body.length;
    this.#makeRoom(total);
    this.count += operations.length;
    for (const each of operations) {
      if (each.kind === "put") this.#put(each);
      else if (each.kind === "remove" || each.kind === "release" || each.kind === "doom") this.#mark(each);
      else this.#operations.push(each);
    }
  }

  finish(): PackedBatch {
    const { guards, limits, durable } = this.first;
    const bytes = this.size === this.#bytes.length ? this.#bytes : new Uint8Array(this.#bytes.subarray(0, this.size));
    return { operations: this.#operations, count: this.count, guards, limits, durable, bytes };
  }

  #makeRoom(total: number): void {
    if (total > MAX_BYTES) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_RESOURCES",
        `One commit to PostgreSQL holds at most 512 MiB of messages, and this one has ${total} bytes. Use smaller transactions.`,
      );
    }
    if (total <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(total, 4 * this.size));
    this.#bytes.copy(larger, 0, 0, this.size);
    this.#bytes = larger;
  }

  #put({ kind, queue, band, head, body, expiresAt, durable, plain, aborts }: Put): void {
    const length = head.length + body.length;
    this.#bytes.set(head, this.size);
    this.#bytes.set(body, this.size + head.length);
    this.size += length;
    const last = this.#operations.at(-1);
    const isAlike = last?.kind === kind && last.queue === queue && last.band === band && last.aborts === aborts;
    if (isAlike && last.durable === durable && last.plain === plain) {
      last.lengths.push(length);
      last.expiries.push(expiresAt);
    } else
      this.#operations.push({ kind, queue, band, durable, plain, aborts, lengths: [length], expiries: [expiresAt] });
  }

  #mark(mark: Mark): void {
    const { kind, queue, key } = mark;
    const flag = kind === "remove" ? mark.claimed : kind === "release" && mark.countAbort;
    const last = this.#operations.at(-1);
    if (last && "keys" in last && last.kind === kind && last.queue === queue && last.flag === flag) last.keys.push(key);
    else this.#operations.push({ kind, queue, flag, keys: [key] });
  }
}
