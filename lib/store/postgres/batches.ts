import { LIST_BYTES } from "../store.js";
import type { PackedBatch, PackedOperation, PackedOutcome, PackedPut } from "./packed.js";
import type { Session } from "./session.js";

const MOST_MERGED_OPERATIONS = 2000;

function rowName({ table, key }: { table: string; key: string }): string {
  return `${table}\0${key}`;
}

function targetOf(operation: PackedOperation): string | number | null {
  if ("table" in operation) return rowName(operation);
  return "key" in operation ? operation.key : null;
}

/** How many batches, from the first, would do the same if they were applied as one. */
export function countMergeable(batches: readonly PackedBatch[]): number {
  const touched = new Set<string | number>();
  let [operations, bytes, limited] = [0, 0, false];
  for (const [index, batch] of batches.entries()) {
    const targets = batch.operations.map(targetOf).filter((target) => target !== null);
    operations += batch.operations.length;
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

interface PlacedPut {
  readonly put: PackedPut;
  readonly place: number;
  readonly start: number;
}

export const sqlArray = (numbers: readonly number[]): string => `{${numbers.join()}}`;

function addTo<Head, Item>(groups: Map<string, [Head, Item[]]>, name: string, head: Head, item: Item): void {
  const group = groups.get(name);
  if (group) group[1].push(item);
  else groups.set(name, [head, [item]]);
}

function putStep([{ queue, band, durable, plain, aborts }, puts]: [PackedPut, PlacedPut[]]): object {
  return {
    kind: "put",
    queue,
    band,
    durable,
    plain,
    aborts,
    places: sqlArray(puts.map(({ place }) => place)),
    starts: sqlArray(puts.map(({ start }) => start)),
    lengths: sqlArray(puts.map(({ put }) => put.length)),
    expiries: sqlArray(puts.map(({ put }) => put.expiresAt)),
    size: puts.reduce((sum, { put }) => sum + put.length, 0),
    earliest: String(puts.reduce((least, { put }) => Math.min(least, put.expiresAt), Infinity)),
  };
}

/** The steps of the `apply_batch` function: guards, then like operations in groups, then limits. */
function encodeBatch(batches: readonly PackedBatch[]): object[] {
  const guards = new Map<string, object>();
  const limits = new Map<string, object>();
  const puts = new Map<string, [PackedPut, PlacedPut[]]>();
  const marks = new Map<string, [PackedOperation, number[]]>();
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
        addTo(puts, `${op.queue} ${op.band} ${op.durable} ${op.plain} ${op.aborts}`, op, { put: op, place, start });
        place += 1;
        start += op.length;
      } else if (op.kind === "remove" || op.kind === "release" || op.kind === "doom") {
        const flag = op.kind === "remove" ? op.claimed : op.kind === "release" && op.countAbort;
        addTo(marks, `${op.kind} ${op.queue} ${flag}`, op, op.key);
      } else {
        others.push(op);
      }
    }
  }
  return [
    ...guards.values(),
    ...[...marks.values()].map(([first, keys]) => ({ ...first, keys: sqlArray(keys) })),
    ...[...puts.values()].map(putStep),
    ...(place > 0 ? [{ kind: "advance", count: place }] : []),
    ...others,
    ...limits.values(),
  ];
}

/** Applies the batches as one. A broken limit's index means something only if there was one batch. */
export async function commitMerged(session: Session, batches: readonly PackedBatch[]): Promise<PackedOutcome> {
  const { answer } = await session.write<{ refused?: "conflict" | number }>({
    action: "batch",
    args: encodeBatch(batches),
    blob: Buffer.concat(batches.map(({ bytes }) => bytes)),
    // If a crash brought back an owned row that was deleted, it would stay for as long as its owner lives.
    synced: batches.some(({ durable, operations }) => durable || operations.some(({ kind }) => kind === "delete")),
  });
  return answer.refused ?? "committed";
}
