import { isFull } from "./failures.js";
import { Field, HEADER_BYTES, Result, Status } from "./format.js";
import type { Log } from "./log.js";
import { exclusively } from "./recovery.js";

export const SEGMENT_BYTES = 16 * 1024 * 1024;
const SMALL_SEGMENT_BYTES = 256 * 1024;
const COPY_STEP_BYTES = 1024 * 1024;
/** A claim and a removal. */
const DRAIN_BYTES_PER_ENTRY = 2 * HEADER_BYTES;
const CHECKPOINT_BYTES_PER_ENTRY = 32;
const CHECKPOINT_BYTES_PER_ROW = 128;

/** The log's use of the disk: new segments, compaction, checkpoints, and the reserve that lets a full disk drain. */
export class Space {
  /** Upkeep is due each time this many bytes have been written or freed. */
  readonly step: number;
  readonly #log: Log;
  readonly #segmentBytes: number;
  #compacting = false;
  #removedBefore = 0;
  #skimmedAt = 0;

  constructor(log: Log, segmentBytes: number) {
    this.#log = log;
    this.#segmentBytes = segmentBytes;
    this.step = Math.min(SMALL_SEGMENT_BYTES, segmentBytes);
  }

  /** Makes room for a batch that adds to the store, and leaves the reserve whole. Call under the lock. */
  makeRoomToGrow(bytes: number): void {
    const made = (): boolean =>
      this.#hasRoom(bytes)
        ? this.#fillReserve(0, true)
        : this.#sizesFor(bytes).some((size) => this.#fillReserve(size, true) && this.#tryToBegin(size));
    if (made() || this.#reclaim(made, false)) return;
    this.#fillReserve(0, false);
    throw diskFull();
  }

  /** Makes room for any other batch, out of the reserve if need be. Call under the lock. */
  makeRoom(bytes: number): void {
    const made = (): boolean =>
      this.#hasRoom(bytes) ||
      (this.#fillReserve(0, false) && this.#sizesFor(bytes).some((size) => this.#tryToBegin(size)));
    if (made()) return;
    // The last of the reserve is for compaction, which is what gives room back.
    const left = this.#log.folder.size(this.#log.folder.reserve) - bytes - 2 * this.step;
    if (!this.#compacting && left < this.#largestSegment() && this.#reclaim(made, true)) return;
    if (!this.#hasRoom(bytes)) this.#beginOutOfReserve(bytes);
  }

  /** A little compaction, in step with the traffic. The slow parts are left to another thread. */
  upkeep(): void {
    const { shared, engine, folder } = this.#log;
    const scarce = exclusively(this.#log, () => {
      const budget = Math.max(4 * this.step, 2 * shared[Field.Debt]);
      shared[Field.Debt] = 0;
      if (this.#skimmedAt !== shared[Field.Head]) this.#retireNearlyEmpty();
      // A small store puts up with more waste, rather than copy its rows again and again.
      this.#compact(budget, 2, Math.min(engine.liveBytes(), this.#segmentBytes / 2));
      return shared[Field.Scarce] === 1 && !this.#fillReserve(0, false);
    });
    if (scarce || folder.intercept) this.#doChores(this.#checkpointIsDue(4), false);
    else if (engine.pendingChores() === 0) this.#doChores(this.#checkpointIsDue(4), true);
  }

  /** Compacts as far as is worth it, and waits for the result. */
  tidy(): void {
    const { engine, shared } = this.#log;
    exclusively(this.#log, () => {
      const garbage = this.#log.applied - engine.logStart() - engine.liveBytes();
      if (garbage > engine.liveBytes() / 4 + this.step) this.#beginOutOfReserve(0);
    });
    const end = shared[Field.Head];
    while (engine.logStart() < end && exclusively(this.#log, () => this.#compact(COPY_STEP_BYTES, 1.25, 0)))
      this.finish();
    this.finish();
    exclusively(this.#log, () => this.#fillReserve(0, false));
  }

  /** Copies forward all that is live, and removes every segment that there is now. Call under the lock. */
  rewrite(): void {
    this.#reclaim(() => false, true);
  }

  /** Does now what would otherwise fall to the next owner to open the store. */
  finish(): void {
    this.#removedBefore = 0;
    this.#doChores(this.#checkpointIsDue(0.5), false);
  }

  #hasRoom(bytes: number): boolean {
    const head = this.#log.segments.at(-1);
    return head !== undefined && this.#log.applied + bytes <= head.base + head.size;
  }

  /** Sizes to try for the next segment. They grow with the traffic and the backlog, so a small store stays small. */
  #sizesFor(bytes: number): number[] {
    const most = Math.min(this.#segmentBytes, Math.max(this.#segmentBytes / 4, this.#log.engine.liveBytes() / 4));
    const usual = Math.min(most, 2 * (this.#log.segments.at(-1)?.size ?? 0));
    const least = Math.max(bytes + HEADER_BYTES, this.step);
    return (usual > least ? [usual, least] : [least]).map((size) => Math.ceil(size / 4096) * 4096);
  }

  /** Begins a segment at the tail. Returns false if the disk has no room for it. */
  #tryToBegin(size: number): boolean {
    const log = this.#log;
    const { engine, shared, folder } = log;
    const sealed = log.segments.at(-1);
    const segment = folder.segment(log.applied, Math.floor(Math.random() * 2 ** 48));
    this.#awaitRemovals(size);
    const clean = shared[Field.Clean];
    shared[Field.Clean] = 0;
    const allocated = this.#allocate(segment.path, size);
    if (allocated) {
      log.attach(segment);
      shared[Field.Head] = segment.base;
      engine.appendStart(engine.logStart());
      if (sealed) folder.resize(sealed.path, segment.base - sealed.base);
    } else {
      folder.remove(segment.path);
      folder.sync();
    }
    shared[Field.Clean] = clean;
    return allocated;
  }

  /** Where the disk is too slow to keep the store within its bound, a writer frees as much as it is about to take. */
  #awaitRemovals(nextSize: number): void {
    const { engine, folder, applied } = this.#log;
    const oldest = folder.segments()[0]?.base ?? 0;
    const used = applied - oldest + nextSize + folder.size(folder.reserve);
    if (oldest < engine.logStart() && used > 2.5 * engine.liveBytes() + 2 * this.#segmentBytes) {
      engine.chore(this.#retired(oldest + nextSize), false);
    }
  }

  #beginOutOfReserve(bytes: number): void {
    const { shared, folder } = this.#log;
    const size = Math.min(...this.#sizesFor(bytes));
    while (!this.#tryToBegin(size)) {
      const left = folder.size(folder.reserve);
      if (left === 0) throw diskFull();
      shared[Field.Scarce] = 1;
      folder.resize(folder.reserve, Math.max(0, left - size));
    }
  }

  /**
   * Sizes the reserve to remove every entry and copy any one segment, and says whether the disk had the room. Asking
   * for more than seems free can succeed, but is slow to fail, so it is done only where one must `insist`.
   */
  #fillReserve(nextSize: number, insist: boolean): boolean {
    const { engine, shared, folder } = this.#log;
    const wanted = Math.max(nextSize, this.#largestSegment()) + engine.usage(0) * DRAIN_BYTES_PER_ENTRY + 4 * this.step;
    const size = folder.size(folder.reserve);
    if (size > wanted + this.step) folder.resize(folder.reserve, wanted);
    const asked = insist || size >= wanted ? wanted : Math.min(wanted, size + folder.freeBytes() - 4 * this.step);
    const whole = (size >= asked || this.#allocate(folder.reserve, asked)) && asked === wanted;
    shared[Field.Scarce] = Number(!whole);
    return whole;
  }

  #allocate(path: string, size: number): boolean {
    try {
      this.#log.engine.allocate(path, size);
      return true;
    } catch (error) {
      if (isFull(error)) return false;
      throw error;
    }
  }

  #largestSegment(): number {
    const { segments, engine } = this.#log;
    const start = engine.logStart();
    return segments.reduce((largest, { base, size }, index) => {
      return base < start ? largest : Math.max(largest, (segments[index + 1]?.base ?? base + size) - base);
    }, 0);
  }

  /** Retires segments at once, until there is `enough` room. Copying is worth it only for much garbage, or if `dire`. */
  #reclaim(enough: () => boolean, dire: boolean): boolean {
    const { engine, shared } = this.#log;
    const end = this.#log.applied;
    if (this.#retired().length > 0) {
      engine.chore(this.#retired(), false);
      if (enough()) return true;
    }
    for (let start = engine.logStart(); start < end; start = engine.logStart()) {
      const live = engine.liveBytes();
      const worthCopying = dire || this.#log.applied - start - live > live / 4 + this.step;
      if (worthCopying && start === shared[Field.Head]) this.#beginOutOfReserve(0);
      this.#retireOldest(worthCopying ? Infinity : 0);
      if (engine.logStart() === start) break;
      engine.chore(this.#retired(), false);
      if (enough()) return true;
    }
    return false;
  }

  /** Queues are mostly read in order, which leaves next to nothing in the oldest segments. Tried once a segment. */
  #retireNearlyEmpty(): void {
    const { engine, shared } = this.#log;
    for (let start = -1; start !== engine.logStart(); ) {
      start = engine.logStart();
      const garbage = this.#log.applied - start - engine.liveBytes();
      if (garbage >= (this.#nextBase() ?? Infinity) - start) this.#retireOldest(this.step / 4);
    }
    this.#skimmedAt = shared[Field.Head];
  }

  /** Where the oldest live segment ends, unless it is the last. */
  #nextBase(): number | undefined {
    const start = this.#log.engine.logStart();
    return this.#log.segments.find(({ base }) => base > start)?.base;
  }

  /** Works on the oldest segments while the log is over `ratio` times what is live, plus `slack`. True if it still is. */
  #compact(budget: number, ratio: number, slack: number): boolean {
    const { engine, shared } = this.#log;
    const wasteful = (): boolean =>
      engine.logStart() < shared[Field.Head] &&
      this.#log.applied - engine.logStart() > ratio * engine.liveBytes() + slack;
    const end = this.#log.applied + budget;
    while (wasteful() && this.#log.applied < end) {
      if (!this.#retireOldest(end - this.#log.applied)) return false;
    }
    return wasteful();
  }

  /** Copies up to `budget` bytes out of the oldest segment, and retires it once nothing is left. False if it cannot. */
  #retireOldest(budget: number): boolean {
    const log = this.#log;
    const start = log.engine.logStart();
    const next = this.#nextBase();
    if (next === undefined) return false;
    const end = log.applied + budget;
    this.#compacting = true;
    try {
      do {
        let status = log.engine.relocate(next, Math.min(budget, COPY_STEP_BYTES));
        if (status === Status.Nothing) status = log.engine.appendStart(next);
        if (status === Status.NoRoom) this.makeRoom(log.results[Result.Detail]);
        else if (status !== Status.Done) return false;
      } while (log.engine.logStart() === start && log.applied < end);
      return true;
    } finally {
      this.#compacting = false;
    }
  }

  #retired(before = Infinity): string[] {
    const start = Math.min(before, this.#log.engine.logStart());
    return this.#log.folder.segments().flatMap(({ base, path }) => (base < start ? [path] : []));
  }

  /** Whether the log that an opener would have to read is over `ratio` times the size of a checkpoint. */
  #checkpointIsDue(ratio: number): boolean {
    const { engine, shared, applied } = this.#log;
    const size = engine.usage(0) * CHECKPOINT_BYTES_PER_ENTRY + engine.rowCount() * CHECKPOINT_BYTES_PER_ROW;
    const unread = applied - Math.max(shared[Field.CheckpointAt], engine.logStart());
    return unread > ratio * Math.max(size, this.#segmentBytes / 4);
  }

  #doChores(checkpoint: boolean, inBackground: boolean): void {
    const { engine, shared, folder, applied } = this.#log;
    const start = engine.logStart();
    const remove = start > this.#removedBefore ? this.#retired() : [];
    this.#removedBefore = start;
    if (shared[Field.CheckpointAt] > 0 && shared[Field.CheckpointAt] <= start) {
      remove.push(folder.checkpoint);
      shared[Field.CheckpointAt] = 0;
    }
    if (checkpoint) shared[Field.CheckpointAt] = applied;
    if (remove.length === 0 && !checkpoint && shared[Field.Synced] >= shared[Field.Head]) return;
    // A failed sync is noted in the control file, for the next writer. A failed removal is tried again with the next.
    engine.chore(remove, checkpoint, inBackground ? () => {} : undefined);
  }
}

function diskFull(): Error {
  return Object.assign(new Error("no space left on device"), { errno: -28, code: "ENOSPC" });
}
