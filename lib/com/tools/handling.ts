// Copying, moving, resending and removing messages. A message leaves its queue only together with its arrival elsewhere.
import { setImmediate } from "node:timers/promises";
import { keyOf, lookupIdOf, sequenceOf } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import { commit, type Plan } from "../../manager/plan.js";
import type { Delivery } from "../../manager/reading.js";
import { Transaction } from "../../manager/transaction.js";
import { BEFORE_FIRST, LIST_BYTES } from "../../store/store.js";
import { type Errand, Errands, type SendOptions } from "./errands.js";
import { type Filter, matcher } from "./filter.js";
import { OpenQueue } from "./open-queue.js";

/** With nothing given, every message that the queue holds now. */
export interface Selection {
  readonly lookupIds?: readonly string[];
  readonly filter?: Filter;
  readonly limit?: number;
}

/**
 * "copy" sends a new message with the same content. "resend" does that and removes the old one; with no target, each
 * goes to the queue that it was sent to. "move" keeps the Id, sender and timers between this computer's queues and
 * subqueues, and is otherwise a resend.
 */
export type Action = "copy" | "move" | "resend" | "remove";

export interface Report {
  done: number;
  /** Messages that stay where they were. Only the first thousand are listed. */
  failed: number;
  readonly failures: { readonly LookupId: string; readonly Reason: string }[];
  /** Lookup ids that were asked for, and whose messages have gone or are locked. */
  readonly missing: string[];
}

const BATCH = 1024;
const LISTED_FAILURES = 1000;

/** For each message: null if done, else why not; undefined if another reader got it first. */
type Results = (string | null | undefined)[];
type Step = (deliveries: Delivery[]) => Iterable<Results[number]>;

function* byLookupId(queue: OpenQueue, lookupIds: readonly string[], missing: string[]): Generator<Delivery[]> {
  let batch: Delivery[] = [];
  let bytes = 0;
  for (const key of new Set(lookupIds.map((id) => keyOf(id, "at")))) {
    const delivery = queue.peek("at", key);
    if (delivery) batch.push(delivery);
    else missing.push(lookupIdOf(key));
    bytes += delivery?.bytes.length ?? 0;
    if (batch.length < BATCH && bytes < LIST_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  yield batch;
}

function* presentNow(queue: OpenQueue): Generator<Delivery[]> {
  // What arrives meanwhile is left alone, or sending to the same queue would never end.
  const newest = queue.newestSequence();
  for (let key = BEFORE_FIRST; ; ) {
    const deliveries = queue.after(key, BATCH);
    const last = deliveries.at(-1);
    if (!last) return;
    yield deliveries.filter(({ key }) => sequenceOf(key) <= newest);
    key = last.key;
  }
}

/** One commit for all. If another reader has taken one of them, each half is tried by itself. */
function commitErrands(manager: QueueManager, errands: readonly Errand[]): Results {
  let results: Results = [];
  const decide = (plan: Plan): void => {
    results = errands.map((errand) => errand(plan));
  };
  if (commit(manager, decide)) return results;
  if (errands.length === 1) return [undefined];
  const half = errands.length >> 1;
  return [...commitErrands(manager, errands.slice(0, half)), ...commitErrands(manager, errands.slice(half))];
}

function inTransaction<T>(work: (transaction: Transaction) => T, shouldCommit: (result: T) => boolean): T {
  const transaction = new Transaction("anyQueue");
  try {
    const result = work(transaction);
    if (shouldCommit(result)) transaction.commit();
    return result;
  } finally {
    if (transaction.isActive) transaction.abort();
  }
}

/** Another computer holds the message locked until it is safe here. A crash in between leaves it in both places. */
function takeFromRemote(queue: OpenQueue, { key }: Delivery, errand: Errand): Results[number] {
  const request = { position: "at", key, action: "receive", wantBody: false, timeoutMs: 0 } as const;
  return inTransaction(
    (transaction) => (queue.reader.read(request, transaction) ? commitErrands(queue.manager, [errand])[0] : undefined),
    (result) => result === null,
  );
}

function stepFor(queue: OpenQueue, errands: Errands, action: Action): Step {
  const subqueue = action === "move" ? errands.targetSubqueue() : null;
  if (subqueue !== null && !queue.local) {
    const moveAll = (deliveries: Delivery[], transaction: Transaction): Results =>
      deliveries.map(({ key }) => (queue.reader.move(key, subqueue, transaction) ? null : undefined));
    return (deliveries) => inTransaction((transaction) => moveAll(deliveries, transaction), Boolean);
  }
  if (subqueue === null) errands.checkTarget();
  const errandFor = (delivery: Delivery): Errand =>
    subqueue === null ? errands[action](delivery) : errands.moveWithin(delivery, subqueue);
  if (queue.local || action === "copy") return (deliveries) => commitErrands(queue.manager, deliveries.map(errandFor));
  return function* (deliveries) {
    for (const delivery of deliveries) yield takeFromRemote(queue, delivery, errandFor(delivery));
  };
}

/** One action on the chosen messages of a queue. Making it opens the queues, and running it closes them. */
export class Job {
  /** Up to date whenever `run` waits or fails. */
  readonly report: Report = { done: 0, failed: 0, failures: [], missing: [] };
  readonly #queue: OpenQueue;
  readonly #errands: Errands;
  readonly #step: Step;

  constructor(
    manager: QueueManager,
    action: Action,
    source: string,
    target: string | null,
    private readonly options: Selection & SendOptions,
  ) {
    this.#queue = new OpenQueue(manager, source, action === "copy" ? "peek" : "receive");
    this.#errands = new Errands(this.#queue, target, options);
    try {
      this.#step = stepFor(this.#queue, this.#errands, action);
    } catch (error) {
      this.#close();
      throw error;
    }
  }

  async run(onProgress?: (done: number) => void): Promise<Report> {
    const { report } = this;
    const { lookupIds, filter, limit = Number.POSITIVE_INFINITY } = this.options;
    const queue = this.#queue;
    const left = (): number => limit - report.done - report.failed;
    try {
      const matches = matcher(queue, filter);
      for (const found of lookupIds ? byLookupId(queue, lookupIds, report.missing) : presentNow(queue)) {
        const chosen = found.filter(matches);
        while (chosen.length > 0 && left() > 0) this.#handle(chosen.splice(0, left()));
        if (left() <= 0) break;
        onProgress?.(report.done);
        await setImmediate();
      }
      return report;
    } finally {
      this.#close();
    }
  }

  #handle(batch: Delivery[]): void {
    const { report } = this;
    let index = 0;
    for (const result of this.#step(batch)) {
      const { key } = batch[index++] as Delivery;
      if (result === null) report.done++;
      else if (result === undefined) this.options.lookupIds && report.missing.push(lookupIdOf(key));
      else if (report.failed++ < LISTED_FAILURES) report.failures.push({ LookupId: lookupIdOf(key), Reason: result });
    }
  }

  #close(): void {
    this.#errands.close();
    this.#queue.close();
  }
}
