import type { MessagePort } from "node:worker_threads";
import { type ErrorCode, MSMQError, messageOf, UnknownOutcome } from "../model/errors.js";

export interface WorkerSetup {
  readonly module: string;
  readonly data: unknown;
  /** Carries lists of calls one way, and lists of replies to asynchronous calls the other. */
  readonly port: MessagePort;
  readonly syncPort: MessagePort;
  readonly signals: Int32Array;
}

/** Places in `signals`: a count of synchronous replies, a count of heartbeats, and whether the thread has ended. */
export const REPLIES = 0;
export const BEATS = 1;
export const ENDED = 2;

export const BEAT_MS = 500;

/** A synchronous call has a negative id. */
export type Call = readonly [id: number, method: string, args: readonly unknown[]];
export type Reply = readonly [id: number, result: unknown, failure?: Failure];

/** Cloning an error would drop its class and its code. */
export interface Failure {
  readonly code: ErrorCode | null;
  readonly message: string;
  readonly stack: string | undefined;
  readonly isOutcomeUnknown?: boolean;
}

export function toFailure(error: unknown): Failure {
  const stack = error instanceof Error ? error.stack : undefined;
  const code = error instanceof MSMQError ? error.code : null;
  return { code, message: messageOf(error), stack, isOutcomeUnknown: error instanceof UnknownOutcome };
}

export function fromFailure({ code, message, stack, isOutcomeUnknown }: Failure): Error {
  if (!code) return new Error(message, { cause: stack });
  return isOutcomeUnknown ? new UnknownOutcome(code, message) : new MSMQError(code, message);
}
