import type { Row, RowGuard } from "../store.js";
import { Field } from "./format.js";
import type { Log } from "./log.js";
import { rowName } from "./stage.js";

const MOST_CACHED = 65536;
const ITEMS_PER_ROW = 4;

/** Reads rows, and remembers them until any row changes, so that checking a guard needs no call to the engine. */
export class Rows {
  readonly #log: Log;
  readonly #tables = new Map<string, Map<string, Row | null>>();
  #cached = 0;
  #validAt = -1;

  constructor(log: Log) {
    this.#log = log;
  }

  /** Gives a position as of which `get` answers. The answers hold until a row changes after it. */
  refresh(): number {
    if (this.#log.shared[Field.RowChange] > this.#validAt) {
      this.#log.catchUp();
      this.forget();
      this.#validAt = this.#log.applied;
    }
    return this.#validAt;
  }

  forget(): void {
    this.#tables.clear();
    this.#cached = 0;
  }

  get(table: string, key: string): Row | null {
    const cached = this.#tables.get(table)?.get(key);
    return cached === undefined ? this.#load(table, key) : cached;
  }

  holds({ table, key, version }: RowGuard): boolean {
    return (this.get(table, key)?.version ?? 0) === version;
  }

  list(table: string, prefix: string): Row[] {
    this.#log.catchUp();
    const found = this.#log.engine.rows(rowName(table, prefix), false);
    const rows = [];
    for (let at = 0; at < found.length; at += ITEMS_PER_ROW) rows.push(rowAt(found, at));
    return rows;
  }

  #load(table: string, key: string): Row | null {
    this.#log.catchUp();
    const found = this.#log.engine.rows(rowName(table, key), true);
    const row = found.length > 0 ? rowAt(found, 0) : null;
    // Another owner's row can vanish with no change to the log.
    if (found[3] === true) return row;
    if (++this.#cached > MOST_CACHED) this.forget();
    this.#tables.set(table, (this.#tables.get(table) ?? new Map()).set(key, row));
    return row;
  }
}

function rowAt(found: readonly unknown[], at: number): Row {
  return { key: String(found[at]), value: String(found[at + 1]), version: Number(found[at + 2]) };
}
