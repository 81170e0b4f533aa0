// The part of the PostgreSQL store that runs behind the bridge.
import { setTimeout as sleep } from "node:timers/promises";
import { ANY_QUEUE, type Key, LIST_BYTES, type QueueId, type Row, type Seek, type Usage } from "../store.js";
import type { Address } from "./address.js";
import { Asides } from "./asides.js";
import { Lane } from "./lane.js";
import { News } from "./news.js";
import type { PackedBatch, PackedOutcome } from "./packed-batch.js";
import { type PackedEntries, packEntries, parseListing } from "./packed-entries.js";
import * as reads from "./reads.js";
import { type Request, type Response, Session } from "./session.js";
import { type Take, type Taken, Takes } from "./takes.js";
import { Watches } from "./watches.js";

export interface BackendSetup {
  readonly address: Address;
  readonly newsMemory: SharedArrayBuffer;
}

/** Names an open snapshot, or with null the store as it is now. */
export type View = number | null;

const PULSE_MS = 1000;
const VERDICT_POLL_MS = 50;

export class Backend {
  readonly #asides: Asides;
  readonly #news: News;
  readonly #session: Session;
  readonly #takes: Takes;
  readonly #lane: Lane;
  readonly #watches = new Watches(async (queue) => {
    const action = queue === ANY_QUEUE ? "watch all" : "watch";
    return (await this.#write<{ changed: number }>({ action, args: { queue } })).answer.changed;
  });
  readonly #waits = new Map<number, () => void>();
  #closing = false;

  constructor({ address, newsMemory }: BackendSetup) {
    this.#asides = new Asides(address);
    this.#news = new News(newsMemory);
    this.#session = new Session(address, {
      heard: (notice) => this.#hear(notice),
      attached: (news, tenure) => {
        this.#news.restart(news.split(" "), tenure);
        this.#watches.fireAll();
      },
    });
    this.#takes = new Takes(this.#session);
    this.#lane = new Lane(this.#session, this.#takes);
    void this.#keepPulse();
  }

  async open(): Promise<void> {
    await this.#session.ready();
  }

  commit(batch: PackedBatch): Promise<PackedOutcome> {
    return this.#lane.commit(batch);
  }

  async take(take: Take, count: number): Promise<Taken<PackedEntries>> {
    const taken = await this.#lane.take(take, count);
    return { ...taken, entries: packEntries(taken.entries) };
  }

  async peek(queue: QueueId, seek: Seek, key: Key): Promise<PackedEntries> {
    return packEntries(await this.#read(null, reads.peek(queue, seek, key)));
  }

  async scan(view: View, queue: QueueId, key: Key, limit: number): Promise<PackedEntries> {
    return packEntries(await this.#read(view, reads.scan(queue, key, limit)));
  }

  /** This and `adopt` are housekeeping, which can wait for the server without making its caller wait. */
  async due(now: number, limit: number): Promise<PackedEntries> {
    if (!this.#session.connected) return packEntries([]);
    if (this.#news.nextExpiry <= now) await this.#write({ action: "find expiry" });
    return packEntries(await this.#read(null, reads.due(now, limit)));
  }

  usage(queue?: QueueId): Promise<Usage> {
    return this.#read(null, reads.usage(queue));
  }

  usageByQueue(view: View): Promise<Map<QueueId, Usage>> {
    return this.#read(view, reads.usageByQueue);
  }

  /** A row whose owner is missing is neither there nor gone until the owner is back or dead, so this waits to see. */
  async rows(view: View, query: reads.RowQuery): Promise<Row[]> {
    for (;;) {
      const { found, inDoubt } = await this.#read(view, reads.rows(query, view === null ? this.#session.owner : null));
      if (!inDoubt) return found;
      await this.#write({ action: "reap" });
      await sleep(VERDICT_POLL_MS);
    }
  }

  async watchTable(table: string): Promise<void> {
    await this.#write({ action: "watch table", args: { table } });
  }

  async adopt(count: number): Promise<PackedEntries> {
    if (!this.#session.connected) return packEntries([]);
    const args = { count: Math.min(count, Number.MAX_SAFE_INTEGER), maxBytes: LIST_BYTES };
    return packEntries(parseListing((await this.#write({ action: "adopt", args })).listing));
  }

  async reserve(counter: string, count: number): Promise<number> {
    const { answer } = await this.#write<{ last: number }>({
      action: "reserve",
      args: { counter, count },
      synced: true,
    });
    return answer.last - count + 1;
  }

  /** Resolves to whether the queue may have changed; to false if the time ran out or the wait was cancelled. */
  wait(id: number, queue: QueueId, token: number, timeoutMs: number | null): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    let stop: () => void;
    return new Promise<boolean>((resolve) => {
      this.#waits.set(id, () => resolve(false));
      if (timeoutMs !== null) timer = setTimeout(resolve, timeoutMs, false);
      stop = this.#watches.add(queue, token, () => resolve(true));
    }).finally(() => {
      this.#waits.delete(id);
      clearTimeout(timer);
      stop();
    });
  }

  cancelWait(id: number): void {
    this.#waits.get(id)?.();
  }

  async beginSnapshot(view: number): Promise<void> {
    await this.#write({ action: "reap" });
    await this.#asides.beginSnapshot(view);
  }

  endSnapshot(view: number): Promise<void> {
    return this.#asides.endSnapshot(view);
  }

  async tidy(): Promise<void> {
    await this.#write({ action: "tidy" });
    await this.#asides.vacuum();
  }

  /** If the server is away, it finds out for itself that this owner has gone. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#session.stopWaiting();
    for (const cancel of this.#waits.values()) cancel();
    const leave = async (): Promise<void> => {
      if (this.#session.connected) await this.#session.write({ action: "leave" });
    };
    await this.#lane.run(leave).catch(() => {});
    await this.#session.close();
  }

  #hear(notice: string): void {
    const [topic, ...words] = notice.split(" ");
    if (topic === "news") this.#news.update(words);
    if (topic === "tables") this.#news.noteTableChange();
    if (topic !== "queue") return;
    this.#news.advanceTo(Number(words[1]));
    this.#watches.fire(Number(words[0]));
  }

  /** Keeps the session's lease, proves that the server is there, and notices owners that are not. */
  async #keepPulse(): Promise<void> {
    for (await sleep(PULSE_MS); !this.#closing; await sleep(PULSE_MS)) {
      this.#takes.readAhead.forgetIdle();
      if (!this.#session.connected) continue;
      const beat = async (): Promise<void> => {
        const [pulse] = await this.#session.read(reads.pulse(this.#session.owner));
        if (pulse) this.#hear(`news ${pulse.news}`);
        if (pulse?.missing) await this.#session.write({ action: "reap" });
      };
      await this.#lane.run(beat).catch(() => {});
    }
  }

  #write<Answer>(request: Request): Promise<Response<Answer>> {
    return this.#lane.run(() => this.#session.write<Answer>(request));
  }

  #read<T>(view: View, query: reads.Read<T>): Promise<T> {
    return view === null ? this.#lane.run(() => this.#session.read(query)) : this.#asides.read(view, query);
  }
}

export default (setup: BackendSetup): Backend => new Backend(setup);
