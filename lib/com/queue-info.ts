import { queueAdsPath } from "../directory/ads-path.js";
import { isPrivate, pathNameOf } from "../manager/definitions.js";
import type { QueueManager } from "../manager/manager.js";
import { checkAccessMode, openReader } from "../manager/opening.js";
import type { QueueDescription } from "../manager/queues.js";
import type { QueueName } from "../manager/resolver.js";
import { Sender } from "../manager/sender.js";
import {
  MQ_SEND_ACCESS,
  type MQACCESS,
  type MQAUTHENTICATE,
  type MQJOURNAL,
  type MQPRIVLEVEL,
  type MQSHARE,
} from "../model/constants.js";
import { type ErrorCode, MSMQError, quote } from "../model/errors.js";
import { printFormatName } from "../model/format-name.js";
import { bracedGuid, NULL_GUID, parseAnyGuid } from "../model/guid.js";
import { illegalPathName } from "../model/path-name.js";
import { DEFAULT_QUEUE_PROPERTIES, type QueueProperties } from "../model/queue-properties.js";
import { isWorldReadable } from "../security/permissions.js";
import { type Flag, type OrNumber, positional, toBoolean, toLimit, toLong, toRange, toText } from "./arguments.js";
import { notImplemented, ObjectWithProperties } from "./com-object.js";
import { currentManager } from "./home.js";
import { MSMQQueue } from "./queue.js";
import { TYPE_LIBRARY } from "./type-library.js";

const { methods } = TYPE_LIBRARY.MSMQQueueInfo;

/** The failures that mean "there is nothing to load", which a property read passes over. */
const NOTHING_TO_LOAD: readonly ErrorCode[] = [
  "MQ_ERROR_QUEUE_NOT_FOUND",
  "MQ_ERROR_ILLEGAL_QUEUE_PATHNAME",
  "MQ_ERROR_ILLEGAL_FORMATNAME",
  "MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION",
  "MQ_ERROR_UNSUPPORTED_OPERATION",
];

/** Names a queue, and creates, opens, describes, changes or deletes it. */
export class MSMQQueueInfo extends ObjectWithProperties {
  #name: QueueName | null = null;
  /** The format name that a path led to. */
  #resolved = "";
  /** undefined until a load has been tried. */
  #stored: QueueDescription | null | undefined;
  #assigned: Partial<QueueProperties> = {};
  #unsaved: Partial<QueueProperties> = {};
  #nameInMessages = "";

  /** @internal */
  static named(formatName: string, stored?: QueueDescription): MSMQQueueInfo {
    const info = new MSMQQueueInfo();
    info.FormatName = formatName;
    info.#stored = stored;
    return info;
  }

  /** @internal The name under which a message refers to the queue. */
  static nameInMessages(info: MSMQQueueInfo, manager: QueueManager, property: string): string {
    if (!info.#nameInMessages) {
      const element = manager.resolver.single(info.#requireName(), `the ${property} of a message`);
      info.#nameInMessages = manager.resolver.absolute(element);
    }
    return info.#nameInMessages;
  }

  #rename(form: QueueName["form"], text: string): void {
    this.#name = text ? { form, text } : null;
    this.#remember(undefined);
    this.#unsaved = { ...this.#assigned };
  }

