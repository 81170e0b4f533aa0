import { randomInt } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type pg from "pg";
import { type MSMQError, UnknownOutcome } from "../../model/errors.js";
import type { Address } from "./address.js";
import { connect, failure, isPassing, LEASE_MS, Silence, socketOf, unreachable } from "./connection.js";
import { migrate } from "./migrate.js";

export interface Request {
  /** One of the cases of the `write` procedure. */
  readonly action: string;
  readonly args?: unknown;
  readonly blob?: Buffer;
  readonly synced?: boolean;
  /** Whether a caller must be told if its outcome is unknown, since attaching again does not undo it. */
  readonly isFinal?: boolean;
  /** If given, the request is sent only during this tenure, and otherwise fails with Lapsed. */
  readonly tenure?: number;
}

/** A number is the index of a broken limit. */
export interface Verdict {
  readonly refused?: "conflict" | number;
}

export interface Response<Answer> {
  readonly answer: Answer;
  readonly listing: string | null;
}

export interface SessionEvents {
  /** A notification from the schema's channel, or the news that came with a reply. */
  heard(notice: string): void;
  /** There is a new connection. Notifications may have been missed. */
  attached(news: string, tenure: number): void;
}

export class Lapsed extends Error {}

/** What the server knows of this owner's last write. No request means that it does not know the owner. */
interface LastWrite {
  readonly request: number | null;
  readonly reply: unknown;
  readonly tenure: number;
}

const SHORTEST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;
/** The slowest link that a batch is expected to cross, and the size that is first tried as if the link were fast. */
const BYTES_PER_MS = 100;
const QUICK_BYTES = 8 * 1024 * 1024;

/** One owner's connection, made again whenever it breaks. Takes one call at a time, and applies a write only once. */
export class Session {
  readonly owner = randomInt(1, 2 ** 48);
  readonly #address: Address;
  readonly #events: SessionEvents;
  #client: pg.Client | null = null;
  /** Settles when there is a connection again, or when callers should stop waiting for one. */
  #recovery: Promise<void> | null = null;
  #lastError: unknown;
  #lastWrite: LastWrite = { request: null, reply: null, tenure: 0 };
  #sent = 0;
  #answered = 0;
  #patienceMs = 0;
  #closed = false;
  /** Whether a caller was told of a failure, and so may have lost track of its claims. */
  gaveUp = false;

  constructor(address: Address, events: SessionEvents) {
    this.#address = address;
    this.#events = events;
    this.#recover(false);
  }

  get connected(): boolean {
    return this.#client !== null;
  }

