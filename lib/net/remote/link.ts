// One connection, as the program's own thread uses it, and the other computer's part in transactions (TX-9).
import type { Participant, Transaction } from "../../manager/transaction.js";
import { interruptibly } from "../../manager/waiting.js";
import { MSMQError, messageOf, quote } from "../../model/errors.js";
import type { Bridge } from "../../platform/bridge.js";
import type { Call, CallOf, TransactionReference } from "./calls.js";
import type { ClientThread } from "./client-thread.js";

let lastNumber = 0;

/** For a handle, a read or a transaction. */
export function nextNumber(): number {
  return ++lastNumber;
}

export class Link {
  readonly #enlisted = new WeakMap<Transaction, number>();

  constructor(
    private readonly bridge: Bridge<ClientThread>,
    readonly number: number,
    readonly computer: string,
  ) {}

  /** The result comes from a computer that has proved who it is, so it is taken to be a `T`. */
  call<T = void>(call: Call): T {
    return this.bridge.call("call", this.number, call) as T;
  }

  callAsync<T = void>(call: Call): Promise<T> {
    return this.bridge.callAsync("call", this.number, call) as Promise<T>;
  }

  /** For a call that only gives something up, which a lost connection has done already. */
  release(call: Call): void {
    try {
      this.call(call);
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
    }
  }

  /** A read that SIGINT can end although the program listens for it, as a local one. */
  readInterruptibly<T>(read: CallOf<"read">): T {
    const done = new Int32Array(new SharedArrayBuffer(4));
    this.bridge.call("begin", this.number, read, done);
    try {
      interruptibly(() => Atomics.wait(done, 0, 0));
    } catch {
      // The read now ends with MQ_ERROR_OPERATION_CANCELLED, unless it has just found a message.
      this.release({ method: "cancel", read: read.read });
    }
    return this.bridge.call("finish") as T;
  }

  enlist(transaction: Transaction): TransactionReference {
    transaction.assertActive();
    const { kind } = transaction;
    if (kind === "internal") {
      throw new MSMQError(
        "MQ_ERROR_TRANSACTION_USAGE",
        `An internal transaction cannot receive from the computer ${quote(this.computer)}. ` +
          "Begin it with MSMQCoordinatedTransactionDispenser.",
      );
    }
    let id = this.#enlisted.get(transaction);
    if (id === undefined) {
      id = nextNumber();
      this.#enlisted.set(transaction, id);
      transaction.enlist(this.#participant(id));
    }
    return { id, kind };
  }

  #participant(transaction: number): Participant {
    const commit = { method: "commit", transaction } as const;
    const fail = (error: unknown): never => {
      throw new MSMQError(
        error instanceof MSMQError ? error.code : "MQ_ERROR",
        `The transaction's own work on this computer is committed, but what it received from ${quote(this.computer)} ` +
          `may be delivered again. ${messageOf(error)}`,
        { cause: error },
      );
    };
    return {
      prepare: () => this.call({ method: "ping" }),
      prepareAsync: () => this.callAsync({ method: "ping" }),
      commit: () => {
        try {
          this.call(commit);
        } catch (error) {
          fail(error);
        }
      },
      commitAsync: () => this.callAsync(commit).catch(fail),
      abort: () => this.release({ method: "abort", transaction }),
    };
  }
}
