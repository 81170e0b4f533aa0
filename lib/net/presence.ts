/** Tells this computer's processes that a service runs, and other computers where. */

import { randomUUID } from "node:crypto";
import { networkInterfaces } from "node:os";
import type { QueueManager } from "../manager/manager.js";
import { SERVICES } from "../manager/transfer-status.js";
import { Table } from "../store/rows.js";
import type { Operation } from "../store/store.js";
import { unsynced } from "./unsynced.js";

/** The endpoints of each running service, under the key of its row in SERVICES. */
const ENDPOINTS = new Table<readonly string[]>("service.endpoints");

/** The address to give out for a service that is bound to `address`. */
export function reachableAddress(address: string): string {
  if (address !== "0.0.0.0" && address !== "::") return address;
  const own = Object.values(networkInterfaces()).flat();
  return own.find((each) => each?.family === "IPv4" && !each.internal)?.address ?? "127.0.0.1";
}

export class Presence {
  readonly #key = randomUUID();
  readonly #startedAt = Date.now();
  /** URLs. Add to them before the first `announce`. */
  readonly endpoints: string[] = [];

  constructor(private readonly manager: QueueManager) {}

  /** Called again and again, since the store or the directory may have been away. */
  announce(): void {
    const { manager } = this;
    if (!SERVICES.get(manager.store, this.#key)) {
      this.#commit(
        SERVICES.set(this.#key, { startedAt: this.#startedAt }, true),
        ENDPOINTS.set(this.#key, this.endpoints, true),
      );
    }
    if (!manager.isDomain) return;
    // The endpoints stay in the directory when the last service stops: it is likely to come back there.
    const endpoints = [...new Set(ENDPOINTS.values(manager.store).flat())].sort();
    const { guid, name } = manager.computer;
    const published = manager.directory.computer(guid);
    if (String(published?.endpoints) !== String(endpoints)) manager.directory.saveComputer({ guid, name, endpoints });
    manager.publishKey();
  }

  withdraw(): void {
    this.#commit(SERVICES.delete(this.#key), ENDPOINTS.delete(this.#key));
  }

  #commit(...operations: Operation[]): void {
    this.manager.store.commit(unsynced(operations));
  }
}
