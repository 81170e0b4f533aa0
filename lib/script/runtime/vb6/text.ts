import { decoderFor } from "../../encodings.js";
import { characterSet } from "../code-page.js";
import { bytesOfText, CDbl, CLng, CStr, parseNumber } from "../convert.js";
import { scalar } from "../dispatch.js";
import { Err } from "../err.js";
import { describeError, vbError } from "../errors.js";
import { Asc, atLeast, lowerCase, UCase } from "../strings.js";
import { Null, type Variant } from "../values.js";
import { vbFromUnicode, vbLowerCase, vbProperCase, vbUnicode, vbUpperCase } from "./constants.js";

/** The number that text starts with, or 0. */
export function Val(text: Variant): number {
  const [digits = "0"] =
    /^(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|&h[\da-f]+|&o?[0-7]+)/i.exec(CStr(text).replace(/[ \t\r\n]/g, "")) ??
    [];
  const number = parseNumber(digits);
  return digits.startsWith("&") && number >= 0 && number <= 0xffff ? (number << 16) >> 16 : number;
}

/** A number with room for its sign. */
export function Str(value: Variant): string {
  const plain = scalar(value);
  if (typeof plain === "boolean" || plain instanceof Date) return CStr(plain);
  const text = CStr(typeof plain === "object" ? plain : CDbl(plain)).replace(/^(-?)0\./, "$1.");
  return text.startsWith("-") ? text : ` ${text}`;
}

export function StrConv(value: Variant, conversion: Variant): Variant {
  if (value === Null) return Null;
  switch (CLng(conversion)) {
    case vbUpperCase:
      return UCase(CStr(value));
    case vbLowerCase:
      return lowerCase(CStr(value));
    case vbProperCase:
      return lowerCase(CStr(value)).replace(/(?<=^|[\s\0])./gs, (first) => UCase(first));
    case vbUnicode:
      return decoderFor(characterSet(), "What StrConv was given")(bytesOfText(value));
    case vbFromUnicode:
      return Buffer.from(
        CStr(value)
          .split("")
          .map(Asc)
          .flatMap((code) => (code < 0 ? [code >> 8, code] : code)),
      );
    default:
      throw vbError(5);
  }
}

/** VB's Error(). */
export function ErrorText(number?: Variant): string {
  return number === undefined ? Err.Description : CLng(number) === 0 ? "" : describeError(CLng(number));
}

let lastOverwrite = { text: "", head: "", tail: "" };

/** The Mid statement, which never changes the length. */
export function overwritten(text: string, replacement: string, start: number, length = replacement.length): string {
  if (start < 1 || start > text.length) throw vbError(5);
  const part = replacement.slice(0, Math.min(atLeast(0, length), text.length - start + 1));
  // VB6 code fills a buffer from left to right this way. Cutting the joined text again would copy it all each time.
  const goesOn = start > lastOverwrite.head.length && text === lastOverwrite.text;
  const [done, rest] = goesOn ? [lastOverwrite.head, lastOverwrite.tail] : ["", text];
  const offset = start - 1 - done.length;
  const [head, tail] = [done + rest.slice(0, offset) + part, rest.slice(offset + part.length)];
  lastOverwrite = { text: head + tail, head, tail };
  return lastOverwrite.text;
}

/** LSet, and assignment to a string of fixed length. */
export const leftAligned = (text: Variant, length: number): string => CStr(text).padEnd(length).slice(0, length);

/** RSet */
export const rightAligned = (text: Variant, length: number): string => CStr(text).padStart(length).slice(0, length);

/** A Variant as Option Compare Text compares it. */
export function foldCase(value: Variant): Variant {
  const plain = scalar(value);
  return typeof plain === "string" ? lowerCase(plain) : plain;
}

function characterTest(token: string): (character: string) => boolean {
  if (token === "?") return () => true;
  if (token === "#") return (character) => character >= "0" && character <= "9";
  if (token === "[") throw vbError(93);
  if (token.length === 1) return (character) => character === token;
  const isNegated = token.startsWith("[!") && token.length > 3;
  const ranges = [...token.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs)].map(([, from = "", to = from]) => ({
    from,
    to,
  }));
  if (ranges.some(({ from, to }) => from > to)) throw vbError(93);
  return (character) => ranges.some(({ from, to }) => character >= from && character <= to) !== isNegated;
}

/** The Like operator. It goes back only to the last `*`, where a regular expression could take exponential time. */
export function like(value: Variant, pattern: Variant, ignoresCase = false): boolean {
  if (value === Null || pattern === Null) return false;
  const [text = "", mask = ""] = [value, pattern].map((side) => (ignoresCase ? lowerCase(CStr(side)) : CStr(side)));
  const tokens = (mask.match(/\[[^\]]*\]|./gs) ?? []).filter((token) => token !== "[]");
  const tests = tokens.map((token) => (token === "*" ? undefined : characterTest(token)));
  let [at, next, star, starAt] = [0, 0, -1, 0];
  while (at < text.length) {
    if (tokens[next] === "*") [star, starAt] = [next++, at];
    else if (tests[next]?.(text.charAt(at))) [at, next] = [at + 1, next + 1];
    else if (star < 0) return false;
    else [at, next] = [++starAt, star + 1];
  }
  return tokens.slice(next).every((token) => token === "*");
}
