import type { Key, QueueId, RowGuard, Seek, TakeMode } from "../store.js";
import { LIST_BYTES } from "../store.js";
import { commitMerged, countMergeable, sqlArray } from "./batches.js";
import { headOf, lacksBytes, type PackedBatch, type PackedEntry, type PackedOutcome } from "./packed.js";
import { completed } from "./reads.js";
import { Lapsed, type Request, type Session, UnknownOutcome } from "./session.js";

export interface Take {
  readonly queue: QueueId;
  readonly seek: Seek;
  readonly key: Key;
  readonly mode: TakeMode;
  readonly guard: RowGuard | null;
  readonly tenure: number;
}

/** An entry is unconfirmed if the server went away during its removal. */
export type Taken = PackedEntry | { readonly unconfirmed: PackedEntry } | null | "conflict";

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
    a.seek === "after" &&
    b.seek === "after" &&
    a.queue === b.queue &&
    a.key === b.key &&
    a.mode === b.mode &&
    a.tenure === b.tenure &&
    sameGuard
  );
}

/** Runs a session's work in order. Commits, or takes, that are waiting side by side share a round trip. */
export class Lane {
  readonly #session: Session;
  readonly #jobs: Job[] = [];
  #busy = false;
  /** The removal of entries that were handed out while the server was away. */
  #owed: Request | null = null;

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
        for (const job of group) {
          if (error instanceof Lapsed && job.kind === "take") job.resolve("conflict");
          else job.reject(error);
        }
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
    if (this.#owed) await this.#session.write(this.#owed);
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

  async #takeAll({ queue, seek, key, mode, guard, tenure }: Take, jobs: TakeJob[]): Promise<void> {
    const peekable = mode === "claimPeekable";
    while (jobs.length > 0) {
      const removesAfter = mode === "remove" ? Date.now() : undefined;
      const args = { queue, seek, key, guard, peekable, removesAfter, count: jobs.length, maxBytes: LIST_BYTES };
      const { answer, listing } = await this.#session.write<{ refused?: "conflict" }>({ action: "take", args, tenure });
      if (listing === null) for (const job of jobs.splice(0)) job.resolve(answer.refused ?? null);
      else for (const taken of await this.#finishTake(queue, listing.split(","))) jobs.shift()?.resolve(taken);
    }
  }

  async #finishTake(queue: QueueId, listed: PackedEntry[]): Promise<Taken[]> {
    try {
      const entries = listed.some(lacksBytes) ? await this.#session.read(completed(queue, listed)) : listed;
      return await this.#removeListed(queue, entries);
    } catch (error) {
      // If this fails too, the next call makes amends.
      await this.#session.write({ action: "undo take" }).catch(() => {
        this.#session.gaveUp = true;
      });
      throw error;
    }
  }

  /** Removes the entries that were listed for removal, now that their bytes are here. Another may have been quicker. */
  async #removeListed(queue: QueueId, entries: PackedEntry[]): Promise<Taken[]> {
    const isLeaving = (entry: PackedEntry): boolean => entry.startsWith("removed");
    const heads = entries.filter(isLeaving).map(headOf);
    if (heads.length === 0) return entries;
    const args = { queue, remove: sqlArray(heads.map(({ key }) => key)) };
    const request = { action: "finish take", args, synced: heads.some(({ durable }) => durable) };
    try {
      const { onlyRemoved } = (await this.#session.write<{ onlyRemoved: number[] | null }>(request)).answer;
      if (!onlyRemoved) return entries;
      return entries.filter((entry) => !isLeaving(entry) || onlyRemoved.includes(headOf(entry).key));
    } catch (error) {
      if (!(error instanceof UnknownOutcome)) throw error;
      // They may be gone, so failing could lose them. Handing them out can at worst double them.
      this.#owed = request;
      return entries.map((entry) => (isLeaving(entry) ? { unconfirmed: entry } : entry));
    }
  }
}
