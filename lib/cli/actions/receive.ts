import { setImmediate } from "node:timers/promises";
import { currentManager } from "../../com/home.js";
import { messageData } from "../../com/tools/message-data.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import type { Delivery, ReadRequest } from "../../manager/reading.js";
import { Transaction } from "../../manager/transaction.js";
import { isPostgresUrl } from "../../platform/settings.js";
import { BATCH_MESSAGES, type ReadOptions, requestFor, wantedBy } from "../amounts.js";
import { EXIT } from "../exit.js";
import { render } from "../message-forms.js";
import { syncIfFile, write } from "../output.js";
import { stopSignal } from "../terminal.js";

const BATCH_BYTES = 512 * 1024;
/** This many of the largest messages fit in a transaction. */
const READS_AT_ONCE = 100;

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

export async function receive(name: string, options: ReadOptions): Promise<void> {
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
