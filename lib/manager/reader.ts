// An open queue of this computer, for peeking and receiving (READ, LOOKUP).
import { MSMQError, quote } from "../model/errors.js";
import { subqueueNameFault } from "../model/format-name.js";
import {
  BEFORE_FIRST,
  type Entry,
  type Key,
  type QueueId,
  type RowGuard,
  type Seek,
  type TakeMode,
} from "../store/store.js";
import { deliverIfUnknown } from "../store/unconfirmed.js";
import { Cursor } from "./cursor.js";
import type { KnownQueue } from "./definitions.js";
import { empty, purgeFailure } from "./emptying.js";
import type { QueueManager } from "./manager.js";
import { reveal } from "./protection.js";
import { roleOf } from "./queue-ids.js";
import type { Delivery, QueueReader, ReadRequest } from "./reading.js";
import { unsupportedName } from "./resolver.js";
import { Transaction } from "./transaction.js";
import { awaitEnd, cancelled, endWaits, WaitingLine, waitForChange, waitsOn } from "./waiting.js";

export interface Source {
  readonly id: QueueId;
  readonly name: string;
  /** The queue that this one is, or is the journal or a subqueue of. */
  readonly queue: KnownQueue | null;
  readonly transactional: boolean;
  readonly mayReceive: boolean;
}

type Found = Entry | null | "conflict";

export class Reader implements QueueReader {
  readonly #manager: QueueManager;
  readonly #source: Source;
  /** The queue whose journal and acknowledgments follow a receive from here. */
  readonly #home: KnownQueue | null;
  readonly #cursor: Cursor;
  readonly #waits = new Set<AbortController>();
  #release: (() => void) | null;

  constructor(manager: QueueManager, source: Source, release: () => void) {
    this.#manager = manager;
    this.#source = source;
    this.#home = roleOf(source.id) === "journal" ? null : source.queue;
    this.#cursor = new Cursor(manager.store, source.id, source.name);
    this.#release = release;
  }

  get source(): Source {
    return this.#source;
  }

  read(request: ReadRequest, transaction: Transaction | null): Delivery | null {
    const start = this.#begin(request, transaction);
    const { store } = this.#manager;
    for (let token: number | undefined; ; token = store.token(this.#source.id)) {
      const delivery = this.#attempt(request, transaction);
      if (delivery) return delivery;
      const waitMs = this.#missed(request, start + request.timeoutMs);
      if (waitMs === null) return null;
      if (token !== undefined && waitMs > 0) waitForChange(this.#manager, this.#source.id, token, waitMs);
    }
  }

  async readAsync(
    request: ReadRequest,
    transaction: Transaction | null,
    signal?: AbortSignal,
  ): Promise<Delivery | null> {
    this.#assertWanted(transaction, signal);
    const start = this.#begin(request, transaction);
    const { store } = this.#manager;
    const { position } = request;
    const { id } = this.#source;
    let line: WaitingLine | undefined;
    try {
      for (let token: number | undefined; ; token = store.token(id)) {
        const delivery =
          position === "current" || position === "next"
            ? this.#attempt(request, transaction)
            : await this.#findAsync(position, request.key, request, transaction);
        if (delivery) return delivery;
        this.#assertWanted(transaction, signal);
        const waitMs = this.#missed(request, start + request.timeoutMs);
        if (waitMs === null) return null;
        if (token === undefined || waitMs === 0) continue;
        const since = token;
        const groups = signal ? [this.#waits, waitsOn(signal)] : [this.#waits];
        if (request.action !== "peek" && position === "after" && request.key === BEFORE_FIRST) {
          line ??= WaitingLine.join(store, id);
          await line.wait(since, waitMs, groups);
        } else await awaitEnd(waitMs, groups, (ended) => store.changed(id, since, ended));
        this.#assertWanted(transaction, signal);
      }
    } finally {
      line?.leave();
    }
  }

  #assertWanted(transaction: Transaction | null, signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    if (!this.#release) throw cancelled(`The queue ${quote(this.#source.name)} was closed during the read`);
    this.#manager.assertOpen();
    transaction?.assertActive();
  }

  /** Checks the request, and gives the time. */
  #begin(request: ReadRequest, transaction: Transaction | null): number {
    if (request.action !== "peek") this.#checkReceive(transaction);
    const now = this.#manager.enter();
    this.#source.queue?.assertNotDeleted();
    if (request.position === "next") this.#cursor.advance();
    return now;
  }

  #checkReceive(transaction: Transaction | null): void {
    const { name, mayReceive, transactional } = this.#source;
    if (!mayReceive) {
      throw new MSMQError(
        "MQ_ERROR_ACCESS_DENIED",
        `The queue ${quote(name)} is open for peeking. Open it with MQ_RECEIVE_ACCESS.`,
      );
    }
    if (!transaction) return;
    transaction.join(this.#manager);
    if (!transactional && transaction.kind !== "anyQueue") {
      throw new MSMQError(
        "MQ_ERROR_TRANSACTION_USAGE",
        `The queue ${quote(name)} is not transactional. Receive from it with MQ_NO_TRANSACTION.`,
      );
    }
  }

  /** How long to wait before the next look: 0 for not at all, null if the time is up. */
  #missed({ action }: ReadRequest, deadline: number): number | null {
    // A take has just checked its guard, which another read on this handle may have renewed after a deletion.
    if (action === "peek") this.#source.queue?.reload();
    this.#source.queue?.assertNotDeleted();
    if (this.#manager.chores.returnOrphans()) return 0;
    const left = deadline - Date.now();
    return left > 0 ? left : null;
  }

  #checkQueue(): void {
    this.#source.queue?.reload();
    this.#source.queue?.assertNotDeleted();
  }

