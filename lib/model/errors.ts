import { COMERROR, MQERROR, MQMSGCLASS } from "./constants.js";

/** The name of an HRESULT, such as `"MQ_ERROR_QUEUE_NOT_FOUND"`. */
export type ErrorCode = keyof typeof MQERROR | keyof typeof COMERROR;

const HRESULTS: Readonly<Record<ErrorCode, number>> = { ...MQERROR, ...COMERROR };

/** What every failing call throws. */
export class MSMQError extends Error {
  override readonly name = "MSMQError";
  /** The HRESULT as a signed number: VB's `Err.Number`. */
  readonly number: number;

  constructor(
    /** The HRESULT's name. */
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.number = HRESULTS[code];
  }
}

/** A change was under way when the disk or the server failed, so nobody can tell yet whether it will stand. */
export class UnknownOutcome extends MSMQError {}

export function hasCode(error: unknown, code: ErrorCode): error is MSMQError {
  return error instanceof MSMQError && error.code === code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const LONGEST_QUOTE = 300;

/** Users' text for an error message: quoted, shortened, and with no character that a terminal would act on. */
export function quote(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}...` : text;
  return `"${printable(shown)}"`;
}

/** Spells control and text-direction characters as `\u` escapes. */
export function printable(text: string): string {
  return text.replace(
    /[^ -~\u00a0-\uffff]|[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The type library's name for a message class. */
export function messageClassName(messageClass: number): string {
  const named = Object.entries(MQMSGCLASS).find(([, value]) => value === messageClass);
  return named?.[0] ?? `class 0x${messageClass.toString(16)}`;
}
