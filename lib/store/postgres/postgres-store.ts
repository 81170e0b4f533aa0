import { MSMQError } from "../../model/errors.js";
import { Bridge } from "../../platform/bridge.js";
import type { SharedStore } from "../shared.js";
import type {
  Batch,
  Entry,
  Key,
  Outcome,
  QueueId,
  Row,
  RowGuard,
  Seek,
  Store,
  StoreView,
  TakeMode,
  Usage,
} from "../store.js";
import { type Address, UNREACHABLE } from "./address.js";
import type { Backend, BackendSetup, View } from "./backend.js";
import { type Found, Gatherer, unpackTaken } from "./gatherer.js";
import { News } from "./news.js";
import { BatchPacker, type PackedOutcome } from "./packed-batch.js";
import { type PackedEntries, unpackEntries } from "./packed-entries.js";

/** Stores that have a connection. They say goodbye at exit, so that others need not wait to see if they come back. */
const connected = new Set<Store>();
process.on("exit", () => {
  for (const store of connected) store.close();
});

function toOutcome(batch: Batch, outcome: PackedOutcome): Outcome {
  return typeof outcome === "number" ? (batch.limits[outcome] ?? "conflict") : outcome;
}

function toEntry(found: PackedEntries): Entry | null {
  return unpackEntries(found)[0] ?? null;
}

interface Thread {
  readonly bridge: Bridge<Backend>;
  readonly gatherer: Gatherer;
}

/** The caller's side of the store. The connection lives in a thread of its own, which starts on first use. */
export class PostgresStore implements SharedStore {
  readonly location: string;
  /** A wrong URL is kept as the error that every call throws. */
  readonly #address: Address | MSMQError;
  readonly #news = new News();
  readonly #now = this.#view(null);
  readonly #emptyAsOf = new Map<string, number>();
  #started: Thread | null = null;
  #closed = false;
  #lastId = 0;
  /** The tenure when a take last gave "conflict", and so made its caller look. */
  #toldTenure = 0;
  /** The last wait, if nothing ended it. Its token is still good, and giving it again tells the caller so. */
  #quiet: { readonly queue: QueueId; readonly token: number } | null = null;

  constructor(address: Address | MSMQError) {
    this.#address = address;
    this.location = address instanceof MSMQError ? "a PostgreSQL URL that is not valid" : address.location;
  }

