// The work that no call asks for: expiry, dead readers' claims, unfinished deletions and the directory's changes.
// There may be no service, so whichever process is present does it: between calls, in waits, and on a timer.

import { PENDING } from "../directory/entries.js";
import { MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT, MQMSG_CLASS_NACK_RECEIVE_TIMEOUT } from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import type { RowReader } from "../store/rows.js";
import { mayHaveRows } from "../store/shared.js";
import { releaseClaims } from "./claims.js";
import { DELETED, UNPUBLISHED_ADDRESSES } from "./definitions.js";
import { finishDeletions } from "./emptying.js";
import { discard, type Failure } from "./failures.js";
import type { QueueManager } from "./manager.js";
import { commit } from "./plan.js";
import { roleOf } from "./queue-ids.js";

const BUSY_INTERVAL_MS = 100;
const IDLE_INTERVAL_MS = 250;
const SLOW_INTERVAL_MS = 500;
/** How long a call may be held up by expiring other messages. */
const EXPIRY_BUDGET_MS = 10;
const ENTRIES_PER_BATCH = 512;

const IN_QUEUE: Failure = { messageClass: MQMSG_CLASS_NACK_RECEIVE_TIMEOUT, reason: "its MaxTimeToReceive ran out" };
const IN_TRANSIT: Failure = {
  messageClass: MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT,
  reason: "its time ran out before it reached its queue",
};

export class Chores {
  #lastAt = 0;
  #nextAt = 0;
  #lastSlowAt = 0;
  #nextExpiry = Number.POSITIVE_INFINITY;
  #isRunning = false;
  #timer: NodeJS.Timeout;
  /** Known once this computer has joined the directory. */
  #directoryRows: RowReader | undefined;

  constructor(private readonly manager: QueueManager) {
    this.#timer = this.#schedule(IDLE_INTERVAL_MS);
  }

  #schedule(delayMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      this.tick(Date.now());
      this.#timer = this.#schedule(this.idleMs(Date.now()));
    }, delayMs).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  /** How long an idle process may sleep. */
  idleMs(now: number): number {
    return Math.max(1, Math.min(IDLE_INTERVAL_MS, this.#nextExpiry - now));
  }

  /** Does the chores if it is time to, or if the clock has been set back. */
  tick(now: number): void {
    if ((now < this.#nextAt && now >= this.#lastAt) || this.#isRunning) return;
    this.#isRunning = true;
    this.#lastAt = now;
    this.#nextExpiry = Number.POSITIVE_INFINITY;
    try {
      this.returnOrphans();
      this.quietly(() => this.#expire(now + EXPIRY_BUDGET_MS));
      if (Math.abs(now - this.#lastSlowAt) >= SLOW_INTERVAL_MS) {
        this.#lastSlowAt = now;
        this.quietly(() => this.#synchronize());
        this.quietly(() => this.#finishDeletions());
      }
    } finally {
      this.#isRunning = false;
      const end = Date.now();
      this.#nextExpiry = Math.max(this.#nextExpiry, end + (end - now));
      this.#nextAt = Math.min(end + BUSY_INTERVAL_MS, this.#nextExpiry);
    }
  }

  #synchronize(): void {
    const { computer, domain, store } = this.manager;
    const rows = this.#directoryRows;
    if (rows && !mayHaveRows(rows, PENDING, `${computer.guid}/`) && !mayHaveRows(store, UNPUBLISHED_ADDRESSES)) return;
    if (domain.trySynchronize()) this.#directoryRows = this.manager.directory.rows;
  }

  #finishDeletions(): void {
    if (mayHaveRows(this.manager.store, DELETED)) finishDeletions(this.manager);
  }

  /** A chore that fails, on a full disk for one, must not fail the call that it rides on. It is tried again later. */
  quietly(chore: () => void): void {
    try {
      chore();
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      this.manager.warnOnce(
        error.code,
        `Housekeeping failed, and will be tried again: ${error.message}`,
        "MQOA_HOUSEKEEPING",
      );
    }
  }

  /** Aborts the receives of readers that have died. True if there were any. */
  returnOrphans(): boolean {
    let returned = false;
    this.quietly(() => {
      for (;;) {
        const orphans = this.manager.store.adoptOrphans(ENTRIES_PER_BATCH);
        if (orphans.length === 0) return;
        releaseClaims(this.manager, orphans, true);
        returned = true;
      }
    });
    return returned;
  }

  /** For a caller that has met an expired message, or that must count exactly. */
  expireAll(): void {
    this.quietly(() => this.#expire(Number.POSITIVE_INFINITY));
  }

  #expire(stopAt: number): void {
    const { store } = this.manager;
    for (;;) {
      const nextExpiry = store.nextExpiry();
      const now = Date.now();
      const due = nextExpiry <= now && now <= stopAt ? store.due(now, ENTRIES_PER_BATCH) : [];
      if (due.length === 0) {
        // A store may name a time that is too early, which must not make us spin.
        this.#nextExpiry = nextExpiry > now || now > stopAt ? nextExpiry : Number.POSITIVE_INFINITY;
        return;
      }
      commit(this.manager, (plan) => {
        for (const entry of due) discard(plan, entry, roleOf(entry.queue) === "outgoing" ? IN_TRANSIT : IN_QUEUE);
      });
    }
  }
}
