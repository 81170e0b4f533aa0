import { Counters } from "./counters.js";
import { codeOf } from "./failures.js";
import { Field, Result, Status } from "./format.js";
import type { Log } from "./log.js";
import { exclusively, needsRepair, repair } from "./recovery.js";
import type { Space } from "./space.js";
import type { Stage } from "./stage.js";

/** The slow side of writing: putting right what stopped the engine, and syncing. */
export class Writer {
  readonly counters: Counters;
  readonly #log: Log;
  readonly #space: Space;
  #lastFlush: Promise<unknown> = Promise.resolve();
  #nextFlush: Promise<"committed"> | undefined;
  #flushTo = 0;

  constructor(log: Log, space: Space) {
    this.#log = log;
    this.#space = space;
    this.counters = new Counters(log, this);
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
        else if (outcome === Status.NoSequence) this.counters.renewSequence(detail);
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

  /** Makes durable all that has been applied here. */
  sync(): void {
    try {
      this.#log.engine.sync();
    } catch {
      this.#syncAgain();
    }
  }

  /** Begins a sync that nobody waits for. A failure is noted in the control file, for the next writer. */
  startSync(): void {
    if (!this.#log.folder.intercept) this.#log.engine.chore([], false, () => {});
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
      throw folder.failures.explain(error, false);
    }
    if (shared[Field.Synced] < target) this.sync();
    return "committed";
  }

  /** A repair writes again all that was not synced, so after one that succeeds the outcome is known. */
  #syncAgain(): void {
    try {
      exclusively(this.#log, () => this.#log.engine.sync());
    } catch (error) {
      throw codeOf(error) === "ESTALE"
        ? this.#log.folder.failures.explain(error, false)
        : this.#log.folder.failures.unsynced(error);
    }
  }
}
