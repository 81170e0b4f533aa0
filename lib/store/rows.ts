import type { Operation, RowGuard, Store } from "./store.js";

export type RowReader = Pick<Store, "row" | "rows">;
export type RowStore = Pick<Store, "row" | "rows" | "commit">;

/** A table of rows whose values are the JSON of a `T`. Its name is stored. */
export class Table<T> {
  constructor(readonly name: string) {}

  get(store: RowReader, key: string): T | null {
    return this.guarded(store, key).value;
  }

  /** The value, and a guard that holds while it stays as it is. */
  guarded(store: RowReader, key: string): { value: T | null; guard: RowGuard } {
    const row = store.row(this.name, key);
    return { value: row && (JSON.parse(row.value) as T), guard: { table: this.name, key, version: row?.version ?? 0 } };
  }

  entries(store: RowReader, prefix?: string): [key: string, value: T][] {
    return store.rows(this.name, prefix).map((row) => [row.key, JSON.parse(row.value) as T]);
  }

  values(store: RowReader, prefix?: string): T[] {
    return this.entries(store, prefix).map(([, value]) => value);
  }

  hasAny(store: RowReader, prefix?: string): boolean {
    return store.rows(this.name, prefix).length > 0;
  }

  set(key: string, value: T, owned = false): Operation {
    return { kind: "set", table: this.name, key, value: JSON.stringify(value), owned };
  }

  delete(key: string): Operation {
    return { kind: "delete", table: this.name, key };
  }
}

/** The reads and writes of one try at changing rows. Every row that it reads is guarded. */
export class RowEdit {
  readonly guards: RowGuard[] = [];
  readonly #writes = new Map<string, Operation>();

  constructor(private readonly store: RowReader) {}

  get operations(): Operation[] {
    return [...this.#writes.values()];
  }

  read<T>(table: Table<T>, key: string): T | null {
    const { value, guard } = table.guarded(this.store, key);
    this.guards.push(guard);
    return value;
  }

  /** A later write to a row replaces an earlier one. */
  write(...operations: Operation[]): void {
    for (const operation of operations) {
      this.#writes.set(
        "table" in operation ? `${operation.table}\0${operation.key}` : String(this.#writes.size),
        operation,
      );
    }
  }
}

/** Runs `edit` and commits what it wrote, again and again until nothing that it read has changed meanwhile. */
export function editRows<T>(store: RowStore, edit: (rows: RowEdit) => T, { durable = true } = {}): T {
  for (;;) {
    const rows = new RowEdit(store);
    const result = edit(rows);
    const { operations, guards } = rows;
    if (operations.length === 0 || store.commit({ operations, guards, limits: [], durable }) === "committed")
      return result;
  }
}
