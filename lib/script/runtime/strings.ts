import { characterWith, codeOf } from "./code-page.js";
import { bytesOfText, CLng, CStr, textOfBytes, unlessNull } from "./convert.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { rememberingLast } from "./remember.js";
import { itemsOf, Null, type OrNull, type Variant, VbArray } from "./values.js";

/** A count or a position, which must be at least `least`. */
export function atLeast(least: number, value: Variant): number {
  const number = CLng(value);
  if (number < least) throw vbError(5);
  return number;
}

/** Text as a comparison sees it, with every character still in its place. */
function folded(text: string, compare: Variant): string {
  const mode = CLng(compare);
  if (mode === 0) return text;
  if (mode !== 1) throw vbError(5);
  return lowerCase(text);
}

/** VB changes case one character for one, so "ß" stays. */
function mapCase(text: string, change: (text: string) => string): string {
  const changed = change(text);
  if (changed.length === text.length) return changed;
  return Array.from(text, (char) => (change(char).length === char.length ? change(char) : char)).join("");
}

const toLower = (text: string) => text.toLowerCase();
const toUpper = (text: string) => text.toUpperCase();
export const lowerCase = rememberingLast((text) => mapCase(text, toLower));

function trimStart(text: string): string {
  let start = 0;
  while (text.charCodeAt(start) === 32) start++;
  return text.slice(start);
}

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) === 32) end--;
  return text.slice(0, end);
}

export const Len = <Text extends Variant>(text: Text) => unlessNull(text, (value) => CStr(value).length);
export const LCase = <Text extends Variant>(text: Text) => unlessNull(text, (value) => lowerCase(CStr(value)));
export const UCase = <Text extends Variant>(text: Text) => unlessNull(text, (value) => mapCase(CStr(value), toUpper));
export const LTrim = <Text extends Variant>(text: Text) => unlessNull(text, (value) => trimStart(CStr(value)));
export const RTrim = <Text extends Variant>(text: Text) => unlessNull(text, (value) => trimEnd(CStr(value)));
export const Trim = <Text extends Variant>(text: Text) => unlessNull(text, (value) => trimStart(trimEnd(CStr(value))));

export function Left<Text extends Variant>(text: Text, length: Variant): OrNull<Text, string> {
  const count = atLeast(0, length);
  return unlessNull(text, (value) => CStr(value).slice(0, count));
}

export function Right<Text extends Variant>(text: Text, length: Variant): OrNull<Text, string> {
  const count = atLeast(0, length);
  return unlessNull(text, (value) => CStr(value).slice(count === 0 ? Infinity : -count));
}

const ALL = 2 ** 29;

/** An Empty length is 0, so it must be told from one that is left out. */
const countOf = (length: Variant[]) => (length.length === 0 ? ALL : atLeast(0, length[0]));

export function Mid<Text extends Variant>(text: Text, start: Variant, ...length: [Variant?]): OrNull<Text, string> {
  const count = countOf(length);
  const from = atLeast(1, start) - 1;
  return unlessNull(text, (value) => CStr(value).slice(from, from + count));
}

export const LenB = <Text extends Variant>(text: Text) => unlessNull(text, (value) => bytesOfText(value).length);
export const LeftB = <Text extends Variant>(text: Text, length: Variant) => MidB(text, 1, length);

export function RightB<Text extends Variant>(text: Text, length: Variant): OrNull<Text, string> {
  const count = atLeast(0, length);
  return unlessNull(text, (value) => textOfBytes(bytesOfText(value).subarray(count === 0 ? Infinity : -count)));
}

export function MidB<Text extends Variant>(text: Text, start: Variant, ...length: [Variant?]): OrNull<Text, string> {
  const count = countOf(length);
  const from = atLeast(1, start) - 1;
  return unlessNull(text, (value) => textOfBytes(bytesOfText(value).subarray(from, from + count)));
}

function search(args: Variant[], find: (text: Variant, sought: Variant, from: number, compare: Variant) => number) {
  const hasStart = args.length > 2;
  const from = hasStart ? atLeast(1, args[0]) - 1 : 0;
  const text = scalar(args[hasStart ? 1 : 0]);
  const sought = scalar(args[hasStart ? 2 : 1]);
  return text === Null || sought === Null ? Null : find(text, sought, from, args[3] ?? 0) + 1;
}

function findText(text: Variant, sought: Variant, from: number, compare: Variant): number {
  const within = folded(CStr(text), compare);
  return from >= within.length ? -1 : within.indexOf(folded(CStr(sought), compare), from);
}

export function InStr<Text extends Variant>(text: Text, sought: Text): OrNull<Text, number>;
export function InStr<Text extends Variant>(
  start: Variant,
  text: Text,
  sought: Text,
  compare?: Variant,
): OrNull<Text, number>;
export function InStr(...args: Variant[]): Variant {
  return search(args, findText);
}