  get #bridge(): Bridge<Backend> {
    const { bridge, gatherer } = this.#thread;
    gatherer.flush();
    return bridge;
  }

  get #thread(): Thread {
    if (this.#started) return this.#started;
    const address = this.#address;
    if (address instanceof MSMQError) throw address;
    const data: BackendSetup = { address, newsMemory: this.#news.memory };
    const module = new URL("backend.js", import.meta.url);
    const bridge = new Bridge<Backend>({ module, data, subject: this.location, lostCode: UNREACHABLE[address.role] });
    this.#started = { bridge, gatherer: new Gatherer(bridge) };
    if (this.#closed) bridge.close();
    else connected.add(this);
    return this.#started;
  }

  /** Connects now, and closes the store if that fails. */
  connect(): this {
    try {
      this.#bridge.call("open");
      this.#toldTenure = this.tenure;
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get tenure(): number {
    return this.#news.tenure;
  }

  peek(queue: QueueId, seek: Seek, key: Key): Entry | null {
    return toEntry(this.#bridge.call("peek", queue, seek, key));
  }

  async peekAsync(queue: QueueId, seek: Seek, key: Key): Promise<Entry | null> {
    return toEntry(await this.#bridge.callAsync("peek", queue, seek, key));
  }

  take(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Found {
    for (;;) {
      const taken = this.#bridge.call("take", { queue, seek, key, mode, guard, tenure: this.#toldTenure }, 1);
      const found = unpackTaken(taken)[0] ?? taken.rest;
      if (found !== "ask again") return this.#told(found);
    }
  }

  async takeAsync(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Promise<Found> {
    return this.#told(await this.#thread.gatherer.take({ queue, seek, key, mode, guard, tenure: this.#toldTenure }));
  }

  scan(queue: QueueId, key: Key, limit: number): Entry[] {
    return this.#now.scan(queue, key, limit);
  }

  due(now: number, limit: number): Entry[] {
    return unpackEntries(this.#bridge.call("due", now, limit));
  }

  nextExpiry(): number {
    return this.#news.nextExpiry;
  }

  adoptOrphans(limit: number): Entry[] {
    return this.#news.orphans ? unpackEntries(this.#bridge.call("adopt", limit)) : [];
  }

  commit(batch: Batch): Outcome {
    return toOutcome(batch, this.#bridge.call("commit", new BatchPacker(batch).finish()));
  }

  async commitAsync(batch: Batch): Promise<Outcome> {
    return toOutcome(batch, await this.#thread.gatherer.commit(batch));
  }

  async flush(): Promise<void> {
    await this.commitAsync({ operations: [], guards: [], limits: [], durable: true });
  }

  row(table: string, key: string): Row | null {
    return this.#now.row(table, key);
  }

  rows(table: string, prefix?: string): Row[] {
    return this.#now.rows(table, prefix);
  }

  mayHaveRows(table: string, prefix = ""): boolean {
    const name = `${table}\0${prefix}`;
    const changes = this.#news.tableChanges;
    if (this.#emptyAsOf.get(name) === changes) return false;
    try {
      this.#bridge.call("watchTable", table);
      if (this.rows(table, prefix).length > 0) return true;
    } catch (error) {
      if (error instanceof MSMQError) return true;
      throw error;
    }
    this.#emptyAsOf.set(name, changes);
    return false;
  }

  usage(queue?: QueueId): Usage {
    return this.#bridge.call("usage", queue);
  }

  usageByQueue(): Map<QueueId, Usage> {
    return this.#now.usageByQueue();
  }

  reserve(counter: string, count: number): number {
    return this.#bridge.call("reserve", counter, count);
  }

  token(queue: QueueId): number {
    return this.#quiet?.queue === queue ? this.#quiet.token : this.#news.clock;
  }

  wait(queue: QueueId, token: number, timeoutMs: number): void {
    const changed = this.#bridge.call("wait", ++this.#lastId, queue, token, timeoutMs);
    this.#quiet = changed ? null : { queue, token };
  }

  async changed(queue: QueueId, token: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted || this.#closed) return;
    const id = ++this.#lastId;
    // A bridge that cannot take the cancellation fails the wait too.
    const cancel = (): void => void this.#bridge.callAsync("cancelWait", id).catch(() => {});
    signal.addEventListener("abort", cancel);
    try {
      await this.#bridge.callAsync("wait", id, queue, token, null);
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#quiet = null;
    }
  }

  async snapshot<T>(read: (view: StoreView) => Promise<T>): Promise<T> {
    const id = ++this.#lastId;
    try {
      this.#bridge.call("beginSnapshot", id);
      return await read(this.#view(id));
    } finally {
      if (!this.#closed) this.#bridge.call("endSnapshot", id);
    }
  }

  tidy(): void {
    this.#bridge.call("tidy");
  }

  close(): void {
    this.#closed = true;
    if (!connected.delete(this)) return;
    try {
      this.#bridge.call("close");
    } catch (error) {
      // A thread that is already lost has taken its connection with it.
      if (!(error instanceof MSMQError)) throw error;
    } finally {
      this.#bridge.close();
    }
  }

  #told(found: Found): Found {
    if (found === "conflict") this.#toldTenure = this.tenure;
    return found;
  }

  #view(view: View): StoreView {
    return {
      scan: (queue, key, limit) => unpackEntries(this.#bridge.call("scan", view, queue, key, limit)),
      row: (table, key) => this.#bridge.call("rows", view, { table, key, isPrefix: false })[0] ?? null,
      rows: (table, key = "") => this.#bridge.call("rows", view, { table, key, isPrefix: true }),
      usageByQueue: () => this.#bridge.call("usageByQueue", view),
    };
  }
}
