// The forms in which entries come from the server, and cross to the caller's thread.
import type { Entry } from "../store.js";

const STATES = ["free", "claimed", "removed"] as const;
const NUMBERS_PER_ENTRY = 8;

export interface PackedEntries {
  readonly numbers: readonly number[];
  readonly bytes: Uint8Array;
}

/** Reads a line from the `shown` function. */
export function parseEntry(line: string): Entry {
  const [state, key, durable, queue, expiresAt, aborts, doomed, hex = ""] = line.split(" ", 8);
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

export function parseListing(listing: string | null | undefined): Entry[] {
  return listing?.split(",").map(parseEntry) ?? [];
}

/** Large entries are listed without their bytes. */
export function lacksBytes(entry: Entry): boolean {
  return entry.bytes.length === 0;
}

export function packEntries(entries: readonly Entry[]): PackedEntries {
  const all = Buffer.allocUnsafeSlow(entries.reduce((sum, { bytes }) => sum + bytes.length, 0));
  const numbers: number[] = [];
  let end = 0;
  for (const { queue, key, bytes, expiresAt, durable, aborts, state, doomed } of entries) {
    all.set(bytes, end);
    end += bytes.length;
    numbers.push(queue, key, bytes.length, expiresAt, Number(durable), aborts, STATES.indexOf(state), Number(doomed));
  }
  return { numbers, bytes: all };
}

export function unpackEntries({ numbers, bytes }: PackedEntries): Entry[] {
  let [at, end] = [0, bytes.byteOffset];
  const next = (): number => numbers[at++] ?? 0;
  const nextBytes = (length: number): Buffer => {
    end += length;
    return Buffer.from(bytes.buffer, end - length, length);
  };
  return Array.from({ length: numbers.length / NUMBERS_PER_ENTRY }, () => ({
    queue: next(),
    key: next(),
    bytes: nextBytes(next()),
    expiresAt: next(),
    durable: next() === 1,
    aborts: next(),
    state: STATES[next()] ?? "free",
    doomed: next() === 1,
  }));
}