  #attempt(request: ReadRequest, transaction: Transaction | null): Delivery | null {
    const { position } = request;
    if (position !== "current" && position !== "next") return this.#find(position, request.key, request, transaction);
    try {
      return this.#cursor.current(
        (seek, key) => this.#find(seek, key, request, transaction),
        request.action !== "peek",
      );
    } catch (error) {
      this.#checkQueue();
      throw error;
    }
  }

  get #guard(): RowGuard | null {
    this.#manager.handles.reassert(this.#source.id, this.#source.name);
    return this.#source.queue?.guard ?? null;
  }

  #takeMode({ action }: ReadRequest, transaction: Transaction | null): TakeMode {
    if (transaction) return action === "receiveAllowPeek" ? "claimPeekable" : "claim";
    return this.#home?.definition.properties.journal ? "claim" : "remove";
  }

  #find(seek: Seek, from: Key, request: ReadRequest, transaction: Transaction | null): Delivery | null {
    const { store } = this.#manager;
    const { id } = this.#source;
    for (let key: Key | null = from; key !== null; ) {
      const found: Found =
        request.action === "peek"
          ? store.peek(id, seek, key)
          : store.take(id, seek, key, this.#takeMode(request, transaction), this.#guard);
      if (!this.#isUsable(found, request)) key = this.#nextTry(found, seek, key, request);
      else if (found.state === "removed") return found;
      else if (request.action === "peek") return reveal(this.#manager, found, request.wantBody);
      else if (transaction) return transaction.receive(this.#home, found, request.wantBody);
      else {
        const holder = Transaction.implicit(this.#manager);
        const delivery = holder.receive(this.#home, found, request.wantBody);
        try {
          holder.commit();
        } catch (error) {
          deliverIfUnknown(error);
        }
        return delivery;
      }
    }
    return null;
  }

  async #findAsync(
    seek: Seek,
    from: Key,
    request: ReadRequest,
    transaction: Transaction | null,
  ): Promise<Delivery | null> {
    const { store } = this.#manager;
    const { id } = this.#source;
    for (let key: Key | null = from; key !== null; ) {
      const found: Found = await (request.action === "peek"
        ? store.peekAsync(id, seek, key)
        : store.takeAsync(id, seek, key, this.#takeMode(request, transaction), this.#guard));
      if (!this.#isUsable(found, request)) key = this.#nextTry(found, seek, key, request);
      else if (found.state === "removed") return found;
      else if (request.action === "peek") return reveal(this.#manager, found, request.wantBody);
      else if (transaction) return transaction.receive(this.#home, found, request.wantBody);
      else {
        const holder = Transaction.implicit(this.#manager);
        const delivery = holder.receive(this.#home, found, request.wantBody);
        await holder.commitAsync().catch(deliverIfUnknown);
        return delivery;
      }
    }
    return null;
  }

  #isUsable(found: Found, request: ReadRequest): found is Entry {
    if (found === null || found === "conflict") return false;
    if (found.expiresAt === Number.POSITIVE_INFINITY || found.state === "removed") return true;
    // A message that another's transaction has locked does not expire (TIME-7).
    return found.expiresAt > Date.now() || (request.action === "peek" && found.state === "claimed");
  }

  /** Where to look again after a conflict or an expired message; null for nowhere. */
  #nextTry(found: Found, seek: Seek, key: Key, request: ReadRequest): Key | null {
    if (found === null) return null;
    if (found === "conflict") {
      this.#checkQueue();
      return key;
    }
    if (request.action !== "peek") Transaction.putBack(this.#manager, found);
    this.#manager.chores.expireAll();
    return seek === "at" ? null : found.key;
  }

  move(key: Key, subqueue: string, transaction: Transaction | null): boolean {
    const request = { position: "at", key, action: "receive", wantBody: false, timeoutMs: 0 } as const;
    this.#begin(request, transaction);
    const { name } = this.#source;
    if (!this.#home) throw unsupportedName(name, "moved from", "only queues and their subqueues can");
    const fault = subqueue && subqueueNameFault(subqueue);
    if (fault) throw new MSMQError("MQ_ERROR_ILLEGAL_FORMATNAME", `No message of ${quote(name)} was moved: ${fault}.`);
    const holder = transaction ?? Transaction.implicit(this.#manager);
    this.#find("at", key, request, holder);
    const moved = holder.divert(this.#source.id, key, subqueue.toLowerCase());
    if (!transaction) holder.commit();
    return moved;
  }

  reset(): void {
    this.#manager.assertOpen();
    this.#cursor.reset();
  }

  purge(): void {
    this.#checkReceive(null);
    this.#manager.enter();
    this.#checkQueue();
    empty(this.#manager, this.#source.id, purgeFailure(this.#source.id));
  }

  close(): void {
    const release = this.#release;
    this.#release = null;
    endWaits(this.#waits);
    release?.();
  }
}
