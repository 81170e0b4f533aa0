/**
 * Where senders can be answered, learnt from their connections, so that acknowledgments need no DNS or set-up.
 * The address is always the connection's own. Only acknowledgments go by these, since a sender can claim any name.
 */

import type { Plan } from "../manager/plan.js";
import { Table } from "../store/rows.js";
import type { Store } from "../store/store.js";
import { DEFAULT_PORTS, type Greeting, type Ports } from "./transport/greeting.js";
import { unsynced } from "./unsynced.js";

export interface ReturnAddress {
  readonly name: string;
  readonly address: string;
  readonly ports: Ports;
  /** Days since 1970, so that the row is seldom written. */
  readonly seenOn: number;
}

/** By the sender's name, its GUID and its address. */
export const RETURN_ADDRESSES = new Table<ReturnAddress>("peer.return");
const DAY_MS = 86_400_000;
const MAX_ROWS = 10_000;

/** What one batch learns. */
export class ReturnAddresses {
  readonly #learnt = new Map<string, ReturnAddress>();

  constructor(private readonly plan: Plan) {}

  learn({ machine, name, ports }: Greeting, address: string): void {
    if (!this.#learnt.has(machine)) this.#add([machine, name, address], name, address, ports);
  }

  learnUrl(text: string, address: string): void {
    if (!/^https?:/i.test(text) || !URL.canParse(text)) return;
    const url = new URL(text);
    const protocol = url.protocol === "https:" ? "https" : "http";
    this.#add([url.hostname], url.hostname, address, { [protocol]: Number(url.port) || DEFAULT_PORTS[protocol] });
  }

  #add(keys: readonly string[], name: string, address: string, ports: Ports): void {
    const seenOn = Math.floor(this.plan.now / DAY_MS);
    for (const key of keys) if (/^[^\0]{1,256}$/.test(key)) this.#learnt.set(key, { name, address, ports, seenOn });
  }

  save(): void {
    for (const [key, learnt] of this.#learnt) {
      const stored = this.plan.manager.store.row(RETURN_ADDRESSES.name, key);
      if (stored?.value !== JSON.stringify(learnt)) this.plan.operations.push(RETURN_ADDRESSES.set(key, learnt));
    }
  }
}

export async function trimReturnAddresses(store: Store): Promise<void> {
  const newestFirst = RETURN_ADDRESSES.entries(store).sort(([, a], [, b]) => b.seenOn - a.seenOn);
  const operations = newestFirst.slice(MAX_ROWS).map(([key]) => RETURN_ADDRESSES.delete(key));
  if (operations.length > 0) await store.commitAsync(unsynced(operations));
}
