// What MSMQApplication and MSMQManagement show of a computer, and can do to it (MGMT).
import { QUEUE_STATE, QUEUE_TYPE, XACT_STATUS } from "../model/constants.js";
import { hasCode, MSMQError, quote } from "../model/errors.js";
import { type FormatName, JOURNAL, printFormatName, type SystemQueue } from "../model/format-name.js";
import type { Caller } from "../security/identity.js";
import { MQSEC_GET_QUEUE_PROPERTIES } from "../security/permissions.js";
import { editRows } from "../store/rows.js";
import type { QueueId, Usage } from "../store/store.js";
import { requireRights } from "./access.js";
import { SELF } from "./computer.js";
import { familyOf, isPrivate, type KnownQueue, pathNameOf, QUEUES } from "./definitions.js";
import type { QueueManager } from "./manager.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "./queue-ids.js";
import type { QueueName } from "./resolver.js";
import { OUTGOING, type OutgoingQueue } from "./routes.js";
import {
  DISCONNECTED,
  INCOMING_STREAMS,
  type IncomingStream,
  OUTGOING_STATUS,
  type OutgoingStatus,
  RESEND_REQUESTS,
} from "./transfer-status.js";

export interface QueueStatus {
  readonly formatName: string;
  /** Whether it holds messages or is open (MGMT-2). */
  readonly isActive: boolean;
  readonly type: QUEUE_TYPE;
  readonly transactional: XACT_STATUS;
  readonly messages: Usage;
  readonly journal: Usage;
  readonly incoming: readonly IncomingStream[];
  /** null for a queue of the computer itself. */
  readonly outgoing: OutgoingStatus | null;
}

export type OutgoingCommand = "pause" | "resume" | "resend";

/** One computer, this one or another. Arguments and results are plain data. */
export interface Administration {
  /** null if there is no such queue. */
  queueStatus(name: QueueName): QueueStatus | null;
  command(formatName: string, command: OutgoingCommand): void;
  activeQueues(): string[];
  privateQueues(): string[];
  bytesInAllQueues(): number;
  directoryServer(): string;
  isConnected(): boolean;
  setConnected(connected: boolean): void;
  tidy(): void;
}

const NO_USAGE: Usage = { count: 0, bytes: 0 };

const TYPES: Readonly<Partial<Record<FormatName["kind"], QUEUE_TYPE>>> = {
  public: QUEUE_TYPE.MQ_TYPE_PUBLIC,
  private: QUEUE_TYPE.MQ_TYPE_PRIVATE,
  multicast: QUEUE_TYPE.MQ_TYPE_MULTICAST,
};

function xactStatus(transactional: boolean): XACT_STATUS {
  return transactional ? XACT_STATUS.MQ_XACT_STATUS_XACT : XACT_STATUS.MQ_XACT_STATUS_NOT_XACT;
}

export class LocalAdministration implements Administration {
  constructor(
    private readonly manager: QueueManager,
    private readonly caller: Caller,
  ) {}

