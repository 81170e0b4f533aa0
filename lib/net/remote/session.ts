// One client's handles and transactions on this computer. Every rule is the manager's.
import { LocalAdministration } from "../../manager/administration.js";
import type { QueueManager } from "../../manager/manager.js";
import { openReader } from "../../manager/opening.js";
import type { Reader } from "../../manager/reader.js";
import type { QueueName } from "../../manager/resolver.js";
import { Transaction } from "../../manager/transaction.js";
import { cancelled } from "../../manager/waiting.js";
import { MQ_SEND_ACCESS } from "../../model/constants.js";
import { MSMQError } from "../../model/errors.js";
import { type FormatName, parseFormatNames, printFormatName } from "../../model/format-name.js";
import { parsePathName, printPathName } from "../../model/path-name.js";
import type { Caller } from "../../security/identity.js";
import type { Call, CallOf, TransactionReference } from "./calls.js";
import type { RemoteLimits } from "./limits.js";
import { type Recipient, readPaced } from "./pacing.js";

/** What all sessions share. */
export interface Host {
  readonly manager: QueueManager;
  readonly limits: RemoteLimits;
  claimedBytes: number;
}

interface Hold {
  readonly transaction: Transaction;
  /** What it has added to the host's count. */
  bytes: number;
  calls: number;
}

function overLimit(cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_INSUFFICIENT_RESOURCES", `${cause}, which is the limit.`);
}

export class Session {
  readonly #administration: LocalAdministration;
  readonly #handles = new Map<number, Reader>();
  readonly #holds = new Map<number, Hold>();
  readonly #reads = new Map<number, { readonly call: CallOf<"read">; readonly wait: AbortController }>();

  constructor(
    private readonly host: Host,
    private readonly caller: Caller,
  ) {
    this.#administration = new LocalAdministration(host.manager, caller);
  }

  /** The result, or a promise of it. A read has `read` instead. */
  answer(call: Exclude<Call, { method: "read" }>): unknown {
    const administration = this.#administration;
    switch (call.method) {
      case "commit":
        return this.#end(call.transaction)?.commitAsync();
      case "abort":
        return this.#end(call.transaction)?.abort();
      case "cancel":
        return this.#reads.get(call.read)?.wait.abort(cancelled("The read was cancelled"));
      case "ping":
        return null;
      case "open":
        return this.#open(call);
      case "move":
        return this.#within(call.transaction, (held) => this.#handle(call.handle).move(call.key, call.subqueue, held));
      case "reset":
      case "purge":
        return this.#handle(call.handle)[call.method]();
      case "close":
        return this.#close(call.handle);
      case "queueStatus":
        return administration.queueStatus(this.#ownName({ form: call.form, text: call.name }, call.calledAs));
      case "command":
        return administration.command(call.name, call.command);
      case "setConnected":
        return administration.setConnected(call.connected);
      default:
        return administration[call.method]();
    }
  }

  /** The client may know this computer by a name or an address that it does not know itself by. */
  #ownName({ form, text }: QueueName, calledAs: string): QueueName {
    const own = <T extends { readonly computer: string }>(named: T): T =>
      named.computer.toLowerCase() === calledAs.toLowerCase()
        ? { ...named, computer: this.host.manager.computer.name }
        : named;
    if (form === "path") return { form, text: printPathName(own(parsePathName(text))) };
    const rename = (name: FormatName): FormatName => {
      if (name.kind === "system") return { ...own(name), protocol: "OS" };
      if (name.kind !== "direct") return name;
      const path = own(name.path);
      return path === name.path ? name : { ...name, protocol: "OS", path };
    };
    return { form, text: parseFormatNames(text).map(rename).map(printFormatName).join(",") };
  }

