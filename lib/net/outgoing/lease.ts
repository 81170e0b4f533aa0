import { randomUUID } from "node:crypto";
import { OUTGOING_STATUS } from "../../manager/transfer-status.js";
import { Table } from "../../store/rows.js";
import type { QueueId, RowGuard, Store } from "../../store/store.js";
import { unsynced } from "../unsynced.js";

/** By outgoing queue id. Owned, so that another service on the store takes over when the holder dies or is cut off. */
const LEASES = new Table<string>("outgoing.lease");

/** The right to send from one outgoing queue. */
export class Lease {
  readonly #key: string;
  readonly #holder = randomUUID();
  #guard: RowGuard | null = null;

  constructor(
    private readonly store: Store,
    queue: QueueId,
  ) {
    this.#key = String(queue);
  }

  /** For every write that only the holder may make. Null if the lease is known not to be held. */
  get guard(): RowGuard | null {
    return this.#guard;
  }

  /** False if another service has it. */
  take(): boolean {
    for (;;) {
      const { value, guard } = LEASES.guarded(this.store, this.#key);
      if (value !== this.#holder) this.#guard = null;
      else if (this.#guard?.version !== guard.version) this.#guard = guard;
      if (value !== null) return this.#guard !== null;
      const operations = [LEASES.set(this.#key, this.#holder, true)];
      this.store.commit(unsynced(operations, [guard]));
    }
  }

  /** Asks the store whether it has been held all along. */
  isStillHeld(): boolean {
    if (this.#guard && this.store.row(LEASES.name, this.#key)?.version !== this.#guard.version) this.#guard = null;
    return this.#guard !== null;
  }

  giveUp(): void {
    if (!this.#guard) return;
    const operations = [LEASES.delete(this.#key), OUTGOING_STATUS.delete(this.#key)];
    this.store.commit(unsynced(operations, [this.#guard]));
    this.#guard = null;
  }
}

export function leasedQueues(store: Store): Set<QueueId> {
  return new Set(store.rows(LEASES.name).map(({ key }) => Number(key)));
}
