// Copying, moving, resending and removing messages. A message leaves its queue only together with its arrival elsewhere.
import { setImmediate } from "node:timers/promises";
import { keyOf, lookupIdOf, sequenceOf } from "../../manager/lookup-id.js";
import type { QueueManager } from "../../manager/manager.js";
import { commit, type Plan } from "../../manager/plan.js";
import type { Delivery } from "../../manager/reading.js";
import { Transaction } from "../../manager/transaction.js";
import { BEFORE_FIRST } from "../../store/store.js";
import { type Filter, matcher } from "./browse.js";
import { type Errand, Errands, type SendOptions } from "./errands.js";
import { OpenQueue } from "./open-queue.js";

/** With nothing given, every message that the queue holds now. */
export interface Selection {
  readonly lookupIds?: readonly string[];
  readonly filter?: Filter;
  readonly limit?: number;
}

export interface Handling extends Selection, SendOptions {
  readonly onProgress?: (done: number) => void;
}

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
type Step = (deliveries: Delivery[]) => Results;

function* selected(queue: OpenQueue, { lookupIds, filter }: Selection, report: Report): Generator<Delivery[]> {
  const matches = matcher(queue, filter);
  if (lookupIds) {
    for (const key of new Set(lookupIds.map((id) => keyOf(id, "at")))) {
      const delivery = queue.peek("at", key);
      if (delivery) yield [delivery].filter(matches);
      else report.missing.push(lookupIdOf(key));
    }
    return;
  }
  // What arrives meanwhile is left alone, or sending to the same queue would never end.
  const newest = queue.newestSequence();
  for (let key = BEFORE_FIRST; ; ) {
    const deliveries = queue.after(key, BATCH);
    const last = deliveries.at(-1);
    if (!last) return;
    yield deliveries.filter((delivery) => sequenceOf(delivery.key) <= newest && matches(delivery));
    key = last.key;
  }
}

async function run(queue: OpenQueue, handling: Handling, step: Step): Promise<Report> {
  const report: Report = { done: 0, failed: 0, failures: [], missing: [] };
  const left = (): number => (handling.limit ?? Number.POSITIVE_INFINITY) - report.done - report.failed;
  for (const deliveries of selected(queue, handling, report)) {
    while (deliveries.length > 0 && left() > 0) {
      const batch = deliveries.splice(0, left());
      const results = step(batch);
      for (const [index, { key }] of batch.entries()) {
        const result = results[index];
        if (result === null) report.done++;
        else if (result === undefined) handling.lookupIds && report.missing.push(lookupIdOf(key));
        else if (report.failed++ < LISTED_FAILURES) report.failures.push({ LookupId: lookupIdOf(key), Reason: result });
      }
    }
    if (left() <= 0) break;
    handling.onProgress?.(report.done);
    await setImmediate();
  }
  return report;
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

type Action = "copy" | "move" | "resend" | "remove";

function stepFor(queue: OpenQueue, errands: Errands, action: Action): Step {
  const subqueue = action === "move" ? errands.targetSubqueue() : null;
  if (subqueue !== null) {
    const moveAll = (deliveries: Delivery[], transaction: Transaction): Results =>
      deliveries.map(({ key }) => (queue.reader.move(key, subqueue, transaction) ? null : undefined));
    return (deliveries) => inTransaction((transaction) => moveAll(deliveries, transaction), Boolean);
  }
  errands.checkTarget();
  const errandFor = (delivery: Delivery): Errand => errands[action](delivery);
  if (queue.local || action === "copy") return (deliveries) => commitErrands(queue.manager, deliveries.map(errandFor));
  return (deliveries) => deliveries.map((delivery) => takeFromRemote(queue, delivery, errandFor(delivery)));
}

/**
 * "copy" sends a new message with the same content. "resend" does that and removes the old one; with no target, each
 * goes to the queue that it was sent to. "move" keeps the Id, sender and timers between this computer's queues and
 * subqueues, and is otherwise a resend.
 */
export async function handleMessages(
  manager: QueueManager,
  action: Action,
  source: string,
  target: string | null,
  handling: Handling = {},
): Promise<Report> {
  const queue = new OpenQueue(manager, source, action === "copy" ? "peek" : "receive");
  const errands = new Errands(queue, target, handling);
  try {
    return await run(queue, handling, stepFor(queue, errands, action));
  } finally {
    errands.close();
    queue.close();
  }
}