  #remember(stored: QueueDescription | null | undefined): void {
    this.#stored = stored;
    this.#resolved = stored?.formatName ?? "";
    this.#nameInMessages = "";
  }

  #requireName(): QueueName {
    if (this.#name) return this.#name;
    throw illegalPathName("", "set PathName or FormatName first");
  }

  #load(): QueueDescription | null {
    if (this.#stored !== undefined || !this.#name) return this.#stored ?? null;
    try {
      const manager = currentManager();
      this.#remember(manager.queues.describe(this.#name, manager.caller));
    } catch (error) {
      if (!(error instanceof MSMQError && NOTHING_TO_LOAD.includes(error.code))) throw error;
      this.#stored = null;
    }
    return this.#stored ?? null;
  }

  #get<K extends keyof QueueProperties>(name: K): QueueProperties[K] {
    return this.#assigned[name] ?? (this.#load()?.record.properties ?? DEFAULT_QUEUE_PROPERTIES)[name];
  }

  #set(changes: Partial<QueueProperties>): void {
    Object.assign(this.#assigned, changes);
    Object.assign(this.#unsaved, changes);
  }

  /** `computer\name` or `computer\private$\name`, where `.` is this computer. Setting it clears FormatName. */
  get PathName(): string {
    if (this.#name?.form === "path") return this.#name.text;
    const stored = this.#load();
    return stored ? pathNameOf(stored.computer, stored.record) : "";
  }
  set PathName(value: string) {
    this.#rename("path", toText(value, "PathName"));
  }

  /** Such as `DIRECT=OS:.\private$\orders`. Setting it clears PathName. */
  get FormatName(): string {
    if (this.#name?.form === "format") return this.#name.text;
    return this.#resolved || (this.#load()?.formatName ?? "");
  }
  set FormatName(value: string) {
    this.#rename("format", toText(value, "FormatName"));
  }

  #publicQueue(code: ErrorCode, property: string): QueueDescription | null {
    const stored = this.#load();
    if (stored ? !isPrivate(stored.record) : !/private[$=]/i.test(this.#name?.text ?? "")) return stored;
    throw new MSMQError(
      code,
      `Only a public queue has a ${property}, and ${quote(this.#name?.text ?? "")} is private.`,
    );
  }

  /** A public queue's path, with its computer's name as the directory has it. */
  get PathNameDNS(): string {
    const stored = this.#publicQueue("MQ_ERROR_Q_DNS_PROPERTY_NOT_SUPPORTED", "PathNameDNS");
    return stored ? pathNameOf(stored.computer, stored.record) : "";
  }

  /** A public queue's place in the directory. */
  get ADsPath(): string {
    const stored = this.#publicQueue("MQ_ERROR_Q_ADS_PROPERTY_NOT_SUPPORTED", "ADsPath");
    return stored ? queueAdsPath(stored.computer, stored.record.name) : "";
  }

  /** A public queue's GUID, in braces. A private queue has the null GUID. */
  get QueueGuid(): string {
    return bracedGuid(this.#load()?.record.guid ?? NULL_GUID);
  }

  /** A GUID of your choosing, by which LookupQueue can find the queue. */
  get ServiceTypeGuid(): string {
    const text = this.#get("serviceType");
    const guid = parseAnyGuid(text);
    return guid ? bracedGuid(guid) : text;
  }
  set ServiceTypeGuid(value: string) {
    this.#set({ serviceType: toText(value, "ServiceTypeGuid") });
  }

  /** A description of up to 124 characters. */
  get Label(): string {
    return this.#get("label");
  }
  set Label(value: string) {
    this.#set({ label: toText(value, "Label") });
  }

  /** Whether the queue takes private messages: none (0), all kinds (1, the default) or only those (2). */
  get PrivLevel(): OrNumber<MQPRIVLEVEL> {
    return this.#get("privLevel");
  }
  set PrivLevel(value: OrNumber<MQPRIVLEVEL>) {
    this.#set({ privLevel: toLong(value, "PrivLevel") });
  }

  /** 1 copies each message that is received to the queue's journal. */
  get Journal(): OrNumber<MQJOURNAL> {
    return Number(this.#get("journal"));
  }
  set Journal(value: OrNumber<MQJOURNAL> | boolean) {
    this.#set({ journal: toLong(value, "Journal") !== 0 });
  }

  /** 1 refuses messages that are not authenticated. */
  get Authenticate(): OrNumber<MQAUTHENTICATE> {
    return Number(this.#get("authenticate"));
  }
  set Authenticate(value: OrNumber<MQAUTHENTICATE> | boolean) {
    this.#set({ authenticate: toLong(value, "Authenticate") !== 0 });
  }

  /** The most that the queue holds, in kilobytes; -1 is no limit. */
  get Quota(): number {
    return this.#get("quota");
  }
  set Quota(value: number) {
    this.#set({ quota: toLimit(value, "Quota") });
  }

  /** The most that the journal holds, in kilobytes; -1 is no limit. */
  get JournalQuota(): number {
    return this.#get("journalQuota");
  }
  set JournalQuota(value: number) {
    this.#set({ journalQuota: toLimit(value, "JournalQuota") });
  }

  /** Stored for a public queue. It never changes the order of messages. */
  get BasePriority(): number {
    return this.#get("basePriority");
  }
  set BasePriority(value: number) {
    this.#set({ basePriority: toRange(value, "BasePriority", -32768, 32767) });
  }

  /** `address:port` of the multicast group that the queue listens to; "" is none. */
  get MulticastAddress(): string {
    return this.#get("multicastAddress");
  }
  set MulticastAddress(value: string) {
    this.#set({ multicastAddress: toText(value, "MulticastAddress") });
  }

  /** When the queue was created, to the second. */
  get CreateTime(): Date {
    return new Date((this.#load()?.record.createdAt ?? 0) * 1000);
  }

  /** When the queue's properties last changed, to the second. */
  get ModifyTime(): Date {
    return new Date((this.#load()?.record.modifiedAt ?? 0) * 1000);
  }

  /** Whether the queue takes transactional messages, and only those. */
  get IsTransactional2(): boolean {
    return this.#load()?.record.transactional ?? false;
  }

  /** IsTransactional2 as 1 or 0. */
  get IsTransactional(): number {
    return Number(this.IsTransactional2);
  }

  /** Whether everyone may read the queue and its journal. */
  get IsWorldReadable2(): boolean {
    const stored = this.#load();
    return stored !== null && isWorldReadable(stored.record.security);
  }

  /** IsWorldReadable2 as 1 or 0. */
  get IsWorldReadable(): number {
    return Number(this.IsWorldReadable2);
  }

  /** Raises E_NOTIMPL, as in MSMQ. Use `getQueueSecurity` and `setQueueSecurity`. */
  get Security(): never {
    throw notImplemented("MSMQQueueInfo.Security");
  }
  set Security(_value: unknown) {
    throw notImplemented("MSMQQueueInfo.Security");
  }

  /** Creates the queue at PathName, with the properties set on this object. */
  Create(IsTransactional?: Flag, IsWorldReadable?: Flag): void;
  Create(named: { IsTransactional?: Flag; IsWorldReadable?: Flag }): void;
  Create(...args: unknown[]): void {
    const [isTransactional, isWorldReadable] = positional(args, methods.Create);
    if (this.#name?.form !== "path") throw illegalPathName(this.#name?.text ?? "", "Create needs PathName");
    const manager = currentManager();
    const queue = {
      transactional: toBoolean(isTransactional, "IsTransactional", false),
      worldReadable: toBoolean(isWorldReadable, "IsWorldReadable", false),
      properties: { ...DEFAULT_QUEUE_PROPERTIES, ...this.#stored?.record.properties, ...this.#assigned },
    };
    const created = manager.queues.create(this.#name.text, queue, manager.caller);
    this.#remember(created);
    this.#saved(created.record.properties);
  }

  /** What was set stays set, for the next queue that this object names, but reads as it was stored. */
  #saved(stored: QueueProperties): void {
    this.#assigned = Object.fromEntries(Object.entries(stored).filter(([name]) => name in this.#assigned));
    this.#unsaved = {};
  }

  /** Deletes the queue and its messages. The object keeps only its name. */
  Delete(): void {
    const manager = currentManager();
    manager.queues.delete(this.#requireName(), manager.caller);
    this.#remember(null);
    this.#assigned = {};
    this.#unsaved = {};
  }

  /** Opens the queue for sending (2), peeking (32) or receiving (1). ShareMode 1 keeps other receivers out. */
  Open(Access: OrNumber<MQACCESS>, ShareMode: OrNumber<MQSHARE>): MSMQQueue;
  Open(named: { Access: OrNumber<MQACCESS>; ShareMode: OrNumber<MQSHARE> }): MSMQQueue;
  Open(...args: unknown[]): MSMQQueue {
    const [givenAccess, givenShareMode] = positional(args, methods.Open);
    const access = toLong(givenAccess, "Access");
    const shareMode = toLong(givenShareMode, "ShareMode");
    const name = this.#requireName();
    checkAccessMode(name.text, access, shareMode);
    const manager = currentManager();
    const formatName = name.form === "path" ? manager.resolver.elements(name).map(printFormatName).join() : "";
    // A path can have come to mean a new queue.
    if (formatName !== this.#resolved && name.form === "path") this.#remember(undefined);
    const handle =
      access === MQ_SEND_ACCESS
        ? new Sender(manager, name)
        : openReader(manager, name, access, shareMode, manager.caller);
    this.#resolved = formatName;
    return MSMQQueue.opened({ info: this, name: name.text, access, shareMode, manager }, handle);
  }

  /** Loads the stored properties, and drops changes that were not saved. */
  Refresh(): void {
    const manager = currentManager();
    this.#remember(manager.queues.describe(this.#requireName(), manager.caller));
    this.#assigned = {};
    this.#unsaved = {};
  }

  /** Stores the properties that were set on this object, and leaves the others as they are. */
  Update(): void {
    const manager = currentManager();
    const updated = manager.queues.update(this.#requireName(), this.#unsaved, manager.caller);
    this.#remember(updated);
    this.#saved(updated.record.properties);
  }
}
