import { AsyncLocalStorage } from "node:async_hooks";
import { Transaction, type TransactionKind } from "../manager/transaction.js";
import {
  MQ_MTS_TRANSACTION,
  MQ_NO_TRANSACTION,
  MQ_SINGLE_MESSAGE,
  MQ_XA_TRANSACTION,
  type MQTRANSACTION,
  XACTTC_SYNC,
} from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import {
  describeValue,
  type Flag,
  isNamed,
  isOmitted,
  type OrNumber,
  positional,
  toBoolean,
  toLong,
  toSignal,
} from "./arguments.js";
import { ObjectWithProperties } from "./com-object.js";
import { markReleased, releaseWhenCollected } from "./lifetime.js";
import { pace } from "./pace.js";
import { TYPE_LIBRARY } from "./type-library.js";

const { methods } = TYPE_LIBRARY.MSMQTransaction;

/** A transaction, or MQ_NO_TRANSACTION, MQ_MTS_TRANSACTION (the default) or MQ_SINGLE_MESSAGE. */
export type TransactionArgument = MSMQTransaction | OrNumber<MQTRANSACTION> | null;

/** What `ITransaction` gives. The transaction aborts when this, which all its objects share, is collected. */
class Binding {
  number = 0;

  constructor(readonly transaction: Transaction) {
    releaseWhenCollected(this, aborter(transaction));
  }
}

function aborter(transaction: Transaction): () => void {
  return () => transaction.isActive && transaction.abort();
}

const numbered = new Map<number, WeakRef<Binding>>();
let lastNumber = 0;

function notSupported(argument: string, only: string): MSMQError {
  return new MSMQError("XACT_E_NOTSUPPORTED", `An MSMQ transaction takes only ${only} for ${argument}.`);
}

/** A transaction, from a dispenser's BeginTransaction. One that is dropped without Commit aborts. */
export class MSMQTransaction extends ObjectWithProperties {
  #binding: Binding | undefined;

  /** @internal */
  static begin(kind: TransactionKind): MSMQTransaction {
    const object = new MSMQTransaction();
    object.#binding = new Binding(new Transaction(kind));
    return object;
  }

  /** @internal */
  static unwrap(object: MSMQTransaction): Transaction {
    return object.#bound().transaction;
  }

  #bound(): Binding {
    if (this.#binding) return this.#binding;
    throw new MSMQError(
      "E_INVALIDARG",
      "This MSMQTransaction was never begun. Get one from a dispenser's BeginTransaction.",
    );
  }

  #ending(): Transaction {
    const binding = this.#bound();
    markReleased(binding);
    numbered.delete(binding.number);
    return binding.transaction;
  }

  /** A number for the transaction, which InitNew takes within this thread. */
  get Transaction(): number {
    const binding = this.#bound();
    binding.number ||= ++lastNumber;
    if (binding.transaction.isActive) numbered.set(binding.number, new WeakRef(binding));
    return binding.number;
  }

  /** An opaque object for the transaction, which InitNew takes. */
  get ITransaction(): object {
    return this.#bound();
  }

  /** Makes this new object stand for an existing transaction. */
  InitNew(varTransaction: object | number): void;
  InitNew(...args: unknown[]): void {
    const [given] = positional(args, methods.InitNew);
    if (this.#binding)
      throw new MSMQError("MQ_ERROR_TRANSACTION_USAGE", "This MSMQTransaction has a transaction already.");
    const binding =
      given instanceof MSMQTransaction
        ? given.#binding
        : typeof given === "number"
          ? numbered.get(given)?.deref()
          : given;
    if (!(binding instanceof Binding)) {
      throw new MSMQError(
        "E_INVALIDARG",
        `InitNew takes a transaction or its ITransaction, not ${describeValue(given)}.`,
      );
    }
    this.#binding = binding;
  }

  /** Makes all the sends and receives take effect together, and returns once that is on disk. */
  Commit(fRetaining?: Flag, grfTC?: number | null, grfRM?: number | null): void;
  Commit(named: { fRetaining?: Flag; grfTC?: number | null; grfRM?: number | null }): void;
  Commit(...args: unknown[]): void {
    const [fRetaining, grfTC, grfRM] = positional(args, methods.Commit);
    this.#bound().transaction.assertActive();
    if (toBoolean(fRetaining, "fRetaining", false)) throw notSupported("fRetaining", "False");
    if (toLong(grfTC ?? XACTTC_SYNC, "grfTC") !== XACTTC_SYNC) throw notSupported("grfTC", "XACTTC_SYNC (2)");
    if (toLong(grfRM ?? 0, "grfRM") !== 0) throw notSupported("grfRM", "0");
    this.#ending().commit();
  }

  /** Commit, without blocking the event loop. A signal that has aborted leaves the transaction open; once begun, it finishes. */
  CommitAsync(Signal?: AbortSignal): Promise<void>;
  CommitAsync(named: { Signal?: AbortSignal }): Promise<void>;
  async CommitAsync(...args: unknown[]): Promise<void> {
    toSignal(positional(args, ["", "Signal"])[0])?.throwIfAborted();
    await this.#ending().commitAsync();
    await pace();
  }

  /** Drops the sends, and puts the received messages back in their places. */
  Abort(fRetaining?: Flag, fAsync?: Flag): void;
  Abort(named: { fRetaining?: Flag; fAsync?: Flag }): void;
  Abort(...args: unknown[]): void {
    const [fRetaining, fAsync] = positional(args, methods.Abort);
    this.#bound().transaction.assertActive();
    if (toBoolean(fRetaining, "fRetaining", false)) throw notSupported("fRetaining", "False");
    if (toBoolean(fAsync, "fAsync", false)) throw notSupported("fAsync", "False");
    this.#ending().abort();
  }

  /** Aborts the transaction unless it has ended. */
  [Symbol.dispose](): void {
    if (this.#binding?.transaction.isActive) this.Abort();
  }
}

/** The transaction of the surrounding `withTransaction`, which MQ_MTS_TRANSACTION joins. */
export const ambient = new AsyncLocalStorage<MSMQTransaction | undefined>();

function hintFor(value: unknown): string {
  if (typeof value === "number") return " If that was meant as a time-out, name it: { ReceiveTimeout: ... }.";
  return isNamed(value) ? " Give all the arguments in order, or all by name in one object." : "";
}

export function transactionForSend(value: unknown): Transaction | "single" | null {
  if (isOmitted(value) || value === MQ_MTS_TRANSACTION) {
    const object = ambient.getStore();
    return object ? MSMQTransaction.unwrap(object) : null;
  }
  if (value === MQ_NO_TRANSACTION || value === false) return null;
  if (value === MQ_SINGLE_MESSAGE) return "single";
  if (value instanceof MSMQTransaction) return MSMQTransaction.unwrap(value);
  if (value === MQ_XA_TRANSACTION)
    throw new MSMQError("MQ_ERROR_TRANSACTION_USAGE", "There is no XA transaction to join.");
  throw new MSMQError(
    "E_INVALIDARG",
    `Transaction must be an MSMQTransaction or a number from 0 to 3, not ${describeValue(value)}.${hintFor(value)}`,
  );
}

/** A receive with MQ_SINGLE_MESSAGE is a plain one (TX-10). */
export function transactionForReceive(value: unknown): Transaction | null {
  const transaction = transactionForSend(value);
  return transaction === "single" ? null : transaction;
}
