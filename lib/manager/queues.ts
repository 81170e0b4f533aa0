// Creating, reading, changing and deleting queues' definitions (QINFO).

import type { PublicQueue, QueueRecord } from "../directory/entries.js";
import { type Criterion, findQueues } from "../directory/query.js";
import { MSMQError, quote } from "../model/errors.js";
import { printFormatName } from "../model/format-name.js";
import { type Guid, NULL_GUID, newGuid } from "../model/guid.js";
import { checkQueueProperties, type QueueProperties } from "../model/queue-properties.js";
import type { Caller } from "../security/identity.js";
import {
  defaultSecurity,
  isAllowed,
  MQSEC_CHANGE_QUEUE_PERMISSIONS,
  MQSEC_DELETE_QUEUE,
  MQSEC_GET_QUEUE_PERMISSIONS,
  MQSEC_GET_QUEUE_PROPERTIES,
  MQSEC_SET_QUEUE_PROPERTIES,
  MQSEC_TAKE_QUEUE_OWNERSHIP,
  type SecurityDescriptor,
} from "../security/permissions.js";
import { editRows } from "../store/rows.js";
import type { QueueId } from "../store/store.js";
import { requireRights } from "./access.js";
import { isPrivate, nameKey, pathNameOf, QUEUE_NAMES, QUEUES, writeDefinition } from "./definitions.js";
import { finishDeletions } from "./emptying.js";
import type { QueueManager } from "./manager.js";
import { newQueueId } from "./queue-ids.js";
import { type QueueName, unsupportedName } from "./resolver.js";

export interface QueueDescription {
  readonly record: QueueRecord;
  readonly computer: string;
  readonly formatName: string;
}

export interface NewQueue {
  readonly transactional: boolean;
  readonly worldReadable: boolean;
  readonly properties: QueueProperties;
}

/** `id` is null for a queue on another computer. */
type Found = QueueDescription & { readonly id: QueueId | null; readonly isMain: boolean };

function nowSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

export class Queues {
  constructor(private readonly manager: QueueManager) {}

  create(pathName: string, { transactional, worldReadable, properties }: NewQueue, caller: Caller): QueueDescription {
    const path = this.manager.resolver.path(pathName);
    if (!path.isPrivate && !this.manager.isDomain) {
      throw new MSMQError(
        "MQ_ERROR",
        `The public queue ${quote(pathName)} cannot be created in workgroup mode. Use private$, or unset MQOA_DIRECTORY.`,
      );
    }
    const createdAt = nowSeconds();
    const record: QueueRecord = {
      name: path.name.toLowerCase(),
      guid: path.isPrivate ? NULL_GUID : newGuid(),
      transactional,
      properties: checkQueueProperties(pathName, properties, { isPrivate: path.isPrivate, transactional }),
      security: defaultSecurity(caller, worldReadable),
      createdAt,
      modifiedAt: createdAt,
    };
    return this.add(path.computer, record);
  }

  /** Stores a whole record as it is, on this computer or, if public, on any. */
  add(computer: string, record: QueueRecord): QueueDescription {
    const added = isPrivate(record) ? this.#addPrivate(record) : this.#addPublic(computer, record);
    if (!added) {
      throw new MSMQError("MQ_ERROR_QUEUE_EXISTS", `The queue ${quote(pathNameOf(computer, record))} exists already.`);
    }
    this.manager.domain.trySynchronize();
    return added;
  }