  #open({ handle, name, calledAs, access, shareMode }: CallOf<"open">): void {
    const { manager, limits } = this.host;
    if (this.#handles.size >= limits.handles) throw overLimit(`This connection has ${limits.handles} queues open`);
    if (this.#handles.has(handle)) throw new MSMQError("MQ_ERROR_INVALID_HANDLE", `The handle ${handle} is in use.`);
    if (access === MQ_SEND_ACCESS) throw new MSMQError("MQ_ERROR_UNSUPPORTED_ACCESS_MODE", "This port is for reading.");
    const own = this.#ownName({ form: "format", text: name }, calledAs);
    // Only this computer's own user is led on to other computers' queues.
    this.#handles.set(handle, openReader(manager, own, access, shareMode, this.caller) as Reader);
  }

  #close(handle: number): void {
    const reader = this.#handle(handle);
    this.#handles.delete(handle);
    this.#endReads(
      (call) => call.handle === handle,
      () => cancelled("The queue was closed during the read"),
    );
    reader.close();
  }

  #endReads(which: (call: CallOf<"read">) => boolean, reason: () => MSMQError): void {
    for (const { call, wait } of this.#reads.values()) if (which(call)) wait.abort(reason());
  }

  #handle(handle: number): Reader {
    const reader = this.#handles.get(handle);
    if (!reader) throw new MSMQError("MQ_ERROR_INVALID_HANDLE", `The handle ${handle} is not open.`);
    return reader;
  }

  /** False if the time runs out. */
  async read(call: CallOf<"read">, recipient: Recipient): Promise<boolean> {
    const { reads } = this.host.limits;
    if (this.#reads.size >= reads) throw overLimit(`This connection has ${reads} reads waiting`);
    if (this.#reads.has(call.read)) throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", `Read ${call.read} is waiting.`);
    if (call.action !== "peek" && !call.transaction) {
      throw new MSMQError("MQ_ERROR_TRANSACTION_USAGE", "A remote receive must be confirmed by a commit.");
    }
    const reader = this.#handle(call.handle);
    const request = { ...call, timeoutMs: call.timeoutMs ?? Number.POSITIVE_INFINITY };
    const wait = new AbortController();
    const read = { store: this.host.manager.store, reader, request, signal: wait.signal, recipient };
    this.#reads.set(call.read, { call, wait });
    try {
      return await this.#within(call.transaction, (held) => readPaced(read, held));
    } finally {
      this.#reads.delete(call.read);
    }
  }

  /** A transaction begins with its first use, and is forgotten while it holds nothing. */
  async #within<T>(reference: TransactionReference, work: (held: Transaction | null) => T | Promise<T>): Promise<T> {
    if (!reference) return work(null);
    const { host } = this;
    const { claimedBytes, transactions } = host.limits;
    const tooMuch = () => overLimit(`Remote transactions hold ${claimedBytes} bytes of messages`);
    if (host.claimedBytes >= claimedBytes) throw tooMuch();
    const hold = this.#holds.get(reference.id) ?? { transaction: new Transaction(reference.kind), bytes: 0, calls: 0 };
    if (!this.#holds.has(reference.id) && this.#holds.size >= transactions) {
      throw overLimit(`This connection has ${transactions} transactions open`);
    }
    this.#holds.set(reference.id, hold);
    hold.calls++;
    try {
      return await work(hold.transaction);
    } finally {
      hold.calls--;
      if (hold.transaction.isActive) {
        host.claimedBytes += hold.transaction.bytes - hold.bytes;
        hold.bytes = hold.transaction.bytes;
        if (hold.bytes === 0 && hold.calls === 0) this.#holds.delete(reference.id);
        if (host.claimedBytes >= claimedBytes) this.#endReads(({ action }) => action !== "peek", tooMuch);
      }
    }
  }

  #end(id: number): Transaction | undefined {
    const hold = this.#holds.get(id);
    this.#holds.delete(id);
    this.host.claimedBytes -= hold?.bytes ?? 0;
    return hold?.transaction;
  }

  /** Returns what the client had claimed. */
  close(): void {
    const { chores } = this.host.manager;
    // Handles first, or this session's own waiting reads would take the messages again.
    for (const handle of this.#handles.keys()) chores.quietly(() => this.#close(handle));
    for (const id of this.#holds.keys()) chores.quietly(() => this.#end(id)?.abort());
  }
}
