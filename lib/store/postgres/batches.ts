import { LIST_BYTES } from "../store.js";
import type { Marks, PackedBatch, PackedOperation, PackedOutcome, Puts } from "./packed-batch.js";
import type { Session } from "./session.js";

export const MOST_MERGED_OPERATIONS = 2000;

function rowName({ table, key }: { table: string; key: string }): string {
  return `${table}\0${key}`;
}

function targetsOf(operation: PackedOperation): readonly (string | number)[] {
  if ("table" in operation) return [rowName(operation)];
  return "keys" in operation ? operation.keys : [];
}

/** How many batches, from the first, would do the same if they were applied as one. */
export function countMergeable(batches: readonly PackedBatch[]): number {
  const touched = new Set<string | number>();
  let [operations, bytes, limited] = [0, 0, false];
  for (const [index, batch] of batches.entries()) {
    const targets = batch.operations.flatMap(targetsOf);
    operations += batch.count;
    bytes += batch.bytes.length;
    // A later removal must not hide that an earlier batch broke its limit.
    const shrinks = limited && batch.operations.some(({ kind }) => kind === "remove");
    limited ||= batch.limits.length > 0;
    const depends = touched.size > 0 && [...targets, ...batch.guards.map(rowName)].some((name) => touched.has(name));
    if (index > 0 && (depends || shrinks || operations > MOST_MERGED_OPERATIONS || bytes > LIST_BYTES)) return index;
    for (const target of targets) touched.add(target);
  }
  return batches.length;
}

/** Infinity becomes null. JSON is written several times faster than `join` would. */
export const sqlArray = (numbers: readonly number[]): string => `{${JSON.stringify(numbers).slice(1, -1)}}`;

/** Like puts, each with its place among all the puts and where its bytes start. */
interface PlacedPuts extends Puts {
  readonly places: number[];
  readonly starts: number[];
}

function groupIn<Group>(groups: Map<string, Group>, name: string, make: () => Group): Group {
  const group = groups.get(name) ?? make();
  groups.set(name, group);
  return group;
}

function putStep({ places, starts, lengths, expiries, ...alike }: PlacedPuts): object {
  const earliest = expiries.reduce((least, each) => Math.min(least, each));
  return {
    ...alike,
    places: sqlArray(places),
    starts: sqlArray(starts),
    lengths: sqlArray(lengths),
    expiries: earliest === Number.POSITIVE_INFINITY ? undefined : sqlArray(expiries),
    size: lengths.reduce((sum, length) => sum + length),
    earliest: String(earliest),
  };
}

/** The steps of the `apply_batch` function: guards, then like operations in groups, then limits. */
function encodeBatch(batches: readonly PackedBatch[]): object[] {
  const guards = new Map<string, object>();
  const limits = new Map<string, object>();
  const puts = new Map<string, PlacedPuts>();
  const marks = new Map<string, Marks>();
  const others: object[] = [];
  let [place, start] = [0, 0];
  for (const batch of batches) {
    for (const guard of batch.guards) guards.set(`${guard.version} ${rowName(guard)}`, { ...guard, kind: "guard" });
    for (const [index, { queues, maxBytes }] of batch.limits.entries()) {
      const step = { kind: "limit", index, queues: queues && sqlArray(queues), maxBytes: String(maxBytes) };
      if (!limits.has(`${step.queues} ${maxBytes}`)) limits.set(`${step.queues} ${maxBytes}`, step);
    }
    for (const op of batch.operations) {
      if (op.kind === "put") {
        const name = `${op.queue} ${op.band} ${op.durable} ${op.plain} ${op.aborts}`;
        const group = groupIn(puts, name, () => ({ ...op, places: [], starts: [], lengths: [], expiries: [] }));
        for (const expiry of op.expiries) group.expiries.push(expiry);
        for (const length of op.lengths) {
          group.places.push(place++);
          group.starts.push(start);
          group.lengths.push(length);
          start += length;
        }
      } else if ("keys" in op) {
        const group = groupIn(marks, `${op.kind} ${op.queue} ${op.flag}`, () => ({ ...op, keys: [] }));
        for (const key of op.keys) group.keys.push(key);
      } else {
        others.push(op);
      }
    }
  }
  return [
    ...guards.values(),
    ...[...marks.values()].map((group) => ({ ...group, keys: sqlArray(group.keys) })),
    ...[...puts.values()].map(putStep),
    ...(place > 0 ? [{ kind: "advance", count: place }] : []),
    ...others,
    ...limits.values(),
  ];
}

function joined(parts: readonly Uint8Array[]): Buffer {
  const [only, second] = parts;
  return only && !second ? Buffer.from(only.buffer, only.byteOffset, only.length) : Buffer.concat(parts);
}

/** Applies the batches as one. A broken limit's index means something only if there was one batch. */
export async function commitMerged(session: Session, batches: readonly PackedBatch[]): Promise<PackedOutcome> {
  const { answer } = await session.write({
    action: "batch",
    isFinal: true,
    args: encodeBatch(batches),
    blob: joined(batches.map(({ bytes }) => bytes)),
    // If a crash brought back an owned row that was deleted, it would stay for as long as its owner lives.
    synced: batches.some(({ durable, operations }) => durable || operations.some(({ kind }) => kind === "delete")),
  });
  return answer.refused ?? "committed";
}
