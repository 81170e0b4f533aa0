import { awaitEnd, waitsOn } from "../manager/waiting.js";
import { hasCode, MSMQError, messageOf, printable, quote } from "../model/errors.js";
import { subqueueNameFault } from "../model/format-name.js";
import { toRange, toText } from "./arguments.js";
import type { MSMQMessage } from "./message.js";
import { MSMQQueue } from "./queue.js";
import { ambient, MSMQTransaction } from "./transaction.js";

export interface ConsumeOptions {
  /** Tries at one message before it is moved aside. A reader's death counts as one. 5 by default. */
  readonly maxAttempts?: number;
  /** The wait after a first failure, which doubles with each further one up to a minute. 100 by default. */
  readonly backOffMs?: number;
  /** "poison" by default. */
  readonly poisonSubqueue?: string;
  /** Stops the consumer once the message in hand is done. */
  readonly signal?: AbortSignal;
  /** Hears of each failure. By default it becomes a process warning. */
  readonly onError?: (error: unknown, message: MSMQMessage) => void;
}

export type MessageHandler = (message: MSMQMessage, transaction: MSMQTransaction) => unknown;

const LONGEST_BACK_OFF_MS = 60_000;
const MOST_COUNTED_ABORTS = 65_535;

function warn(error: unknown, message: MSMQMessage): void {
  const text = `The handler failed on message ${message.LookupId}: ${printable(messageOf(error))}`;
  process.emitWarning(text, { type: "MSMQWarning", code: "MQOA_HANDLER_FAILED" });
}

/** A message that is moved to where it came from would go round for ever. */
function checkPoisonSubqueue(queue: MSMQQueue, subqueue: string): void {
  const name = MSMQQueue.nameOf(queue);
  if (subqueue === "" || name.toLowerCase().endsWith(`;${subqueue.toLowerCase()}`)) {
    throw new MSMQError(
      "MQ_ERROR_INVALID_PARAMETER",
      `To consume ${quote(name)}, poisonSubqueue must name another subqueue than ${quote(subqueue)}.`,
    );
  }
  const fault = subqueueNameFault(subqueue);
  if (fault) throw new MSMQError("MQ_ERROR_ILLEGAL_FORMATNAME", `poisonSubqueue cannot be used: ${fault}.`);
}

/**
 * Handles a transactional queue's messages one at a time, each in an ambient transaction with whatever the handler
 * sends. A failure is tried again after a back-off. Resolves when the queue is closed or the signal aborts.
 */
export async function consume(queue: MSMQQueue, handler: MessageHandler, options: ConsumeOptions = {}): Promise<void> {
  const { signal, onError = warn } = options;
  const poisonSubqueue = toText(options.poisonSubqueue ?? "poison", "poisonSubqueue");
  checkPoisonSubqueue(queue, poisonSubqueue);
  const maxAttempts = toRange(options.maxAttempts ?? 5, "maxAttempts", 1, MOST_COUNTED_ABORTS);
  const backOffMs = toRange(options.backOffMs ?? 100, "backOffMs", 0, LONGEST_BACK_OFF_MS);

  const isRunning = (): boolean => queue.IsOpen2 && !signal?.aborted;
  const attempt = async (message: MSMQMessage, transaction: MSMQTransaction): Promise<void> => {
    try {
      await ambient.run(transaction, handler, message, transaction);
      if (!MSMQTransaction.unwrap(transaction).isCommitted) await transaction.CommitAsync();
    } catch (error) {
      onError(error, message);
      if (message.AbortCount + 1 >= maxAttempts || !isRunning()) return;
      // The message stays locked meanwhile, so that no other consumer tries it early.
      const waitMs = Math.min(backOffMs * 2 ** Math.min(message.AbortCount, 32), LONGEST_BACK_OFF_MS);
      await awaitEnd(waitMs, [MSMQQueue.waitsOf(queue), ...(signal ? [waitsOn(signal)] : [])]);
    }
  };

  do {
    const transaction = MSMQTransaction.begin("coordinated");
    try {
      const message = await queue.ReceiveAsync({ Transaction: transaction, Signal: signal });
      if (message && message.AbortCount < maxAttempts) await attempt(message, transaction);
      else if (message) {
        queue.MoveByLookupId(message.LookupId, poisonSubqueue, transaction);
        await transaction.CommitAsync();
      }
    } catch (error) {
      const isStop = signal?.aborted && error === signal.reason;
      if (!isStop && !hasCode(error, "MQ_ERROR_OPERATION_CANCELLED")) throw error;
    } finally {
      transaction[Symbol.dispose]();
    }
  } while (isRunning());
}
