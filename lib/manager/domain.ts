// Keeps this computer's store and the directory in step. The directory is the truth for public queues, and the store
// for private queues' multicast addresses. Each side notes its changes for the other, so a crash between them heals.
import type { Directory } from "../directory/directory.js";
import { hasCode } from "../model/errors.js";
import type { Guid } from "../model/guid.js";
import { editRows } from "../store/rows.js";
import {
  isPrivate,
  LISTENERS,
  QUEUE_GUIDS,
  QUEUE_NAMES,
  QUEUES,
  UNPUBLISHED_ADDRESSES,
  writeDefinition,
} from "./definitions.js";
import { finishDeletions } from "./emptying.js";
import type { QueueManager } from "./manager.js";
import { newQueueId } from "./queue-ids.js";

export class Domain {
  #joined = false;

  constructor(private readonly manager: QueueManager) {}

  /** Enters this computer in the directory, with the queues that it had before it used this one. */
  join(directory: Directory): void {
    if (this.#joined) return;
    const { computer, store } = this.manager;
    const entry = directory.computer(computer.guid);
    if (!entry) {
      for (const { id, subqueues, ...queue } of QUEUES.values(store)) {
        const address = queue.properties.multicastAddress;
        if (!isPrivate(queue)) directory.addQueue({ ...queue, machine: computer.guid });
        else if (address) directory.setPrivateMembership(computer.guid, address, () => true);
      }
    }
    if (entry?.name !== computer.name) directory.saveComputer({ guid: computer.guid, name: computer.name });
    this.#joined = true;
  }

  synchronize(): void {
    const { computer, directory } = this.manager;
    const changed = directory.pendingChanges(computer.guid);
    // Deletions go first, since a new queue may need the name.
    const deleted = new Set(changed.filter((guid) => directory.queue(guid) === null));
    for (const guid of new Set([...deleted, ...changed])) {
      directory.confirmChange(computer.guid, guid, () => this.#copyFromDirectory(guid));
    }
    if (deleted.size > 0) finishDeletions(this.manager);
    this.#publishAddresses();
  }

  /** For work that must go on with no directory. False if there is none to be had now. */
  trySynchronize(): boolean {
    if (!this.manager.isDomain) return false;
    try {
      this.synchronize();
      return true;
    } catch (error) {
      if (hasCode(error, "MQ_ERROR_NO_DS") || hasCode(error, "MQ_ERROR_MACHINE_EXISTS")) return false;
      throw error;
    }
  }

  #copyFromDirectory(guid: Guid): void {
    const { store, directory } = this.manager;
    editRows(store, (rows) => {
      // The store is read first, so that an older copy cannot overwrite a newer one.
      const id = rows.read(QUEUE_GUIDS, guid);
      const old = id === null ? null : rows.read(QUEUES, String(id));
      const entry = directory.queue(guid);
      if (!entry) return writeDefinition(rows, old, null);
      const { machine, ...record } = entry;
      if (!old && rows.read(QUEUE_NAMES, record.name) !== null) return;
      writeDefinition(rows, old, { ...record, id: id ?? newQueueId(store, "queue"), subqueues: old?.subqueues ?? [] });
    });
  }

  #publishAddresses(): void {
    const { computer, directory, resolver, store } = this.manager;
    for (const address of UNPUBLISHED_ADDRESSES.values(store)) {
      const isBound = (): boolean =>
        LISTENERS.values(store, `${address}/`).some((id) => {
          const queue = resolver.queue(id);
          return queue !== null && isPrivate(queue.definition);
        });
      editRows(store, (rows) => {
        if (rows.read(UNPUBLISHED_ADDRESSES, address) === null) return;
        directory.setPrivateMembership(computer.guid, address, isBound);
        rows.write(UNPUBLISHED_ADDRESSES.delete(address));
      });
    }
  }
}
