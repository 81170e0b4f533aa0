// The forms in which batches and entries cross between the caller's thread and the connection's.
import { MSMQError } from "../../model/errors.js";
import type { Batch, Entry, Operation, Put } from "../store.js";

/** A batch travels as one parameter, and PostgreSQL holds a few copies of it, each under 1 GiB. */
const MAX_BYTES = 512 * 1024 * 1024;

export type PackedPut = Omit<Put, "head" | "body"> & { readonly length: number };
export type PackedOperation = Exclude<Operation, Put> | PackedPut;

export interface PackedBatch extends Omit<Batch, "operations"> {
  readonly operations: readonly PackedOperation[];
  /** The bytes of all the puts, in order. */
  readonly bytes: Uint8Array;
}

/** A number is the index of the broken limit. */
export type PackedOutcome = "committed" | "conflict" | number;

/** A line from the `shown` function. */
export type PackedEntry = string;

export function packBatch({ operations, guards, limits, durable }: Batch): PackedBatch {
  let total = 0;
  for (const each of operations) if (each.kind === "put") total += each.head.length + each.body.length;
  if (total > MAX_BYTES) {
    throw new MSMQError(
      "MQ_ERROR_INSUFFICIENT_RESOURCES",
      `One commit to PostgreSQL holds at most 512 MiB of messages, and this one has ${total} bytes. Use smaller transactions.`,
    );
  }
  const bytes = new Uint8Array(total);
  let offset = 0;
  const packed = operations.map((operation): PackedOperation => {
    if (operation.kind !== "put") return operation;
    const { kind, queue, band, head, body, expiresAt, durable, plain, aborts } = operation;
    const length = head.length + body.length;
    bytes.set(head, offset);
    bytes.set(body, offset + head.length);
    offset += length;
    return { kind, queue, band, length, expiresAt, durable, plain, aborts };
  });
  return { operations: packed, guards, limits, durable, bytes };
}

/** The start of a line, which is all that the connection's thread needs. */
export function headOf(entry: PackedEntry): { state: string; key: number; durable: boolean } {
  const [state = "", key, durable] = entry.split(" ", 3);
  return { state, key: Number(key), durable: durable === "t" };
}

export function lacksBytes(entry: PackedEntry): boolean {
  return entry.endsWith("-");
}

export function unpackEntry(entry: PackedEntry): Entry {
  const [state, key, durable, queue, expiresAt, aborts, doomed, hex = ""] = entry.split(" ");
  return {
    queue: Number(queue),
    key: Number(key),
    bytes: Buffer.from(hex, "hex"),
    expiresAt: Number(expiresAt),
    durable: durable === "t",
    aborts: Number(aborts),
    state: state === "removed" || state === "claimed" ? state : "free",
    doomed: doomed === "t",
  };
}
