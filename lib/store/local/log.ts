import { MSMQError } from "../../model/errors.js";
import { addon } from "../../platform/addon.js";
import { codeOf, ignoring } from "./failures.js";
import type { Folder, Segment } from "./folder.js";
import { Field, type Numbers, numbersIn, Result, Status } from "./format.js";

const CUT_SHORT = "is cut short, or the file after it is missing";

export interface MappedSegment extends Segment {
  readonly size: number;
}

/** One owner's place in the log: the segments that it has mapped, and an index that follows them. */
export class Log {
  readonly engine: MqoaNative.Engine;
  readonly shared: Numbers<Field>;
  readonly results: Numbers<Result>;
  /** Oldest first. The first few may have retired. */
  segments: MappedSegment[] = [];
  closed = false;
  /** Whether to do without the oldest segments if they are missing. */
  salvaging = false;

  constructor(
    readonly folder: Folder,
    patienceMs: number,
  ) {
    this.engine = addon().openEngine(folder.path, patienceMs, folder.intercept);
    this.shared = numbersIn(this.engine.shared);
    this.results = numbersIn(this.engine.results);
  }

  get applied(): number {
    return this.results[Result.Applied];
  }

  /** Applies what others have published. */
  catchUp(): void {
    if (this.applied !== this.shared[Field.Tail] && !this.follow()) this.locked(() => {});
  }

  /** Tries to catch up without the lock, which can fail while another owner begins or retires a segment. */
  follow(): boolean {
    if (this.engine.catchUp() === Status.Done) return true;
    try {
      this.#advance();
      return true;
    } catch (error) {
      if (error instanceof MSMQError || codeOf(error) === "ENOENT") return false;
      throw error;
    }
  }

  /** Runs `work` with the lock held and the index up to date. */
  locked<T>(work: () => T): T {
    return this.engine.locked(() => {
      if (this.engine.catchUp() !== Status.Done) this.#whileSegmentsRetire(() => this.#advance(true));
      return work();
    });
  }

  /** Maps and reads everything anew. Call under the lock. */
  reload(): void {
    this.#whileSegmentsRetire(() => this.#reload(true));
  }

  /** Maps these segments, and starts the index from the checkpoint if that fits them. */
  begin(segments: readonly Segment[]): void {
    this.engine.reset(segments[0]?.base ?? 0);
    this.segments = [];
    for (const segment of segments) this.attach(segment);
    ignoring(["ENOENT", "EIO"], () => this.engine.loadCheckpoint(this.folder.checkpoint));
  }

  attach(segment: Segment): void {
    this.segments.push({ ...segment, size: this.engine.attach(segment.path, segment.base, segment.epoch) });
  }

  /** Throws unless the index has reached the tail and all that it points to is there. */
  checkWhole(reachesTail: boolean): void {
    if (!reachesTail) throw this.damageAt(this.applied);
    for (const [index, { path, base, size }] of this.segments.entries()) {
      const end = Math.min(this.segments[index + 1]?.base ?? Infinity, this.applied);
      if (base + size < end) throw this.folder.failures.damaged(path, CUT_SHORT);
    }
    const first = this.segments[0];
    if (first && first.base > this.engine.logStart() && !this.salvaging) {
      throw this.folder.failures.damaged(first.path, "follows a file that is missing");
    }
  }

  damageAt(position: number): MSMQError {
    const segment = this.segments.findLast(({ base }) => base <= position);
    if (!segment) return this.folder.failures.damaged(this.folder.path, "has lost its log files");
    const offset = position - segment.base;
    const isThere = offset < this.folder.size(segment.path);
    return this.folder.failures.damaged(segment.path, isThere ? `fails its checksum at byte ${offset}` : CUT_SHORT);
  }

  close(): void {
    if (!this.closed) this.engine.close();
    this.closed = true;
  }

  #advance(locked = false): void {
    const last = this.segments.at(-1);
    // One that slept while its segments retired starts again from the checkpoint.
    if (last && this.folder.size(last.path) > 0) {
      const start = this.engine.logStart();
      this.segments = this.segments.filter(({ base }) => base >= start);
      if (this.#attachNew(locked)) return;
      if (!locked) throw this.damageAt(this.applied);
    }
    this.#reload(locked);
  }

  /** Maps the segments begun since, and says whether the index then reaches the tail. */
  #attachNew(locked: boolean): boolean {
    const { shared } = this;
    for (;;) {
      const head = shared[Field.Head];
      const known = this.segments.at(-1)?.base ?? -1;
      if (head !== known) for (const segment of this.#published()) if (segment.base > known) this.attach(segment);
      // An owner may have died while beginning a segment.
      if (locked && head === shared[Field.Tail]) shared[Field.Head] = this.segments.at(-1)?.base ?? head;
      if (this.engine.catchUp() === Status.Done) return true;
      if (head === shared[Field.Head]) return false;
    }
  }

  #reload(locked: boolean): void {
    try {
      this.begin(this.#published());
      this.checkWhole(this.#attachNew(locked));
    } catch (error) {
      this.engine.reset(0);
      this.segments = [];
      throw error;
    }
  }

  #published(): Segment[] {
    const tail = this.shared[Field.Tail];
    return this.folder.segments().filter(({ base }) => base < tail);
  }

  /** Retired segments are removed outside the lock, so a failure counts only if none went meanwhile. */
  #whileSegmentsRetire(read: () => void): void {
    for (;;) {
      const oldest = this.folder.segments()[0]?.path;
      try {
        read();
        return;
      } catch (error) {
        if (oldest === this.folder.segments()[0]?.path) throw error;
      }
    }
  }
}