  /** Counts must not include messages whose time has run out. */
  #settle(): void {
    this.manager.enter();
    this.manager.chores.expireAll();
  }

  #requireAdministrator(action: string): void {
    if (this.manager.isAdministrator(this.caller)) return;
    throw new MSMQError("MQ_ERROR_ACCESS_DENIED", `Only the computer's administrator may ${action}.`);
  }

  #activity(ids: readonly QueueId[]): Pick<QueueStatus, "messages" | "isActive"> {
    const usages = ids.map((id) => this.manager.store.usage(id));
    const messages = usages.reduce(
      (sum, each) => ({ count: sum.count + each.count, bytes: sum.bytes + each.bytes }),
      NO_USAGE,
    );
    return { messages, isActive: messages.count > 0 || ids.some((id) => this.manager.handles.isOpen(id)) };
  }

  queueStatus(name: QueueName): QueueStatus | null {
    this.#settle();
    const { resolver } = this.manager;
    try {
      const [first, second] = resolver.elements(name);
      if (first?.kind === "multicast" && !second) return this.#outgoingStatus(first, null);
      const element = resolver.single(name, "managed");
      const location = resolver.locate(element);
      if (location.kind === "remote") return this.#outgoingStatus(element, location.publicQueue?.transactional ?? null);
      if (location.kind === "system") return this.#systemStatus(location.queue);
      return this.#localStatus(location.queue, location.suffix);
    } catch (error) {
      if (hasCode(error, "MQ_ERROR_QUEUE_NOT_FOUND")) return null;
      throw error;
    }
  }

  #localStatus({ definition, pathName }: KnownQueue, suffix: string): QueueStatus {
    const { store, resolver } = this.manager;
    requireRights(pathName, definition.security, this.caller, MQSEC_GET_QUEUE_PROPERTIES);
    const journalId = journalOf(definition.id);
    const subqueue = definition.subqueues.filter(({ name }) => name === suffix).map(({ id }) => id);
    const { messages, isActive } = this.#activity(
      suffix === "" ? familyOf(definition) : suffix === JOURNAL ? [journalId] : subqueue,
    );
    const journal = suffix === "" ? store.usage(journalId) : NO_USAGE;
    return {
      formatName: printFormatName(resolver.formatNameOf(definition)) + (suffix && `;${suffix}`),
      isActive: isActive || journal.count > 0,
      type: isPrivate(definition) ? QUEUE_TYPE.MQ_TYPE_PRIVATE : QUEUE_TYPE.MQ_TYPE_PUBLIC,
      transactional: xactStatus(definition.transactional),
      messages,
      journal,
      incoming: INCOMING_STREAMS.values(store, `${definition.id}/`),
      outgoing: null,
    };
  }

  #systemName(queue: SystemQueue): string {
    return printFormatName({ kind: "system", protocol: "OS", computer: this.manager.computer.name, queue });
  }

  #systemStatus(queue: SystemQueue): QueueStatus {
    return {
      ...this.#activity([SYSTEM_QUEUE_IDS[queue]]),
      formatName: this.#systemName(queue),
      type: QUEUE_TYPE.MQ_TYPE_MACHINE,
      transactional: xactStatus(queue === "DEADXACT"),
      journal: NO_USAGE,
      incoming: [],
      outgoing: null,
    };
  }

  #outgoingStatus(element: FormatName, transactional: boolean | null): QueueStatus | null {
    const queue = OUTGOING.get(this.manager.store, this.manager.resolver.absolute(element).toLowerCase());
    if (!queue) return null;
    const isPublicPath = "path" in element && !element.path.isPrivate;
    return {
      ...this.#activity([queue.id]),
      formatName: queue.formatName,
      type: TYPES[element.kind] ?? (isPublicPath ? QUEUE_TYPE.MQ_TYPE_PUBLIC : QUEUE_TYPE.MQ_TYPE_PRIVATE),
      transactional: transactional === null ? XACT_STATUS.MQ_XACT_STATUS_UNKNOWN : xactStatus(transactional),
      journal: NO_USAGE,
      incoming: [],
      outgoing: outgoingStatusOf(this.manager, queue),
    };
  }

  command(formatName: string, command: OutgoingCommand): void {
    this.#requireAdministrator(`${command} an outgoing queue`);
    editRows(this.manager.store, (rows) => {
      const key = formatName.toLowerCase();
      const queue = rows.read(OUTGOING, key);
      if (!queue)
        throw new MSMQError("MQ_ERROR_QUEUE_NOT_ACTIVE", `There is no outgoing queue for ${quote(formatName)}.`);
      rows.write(
        command === "resend"
          ? RESEND_REQUESTS.set(String(queue.id), Date.now())
          : OUTGOING.set(key, { ...queue, paused: command === "pause" }),
        { kind: "wake", queue: queue.id },
      );
    });
  }

  activeQueues(): string[] {
    this.#settle();
    const { store, handles, resolver } = this.manager;
    const active = new Set([...store.usageByQueue().keys(), ...handles.openQueues()]);
    const queues = QUEUES.values(store).filter((queue) =>
      [...familyOf(queue), journalOf(queue.id)].some((id) => active.has(id)),
    );
    return [
      ...queues.map((queue) => printFormatName(resolver.formatNameOf(queue))),
      ...OUTGOING.values(store).flatMap(({ id, formatName }) => (active.has(id) ? [formatName] : [])),
    ].sort();
  }

  privateQueues(): string[] {
    const { store, computer } = this.manager;
    return QUEUES.values(store)
      .filter(isPrivate)
      .map((queue) => pathNameOf(computer.name, queue))
      .sort();
  }

  bytesInAllQueues(): number {
    this.#settle();
    return this.manager.store.usage().bytes;
  }

  directoryServer(): string {
    return this.manager.directoryServer;
  }

  isConnected(): boolean {
    return DISCONNECTED.get(this.manager.store, SELF) === null;
  }

  setConnected(connected: boolean): void {
    this.#requireAdministrator(connected ? "connect it" : "disconnect it");
    const { store } = this.manager;
    const wakes = OUTGOING.values(store).map(({ id }) => ({ kind: "wake", queue: id }) as const);
    const change = connected ? DISCONNECTED.delete(SELF) : DISCONNECTED.set(SELF, true);
    store.commit({ operations: [change, ...wakes], guards: [], limits: [], durable: true });
  }

  tidy(): void {
    this.#requireAdministrator("tidy its store");
    this.#settle();
    this.manager.store.tidy();
  }
}

export function outgoingStatusOf({ store }: QueueManager, queue: OutgoingQueue): OutgoingStatus {
  const idle = { state: QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE, nextHops: [], progress: null };
  const status = OUTGOING_STATUS.get(store, String(queue.id)) ?? idle;
  if (queue.paused) return { ...status, state: QUEUE_STATE.MQ_QUEUE_STATE_ONHOLD };
  return DISCONNECTED.get(store, SELF) ? { ...status, state: QUEUE_STATE.MQ_QUEUE_STATE_DISCONNECTED } : status;
}
