import type { Plan } from "../../manager/plan.js";
import type { Table } from "../../store/rows.js";

/** Rows that many messages of one batch use: each is read and guarded once, and written once at the end. */
export class RowCache<Stored, Live> {
  readonly #live = new Map<string, Live>();

  constructor(
    private readonly plan: Plan,
    private readonly table: Table<Stored>,
    private readonly load: (stored: Stored | null) => Live,
  ) {}

  get(key: string): Live {
    let live = this.#live.get(key);
    if (live === undefined) {
      const { value, guard } = this.table.guarded(this.plan.manager.store, key);
      this.plan.guards.push(guard);
      live = this.load(value);
      this.#live.set(key, live);
    }
    return live;
  }

  /** Null leaves the row as it is. */
  save(store: (live: Live) => Stored | null): void {
    for (const [key, live] of this.#live) {
      const stored = store(live);
      if (stored !== null) this.plan.operations.push(this.table.set(key, stored));
    }
  }
}
