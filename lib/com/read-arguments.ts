// The arguments of MSMQQueue's many reading methods: their types, and one way to read them all.
import { keyOf } from "../manager/lookup-id.js";
import type { ReadRequest } from "../manager/reading.js";
import { BEFORE_FIRST, type Key } from "../store/store.js";
import { type Flag, isOmitted, positional, toBoolean, toLimit } from "./arguments.js";
import type { TransactionArgument } from "./transaction.js";

/** The string that `MSMQMessage.LookupId` gives, or the same number. */
export type LookupId = string | bigint | number;

export interface Wants {
  /** Fill in the message's DestinationQueueInfo. False by default. */
  WantDestinationQueue?: Flag;
  /** True by default. Receiving removes the message either way. */
  WantBody?: Flag;
  /** Fill in the message's ConnectorTypeGuid. False by default. */
  WantConnectorType?: Flag;
}

export interface Timed {
  /** Milliseconds to wait for a message. By default, and with -1, there is no limit. */
  ReceiveTimeout?: number | null;
}

export interface Transacted {
  /** By default the ambient transaction, if there is one. */
  Transaction?: TransactionArgument;
}

export interface Cancellable {
  /** Ends the wait. A message that was taken is returned all the same. */
  Signal?: AbortSignal;
}

type WantList = [WantDestinationQueue?: Flag, WantBody?: Flag, WantConnectorType?: Flag];
type TimedList = [
  WantDestinationQueue?: Flag,
  WantBody?: Flag,
  ReceiveTimeout?: number | null,
  WantConnectorType?: Flag,
];
type AsyncList = [...TimedList, Signal?: AbortSignal];
type TransactionFirst<List extends unknown[]> = [Transaction?: TransactionArgument, ...List];

export type PeekArguments = TimedList | [named: Wants & Timed];
export type ReceiveArguments = TransactionFirst<TimedList> | [named: Wants & Timed & Transacted];
export type PeekAsyncArguments = AsyncList | [named: Wants & Timed & Cancellable];
export type ReceiveAsyncArguments = TransactionFirst<AsyncList> | [named: Wants & Timed & Transacted & Cancellable];
export type PeekEndArguments = WantList | [named: Wants];
export type ReceiveEndArguments = TransactionFirst<WantList> | [named: Wants & Transacted];
export type PeekByIdArguments = [LookupId: LookupId, ...WantList] | [named: Wants & { LookupId: LookupId }];
export type ReceiveByIdArguments =
  [LookupId: LookupId, ...TransactionFirst<WantList>] | [named: Wants & Transacted & { LookupId: LookupId }];

export interface Read extends ReadRequest {
  readonly wantDestinationQueue: boolean;
  readonly wantConnectorType: boolean;
  readonly transaction: unknown;
  readonly signal: unknown;
}

export function toTimeoutMs(value: unknown): number {
  const timeout = isOmitted(value) ? -1 : toLimit(value, "ReceiveTimeout");
  return timeout === -1 ? Number.POSITIVE_INFINITY : timeout >>> 0;
}

/** One reading method: what it does, and where each of its arguments stands (-1 for nowhere). */
export class ReadMethod {
  readonly #lookupId: number;
  readonly #transaction: number;
  readonly #wantDestinationQueue: number;
  readonly #wantBody: number;
  readonly #timeout: number;
  readonly #wantConnectorType: number;
  readonly #signal: number;

  constructor(
    private readonly signature: readonly string[],
    private readonly action: ReadRequest["action"],
    private readonly position: ReadRequest["position"],
    private readonly key: Key = BEFORE_FIRST,
  ) {
    const names = signature.slice(1);
    this.#lookupId = names.indexOf("LookupId");
    this.#transaction = names.indexOf("Transaction");
    this.#wantDestinationQueue = names.indexOf("WantDestinationQueue");
    this.#wantBody = names.indexOf("WantBody");
    this.#timeout = names.indexOf("ReceiveTimeout");
    this.#wantConnectorType = names.indexOf("WantConnectorType");
    this.#signal = names.indexOf("Signal");
  }

  parse(given: readonly unknown[]): Read {
    const args = positional(given, this.signature);
    const { action, position } = this;
    return {
      position,
      key: this.#lookupId < 0 ? this.key : keyOf(args[this.#lookupId], position === "before" ? "before" : "after"),
      action,
      wantBody: toBoolean(at(args, this.#wantBody), "WantBody", true),
      timeoutMs: this.#timeout < 0 ? 0 : toTimeoutMs(at(args, this.#timeout)),
      wantDestinationQueue: toBoolean(at(args, this.#wantDestinationQueue), "WantDestinationQueue", false),
      wantConnectorType: toBoolean(at(args, this.#wantConnectorType), "WantConnectorType", false),
      transaction: at(args, this.#transaction),
      signal: at(args, this.#signal),
    };
  }
}

function at(args: readonly unknown[], index: number): unknown {
  return index >= 0 && index < args.length ? args[index] : undefined;
}