  #addPrivate(record: QueueRecord): QueueDescription | null {
    const { store, computer, resolver } = this.manager;
    return editRows(store, (rows) => {
      if (rows.read(QUEUE_NAMES, nameKey(true, record.name)) !== null) return null;
      const definition = { ...record, id: newQueueId(store, "queue"), subqueues: [] };
      writeDefinition(rows, null, definition);
      return { record, computer: computer.name, formatName: printFormatName(resolver.formatNameOf(definition)) };
    });
  }

  #addPublic(computerName: string, record: QueueRecord): QueueDescription | null {
    const { guid, name } = this.manager.computerNamed(computerName);
    const queue = { ...record, machine: guid };
    return this.manager.directory.addQueue(queue) ? describePublic(queue, name) : null;
  }

  #computerOf(queue: PublicQueue): string {
    return this.manager.directory.computer(queue.machine)?.name ?? queue.machine;
  }

  /** null for a system queue, which has no definition. */
  #find(name: QueueName, operation: string): Found | null {
    const { resolver, computer, isDomain } = this.manager;
    const element = resolver.single(name, operation);
    if (element.kind === "http") throw unsupportedName(name.text, operation, "an HTTP name can only be sent to");
    if (element.kind === "public" && isDomain) this.manager.domain.synchronize();
    const isMain = !("suffix" in element) || element.suffix === "";
    const formatName = printFormatName(element);
    const location = resolver.locate(element);
    if (location.kind === "system") return null;
    if (location.kind === "local") {
      const { definition } = location.queue;
      return { record: definition, computer: computer.name, formatName, id: definition.id, isMain };
    }
    const isPublicPath = element.kind === "direct" && !element.path.isPrivate && isDomain;
    const record = location.publicQueue ?? (isPublicPath ? resolver.publicQueueAt(element.path) : null);
    if (!record) throw unsupportedName(name.text, operation, "only its own computer knows that queue's properties");
    return { record, computer: this.#computerOf(record), formatName, id: null, isMain };
  }

  #findDefined(name: QueueName, operation: string): Found {
    const found = this.#find(name, operation);
    if (!found) throw unsupportedName(name.text, operation, "it is a system queue");
    return found;
  }

  /** A journal or a subqueue is described by its parent; a system queue gives null. */
  describe(name: QueueName, caller: Caller): QueueDescription | null {
    const found = this.#find(name, "refreshed");
    if (found) requireRights(name.text, found.record.security, caller, MQSEC_GET_QUEUE_PROPERTIES);
    return found;
  }

  /** Stores what `change` makes of the record; null deletes the queue. */
  #change(name: QueueName, found: Found, change: (record: QueueRecord) => Partial<QueueRecord> | null): QueueRecord {
    let latest = found.record;
    const apply = <T extends QueueRecord>(old: T): T | null => {
      const changes = change(old);
      const changed = changes && { ...old, ...changes, modifiedAt: Math.max(nowSeconds(), old.modifiedAt) };
      latest = changed ?? old;
      return changed;
    };
    const existed = isPrivate(found.record)
      ? editRows(this.manager.store, (rows) => {
          const old = rows.read(QUEUES, String(found.id));
          if (old) writeDefinition(rows, old, apply(old));
          return old !== null;
        })
      : this.manager.directory.changeQueue(found.record.guid, apply);
    if (!existed) throw this.manager.resolver.notFound(name.text);
    this.manager.domain.trySynchronize();
    return latest;
  }

  #findMain(name: QueueName, operation: string): Found {
    const found = this.#findDefined(name, operation);
    if (!found.isMain) throw unsupportedName(name.text, operation, "a journal or a subqueue follows its parent queue");
    return found;
  }

  update(name: QueueName, changes: Partial<QueueProperties>, caller: Caller): QueueDescription {
    const found = this.#findMain(name, "updated");
    const updated = this.#change(name, found, (record) => {
      requireRights(name.text, record.security, caller, MQSEC_SET_QUEUE_PROPERTIES);
      const kind = { isPrivate: isPrivate(record), transactional: record.transactional };
      return { properties: checkQueueProperties(name.text, { ...record.properties, ...changes }, kind) };
    });
    return { ...found, record: updated };
  }

  delete(name: QueueName, caller: Caller): void {
    this.#change(name, this.#findMain(name, "deleted"), (record) => {
      requireRights(name.text, record.security, caller, MQSEC_DELETE_QUEUE);
      return null;
    });
    finishDeletions(this.manager);
  }

  security(name: QueueName, caller: Caller): SecurityDescriptor {
    const { security } = this.#findDefined(name, "asked for its permissions").record;
    requireRights(name.text, security, caller, MQSEC_GET_QUEUE_PERMISSIONS);
    return security;
  }

  /** Whoever has opened the store can always make themselves the owner of its queues. */
  setSecurity(name: QueueName, change: Partial<SecurityDescriptor>, caller: Caller): void {
    const found = this.#findDefined(name, "given permissions");
    this.#change(name, found, (record) => {
      const security = { ...record.security, ...change };
      const reclaims = found.id !== null && change.owner === caller.sid && caller === this.manager.caller;
      const rights =
        (change.entries ? MQSEC_CHANGE_QUEUE_PERMISSIONS : 0) |
        (security.owner === record.security.owner ? 0 : MQSEC_TAKE_QUEUE_OWNERSHIP);
      if (!reclaims) requireRights(name.text, record.security, caller, rights || MQSEC_GET_QUEUE_PERMISSIONS);
      return { security };
    });
  }

  /** Public queues that meet all the criteria, and whose properties the caller may read (QUERY). */
  lookUp(guid: Guid | null, criteria: readonly Criterion[], caller: Caller): QueueDescription[] {
    const queues = findQueues(this.manager.directory, guid, criteria);
    const names = new Map<Guid, string>();
    return queues
      .filter((queue) => isAllowed(queue.security, caller, MQSEC_GET_QUEUE_PROPERTIES))
      .map((queue) => {
        const computer = names.get(queue.machine) ?? this.#computerOf(queue);
        names.set(queue.machine, computer);
        return describePublic(queue, computer);
      });
  }
}

function describePublic(record: PublicQueue, computer: string): QueueDescription {
  return { record, computer, formatName: printFormatName({ kind: "public", guid: record.guid, suffix: "" }) };
}
