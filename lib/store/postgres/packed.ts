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

export interface PackedEntry extends Omit<Entry, "bytes"> {
  readonly plain: boolean;
  readonly hex: string;
}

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

/** Reads one line of the `shown` function. */
export function parseEntry(line: string): PackedEntry {
  const [queue, key, expiresAt, aborts, durable, plain, claimed, doomed, hex = ""] = line.split(" ");
  return {
    queue: Number(queue),
    key: Number(key),
    expiresAt: Number(expiresAt),
    aborts: Number(aborts),
    durable: durable === "t",
    plain: plain === "t",
    state: claimed === "t" ? "claimed" : "free",
    doomed: doomed === "t",
    hex,
  };
}

export function parseListing(listing: string | null): PackedEntry[] {
  return (listing?.split(",") ?? []).map(parseEntry).sort((a, b) => a.key - b.key);
}

export function unpackEntry({ queue, key, hex, expiresAt, durable, aborts, state, doomed }: PackedEntry): Entry {
  return { queue, key, bytes: Buffer.from(hex, "hex"), expiresAt, durable, aborts, state, doomed };
}
