// receive, peek and search.
import { setImmediate } from "node:timers/promises";
import { currentManager } from "../../com/home.js";
import { pageOf } from "../../com/tools/browse.js";
import { type MessageData, messageData } from "../../com/tools/message-data.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import { keyOf } from "../../manager/lookup-id.js";
import type { Delivery, ReadRequest } from "../../manager/reading.js";
import { Transaction } from "../../manager/transaction.js";
import { isPostgresUrl } from "../../platform/settings.js";
import { BEFORE_FIRST } from "../../store/store.js";
import { EXIT } from "../exit.js";
import { type FormOptions, localTime, preview, render } from "../message-forms.js";
import { type Columns, jsonLines, syncIfFile, table, write } from "../output.js";
import { type FilterOptions, filterOf } from "../selection.js";
import { stopSignal } from "../terminal.js";

interface Options extends FormOptions {
  readonly count?: number;
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly lookupId?: string;
  readonly timeout?: number;
}

const BATCH_MESSAGES = 1024;
const BATCH_BYTES = 512 * 1024;
/** This many of the largest messages fit in a transaction. */
const READS_AT_ONCE = 100;

function wantedBy({ count, all, follow }: Options): number {
  return count ?? (all || follow ? Number.POSITIVE_INFINITY : 1);
}

function requestFor(action: ReadRequest["action"], { lookupId, follow, timeout = 0 }: Options): ReadRequest {
  const place =
    lookupId === undefined
      ? ({ position: "after", key: BEFORE_FIRST } as const)
      : ({ position: "at", key: keyOf(lookupId, "at") } as const);
  return { ...place, action, wantBody: true, timeoutMs: follow ? Number.POSITIVE_INFINITY : timeout };
}

/** Adds to `batch` what can be had without waiting for an arrival. */
async function fill(
  queue: OpenQueue,
  batch: Delivery[],
  limit: number,
  request: ReadRequest,
  transaction: Transaction,
) {
  const { reader, local, manager } = queue;
  const isInDatabase = local !== null && isPostgresUrl(manager.settings.store);
  let bytes = batch[0]?.bytes.length ?? 0;
  let isDrained = false;
  const add = (delivery: Delivery | null): void => {
    if (delivery) batch.push(delivery);
    else isDrained = true;
    bytes += delivery?.bytes.length ?? 0;
  };
  while (!isDrained && batch.length < limit && bytes < BATCH_BYTES) {
    if (!isInDatabase) {
      add(reader.read(request, transaction));
      continue;
    }
    // Reads that wait side by side share a round trip.
    const likelyToFit = Math.ceil((BATCH_BYTES * batch.length) / bytes) - batch.length;
    const length = Math.min(READS_AT_ONCE, limit - batch.length, likelyToFit);
    const reads = Array.from({ length }, () => reader.readAsync(request, transaction).then(add));
    await Promise.allSettled(reads);
    await Promise.all(reads);
  }
}

export async function receive(name: string, options: Options): Promise<void> {
  const queue = new OpenQueue(currentManager(), name, "receive");
  const request = requestFor("receive", options);
  const atOnce = { ...request, timeoutMs: 0 };
  const wanted = wantedBy(options);
  const signal = stopSignal();
  let received = 0;

  const handOver = async (batch: readonly Delivery[], transaction: Transaction): Promise<void> => {
    const messages = batch.map((delivery) => messageData(delivery));
    await write(render(messages, options));
    if (messages.some(({ Delivery }) => Delivery !== 0)) syncIfFile();
    transaction.commit();
    received += batch.length;
  };

  while (received < wanted && !signal.aborted) {
    // The messages stay locked in their queue until they are written out, and come back if this process dies.
    const transaction = new Transaction("anyQueue");
    try {
      const first = await queue.reader.readAsync(request, transaction, signal);
      if (!first) break;
      const batch = [first];
      try {
        await fill(queue, batch, Math.min(BATCH_MESSAGES, wanted - received), atOnce, transaction);
      } finally {
        // A message that cannot be read must not hold back those before it.
        await handOver(batch, transaction);
      }
    } catch (error) {
      if (!signal.aborted || (error as Error).name !== "AbortError") throw error;
    } finally {
      if (transaction.isActive) transaction.abort();
    }
    await setImmediate();
  }
  queue.close();
  if (received === 0 && !options.follow) process.exitCode = EXIT.noMessage;
}

export function printPeeked(queue: OpenQueue, batch: readonly Delivery[], options: FormOptions): Promise<void> {
  const messages = batch.map((delivery) => messageData(queue.readable(delivery)));
  return write(render(messages, options));
}

export async function peek(name: string, options: Options): Promise<void> {
  const queue = new OpenQueue(currentManager(), name, "peek");
  const request = { ...requestFor("peek", options), wantBody: !queue.local };
  let shown = 0;
  for (let { key } = request; shown < wantedBy(options); ) {
    const limit = Math.min(BATCH_MESSAGES, wantedBy(options) - shown);
    const ready = request.position === "after" ? queue.after(key, limit) : [];
    const batch =
      ready.length > 0
        ? ready
        : [await queue.reader.readAsync({ ...request, key }, null)].filter((each) => each !== null);
    const last = batch.at(-1);
    if (!last) break;
    await printPeeked(queue, batch, options);
    shown += batch.length;
    key = last.key;
  }
  queue.close();
  if (shown === 0) process.exitCode = EXIT.noMessage;
}

export const MESSAGE_COLUMNS: Columns<MessageData> = {
  "LOOKUP ID": ({ LookupId }) => LookupId,
  ARRIVED: ({ ArrivedTime }) => localTime(ArrivedTime),
  LABEL: ({ Label }) => preview(Label, 30),
};

/** Prints the messages that the options choose, and gives their number. */
export async function listMessages(
  name: string,
  options: FilterOptions,
  columns: Columns<MessageData>,
): Promise<number> {
  const queue = new OpenQueue(currentManager(), name, "peek");
  const { count = Number.POSITIVE_INFINITY } = options;
  const filter = filterOf(options);
  let found = 0;
  for (let from: string | null | undefined; from !== null && found < count; ) {
    const { messages, next } = pageOf(queue, { from, filter, limit: Math.min(1000, count - found), budgetMs: 1000 });
    if (messages.length > 0)
      await write(options.json ? jsonLines(messages) : await table(messages, columns, found === 0));
    found += messages.length;
    from = next;
  }
  queue.close();
  if (found === 0) process.exitCode = EXIT.noMessage;
  return found;
}

export async function search(name: string, text: string | undefined, options: FilterOptions): Promise<void> {
  await listMessages(name, { ...options, text }, { ...MESSAGE_COLUMNS, BODY: ({ Body }) => preview(String(Body), 60) });
}
