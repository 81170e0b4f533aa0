import { MSMQError } from "../../model/errors.js";
import {
  type Batch,
  type Entry,
  type Key,
  LIST_BYTES,
  type Outcome,
  type QueueId,
  type Row,
  type RowGuard,
  type Seek,
  type Store,
  type StoreView,
  type TakeMode,
  type Usage,
} from "../store.js";
import { deliverIfUnknown } from "../unconfirmed.js";
import { codeOf } from "./failures.js";
import { Among, Field, Flag, Kind, Result, SEEK_AFTER, SEEK_AT, SEEK_BEFORE, Status } from "./format.js";
import type { Log } from "./log.js";
import { exclusively } from "./recovery.js";
import { Rows } from "./rows.js";
import type { Space } from "./space.js";
import { Stage } from "./stage.js";
import { Watch } from "./watch.js";
import { Writer } from "./writer.js";

const SLAB_BYTES = 64 * 1024;
const MOST_LISTED = 65536;

/** Buffer's own constructor for views, which skips the checks of `Buffer.from`. */
const BufferView: new (memory: ArrayBufferLike, offset: number, length: number) => Buffer = Reflect.get(
  Buffer,
  Symbol.species,
);

/** What the stores that have done upkeep have left to do. They stay open at exit, for other listeners to use. */
const unfinished = new Set<() => void>();
process.on("exit", () => {
  for (const finish of unfinished) finish();
});

/** Each operation is one call to the engine, unless that meets something out of the ordinary. */
export class LocalStore implements Store {
  readonly location: string;
  readonly #log: Log;
  readonly #engine: MqoaNative.Engine;
  readonly #space: Space;
  readonly #writer: Writer;
  readonly #rows: Rows;
  readonly #watch: Watch;
  readonly #stage = new Stage();
  readonly #openFrozen: () => LocalStore;
  // Entries are read into slabs that they share, as Node's small Buffers do.
  #slab = Buffer.alloc(0);
  #slabMemory = this.#slab.buffer;
  #slabUsed = 0;

  constructor(log: Log, space: Space, openFrozen: () => LocalStore) {
    this.location = log.folder.path;
    this.#log = log;
    this.#engine = log.engine;
    this.#space = space;
    this.#writer = new Writer(log, space);
    this.#rows = new Rows(log);
    this.#watch = new Watch(log.engine, () => this.#aside(() => this.#engine.freeAbandonedLock()));
    this.#openFrozen = openFrozen;
  }

  peek(queue: QueueId, seek: Seek, key: Key): Entry | null {
    return this.#read(queue, seek, key, Among.Peekable);
  }

  async peekAsync(queue: QueueId, seek: Seek, key: Key): Promise<Entry | null> {
    return this.peek(queue, seek, key);
  }

