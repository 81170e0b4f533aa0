import { fromOleDate, toOleDate } from "../../model/variant.js";
import { vbError } from "./errors.js";
import { HostObject } from "./objects.js";

/** VB's Null. Empty is `undefined` and Nothing is `null`. */
export const Null: unique symbol = Symbol("Null");

/** Any VB value. A plain number is an Integer, a Long or a Double: the narrowest that holds it. */
export type Variant = undefined | null | symbol | boolean | number | string | object;

/** `Result`, or Null as well where the argument can be Null. */
export type OrNull<Argument, Result> = typeof Null extends Argument ? Result | typeof Null : Result;

/** What VarType returns. */
export enum Subtype {
  Empty = 0,
  Null = 1,
  Integer = 2,
  Long = 3,
  Single = 4,
  Double = 5,
  Currency = 6,
  Date = 7,
  String = 8,
  Object = 9,
  Boolean = 11,
  Variant = 12,
  Byte = 17,
  Array = 8192,
}

/** A number whose subtype is not the one its value implies, such as the Long 5. */
export class TypedNumber {
  // Declared only: a field that is first defined as undefined makes each new object several times dearer.
  declare readonly type: Subtype;
  declare readonly value: number;

  constructor(type: Subtype, value: number) {
    this.type = type;
    this.value = value;
  }

  valueOf(): number {
    return this.value;
  }

  toString(): string {
    return String(this.value);
  }
}

export type Numeric = number | TypedNumber;

export function isInteger(value: number): boolean {
  return (value << 16) >> 16 === value;
}

export function isLong(value: number): boolean {
  return (value | 0) === value;
}

export function numberType(value: Numeric): Subtype {
  return typeof value === "number" ? impliedType(value) : value.type;
}

function impliedType(value: number): Subtype {
  if (isInteger(value)) return Subtype.Integer;
  return isLong(value) ? Subtype.Long : Subtype.Double;
}

export function unbox(value: Numeric): number {
  return typeof value === "number" ? value : value.value;
}

/** Gives a subtype to a number that already fits it. */
export function typed(type: Subtype, value: number): Numeric {
  return impliedType(value) === type ? value : new TypedNumber(type, value);
}

export const asByte = (value: number): Numeric => new TypedNumber(Subtype.Byte, value);
export const asLong = (value: number): Numeric => (isInteger(value) ? new TypedNumber(Subtype.Long, value) : value);
export const asSingle = (value: number): Numeric => new TypedNumber(Subtype.Single, value);
export const asDouble = (value: number): Numeric => (isLong(value) ? new TypedNumber(Subtype.Double, value) : value);
export const asCurrency = (value: number): Numeric => new TypedNumber(Subtype.Currency, value);

/** A Date that keeps VB's own count of days, which is exact and has no gap where the clocks change. */
export class VbDate extends Date {
  constructor(readonly days: number) {
    super(fromOleDate(days));
  }
}

export function daysOf(date: Date): number {
  return date instanceof VbDate ? date.days : toOleDate(date);
}

export type Bounds = readonly (readonly [lower: number, upper: number])[];

export function countWithin(bounds: Bounds): number {
  return bounds.reduce((product, [lower, upper]) => product * (upper - lower + 1), Math.min(bounds.length, 1));
}

/** Beyond this, V8 makes a new array a hash table. */
export const MOST_ELEMENTS = 2 ** 25;

/** `length` elements, or VB's "Out of memory". */
export function allocate<Element>(length: number, fill: Element): Element[] {
  if (length > MOST_ELEMENTS) throw vbError(7);
  return new Array<Element>(length).fill(fill);
}

/** An array that has several dimensions, none yet, or a lower bound other than 0. The first index varies fastest. */
export class VbArray<Element = Variant> {
  readonly items: Element[];

  constructor(
    readonly bounds: Bounds,
    fill: Element,
  ) {
    this.items = allocate(countWithin(bounds), fill);
  }

  offset(indexes: readonly number[]): number {
    if (indexes.length !== this.bounds.length || indexes.length === 0) throw vbError(9);
    let offset = 0;
    let stride = 1;
    let dimension = 0;
    for (const [lower, upper] of this.bounds) {
      const index = indexes[dimension++] ?? lower;
      if (index < lower || index > upper) throw vbError(9, `[number: ${index}]`);
      offset += (index - lower) * stride;
      stride *= upper - lower + 1;
    }
    return offset;
  }

  get(...indexes: number[]): Element {
    return this.items[this.offset(indexes)] as Element;
  }

  set(indexes: readonly number[], value: Element): void {
    this.items[this.offset(indexes)] = value;
  }

  [Symbol.iterator](): Iterator<Element> {
    return this.items[Symbol.iterator]();
  }
}

export type AnyArray = Variant[] | VbArray | Uint8Array;

export function isArray(value: unknown): value is AnyArray {
  return Array.isArray(value) || value instanceof VbArray || value instanceof Uint8Array;
}

/** True for Nothing too, as in VB. */
export function isObject(value: unknown): boolean {
  if (typeof value !== "object") return typeof value === "function";
  if (value instanceof HostObject) return true;
  return !(value instanceof TypedNumber || value instanceof Date || isArray(value));
}

/** The Variants in an array. Bytes have none. */
export function itemsOf(value: unknown): Variant[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof VbArray ? value.items : undefined;
}
