import type { RowReader, Table } from "./rows.js";
import type { Store } from "./store.js";

/** A store across a network, where each read is a round trip, and an owner that is cut off counts as dead. */
export interface SharedStore extends Store {
  /**
   * Changes when this owner comes back to find that its claims and owned rows may be gone. The first `take` after that
   * gives "conflict", so a caller that looks here before each one never takes on the strength of a row that it lost.
   */
  readonly tenure: number;
  /** False if there were no such rows a moment ago. Asking again is free until one is set. */
  mayHaveRows(table: string, prefix: string): boolean;
}

export function isShared(store: RowReader): store is SharedStore {
  return "tenure" in store;
}

/** For housekeeping, which must not poll a shared store. */
export function mayHaveRows(store: RowReader, table: Table<unknown>, prefix = ""): boolean {
  return isShared(store) ? store.mayHaveRows(table.name, prefix) : table.hasAny(store, prefix);
}
