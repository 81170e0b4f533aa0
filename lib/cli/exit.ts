// How a command ends.
import { getSystemErrorMap } from "node:util";
import { MSMQError, messageOf, printable } from "../model/errors.js";

export const EXIT = {
  failure: 1,
  noMessage: 2,
  noQueue: 3,
  /** As a shell reports SIGPIPE. */
  brokenPipe: 141,
} as const;

export function tell(text: string): void {
  console.error(`mqoa: ${printable(text)}`);
}

export function endWith(error: unknown, asJson: boolean): void {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  // A connection that breaks while it is read is a failure like any other.
  if ((code === "EPIPE" || code === "ECONNRESET") && (error as NodeJS.ErrnoException).syscall === "write") {
    process.exitCode = EXIT.brokenPipe;
    return;
  }
  process.exitCode = code === "MQ_ERROR_QUEUE_NOT_FOUND" ? EXIT.noQueue : EXIT.failure;
  const known = error instanceof MSMQError && error.code !== "MQ_ERROR" ? error : undefined;
  if (asJson)
    console.error(printable(JSON.stringify({ Error: messageOf(error), Code: known?.code, Number: known?.number })));
  else tell(messageOf(error) + (known ? ` (${known.code})` : ""));
}

/** A mistake in the arguments. They can hold anything, since a script may have taken them from a message. */
export function tellMisuse(text: string, asJson: boolean): void {
  const sentence = text.replace(/^error: /, "").replace("\n(Did you mean", " (Did you mean");
  endWith(new Error(sentence.trimEnd()), asJson);
}

/** The system's words for a failed call, without the call and its paths; undefined for any other error. */
export function systemReason(error: unknown): string | undefined {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
}

/** Says where an error happened, and keeps its code. */
export function withContext(error: unknown, describe: (message: string) => string): Error {
  const message = describe(messageOf(error));
  return error instanceof MSMQError ? new MSMQError(error.code, message) : new Error(message);
}
