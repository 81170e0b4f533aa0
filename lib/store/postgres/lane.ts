import type { Key, QueueId, RowGuard, Seek, TakeMode } from "../store.js";
import { LIST_BYTES } from "../store.js";
import { commitMerged, countMergeable } from "./batches.js";
import { type PackedBatch, type PackedEntry, type PackedOutcome, parseListing } from "./packed.js";
import { type Session, UnknownOutcome } from "./session.js";

export interface Take {
  readonly queue: QueueId;
  readonly seek: Seek;
  readonly key: Key;
  readonly mode: TakeMode;
  readonly guard: RowGuard | null;
}

/** `doubt` says why an entry's removal is unconfirmed. */
export type Taken = (PackedEntry & { readonly doubt?: string }) | null | "conflict";

interface Waiting<Result> {
  resolve(result: Result): void;
  reject(error: unknown): void;
}
type CommitJob = Waiting<PackedOutcome> & { readonly kind: "commit"; readonly batch: PackedBatch };
type TakeJob = Waiting<Taken> & { readonly kind: "take"; readonly take: Take };
type Job = CommitJob | TakeJob | { readonly kind: "other"; run(): Promise<void>; reject(error: unknown): void };

const MOST_MERGED_JOBS = 1000;

function isSameTake(a: Take, b: Take): boolean {
  const sameGuard =
    a.guard?.version === b.guard?.version && a.guard?.key === b.guard?.key && a.guard?.table === b.guard?.table;
  return (
    a.seek === "after" && b.seek === "after" && a.queue === b.queue && a.key === b.key && a.mode === b.mode && sameGuard
  );
}

function removalOf(entries: readonly PackedEntry[]): PackedBatch {
  return {
    operations: entries.map(({ queue, key }) => ({ kind: "remove", queue, key, claimed: true })),
    guards: [],
    limits: [],
    durable: entries.some(({ durable }) => durable),
    bytes: new Uint8Array(),
  };
}

/** Runs a session's work in order. Commits, or takes, that are waiting side by side share a round trip. */
export class Lane {
  readonly #session: Session;
  readonly #jobs: Job[] = [];
  #busy = false;
  /** The removal of entries that were handed out while the server was away. */
  #owed: PackedBatch | null = null;

  constructor(session: Session) {
    this.#session = session;
  }

  commit(batch: PackedBatch): Promise<PackedOutcome> {
    return new Promise((resolve, reject) => this.#add({ kind: "commit", batch, resolve, reject }));
  }

  take(take: Take): Promise<Taken> {
    return new Promise((resolve, reject) => this.#add({ kind: "take", take, resolve, reject }));
  }

  run<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => this.#add({ kind: "other", run: () => work().then(resolve), reject }));
  }

  #add(job: Job): void {
    this.#jobs.push(job);
    if (this.#busy) return;
    this.#busy = true;
    // Let the calls that arrived together join the line first.
    queueMicrotask(() => void this.#drain());
  }

  async #drain(): Promise<void> {
    for (let first = this.#jobs[0]; first; first = this.#jobs[0]) {
      const [group, run] = this.#groupOf(first);
      this.#jobs.splice(0, group.length);
      try {
        if (this.#session.gaveUp) await this.#makeAmends();
        await run();
      } catch (error) {
        for (const job of group) job.reject(error);
      }
    }
    this.#busy = false;
  }

  #groupOf(first: Job): [Job[], () => Promise<void>] {
    if (first.kind === "other") return [[first], first.run];
    if (first.kind === "take") {
      const takes = this.#leading(
        (job): job is TakeJob => job.kind === "take" && (job === first || isSameTake(job.take, first.take)),
      );
      return [takes, () => this.#takeAll(first.take, [...takes])];
    }
    const commits = this.#leading((job) => job.kind === "commit");
    if (commits.length > 1) commits.length = countMergeable(commits.map(({ batch }) => batch));
    return [commits, () => this.#commitAll(commits)];
  }

  #leading<Like extends Job>(isLike: (job: Job) => job is Like): Like[] {
    const like: Like[] = [];
    for (const job of this.#jobs) if (!isLike(job) || like.push(job) === MOST_MERGED_JOBS) break;
    return like;
  }

  /** Callers that were told of an outage have dropped their claims, which would otherwise last as long as we do. */
  async #makeAmends(): Promise<void> {
    if (this.#owed) await commitMerged(this.#session, [this.#owed]);
    this.#owed = null;
    await this.#session.write({ action: "forfeit" });
    this.#session.gaveUp = false;
  }

  async #commitAll(jobs: CommitJob[]): Promise<void> {
    const outcome = await commitMerged(
      this.#session,
      jobs.map(({ batch }) => batch),
    );
    if (outcome === "committed" || jobs.length === 1) {
      for (const job of jobs) job.resolve(outcome);
      return;
    }
    await this.#commitAll(jobs.slice(0, jobs.length >> 1));
    await this.#commitAll(jobs.slice(jobs.length >> 1));
  }

  async #takeAll({ queue, seek, key, mode, guard }: Take, jobs: TakeJob[]): Promise<void> {
    while (jobs.length > 0) {
      const peekable = mode === "claimPeekable";
      const args = { queue, seek, key, guard, peekable, count: jobs.length, maxBytes: LIST_BYTES };
      const { answer, listing } = await this.#session.write<{ refused?: "conflict" }>({ action: "claim", args });
      const claimed = parseListing(listing);
      const taken = mode === "remove" ? await this.#removePlain(claimed) : claimed;
      for (const entry of taken) jobs.shift()?.resolve(entry);
      if (claimed.length === 0) for (const job of jobs.splice(0)) job.resolve(answer.refused ?? null);
    }
  }

  /**
   * Removal is a second step so that the bytes are here before the server forgets them: no lost reply loses an entry.
   * Gives nothing if the claims were lost in between.
   */
  async #removePlain(claimed: PackedEntry[]): Promise<Taken[]> {
    const now = Date.now();
    const isPlain = (entry: PackedEntry): boolean => entry.plain && entry.expiresAt > now;
    const removal = removalOf(claimed.filter(isPlain));
    let doubt: string | undefined;
    try {
      if (removal.operations.length > 0 && (await commitMerged(this.#session, [removal])) !== "committed") return [];
    } catch (error) {
      if (!(error instanceof UnknownOutcome)) {
        await this.#release(claimed);
        throw error;
      }
      this.#owed = removal;
      doubt = error.message;
    }
    return claimed.map((entry) => (isPlain(entry) ? { ...entry, state: "removed", doubt } : entry));
  }

  async #release(claimed: PackedEntry[]): Promise<void> {
    const operations = claimed.map(({ queue, key }) => ({ kind: "release", queue, key, countAbort: false }) as const);
    const outcome = await commitMerged(this.#session, [{ ...removalOf([]), operations }]).catch(() => "failed");
    this.#session.gaveUp ||= outcome !== "committed";
  }
}
