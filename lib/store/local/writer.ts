import { codeOf } from "./folder.js";
import { Field, Result, Status } from "./format.js";
import type { Log } from "./log.js";
import { exclusively, needsRepair, repair } from "./recovery.js";
import type { Space } from "./space.js";
import { Stage } from "./stage.js";

/** Callers' rows have a NUL in their names, and their counters have none. */
const COUNTERS_ROW = "counters";
const SEQUENCE = "\0sequence";
const SEQUENCE_BLOCK = 65536;

/** Numbers below `limit` are reserved on disk. `next` and `block` hold only in the `life` of the store that set them. */
interface Counter {
  next: number;
  limit: number;
  block: number;
  life: number;
}

interface Counters {
  /** No counter gives a lower number. */
  floor: number;
  named: [string, Counter][];
}

/** The slow side of writing: putting right what stopped the engine, reserving numbers, and syncing. */
export class Writer {
  readonly #log: Log;
  readonly #space: Space;
  #lastFlush: Promise<unknown> = Promise.resolve();
  #nextFlush: Promise<"committed"> | undefined;
  #flushTo = 0;

  constructor(log: Log, space: Space) {
    this.#log = log;
    this.#space = space;
  }

  /** Repeats a call to the engine that ended with `status`, until it has an answer. */
  retry(status: Status, call: () => Status): Status {
    const log = this.#log;
    if (status === Status.RowsChanged || (status === Status.Behind && log.follow())) {
      const again = call();
      if (again < Status.RowsChanged) return again;
    }
    return log.locked(() => {
      for (let reloaded = false; ; ) {
        const outcome = call();
        const detail = log.results[Result.Detail];
        if (outcome < Status.RowsChanged) return outcome;
        if (outcome === Status.BadEntry || outcome === Status.Behind) {
          if (reloaded || !log.engine.faulted()) throw log.damageAt(outcome === Status.Behind ? log.applied : detail);
          log.reload();
          reloaded = true;
        } else if (needsRepair(log)) repair(log);
        else if (outcome === Status.NoSequence) this.#renewSequence(detail);
        else if (outcome === Status.NoRoom) this.#space.makeRoom(detail);
        else if (outcome === Status.NoRoomToGrow) this.#space.makeRoomToGrow(detail);
      }
    });
  }

  /** Appends frames that need no guard. */
  append(stage: Stage, durable: boolean): Status {
    const call = (): Status => this.#log.engine.commit(stage.bytes, stage.size, 0, Infinity, durable);
    const status = call();
    return status < Status.RowsChanged ? status : this.retry(status, call);
  }

  /** A counter that is in steady use reserves ever larger blocks, so that few calls have to sync. */
  reserve(name: string, count: number): number {
    return exclusively(this.#log, () => {
      const { floor, named } = this.#counters();
      const counters = new Map(named);
      const save = (counter: Counter, durable: boolean): void =>
        this.#saveCounters({ floor, named: [...counters.set(name, counter)] }, durable);

      const life = this.#log.shared[Field.Life];
      const stored = counters.get(name);
      let { next, limit, block } = stored?.life === life ? stored : { next: Infinity, limit: 0, block: 0 };
      if (next + count > limit) {
        next = Math.min(next, Math.max(floor, stored?.limit ?? 0));
        block = Math.max(count, Math.min(4 * block, 64 * count));
        limit = next + block;
        save({ next: limit, limit, block, life }, true);
      }
      save({ next: next + count, limit, block, life }, false);
      return next;
    });
  }

  /** Moves every counter on, past any reservation that salvage may have lost. */
  skipNumbers(highestSequence: number, gap: number): void {
    exclusively(this.#log, () => {
      const { floor, named } = this.#counters();
      const limits = new Map(named.map(([name, { limit }]) => [name, limit]));
      limits.set(SEQUENCE, Math.max(limits.get(SEQUENCE) ?? 0, highestSequence) + 64 * gap);
      const skipped = [...limits].map(([name, limit]): [string, Counter] => {
        return [name, { next: 0, limit: limit + gap, block: 0, life: 0 }];
      });
      this.#saveCounters({ floor: floor + gap, named: skipped }, true);
    });
  }

  /** Makes durable all that has been applied here. */
  sync(): void {
    try {
      this.#log.engine.sync();
    } catch {
      this.#syncAgain();
    }
  }

  /** One sync runs at a time, and the next serves all who asked meanwhile. */
  flush(): Promise<"committed"> {
    const { shared, applied } = this.#log;
    if (shared[Field.Synced] >= applied) return Promise.resolve("committed");
    this.#flushTo = applied;
    if (!this.#nextFlush) {
      this.#nextFlush = this.#lastFlush.then(() => this.#flushNow());
      this.#lastFlush = this.#nextFlush.catch(() => {});
    }
    return this.#nextFlush;
  }

  /** Does at once what pending flushes wait for. */
  finishFlushes(): void {
    if (this.#log.shared[Field.Synced] < this.#flushTo) this.sync();
  }

  async #flushNow(): Promise<"committed"> {
    const { engine, shared, folder } = this.#log;
    const target = this.#flushTo;
    this.#nextFlush = undefined;
    try {
      const isDue = shared[Field.Synced] < target;
      if (isDue && !folder.intercept) await new Promise((done) => engine.chore([], false, done));
    } catch (error) {
      throw folder.explain(error, false);
    }
    if (shared[Field.Synced] < target) this.sync();
    return "committed";
  }

  /** A repair writes again all that was not synced, so after one that succeeds the outcome is known. */
  #syncAgain(): void {
    try {
      exclusively(this.#log, () => this.#log.engine.sync());
    } catch (error) {
      throw codeOf(error) === "ESTALE" ? this.#log.folder.explain(error, false) : this.#log.folder.unsynced(error);
    }
  }

  #renewSequence(needed: number): void {
    const { shared } = this.#log;
    const count = Math.max(needed, SEQUENCE_BLOCK);
    const first = this.reserve(SEQUENCE, count);
    shared[Field.NextSequence] = first;
    shared[Field.SequenceLimit] = first + count;
  }

  #counters(): Counters {
    const [, value] = this.#log.engine.rows(COUNTERS_ROW, true);
    return typeof value === "string" ? JSON.parse(value) : { floor: 1, named: [] };
  }

  #saveCounters(counters: Counters, durable: boolean): void {
    const stage = new Stage();
    stage.addRow(COUNTERS_ROW, JSON.stringify(counters), false);
    this.append(stage, durable);
    if (durable) this.sync();
  }
}