  /** Runs a query that changes nothing, again if need be. */
  async read<T>(query: (client: pg.Client) => Promise<T>): Promise<T> {
    for (const start = performance.now(); ; ) {
      const client = this.#client ?? (await this.ready());
      try {
        return await query(client);
      } catch (error) {
        if (isPassing(error)) this.#drop(client, error);
        if (!this.#mayRetry(error, start)) throw failure(this.#address, error);
      }
    }
  }

  async write<Answer = Verdict>(request: Request): Promise<Response<Answer>> {
    const start = performance.now();
    const bytes = request.blob?.length ?? 0;
    for (let isRetry = false; ; isRetry = true) {
      const client = this.#client ?? (await this.ready());
      if (request.tenure !== undefined && request.tenure !== this.#lastWrite.tenure) throw new Lapsed();
      const number = ++this.#sent;
      try {
        // To both ends, a long upload looks like silence.
        const extraMs = isRetry || bytes > QUICK_BYTES ? Math.floor(bytes / BYTES_PER_MS) : 0;
        if (extraMs > 0) await this.#allowSilence(client, extraMs);
        const { news, ...response } = await this.#send<Answer>(client, number, request);
        if (extraMs > 0) await this.#allowSilence(client, 0);
        this.#answered = number;
        this.#events.heard(`news ${news}`);
        return response;
      } catch (error) {
        // Even the server's own error may have come after the commit, so always ask what happened.
        this.#drop(client, error);
        await this.#recovery;
        if (!this.#client || this.#lastWrite.request === null) throw this.#unknown(request);
        this.#answered = number;
        if (this.#lastWrite.request === number) return { answer: this.#lastWrite.reply as Answer, listing: null };
        if (!this.#mayRetry(error, start)) throw failure(this.#address, error);
      }
    }
  }

  async ready(): Promise<pg.Client> {
    await this.#recovery;
    if (this.#client) return this.#client;
    this.gaveUp = true;
    throw unreachable(this.#address, this.#lastError);
  }

  /** From now on, a lost connection gets one attempt at most. */
  stopWaiting(): void {
    this.#patienceMs = 0;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#client?.end();
  }

  #mayRetry(error: unknown, start: number): boolean {
    const may = isPassing(error) && performance.now() - start < this.#patienceMs + this.#address.silenceMs;
    this.gaveUp ||= !may && isPassing(error);
    return may;
  }

  #unknown({ isFinal }: Request): MSMQError {
    this.gaveUp = true;
    if (!isFinal) return unreachable(this.#address, this.#lastError);
    const consequence = " It is unknown whether the last change was made: check before repeating it.";
    const { code, message } = unreachable(this.#address, this.#lastError, consequence);
    return new UnknownOutcome(code, message);
  }

  async #send<Answer>(client: pg.Client, number: number, { action, args = {}, blob, synced = false }: Request) {
    const { rows } = await client.query<Response<Answer> & { news: string }>({
      name: "write",
      text: "call write($1, $2, $3, $4, $5, $6)",
      values: [this.owner, number, action, toJson(args), blob, synced],
    });
    const { errored } = socketOf(client);
    if (errored) throw errored;
    if (!rows[0]) throw new Error("the server's reply is empty");
    return rows[0];
  }

  async #allowSilence(client: pg.Client, extraMs: number): Promise<void> {
    socketOf(client).setTimeout(this.#address.silenceMs + extraMs);
    await client.query(
      "select set_config('idle_session_timeout', $1, false), set_config('idle_in_transaction_session_timeout', $1, false)",
      [LEASE_MS + extraMs],
    );
  }

  #drop(client: pg.Client, error: unknown): void {
    if (client !== this.#client) return;
    this.#client = null;
    this.#lastError = error;
    socketOf(client).destroy();
    if (!this.#closed) this.#recover(error instanceof Silence);
  }

  /** Keeps trying in the background after callers have stopped waiting, so that they fail at once until it works. */
  #recover(wasSilent: boolean): void {
    const start = performance.now() - (wasSilent ? this.#address.silenceMs : 0);
    const keepTrying = async (release: () => void): Promise<void> => {
      if (wasSilent && this.#patienceMs === 0) release();
      while (!this.#closed && !(await this.#attach())) {
        const awayMs = performance.now() - start;
        if (awayMs >= this.#patienceMs) release();
        await setTimeout(Math.min(SHORTEST_RETRY_MS + awayMs / 10, LONGEST_RETRY_MS));
      }
      release();
    };
    this.#recovery = new Promise(keepTrying);
  }

  async #attach(): Promise<boolean> {
    let client: pg.Client | undefined;
    try {
      const fresh = await connect(this.#address);
      client = fresh;
      fresh.on("notification", ({ payload = "" }) => this.#events.heard(payload));
      fresh.on("error", (error) => this.#drop(fresh, error));
      // A cancelled wait for a standby is only a warning. Attaching again waits for it again.
      fresh.on("notice", ({ routine, message }) => {
        if (routine === "SyncRepWaitForLSN") socketOf(fresh).destroy(new Error(message));
      });
      await this.#allowSilence(fresh, 0);
      await migrate(fresh, this.#address.schema);
      const { answer, news } = await this.#send<LastWrite>(fresh, this.#answered, { action: "attach", synced: true });
      // A server that was never there is more likely a wrong URL than a restart, so patience starts only now.
      if (this.#sent === 0) this.#patienceMs = this.#address.patienceMs;
      this.#lastWrite = answer;
      this.#client = fresh;
      this.#events.attached(news, answer.tenure);
      return true;
    } catch (error) {
      this.#lastError = error;
      if (client) socketOf(client).destroy();
      return false;
    }
  }
}

/** PostgreSQL refuses half a surrogate pair, which JSON.stringify alone spells with an escape. */
function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, part) => (typeof part === "string" ? Buffer.from(part).toString() : part));
}
