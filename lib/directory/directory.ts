import { MSMQError, quote } from "../model/errors.js";
import type { Guid } from "../model/guid.js";
import { editRows, type RowEdit, type RowStore } from "../store/rows.js";
import {
  COMPUTER_NAMES,
  COMPUTERS,
  type Computer,
  MULTICAST_MEMBERS,
  PENDING,
  PUBLIC_PATHS,
  PUBLIC_QUEUES,
  type PublicQueue,
} from "./entries.js";
import { DistributionLists } from "./lists.js";

/** Takes Active Directory's place. Its rows are in the computer's own store, or in one that computers share. */
export class Directory {
  readonly lists: DistributionLists;

  constructor(readonly rows: RowStore) {
    this.lists = new DistributionLists(rows);
  }

  computer(guid: Guid): Computer | null {
    return COMPUTERS.get(this.rows, guid);
  }

  /** Takes a DNS name too, if its first label is a computer's name. */
  computerNamed(name: string): Computer | null {
    const lower = name.toLowerCase();
    const guid = COMPUTER_NAMES.get(this.rows, lower) ?? COMPUTER_NAMES.get(this.rows, lower.replace(/\..*/s, ""));
    return guid === null ? null : this.computer(guid);
  }

  computers(): Computer[] {
    return COMPUTERS.values(this.rows);
  }

  /** Adds the computer, or changes its name and the other fields given. */
  saveComputer(changes: Pick<Computer, "guid" | "name"> & Partial<Computer>): void {
    editRows(this.rows, (rows) => {
      const { guid, name } = changes;
      const holder = rows.read(COMPUTER_NAMES, name);
      if (holder !== null && holder !== guid) {
        throw new MSMQError(
          "MQ_ERROR_MACHINE_EXISTS",
          `The directory has another computer named ${quote(name)} (${holder}). Choose a name with MQOA_COMPUTER_NAME.`,
        );
      }
      const old = rows.read(COMPUTERS, guid);
      if (old) rows.write(COMPUTER_NAMES.delete(old.name));
      rows.write(
        COMPUTER_NAMES.set(name, guid),
        COMPUTERS.set(guid, { endpoints: [], publicKey: "", ...old, ...changes }),
      );
    });
  }

  queue(guid: Guid): PublicQueue | null {
    return PUBLIC_QUEUES.get(this.rows, guid);
  }

  queueNamed(machine: Guid, name: string): PublicQueue | null {
    const guid = PUBLIC_PATHS.get(this.rows, pathKey({ machine, name: name.toLowerCase() }));
    return guid === null ? null : this.queue(guid);
  }

  /** False if the path is taken. */
  addQueue(queue: PublicQueue): boolean {
    return editRows(this.rows, (rows) => {
      if (rows.read(PUBLIC_PATHS, pathKey(queue)) !== null) return false;
      writeQueue(rows, queue);
      return true;
    });
  }

  /** Replaces the queue with what `change` makes of it; null deletes it. False if there is no such queue. */
  changeQueue(guid: Guid, change: (queue: PublicQueue) => PublicQueue | null): boolean {
    return editRows(this.rows, (rows) => {
      const old = rows.read(PUBLIC_QUEUES, guid);
      if (!old) return false;
      const changed = change(old);
      rows.write(PUBLIC_QUEUES.delete(guid), PUBLIC_PATHS.delete(pathKey(old)), notice(old));
      if (old.properties.multicastAddress) rows.write(MULTICAST_MEMBERS.delete(memberKey(old)));
      if (changed) writeQueue(rows, changed);
      return true;
    });
  }

  /** The computers that have a queue bound to the address. */
  multicastComputers(address: string): Guid[] {
    return [...new Set(MULTICAST_MEMBERS.values(this.rows, `${address}/`).map((member) => member.machine))];
  }

  /** Records whether any private queue of the computer is bound to the address. `isBound` is asked at each try. */
  setPrivateMembership(machine: Guid, address: string, isBound: () => boolean): void {
    editRows(this.rows, (rows) => {
      const key = `${address}/${machine}`;
      rows.read(MULTICAST_MEMBERS, key);
      rows.write(
        isBound() ? MULTICAST_MEMBERS.set(key, { machine, publicQueue: null }) : MULTICAST_MEMBERS.delete(key),
      );
    });
  }

  /** The computer's public queues that have changed since it last called `confirmChange` for them. */
  pendingChanges(machine: Guid): Guid[] {
    return PENDING.values(this.rows, `${machine}/`);
  }

  /** Has the computer `apply` a change, and forgets the change unless another has followed it. */
  confirmChange(machine: Guid, guid: Guid, apply: () => void): void {
    const key = `${machine}/${guid}`;
    const confirm = (rows: RowEdit): void => {
      if (rows.read(PENDING, key) === null) return;
      apply();
      rows.write(PENDING.delete(key));
    };
    editRows(this.rows, confirm, { durable: false });
  }
}

function pathKey({ machine, name }: Pick<PublicQueue, "machine" | "name">): string {
  return `${machine}\\${name}`;
}

function memberKey(queue: PublicQueue): string {
  return `${queue.properties.multicastAddress}/${queue.guid}`;
}

function notice(queue: PublicQueue) {
  return PENDING.set(`${queue.machine}/${queue.guid}`, queue.guid);
}

function writeQueue(rows: RowEdit, queue: PublicQueue): void {
  rows.write(PUBLIC_QUEUES.set(queue.guid, queue), PUBLIC_PATHS.set(pathKey(queue), queue.guid), notice(queue));
  if (queue.properties.multicastAddress) {
    rows.write(MULTICAST_MEMBERS.set(memberKey(queue), { machine: queue.machine, publicQueue: queue.guid }));
  }
}
