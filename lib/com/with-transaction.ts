import { ambient, MSMQTransaction } from "./transaction.js";

/**
 * Runs `work` in a transaction that every Send and Receive inside it joins by default, as under COM+. It commits when
 * `work` returns or its promise resolves, and aborts if it fails. A scope inside another joins the outer transaction.
 */
export function withTransaction<T>(work: (transaction: MSMQTransaction) => T): T;
export function withTransaction(work: (transaction: MSMQTransaction) => unknown): unknown {
  const outer = ambient.getStore();
  const isNested = outer !== undefined && MSMQTransaction.unwrap(outer).isActive;
  const transaction = isNested ? outer : MSMQTransaction.begin("coordinated");
  const abort = (error: unknown): never => {
    transaction[Symbol.dispose]();
    throw error;
  };
  let result: unknown;
  try {
    result = ambient.run(transaction, work, transaction);
  } catch (error) {
    abort(error);
  }
  // Commit raises if a nested scope, or `work` itself, has aborted: the caller must not think that all went well.
  if (result instanceof Promise) {
    return result.then(async (value: unknown) => {
      if (!isNested) await transaction.CommitAsync();
      return value;
    }, abort);
  }
  if (!isNested) transaction.Commit();
  return result;
}
