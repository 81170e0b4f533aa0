import { MQ_MAX_Q_NAME_LEN } from "./constants.js";
import { MSMQError, quote } from "./errors.js";

/** `computer\name` or `computer\PRIVATE$\name`. */
export interface PathName {
  readonly computer: string;
  readonly isPrivate: boolean;
  readonly name: string;
}

const MAX_COMPUTER_NAME_LENGTH = 256;
const FORBIDDEN = /[\\;+,"\r\n\0]/;

/** Why the text cannot be used as that kind of name, or null if it can. */
export function nameFault(what: string, text: string, maxLength: number): string | null {
  if (text === "") return `the ${what} is empty`;
  if (text.length > maxLength) {
    return `the ${what} has ${text.length} characters, ${text.length - maxLength} over the limit of ${maxLength}`;
  }
  const forbidden = FORBIDDEN.exec(text);
  return forbidden ? `the ${what} holds the character ${quote(forbidden[0])}, which is not allowed` : null;
}

export function computerNameFault(computer: string): string | null {
  return nameFault("computer name", computer, MAX_COMPUTER_NAME_LENGTH);
}

/** The path, or the reason why the text is not one. */
export function readPathName(text: string): PathName | string {
  const match = /^([^\\]*)\\(private\$\\)?(.*)$/is.exec(text);
  if (!match) return "it should be computer\\name or computer\\private$\\name, where . is this computer";
  const [, computer = "", privateMark, name = ""] = match;
  if (!privateMark && /^(private|system)\$$/i.test(name)) return `a queue name must follow ${name}`;
  const fault = computerNameFault(computer) ?? nameFault("queue name", name, MQ_MAX_Q_NAME_LEN);
  return fault ?? { computer, isPrivate: privateMark !== undefined, name };
}

export function parsePathName(text: string): PathName {
  const path = /^(direct|public|private|formatname)[=:]/i.test(text)
    ? "it is a format name, so it belongs in FormatName"
    : readPathName(text);
  if (typeof path === "string") throw illegalPathName(text, path);
  return path;
}

export function illegalPathName(text: string, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_ILLEGAL_QUEUE_PATHNAME", `The path name ${quote(text)} cannot be used: ${cause}.`);
}

export function printPathName({ computer, isPrivate, name }: PathName): string {
  return `${computer}\\${isPrivate ? "private$\\" : ""}${name}`;
}
