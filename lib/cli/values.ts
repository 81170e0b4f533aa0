// Reading the values of options and of files. Each function throws a sentence that says what it takes.
import { createRequire } from "node:module";
import { InvalidArgumentError } from "commander";

export type Parser<T> = (text: string) => T;

export function wholeNumber(min: number, max: number): Parser<number> {
  return (text) => {
    const number = /^(-?\d+(\.0)?|0x[\da-f]+)$/i.test(text.trim()) ? Number(text) : Number.NaN;
    if (number >= min && number <= max) return number;
    throw new InvalidArgumentError(`It should be a whole number from ${min} to ${max}.`);
  };
}

export const count = wholeNumber(1, Number.MAX_SAFE_INTEGER);
export const long: Parser<number> = (text) => wholeNumber(-(2 ** 31), 2 ** 32 - 1)(text) | 0;

/** A word in any letter case, or the number that it stands for. */
export function oneOf(words: Readonly<Record<string, number>>): Parser<number> {
  return (text) => {
    const given = text.trim().toLowerCase();
    const found = Object.entries(words).find(([word, value]) => given === word || given === String(value));
    if (found) return found[1];
    throw new InvalidArgumentError(`It should be one of ${Object.keys(words).join(", ")}.`);
  };
}

const truth = oneOf({ true: 1, false: 0, yes: 1, no: 0, on: 1, off: 0 });
export const flag: Parser<boolean> = (text) => truth(text) === 1;

const NO_LIMIT = /^(-1(\.0)?|none|infinite)$/i;

export const kilobytes: Parser<number> = (text) => (NO_LIMIT.test(text) ? -1 : wholeNumber(0, 2 ** 32 - 1)(text) | 0);

/** Milliseconds, from text such as 90s or 2h. A bare number counts in `unitMs`, and is refused if that is null. */
export function duration(unitMs: number | null): Parser<number> {
  return (text) => {
    if (NO_LIMIT.test(text)) return Number.POSITIVE_INFINITY;
    const ms: (text: string) => number | undefined = createRequire(import.meta.url)("ms");
    const value = /^[\d.]*$/.test(text) ? Number.parseFloat(text) * (unitMs ?? Number.NaN) : ms(text);
    if (value !== undefined && value >= 0) return value;
    throw new InvalidArgumentError("It should be a time such as 500ms, 30s, 5m, 2h or 7d.");
  };
}

/** Whole seconds, or -1 for no limit, as a message's timers are. */
export const timer: Parser<number> = (text) => {
  const seconds = Math.ceil(duration(1000)(text) / 1000);
  return seconds < 2 ** 32 - 1 ? seconds : -1;
};

export const messageId: Parser<string> = (text) => {
  if (/^[\da-f]{40}$/i.test(text)) return text;
  throw new InvalidArgumentError("It should be 20 bytes, as 40 hexadecimal digits.");
};
