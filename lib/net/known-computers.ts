import { isIP } from "node:net";
import type { Computer } from "../directory/entries.js";
import type { QueueManager } from "../manager/manager.js";
import { hasCode } from "../model/errors.js";
import { parseGuid } from "../model/guid.js";
import { Table } from "../store/rows.js";

export type KnownComputer = Omit<Computer, "publicKey">;

const COPY = new Table<readonly KnownComputer[]>("peer.known");
const KEY = "all";

/**
 * The directory's other computers. Direct names work while a shared directory is down (MODE-5), and must not come to
 * mean another host or port. So the store keeps a copy, which also serves a service that starts during the outage.
 */
export class KnownComputers {
  #saved = "";

  constructor(private readonly manager: QueueManager) {}

  /** Throws MQ_ERROR_NO_DS if the directory is down. */
  refresh(): readonly KnownComputer[] {
    const { computer, directory, store } = this.manager;
    const others = directory
      .computers()
      .flatMap(({ guid, name, endpoints }) => (guid === computer.guid ? [] : { guid, name, endpoints }))
      .sort((a, b) => a.guid.localeCompare(b.guid));
    const text = JSON.stringify(others);
    if (directory.rows !== store && text !== this.#saved) {
      store.commit({ operations: [COPY.set(KEY, others)], guards: [], limits: [], durable: true });
      this.#saved = text;
    }
    return others;
  }

  /** Null if no service has ever read the directory. */
  lastRead(): readonly KnownComputer[] | null {
    return COPY.get(this.manager.store, KEY);
  }

  /** By its name or GUID. Throws MQ_ERROR_NO_DS if there is no telling. */
  find(computer: string): KnownComputer | null {
    try {
      const { directory } = this.manager;
      return parseGuid(computer) ? directory.computer(computer) : directory.computerNamed(computer);
    } catch (error) {
      if (!hasCode(error, "MQ_ERROR_NO_DS")) throw error;
      const known = this.lastRead() ?? (isIP(computer) ? [] : null);
      if (!known) throw error;
      const called = (text: string) => known.find(({ guid, name }) => text === guid || text === name);
      return called(computer) ?? called(computer.replace(/\..*/s, "")) ?? null;
    }
  }
}
