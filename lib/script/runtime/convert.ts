import { dateText, parseDate } from "./date-text.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { rememberingLast } from "./remember.js";
import {
  daysOf,
  isArray,
  isInteger,
  isLong,
  Null,
  type OrNull,
  Subtype,
  TypedNumber,
  type Variant,
  VbDate,
} from "./values.js";

const DECIMAL = /^([+-]?)\s*(?:\$\s*)?([+-]?)(\d[\d,]*(?:\.\d*)?|\.\d+)(?:[ed]([+-]?\d+))?\s*([+-]?)$/i;
const RADIX = /^&(?:h([\da-f]+)|o?([0-7]+))$/i;

/** The number that text spells, as US English writes it, or NaN. */
export function parseNumber(text: string): number {
  if (/^-?\d+$/.test(text)) return Number(text) + 0;
  const trimmed = text.trim();
  if (trimmed.startsWith("(") && trimmed.endsWith(")")) return -parseNumber(`+${trimmed.slice(1, -1)}`);
  const radix = RADIX.exec(trimmed);
  if (radix) {
    const value = Number(radix[1] ? `0x${radix[1]}` : `0o${radix[2]}`);
    return value <= 0xffffffff ? value | 0 : value;
  }
  const [, before, after, digits, exponent = "0", trailing] = DECIMAL.exec(trimmed) ?? [];
  return digits ? Number(`${before}${after}${trailing}${digits.replaceAll(",", "")}e${exponent}`) : Number.NaN;
}

/** Rounds halves to the even neighbour, as all of VB's conversions do. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return (rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded) + 0;
}

export function finite(value: number): number {
  if (!Number.isFinite(value)) throw vbError(6);
  return value;
}

export function CDbl(value: Variant): number {
  if (typeof value === "number") return value;
  if (value instanceof TypedNumber) return value.value;
  if (typeof value === "string") {
    const number = parseNumber(value);
    if (Number.isNaN(number)) throw vbError(13, `[string: "${value.slice(0, 20)}"]`);
    return finite(number);
  }
  if (value === undefined || typeof value === "boolean") return value ? -1 : 0;
  if (value instanceof Date) return daysOf(value);
  return CDbl(defaultValue(value));
}

function defaultValue(value: Variant): Variant {
  if (value === Null) throw vbError(94);
  if (isArray(value)) throw vbError(13);
  return scalar(value);
}

export function CLng(value: Variant): number {
  if (typeof value === "number" && isLong(value)) return value | 0;
  const number = roundToEven(CDbl(value));
  if (!isLong(number)) throw vbError(6);
  return number | 0;
}

export function CInt(value: Variant): number {
  const number = CLng(value);
  if (!isInteger(number)) throw vbError(6);
  return number;
}

export function CByte(value: Variant): number {
  const number = value === true ? 255 : CLng(value);
  if (number < 0 || number > 255) throw vbError(6);
  return number;
}

export function CSng(value: Variant): number {
  return finite(Math.fround(CDbl(value)));
}

const CURRENCY_SCALE = 10_000;

export function CCur(value: Variant): number {
  const scaled = roundToEven(CDbl(value) * CURRENCY_SCALE);
  if (Math.abs(scaled) > 2 ** 63) throw vbError(6);
  return scaled / CURRENCY_SCALE;
}

export function CBool(value: Variant): boolean {
  if (typeof value === "boolean") return value;
  const plain = scalar(value);
  if (typeof plain === "string" && /^(true|false|#TRUE#|#FALSE#)$/i.test(plain)) return /true/i.test(plain);
  return CDbl(plain) !== 0;
}

const FIRST_DAY = -657_434;
const LAST_DAY = 2_958_465;

export function dateFromDays(days: number): VbDate {
  if (!(days > FIRST_DAY - 1 && days < LAST_DAY + 1)) throw vbError(6);
  return new VbDate(days);
}

/** A date as VB counts it: days since 30 December 1899. */
export function toDays(value: Variant): number {
  const plain = scalar(value);
  return (typeof plain === "string" ? parseDate(plain) : undefined) ?? CDbl(plain);
}

export function CDate(value: Variant): Date {
  return value instanceof Date ? value : dateFromDays(toDays(value));
}

/** At most `digits` significant digits, with an exponent only where they would not do. */
function numberText(value: number, digits: number): string {
  if (isLong(value) && digits > 9) return String(value);
  const rounded = value.toPrecision(digits);
  if (Math.abs(value) >= 0.0001 && !rounded.includes("e")) return String(Number(rounded));
  const [mantissa = "", exponentText = ""] = value.toExponential(digits - 1).split("e");
  const exponent = Number(exponentText);
  const significant = mantissa.replace(/\.?0*$/, "");
  const decimals = significant.replace(/\D/g, "").length - 1 - exponent;
  if (exponent < digits && decimals <= digits) {
    return Number(`${significant}e${exponent}`).toFixed(Math.max(decimals, 0));
  }
  return `${significant}E${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

export function CStr(value: Variant): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return isLong(value) ? String(value) : numberText(value, 15);
  if (value === undefined) return "";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value instanceof TypedNumber) {
    if (value.type === Subtype.Currency) return String(value.value);
    return value.value === 0 ? "0" : numberText(value.value, value.type === Subtype.Single ? 7 : 15);
  }
  if (value instanceof Date) return dateText(daysOf(value));
  if (value instanceof Uint8Array) return textOfBytes(value);
  return CStr(defaultValue(value));
}

/** Text as COM converts it for an object's method, where True is -1. */
export function comText(value: Variant): string {
  const plain = scalar(value);
  return CStr(typeof plain === "boolean" ? CLng(plain) : plain);
}

/**
 * VB's strings are UTF-16, and can end in half a character: MidB and ChrB make such strings to walk bytes.
 * Here that last byte is followed by this noncharacter.
 */
const ODD_BYTE = "\ufdd0";

export function textOfBytes(bytes: Uint8Array): string {
  const text = Buffer.from(bytes).toString("utf16le");
  return bytes.length % 2 === 0 ? text : text + String.fromCharCode(bytes.at(-1) ?? 0) + ODD_BYTE;
}

const encode = rememberingLast((text) => {
  const bytes = text.split(ODD_BYTE).map((piece) => Buffer.from(piece, "utf16le"));
  return Buffer.concat(bytes.map((piece, index) => (index < bytes.length - 1 ? piece.subarray(0, -1) : piece)));
});

/** The result must not be changed. */
export function bytesOfText(value: Variant): Buffer {
  return Buffer.isBuffer(value) ? value : encode(CStr(value));
}

/** A condition, where Null counts as false. */
export function isTrue(value: Variant): boolean {
  if (typeof value === "boolean") return value;
  const plain = scalar(value);
  return plain !== Null && CBool(plain);
}

/** Applies `work` to the value, but passes Null through, as most of VB's functions do. */
export function unlessNull<Value extends Variant, Result>(
  value: Value,
  work: (value: Variant) => Result,
): OrNull<Value, Result> {
  const plain = typeof value === "object" ? scalar(value) : value;
  return (plain === Null ? Null : work(plain)) as OrNull<Value, Result>;
}
