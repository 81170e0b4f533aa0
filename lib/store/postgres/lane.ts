import { commitMerged, countMergeable } from "./batches.js";
import type { PackedBatch, PackedOutcome } from "./packed-batch.js";
import type { Session } from "./session.js";
import { isSameTake, type Take, type Taken, type Takes } from "./takes.js";

interface Waiting<Result> {
  resolve(result: Result): void;
  reject(error: unknown): void;
}
type CommitJob = Waiting<PackedOutcome> & { readonly kind: "commit"; readonly batch: PackedBatch };
type TakeJob = Waiting<Taken> & { readonly kind: "take"; readonly take: Take; readonly count: number };
type Job = CommitJob | TakeJob | { readonly kind: "other"; run(): Promise<void>; reject(error: unknown): void };

const MOST_MERGED_JOBS = 1000;
const MOST_TAKEN = 1000;

/** Runs a session's work in order. Commits, or takes, that are waiting side by side share a round trip. */
export class Lane {
  readonly #session: Session;
  readonly #takes: Takes;
  readonly #jobs: Job[] = [];
  #busy = false;

  constructor(session: Session, takes: Takes) {
    this.#session = session;
    this.#takes = takes;
  }

  commit(batch: PackedBatch): Promise<PackedOutcome> {
    return new Promise((resolve, reject) => this.#add({ kind: "commit", batch, resolve, reject }));
  }

  take(take: Take, count: number): Promise<Taken> {
    return new Promise((resolve, reject) => this.#add({ kind: "take", take, count, resolve, reject }));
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
        if (this.#session.gaveUp) await this.#takes.makeAmends();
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
      return [takes, () => this.#takeAll(first.take, takes)];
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

  #takeAll(take: Take, jobs: readonly TakeJob[]): Promise<void> {
    const wanted = jobs.reduce((sum, { count }) => sum + count, 0);
    return this.#takes.take(take, Math.min(wanted, MOST_TAKEN), ({ entries, rest, isUnconfirmed }) => {
      let given = 0;
      for (const { count, resolve } of jobs) {
        resolve({
          entries: entries.slice(given, given + count),
          rest,
          isUnconfirmed: isUnconfirmed && given < entries.length,
        });
        given += count;
      }
    });
  }
}
