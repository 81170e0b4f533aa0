// Brings the files back to the one state in which appending is safe: all up to the tail is synced, and after it there
// are only zeros. Stale frames can then never join new ones, whatever a later power cut leaves.
import { isFull } from "./failures.js";
import { Field, Status } from "./format.js";
import type { Log } from "./log.js";

const CHUNK_BYTES = 1024 * 1024;

export interface Survey {
  /** The highest position that anything says was synced. */
  readonly synced: number;
  /** Stretches with no good frame. The last has no end. */
  readonly gaps: readonly (readonly [from: number, to: number])[];
}

/** Reads every frame header from a position on, beyond holes too. */
export function survey({ engine, shared }: Log, from: number): Survey {
  const gaps: [number, number][] = [];
  let synced = Math.max(from, shared[Field.Synced]);
  for (let position = from; position < Infinity; ) {
    const [, stop, mark] = engine.walk(position, Infinity);
    synced = Math.max(synced, mark);
    position = engine.nextFrame(stop) || Infinity;
    gaps.push([stop, position]);
  }
  return { synced, gaps };
}

/** The first to open a store trusts only its files: it finds where the log ends, and reads it. It changes nothing. */
export function findTail(log: Log): void {
  const { engine, shared, folder } = log;
  log.begin(folder.segments());
  const checkpointAt = log.applied > (log.segments[0]?.base ?? 0) ? log.applied : 0;
  const known = Math.max(log.applied, shared[Field.Synced]);
  const { synced } = survey(log, known);
  const [tail, stop] = engine.walk(known, synced);
  // A hole in what was never synced is a torn tail. One in what was synced is damage.
  if (tail < synced) throw log.damageAt(stop);

  shared[Field.Tail] = tail;
  shared[Field.Head] = log.segments.at(-1)?.base ?? 0;
  shared[Field.Synced] = synced;
  shared[Field.CheckpointAt] = checkpointAt;
  // Whatever an earlier life wrote lies after the tail that it found, so no two lives that left a trace are alike.
  shared[Field.Life] = tail + 1;
  shared[Field.Scarce] = 1;
  if (tail > 0) log.checkWhole(engine.catchUp() === Status.Done);
}

/** Clears away what dead processes left, and a checkpoint that was of no use. Only for the first to open a store. */
export function removeLeftovers({ folder, shared }: Log): void {
  for (const name of folder.names()) {
    const useless = name === "checkpoint" ? shared[Field.CheckpointAt] === 0 : /^checkpoint\.\d+$/.test(name);
    if (useless) folder.remove(`${folder.path}/${name}`);
  }
}

export function needsRepair({ shared }: Log): boolean {
  return !shared[Field.Clean] || shared[Field.Failures] !== shared[Field.FailuresRepaired];
}

/** Runs `work` under the lock, in a store that is fit to be written. */
export function exclusively<T>(log: Log, work: () => T): T {
  return log.locked(() => {
    if (needsRepair(log)) repair(log);
    return work();
  });
}

/** For after a power cut, a death under the lock, or a failed write or sync. Call under the lock. */
export function repair(log: Log, beginLog?: () => void): void {
  const { engine, shared } = log;
  const failures = shared[Field.Failures];
  if (engine.faulted()) log.reload();
  cutTail(log);
  if (failures !== shared[Field.FailuresRepaired]) rewriteUnsynced(log);
  if (log.segments.length === 0) beginLog?.();
  engine.syncRepaired();
  shared[Field.RowChange] = Math.min(shared[Field.RowChange], shared[Field.Tail]);
  shared[Field.FailuresRepaired] = failures;
  shared[Field.Clean] = 1;
}

function cutTail(log: Log): void {
  const { engine, shared, folder } = log;
  const tail = shared[Field.Tail];
  log.segments = log.segments.filter(({ base }) => base < tail);
  const head = log.segments.at(-1);
  engine.detachFrom(tail, head?.path ?? "");
  shared[Field.Head] = head?.base ?? 0;

  const setAside = tornFile(log);
  if (head) {
    const end = engine.writtenEnd(tail) - head.base;
    setAside(head.path, tail - head.base, end);
    inChunks(tail - head.base, end, (offset, length) => folder.write(head.path, offset, Buffer.alloc(length)));
  }
  const later = folder.segments().filter(({ base }) => base >= tail);
  for (const { path } of later) {
    setAside(path, 0, folder.size(path));
    folder.remove(path);
  }
  if (later.length > 0) folder.sync();
}

/** Keeps the latest torn tail, up to a bound, for whoever wants to look. Nothing durable was ever in it. */
function tornFile({ folder }: Log): (path: string, from: number, to: number) => void {
  const torn = `${folder.path}/torn`;
  let size = 0;
  return (path, from, to) => {
    const length = Math.min(to - from, CHUNK_BYTES - size);
    if (length <= 0) return;
    try {
      if (size === 0) folder.remove(torn);
      folder.write(torn, size, folder.read(path, from, length));
      size += length;
    } catch (error) {
      if (!isFull(error)) throw error;
    }
  };
}

/** After a failed sync the kernel takes the lost pages for written. Only writing them again makes it try again. */
function rewriteUnsynced(log: Log): void {
  const { engine, shared, folder } = log;
  const [synced, tail] = [shared[Field.Synced], shared[Field.Tail]];
  const segments = folder.segments();
  for (const [index, { path, base }] of segments.entries()) {
    const end = segments[index + 1]?.base ?? tail;
    inChunks(Math.max(synced, base) - base, end - base, (offset, length) => {
      folder.write(path, offset, folder.read(path, offset, length));
    });
  }
  if (engine.walk(synced, synced)[0] < tail) {
    throw folder.failures.unavailable(
      "writes that the disk refused are no longer in memory. Restart the programs that use it",
    );
  }
}

function inChunks(from: number, to: number, visit: (offset: number, length: number) => void): void {
  for (let offset = from; offset < to; offset += CHUNK_BYTES) visit(offset, Math.min(CHUNK_BYTES, to - offset));
}