  take(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Entry | null | "conflict" {
    const taken = this.#takeUnsynced(queue, seek, key, mode, guard);
    if (taken === null || taken === "conflict") return taken;
    try {
      if (taken.durable && taken.state === "removed") this.#writer.sync();
    } catch (error) {
      deliverIfUnknown(error);
    }
    this.#afterWrite();
    return taken;
  }

  async takeAsync(
    queue: QueueId,
    seek: Seek,
    key: Key,
    mode: TakeMode,
    guard: RowGuard | null,
  ): Promise<Entry | null | "conflict"> {
    const taken = this.#takeUnsynced(queue, seek, key, mode, guard);
    if (taken === null || taken === "conflict") return taken;
    const flushed = taken.durable && taken.state === "removed" && this.#writer.flush();
    this.#afterWrite();
    try {
      if (flushed) await flushed;
    } catch (error) {
      deliverIfUnknown(error);
    }
    return taken;
  }

  scan(queue: QueueId, key: Key, limit: number): Entry[] {
    const entries = [];
    for (let bytes = 0, after = key; entries.length < limit && bytes <= LIST_BYTES; ) {
      const entry = this.#read(queue, "after", after, Among.All);
      if (!entry) break;
      entries.push(entry);
      bytes += entry.bytes.length;
      after = entry.key;
    }
    return entries;
  }

  due(now: number, limit: number): Entry[] {
    if (limit < 1 || this.nextExpiry() > now) return [];
    return this.#upToDate(() => this.#readAll(this.#engine.due(now, Math.min(limit, MOST_LISTED)), Among.Free));
  }

  nextExpiry(): number {
    const log = this.#log;
    if (log.applied !== log.shared[Field.Tail]) this.#upToDate(() => {});
    return log.results[Result.NextExpiry];
  }

  adoptOrphans(limit: number): Entry[] {
    return this.#upToDate(() => (this.#engine.hasOrphans() ? exclusively(this.#log, () => this.#adopt(limit)) : []));
  }

  commit(batch: Batch): Outcome {
    const outcome = this.#commitUnsynced(batch);
    if (outcome !== "committed") return outcome;
    if (batch.durable) this.#writer.sync();
    this.#afterWrite();
    return outcome;
  }

  // Not an async function, so that batches which share a sync also share its promise.
  commitAsync(batch: Batch): Promise<Outcome> {
    try {
      const outcome = this.#commitUnsynced(batch);
      if (outcome !== "committed") return Promise.resolve(outcome);
      const flushed = batch.durable ? this.#writer.flush() : Promise.resolve(outcome);
      this.#afterWrite();
      return flushed;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async flush(): Promise<void> {
    await this.#upToDate(() => this.#writer.flush());
  }

  row(table: string, key: string): Row | null {
    try {
      this.#rows.refresh();
      return this.#rows.get(table, key);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  rows(table: string, prefix = ""): Row[] {
    return this.#upToDate(() => this.#rows.list(table, prefix));
  }

  usage(queue: QueueId = 0): Usage {
    return this.#upToDate(() => this.#usage(queue));
  }

  usageByQueue(): Map<QueueId, Usage> {
    return this.#upToDate(() => new Map(this.#engine.queues().map((queue) => [queue, this.#usage(queue)])));
  }

  arrivals(): Map<QueueId, number> {
    return new Map(inPairs(this.#upToDate(() => this.#engine.arrivals())));
  }

  reserve(counter: string, count: number): number {
    const first = this.#upToDate(() => this.#writer.counters.reserve(counter, count));
    this.#afterWrite();
    return first;
  }

  token(queue: QueueId): number {
    return this.#watch.token(queue);
  }

  wait(queue: QueueId, token: number, timeoutMs: number): void {
    if (!this.#log.closed) this.#engine.wait(queue, token, timeoutMs);
  }

  changed(queue: QueueId, token: number, signal: AbortSignal): Promise<void> {
    if (this.#log.closed) return Promise.resolve();
    return this.#watch.changed(queue, token, signal).catch((error) => Promise.reject(this.#explain(error)));
  }

  async snapshot<T>(read: (view: StoreView) => Promise<T>): Promise<T> {
    const frozen = this.#upToDate(this.#openFrozen);
    try {
      return await read(frozen);
    } finally {
      frozen.close();
    }
  }

  tidy(): void {
    this.#upToDate(() => this.#space.tidy());
  }

  close(): void {
    if (this.#log.closed) return;
    this.#aside(() => this.#writer.finishFlushes());
    if (unfinished.has(this.#finish)) this.#finish();
    this.#abandon();
  }

  readonly #finish = (): void => this.#aside(() => this.#upToDate(() => this.#space.finish()));

  #abandon(): void {
    unfinished.delete(this.#finish);
    this.#watch.close();
    this.#rows.forget();
    this.#log.close();
  }

  #read(queue: QueueId, seek: Seek, key: Key, among: Among): Entry | null {
    try {
      for (;;) {
        let status = this.#tryPeek(queue, seek, key, among);
        if (status >= Status.RowsChanged) status = this.#retryPeek(status, queue, seek, key, among);
        if (status === Status.Done) return this.#entry(queue, "free");
        if (status === Status.Nothing) return null;
        this.#newSlab();
      }
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #tryPeek(queue: QueueId, seek: Seek, key: Key, among: Among): Status {
    return this.#engine.peek(queue, seekNumber(seek), key, among, this.#slab, this.#slabUsed);
  }

  // The retries stand apart because a closure would make the usual path allocate.
  #retryPeek(status: Status, queue: QueueId, seek: Seek, key: Key, among: Among): Status {
    return this.#writer.retry(status, () => this.#tryPeek(queue, seek, key, among));
  }

  #takeUnsynced(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null) {
    try {
      for (;;) {
        let status = this.#tryTake(queue, seek, key, mode, guard);
        if (status >= Status.RowsChanged) status = this.#retryTake(status, queue, seek, key, mode, guard);
        if (status === Status.Done) return this.#entry(queue, "removed");
        if (status === Status.Nothing) return null;
        if (status === Status.Conflict) return "conflict";
        this.#newSlab();
      }
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #tryTake(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Status {
    const rowsAt = guard ? this.#rows.refresh() : Infinity;
    if (guard && !this.#rows.holds(guard)) return Status.Conflict;
    const modeNumber = mode === "remove" ? 0 : mode === "claim" ? 1 : 2;
    return this.#engine.take(queue, seekNumber(seek), key, modeNumber, this.#slab, this.#slabUsed, rowsAt);
  }

  #retryTake(status: Status, queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Status {
    return this.#writer.retry(status, () => this.#tryTake(queue, seek, key, mode, guard));
  }

  #commitUnsynced(batch: Batch): Outcome {
    try {
      this.#stage.fill(batch.operations, batch.limits);
      let status = this.#tryCommit(batch);
      if (status >= Status.RowsChanged) status = this.#retryCommit(status, batch);
      if (status === Status.Done) return "committed";
      return (status === Status.OverLimit && batch.limits[this.#log.results[Result.Detail]]) || "conflict";
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#stage.clear();
    }
  }

  #tryCommit({ guards, durable }: Batch): Status {
    const rowsAt = guards.length > 0 ? this.#rows.refresh() : Infinity;
    for (const guard of guards) if (!this.#rows.holds(guard)) return Status.Conflict;
    const stage = this.#stage;
    return this.#engine.commit(stage.bytes, stage.size, stage.limitNumbers, rowsAt, durable);
  }

  #retryCommit(status: Status, batch: Batch): Status {
    return this.#writer.retry(status, () => this.#tryCommit(batch));
  }

  #afterWrite(): void {
    if (this.#log.shared[Field.Debt] >= this.#space.step) this.#upkeep();
  }

  #upkeep(): void {
    unfinished.add(this.#finish);
    this.#aside(() => this.#space.upkeep());
  }

  /** The caller's own work is done, and must not seem to have failed. A lasting fault stops the next write. */
  #aside(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(this.#explain(error) instanceof MSMQError)) throw error;
    }
  }

  /** The entry that the engine has just copied to the slab. */
  #entry(queue: QueueId, unclaimed: "free" | "removed"): Entry {
    const { results } = this.#log;
    const length = results[Result.Length];
    const flags = results[Result.Flags];
    const bytes = length > 0 ? new BufferView(this.#slabMemory, this.#slabUsed, length) : Buffer.alloc(0);
    this.#slabUsed += (length + 7) & ~7;
    return {
      queue,
      key: results[Result.Key],
      bytes,
      expiresAt: results[Result.ExpiresAt],
      durable: (flags & Flag.Durable) !== 0,
      aborts: results[Result.Aborts],
      state: results[Result.Owner] ? "claimed" : unclaimed,
      doomed: (flags & Flag.Doomed) !== 0,
    };
  }

  #newSlab(): void {
    const length = this.#log.results[Result.Length];
    this.#slab = Buffer.allocUnsafeSlow(length > SLAB_BYTES / 4 ? length : SLAB_BYTES);
    this.#slabMemory = this.#slab.buffer;
    this.#slabUsed = 0;
  }

  /** Reads the entries named by pairs of queue and key, up to LIST_BYTES. Those that have gone are left out. */
  #readAll(pairs: readonly number[], among: Among): Entry[] {
    const entries = [];
    let bytes = 0;
    for (const [queue, key] of inPairs(pairs)) {
      const entry = this.#read(queue, "at", key, among);
      if (entry) entries.push(entry);
      bytes += entry?.bytes.length ?? 0;
      if (bytes > LIST_BYTES) break;
    }
    return entries;
  }

  #adopt(limit: number): Entry[] {
    const most = Math.min(limit, MOST_LISTED);
    const entries = most >= 1 ? this.#readAll(this.#engine.orphanEntries(most), Among.All) : [];
    const stage = new Stage();
    for (const { queue, key } of entries) stage.addEntryChange(Kind.Adopt, queue, key);
    for (const name of this.#engine.orphanRows()) stage.addRow(name, null, false);
    this.#writer.append(stage, false);
    return entries;
  }

  #usage(queue: QueueId): Usage {
    return { count: this.#engine.usage(queue), bytes: this.#log.results[Result.Length] };
  }

  #upToDate<T>(work: () => T): T {
    try {
      this.#log.catchUp();
      return work();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): unknown {
    // With no control file this owner cannot even give the lock back, so it ends, and others take over.
    if (codeOf(error) === "EFAULT" && !this.#log.closed && this.#engine.controlFaulted()) this.#abandon();
    return this.#log.folder.failures.explain(error, false);
  }
}

function* inPairs(numbers: readonly number[]): Generator<[number, number]> {
  for (let at = 0; at < numbers.length; at += 2) yield [numbers[at] ?? 0, numbers[at + 1] ?? 0];
}

function seekNumber(seek: Seek): number {
  return seek === "after" ? SEEK_AFTER : seek === "at" ? SEEK_AT : SEEK_BEFORE;
}
