import { ambient, MSMQTransaction } from "./transaction.js";

/** Another library's or another realm's promise counts too. */
function isPromiseLike(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}

/**
 * Runs `work` in a transaction that every Send and Receive inside it joins by default, as under COM+. It commits when
 * `work` returns or its promise resolves, and aborts if it fails. A scope inside another joins the outer transaction.
 */
export function withTransaction<T>(work: (transaction: MSMQTransaction) => PromiseLike<T>): Promise<T>;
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
    result = ambient.run(transaction, () => {
      const value = work(transaction);
      return isPromiseLike(value) ? Promise.resolve(value) : value;
    });
  } catch (error) {
    abort(error);
  }
  // Commit raises if a nested scope, or `work` itself, has aborted: the caller must not think that all went well.
  const isOursToCommit = (): boolean => !isNested && !MSMQTransaction.unwrap(transaction).isCommitted;
  if (result instanceof Promise) {
    return result.then(async (value: unknown) => {
      if (isOursToCommit()) await transaction.CommitAsync();
      return value;
    }, abort);
  }
  if (isOursToCommit()) transaction.Commit();
  return result;
}