export function InStrB<Text extends Variant>(text: Text, sought: Text): OrNull<Text, number>;
export function InStrB<Text extends Variant>(start: Variant, text: Text, sought: Text): OrNull<Text, number>;
export function InStrB(...args: Variant[]): Variant {
  return search(args, (text, sought, from) => bytesOfText(text).indexOf(bytesOfText(sought), from));
}

export function InStrRev(text: Variant, sought: Variant, start: Variant = -1, compare: Variant = 0): number {
  const [within, wanted] = [folded(CStr(text), compare), folded(CStr(sought), compare)];
  const end = CLng(start) === -1 ? within.length : atLeast(1, start);
  if (end > within.length) return 0;
  return wanted === "" ? end : within.slice(0, end).lastIndexOf(wanted) + 1;
}

/** Splits at no more than `most` delimiters; -1 is no limit. */
function pieces(text: string, delimiter: string, most: number, compare: Variant): string[] {
  const [within, wanted] = [folded(text, compare), folded(delimiter, compare)];
  if (wanted === "") return [text];
  if (most < 0 && within === text) return text.split(wanted);
  const found: string[] = [];
  let start = 0;
  for (let at = within.indexOf(wanted); at >= 0 && found.length !== most; at = within.indexOf(wanted, start)) {
    found.push(text.slice(start, at));
    start = at + wanted.length;
  }
  found.push(text.slice(start));
  return found;
}

export function Replace(
  text: Variant,
  sought: Variant,
  replacement: Variant,
  start: Variant = 1,
  count: Variant = -1,
  compare: Variant = 0,
): string {
  const rest = CStr(text).slice(atLeast(1, start) - 1);
  return pieces(rest, CStr(sought), atLeast(-1, count), compare).join(CStr(replacement));
}

export function Split(text: Variant, delimiter: Variant = " ", count: Variant = -1, compare: Variant = 0): string[] {
  const [whole, most] = [CStr(text), atLeast(-1, count)];
  const found = pieces(whole, CStr(delimiter), most - 1, compare);
  return whole === "" || most === 0 ? [] : found;
}

function textsOf(array: Variant): string[] {
  const list = scalar(array);
  if (list === Null) throw vbError(94);
  const items = itemsOf(list);
  if (!items || items.includes(Null) || (list instanceof VbArray && list.bounds.length > 1)) throw vbError(13);
  return items.map(CStr);
}

export function Join(array: Variant, delimiter: Variant = " "): string {
  return textsOf(array).join(CStr(delimiter));
}

export function Filter(array: Variant, sought: Variant, include: Variant = true, compare: Variant = 0): string[] {
  const wanted = folded(CStr(sought), compare);
  return textsOf(array).filter((text) => folded(text, compare).includes(wanted) === (CLng(include) !== 0));
}

export function StrComp<Text extends Variant>(left: Text, right: Text, compare?: Variant): OrNull<Text, number>;
export function StrComp(left: Variant, right: Variant, compare: Variant = 0): Variant {
  if (scalar(left) === Null || scalar(right) === Null) return Null;
  const [a, b] = [folded(CStr(left), compare), folded(CStr(right), compare)];
  if (a === b) return 0;
  return (CLng(compare) === 0 ? a < b : a.localeCompare(b, "en") < 0) ? -1 : 1;
}

export const StrReverse = (text: Variant): string => CStr(text).split("").reverse().join("");
export const Space = (count: Variant): string => " ".repeat(atLeast(0, count));

/** VB's String(). */
export function StringOf(count: Variant, character: Variant): string {
  const length = atLeast(0, count);
  const plain = scalar(character);
  return (typeof plain === "string" ? ChrW(AscW(plain)) : Chr(CLng(plain) & 0xff)).repeat(length);
}

export function Chr(code: Variant): string {
  const number = CLng(code);
  return number >= 0 && number < 128 ? String.fromCharCode(number) : characterWith(number);
}

export function ChrW(code: Variant): string {
  const number = atLeast(-32768, code);
  if (number > 0xffff) throw vbError(5);
  return String.fromCharCode(number);
}

export function ChrB(code: Variant): string {
  if (atLeast(0, code) > 255) throw vbError(6);
  return textOfBytes(Uint8Array.of(CLng(code)));
}

/** An Integer, so negative from U+8000 on. */
export function AscW(text: Variant): number {
  const characters = CStr(text);
  if (characters === "") throw vbError(5);
  return (characters.charCodeAt(0) << 16) >> 16;
}

export function Asc(text: Variant): number {
  const code = AscW(text) & 0xffff;
  return code < 128 ? code : codeOf(String.fromCharCode(code));
}

export const AscB = (text: Variant): number => AscW(text) & 0xff;
export const Escape = (text: Variant): string => escape(CStr(text));
export const Unescape = (text: Variant): string => unescape(CStr(text));
