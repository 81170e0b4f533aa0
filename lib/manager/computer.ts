import { hostname, networkInterfaces } from "node:os";
import type { Guid } from "../model/guid.js";
import { newGuid } from "../model/guid.js";
import { editRows, Table } from "../store/rows.js";
import type { Store } from "../store/store.js";

export const IDENTITY = new Table<{ guid: Guid; name: string }>("computer");
export const SELF = "self";

const FIRST_BLOCK = 64;
const LARGEST_BLOCK = 65_536;

/** This queue manager's identity: one for each store. */
export class ThisComputer {
  readonly guid: Guid;
  readonly name: string;
  readonly #store: Store;
  #nextOrdinal = 0;
  #ordinalsLeft = 0;
  #blockSize = FIRST_BLOCK;

  constructor(store: Store, chosenName: string | null) {
    this.#store = store;
    const identity = editRows(store, (rows) => {
      const stored = rows.read(IDENTITY, SELF);
      const name = chosenName ?? stored?.name ?? hostname().toLowerCase();
      if (stored?.name === name) return stored;
      const renamed = { guid: stored?.guid ?? newGuid(), name };
      rows.write(IDENTITY.set(SELF, renamed));
      return renamed;
    });
    this.guid = identity.guid;
    this.name = identity.name;
  }

  /** Whether a name or an address in a queue's name means this computer. */
  isCalled(computer: string): boolean {
    const name = computer.toLowerCase();
    if (name === "." || name === "localhost" || name === this.name) return true;
    const host = hostname().toLowerCase();
    if (name === host || name === host.split(".")[0]) return true;
    if (!/^[\d.]+$/.test(name)) return false;
    return Object.values(networkInterfaces()).some((each) => each?.some(({ address }) => address === name));
  }

  /** The next number for a message id or a transaction id: 32 bits, never 0, and unique until it wraps. */
  nextOrdinal(): number {
    if (this.#ordinalsLeft === 0) {
      // Blocks grow with use, so that a script that sends one message spends few numbers.
      this.#nextOrdinal = this.#store.reserve("ordinal", this.#blockSize);
      this.#ordinalsLeft = this.#blockSize;
      this.#blockSize = Math.min(this.#blockSize * 4, LARGEST_BLOCK);
    }
    this.#ordinalsLeft--;
    return this.#nextOrdinal++ >>> 0 || this.nextOrdinal();
  }
}
