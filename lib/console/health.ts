// Whether the store can take a message now.
import { randomUUID } from "node:crypto";
import { statfs } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { type ErrorCode, MSMQError, messageOf } from "../model/errors.js";
import { MAX_MESSAGE_BYTES } from "../model/message.js";
import { Table } from "../store/rows.js";
import type { Store } from "../store/store.js";

export type Verdict =
  { readonly status: "ok" } | { readonly status: "failing"; readonly code: ErrorCode; readonly reason: string };

const PROBES = new Table<true>("service.probe");
/** Anyone may ask, so asking must not make much work. */
const VERDICT_LIFE_MS = 1000;
const PATIENCE_MS = 5000;

/** A small write can still succeed on a disk that refuses messages. */
async function checkRoom(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  // A file system with no limit may report no blocks at all.
  if (blocks === 0 || bavail * bsize >= MAX_MESSAGE_BYTES) return;
  throw new MSMQError(
    "MQ_ERROR_INSUFFICIENT_RESOURCES",
    `The disk of ${folder} has only ${bavail * bsize} bytes free.`,
  );
}

export class Health {
  #probe: Promise<Verdict> | undefined;
  #staleAt = 0;

  constructor(
    private readonly store: Store,
    /** null for a store in a database. */
    private readonly folder: string | null,
  ) {}

  async check(): Promise<Verdict> {
    if (!this.#probe || performance.now() >= this.#staleAt) {
      this.#staleAt = Number.POSITIVE_INFINITY;
      this.#probe = this.#write().finally(() => {
        this.#staleAt = performance.now() + VERDICT_LIFE_MS;
      });
    }
    const reason = `A write to the store has taken more than ${PATIENCE_MS} ms.`;
    const tooSlow: Verdict = { status: "failing", code: "MQ_ERROR_IO_TIMEOUT", reason };
    const answered = new AbortController();
    return Promise.race([this.#probe, setTimeout(PATIENCE_MS, tooSlow, { signal: answered.signal })]).finally(() =>
      answered.abort(),
    );
  }

  /** A new, synced row meets what a recoverable message would: damage, a failed sync, a lost database. */
  async #write(): Promise<Verdict> {
    const key = randomUUID();
    try {
      if (this.folder) await checkRoom(this.folder);
      await this.store.commitAsync({
        operations: [PROBES.set(key, true, true)],
        guards: [],
        limits: [],
        durable: true,
      });
      await this.store.commitAsync({ operations: [PROBES.delete(key)], guards: [], limits: [], durable: false });
      return { status: "ok" };
    } catch (error) {
      return {
        status: "failing",
        code: error instanceof MSMQError ? error.code : "MQ_ERROR",
        reason: messageOf(error),
      };
    }
  }
}
