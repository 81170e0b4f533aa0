import { Field } from "./format.js";
import type { Log } from "./log.js";
import { exclusively } from "./recovery.js";
import { Stage } from "./stage.js";
import type { Writer } from "./writer.js";

/** Callers' rows have a NUL in their names, and their counters have none. */
const COUNTERS_ROW = "counters";
const SEQUENCE = "\0sequence";
const SEQUENCE_BLOCK = 65536;

/** No number at or above `limit` has been given. The other fields hold only in the `life` of the store that set them. */
interface Counter {
  readonly limit: number;
  readonly life: number;
  readonly next: number;
  readonly given: number;
  /** Numbers below this are reserved on disk. So are those below `limit`, once the log is synced to `raisedAt`. */
  readonly usable: number;
  readonly raisedAt: number;
}

interface Stored {
  /** No counter gives a lower number. */
  readonly floor: number;
  readonly named: [string, Counter][];
}

function startingAt(limit: number): Counter {
  return { limit, life: 0, next: limit, given: 0, usable: limit, raisedAt: 0 };
}

/** Numbers that are never given twice, even after a power cut. */
export class Counters {
  constructor(
    private readonly log: Log,
    private readonly writer: Writer,
  ) {}

  /** A counter in steady use reserves each block while the one before lasts, so that its callers wait for no sync. */
  reserve(name: string, count: number): number {
    const { log, writer } = this;
    return exclusively(log, () => {
      const { floor, named } = this.#load();
      const counters = new Map(named);
      const life = log.shared[Field.Life];
      const save = (counter: Counter, durable: boolean): void =>
        this.#save({ floor, named: [...counters.set(name, { ...counter, life })] }, durable);

      const stored = counters.get(name);
      let counter = stored?.life === life ? stored : startingAt(Math.max(floor, stored?.limit ?? 0));
      const first = counter.next;
      const next = first + count;
      const raises = next > counter.usable;
      if (raises) {
        const isReserved = next <= counter.limit;
        if (isReserved && log.shared[Field.Synced] < counter.raisedAt) writer.sync();
        const usable = Math.max(next, counter.limit);
        const limit = usable + Math.min(16 * counter.given, 64 * count);
        save(startingAt(limit), !isReserved);
        counter = { ...counter, limit, usable, raisedAt: log.applied };
      }
      save({ ...counter, next, given: counter.given + count }, false);
      if (raises && log.shared[Field.Synced] < counter.raisedAt) writer.startSync();
      return first;
    });
  }

  /** Gives the engine at least this many numbers for the keys of new entries. */
  renewSequence(needed: number): void {
    const { shared } = this.log;
    const count = Math.max(needed, SEQUENCE_BLOCK);
    const first = this.reserve(SEQUENCE, count);
    shared[Field.NextSequence] = first;
    shared[Field.SequenceLimit] = first + count;
  }

  /** Moves every counter on, past any reservation that salvage may have lost. */
  skip(highestSequence: number, gap: number): void {
    exclusively(this.log, () => {
      const { floor, named } = this.#load();
      const limits = new Map(named.map(([name, { limit }]) => [name, limit]));
      limits.set(SEQUENCE, Math.max(limits.get(SEQUENCE) ?? 0, highestSequence) + 64 * gap);
      const skipped = [...limits].map(([name, limit]): [string, Counter] => [name, startingAt(limit + gap)]);
      this.#save({ floor: floor + gap, named: skipped }, true);
    });
  }

  #load(): Stored {
    const [, value] = this.log.engine.rows(COUNTERS_ROW, true);
    return typeof value === "string" ? JSON.parse(value) : { floor: 1, named: [] };
  }

  #save(counters: Stored, durable: boolean): void {
    const stage = new Stage();
    stage.addRow(COUNTERS_ROW, JSON.stringify(counters), false);
    this.writer.append(stage, durable);
    if (durable) this.writer.sync();
  }
}
