import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, messageOf, printable } from "../model/errors.js";
import { toRange } from "./arguments.js";
import type { MSMQMessage } from "./message.js";
import type { MSMQQueue } from "./queue.js";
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

/**
 * Handles a transactional queue's messages one at a time, each in an ambient transaction with whatever the handler
 * sends. A failure is tried again after a back-off. Resolves when the queue is closed or the signal aborts.
 */
export async function consume(queue: MSMQQueue, handler: MessageHandler, options: ConsumeOptions = {}): Promise<void> {
  const { poisonSubqueue = "poison", signal, onError = warn } = options;
  const maxAttempts = toRange(options.maxAttempts ?? 5, "maxAttempts", 1, MOST_COUNTED_ABORTS);
  const backOffMs = toRange(options.backOffMs ?? 100, "backOffMs", 0, LONGEST_BACK_OFF_MS);

  const attempt = async (message: MSMQMessage, transaction: MSMQTransaction): Promise<void> => {
    try {
      await ambient.run(transaction, handler, message, transaction);
      await transaction.CommitAsync();
    } catch (error) {
      onError(error, message);
      if (message.AbortCount + 1 >= maxAttempts) return;
      // The message stays locked meanwhile, so that no other consumer tries it early.
      await sleep(Math.min(backOffMs * 2 ** Math.min(message.AbortCount, 32), LONGEST_BACK_OFF_MS), undefined, {
        signal,
      });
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
      const isStop =
        signal?.aborted && (error === signal.reason || (error instanceof Error && error.name === "AbortError"));
      if (!isStop && !hasCode(error, "MQ_ERROR_OPERATION_CANCELLED")) throw error;
    } finally {
      transaction[Symbol.dispose]();
    }
  } while (queue.IsOpen2 && !signal?.aborted);
}
