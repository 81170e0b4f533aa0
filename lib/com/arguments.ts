// Named arguments, and COM's loose conversions. `what` names the argument or property in errors.
import { MSMQError, quote } from "../model/errors.js";
import { cutAtNul, fromOleDate, Variant } from "../model/variant.js";

/** An enum member, or the bare number that VB code uses for one. */
export type OrNumber<Enum extends number> = Enum | (number & {});

/** An optional Boolean argument. VB code often passes 0 or 1. */
export type Flag = boolean | number | null;

export function isNamed(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // A plain object, from any realm.
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The arguments in order. `signature` is the type library's: the return type, then the parameter names. */
export function positional(args: readonly unknown[], signature: readonly string[]): readonly unknown[] {
  const named = args[0];
  if (args.length !== 1 || !isNamed(named)) return args;
  const ordered = new Array<unknown>(signature.length - 1);
  for (const name in named) {
    let at = signature.indexOf(name, 1);
    if (at < 0) at = signature.findLastIndex((each) => each.toLowerCase() === name.toLowerCase());
    if (at < 1) {
      const known = signature.slice(1).join(", ");
      throw new MSMQError(
        "DISP_E_PARAMNOTFOUND",
        `There is no argument named ${quote(name)}. The names are: ${known}.`,
      );
    }
    ordered[at - 1] = named[name];
  }
  return ordered;
}

/** VB leaves an argument out with Empty or Null too. */
export function isOmitted(value: unknown): value is undefined | null {
  return value === undefined || value === null;
}

export function describeValue(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "object" && value !== null) return `an object of class ${value.constructor?.name ?? "Object"}`;
  return typeof value === "function" || typeof value === "symbol" ? `a ${typeof value}` : String(value);
}

function mismatch(what: string, expected: string, value: unknown): MSMQError {
  return new MSMQError("DISP_E_TYPEMISMATCH", `${what} must be ${expected}, not ${describeValue(value)}.`);
}

function roundHalfEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** A signed 32-bit number. The unsigned spelling of one, such as 0xFFFFFFFF, is taken too. */
export function toLong(value: unknown, what: string): number {
  if (typeof value === "number" && (value | 0) === value) return value | 0;
  if (value instanceof Variant) return toLong(value.value, what);
  if (value === undefined) return 0;
  if (typeof value === "boolean") return value ? -1 : 0;
  const isNumeric =
    typeof value === "number" || typeof value === "bigint" || (typeof value === "string" && value.trim() !== "");
  const number = isNumeric ? roundHalfEven(Number(value)) : Number.NaN;
  if (Number.isNaN(number)) throw mismatch(what, "a number", value);
  if (number < -(2 ** 31) || number >= 2 ** 32)
    throw new MSMQError("DISP_E_OVERFLOW", `${what} must fit in 32 bits, and ${number} does not.`);
  return number | 0;
}

/** A time limit, where Infinity is another way to write INFINITE. */
export function toLimit(value: unknown, what: string): number {
  return value === Number.POSITIVE_INFINITY ? -1 : toLong(value, what);
}

export function toBoolean(value: unknown, what: string, omitted: boolean): boolean {
  if (isOmitted(value)) return omitted;
  if (typeof value === "boolean") return value;
  if (typeof value === "string" && /^(true|false)$/i.test(value)) return value.length === "true".length;
  return typeof value === "number" ? value !== 0 : toLong(value, what) !== 0;
}

export function toText(value: unknown, what: string): string {
  if (typeof value === "string") return cutAtNul(value);
  if (value instanceof Variant) return toText(value.value, what);
  if (value === undefined) return "";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (value instanceof Date) return value.toLocaleString();
  throw mismatch(what, "text", value);
}

/** A copy of a byte array. */
export function toBytes(value: unknown, what: string): Buffer {
  if (value instanceof Variant) return toBytes(value.value, what);
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (Array.isArray(value) && value.every((each) => typeof each === "number" && (each & 0xff) === each))
    return Buffer.from(value);
  throw new MSMQError("E_INVALIDARG", `${what} must be a byte array, not ${describeValue(value)}.`);
}

export function toDate(value: unknown, what: string): Date {
  const date = typeof value === "number" ? fromOleDate(value) : typeof value === "string" ? new Date(value) : value;
  if (date instanceof Date && !Number.isNaN(date.getTime())) return date;
  throw mismatch(what, "a date", value);
}

export function illegalValue(what: string, expected: string, value: unknown): MSMQError {
  return new MSMQError("MQ_ERROR_ILLEGAL_PROPERTY_VALUE", `${what} must be ${expected}, not ${describeValue(value)}.`);
}

export function toRange(value: unknown, what: string, min: number, max: number): number {
  const number = toLong(value, what);
  if (number < min || number > max) throw illegalValue(what, `from ${min} to ${max}`, number);
  return number;
}

export function toOneOf(value: unknown, what: string, choices: readonly number[]): number {
  const number = toLong(value, what);
  if (!choices.includes(number)) throw illegalValue(what, `one of ${choices.join(", ")}`, number);
  return number;
}

export function toSignal(value: unknown): AbortSignal | undefined {
  if (isOmitted(value)) return undefined;
  if (value instanceof AbortSignal) return value;
  throw new MSMQError("E_INVALIDARG", `Signal must be an AbortSignal, not ${describeValue(value)}.`);
}
