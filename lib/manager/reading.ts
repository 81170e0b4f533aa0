// What a handle that reads offers, whether its queue is on this computer or another.
import type { Key, Seek } from "../store/store.js";
import type { Transaction } from "./transaction.js";

export interface ReadRequest {
  /** "current" and "next" use the cursor and ignore `key`. The front of the queue is "after" BEFORE_FIRST. */
  readonly position: Seek | "current" | "next";
  readonly key: Key;
  readonly action: "peek" | "receive" | "receiveAllowPeek";
  readonly wantBody: boolean;
  /** Infinity waits for ever. */
  readonly timeoutMs: number;
}

export interface Delivery {
  readonly key: Key;
  readonly aborts: number;
  /** The message's record, decrypted if its body was wanted. */
  readonly bytes: Buffer;
}

export interface QueueReader {
  /** null if the time runs out. */
  read(request: ReadRequest, transaction: Transaction | null): Delivery | null;
  /** A message that has been removed is returned even if `signal` has aborted meanwhile. */
  readAsync(request: ReadRequest, transaction: Transaction | null, signal?: AbortSignal): Promise<Delivery | null>;
  /** Moves a message to a subqueue of the same queue, or to the queue itself (""). False if it is not there. */
  move(key: Key, subqueue: string, transaction: Transaction | null): boolean;
  reset(): void;
  purge(): void;
  /** Ends pending reads with MQ_ERROR_OPERATION_CANCELLED. */
  close(): void;
}
