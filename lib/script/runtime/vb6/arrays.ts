import { element, preserved, setElement } from "../arrays.js";
import { bytesOfText, CByte } from "../convert.js";
import { vbError } from "../errors.js";
import { allocate, type Bounds, itemsOf, type Variant, VbArray } from "../values.js";

/** An array that may have no bounds yet, a lower bound other than 0, or several dimensions. */
export type Elements<Element> = Element[] | VbArray<Element>;

/** What `Dim a()` declares. */
export function unsized<Element>(): VbArray<Element> {
  return new VbArray([], undefined as Element);
}

function lengthOf(upper: number, lower = 0): number {
  if (upper < lower) throw vbError(9);
  return upper - lower + 1;
}

/** An array from 0 to `upper`, or with these bounds. */
export function newArray<Element>(blank: () => Element, upper: number): Element[];
export function newArray<Element>(blank: () => Element, ...bounds: Bounds): VbArray<Element>;
export function newArray<Element>(blank: () => Element, ...limits: (number | Bounds[number])[]): Elements<Element> {
  const [first] = limits;
  if (typeof first === "number") return allocate(lengthOf(first), 0).map(blank);
  const bounds = limits as Bounds;
  for (const [lower, upper] of bounds) lengthOf(upper, lower);
  return filled(new VbArray(bounds, undefined as Element), blank);
}

function filled<Element>(array: VbArray<Element>, itemAt: (offset: number) => Element): VbArray<Element> {
  for (const offset of array.items.keys()) array.items[offset] = itemAt(offset);
  return array;
}

/** ReDim Preserve, which can move only the last upper bound. */
export function resized<Element>(old: Variant, blank: () => Element, upper: number): Element[];
export function resized<Element>(old: Variant, blank: () => Element, ...bounds: Bounds): VbArray<Element>;
export function resized<Element>(
  old: Variant,
  blank: () => Element,
  ...limits: (number | Bounds[number])[]
): Elements<Element> {
  const bounds: Bounds = limits.map((limit) => (typeof limit === "number" ? [0, limit] : limit));
  for (const [lower, upper] of bounds) lengthOf(upper, lower);
  return preserved(old, bounds, typeof limits[0] === "number", blank);
}

export function mapElements<From, To>(array: Elements<From>, convert: (item: From) => To): Elements<To> {
  if (Array.isArray(array)) return array.map((item) => convert(item));
  return filled(new VbArray(array.bounds, undefined as To), (offset) => convert(array.items[offset] as From));
}

/** The array in a Variant, as one of a declared type. */
export function elementsOf<Element>(value: Variant, convert: (item: Variant) => Element): Elements<Element> {
  if (value instanceof Uint8Array) return Array.from(value, convert);
  if (!itemsOf(value)) throw vbError(13);
  return mapElements(value as Elements<Variant>, convert);
}

/** Array() under Option Base 1. */
export function fromOne(items: Variant[]): VbArray {
  return filled(new VbArray<Variant>([[1, items.length]], undefined), (offset) => items[offset]);
}

/** An element of an array declared As New. */
export function autoElement<Element extends object>(
  array: Elements<Element | null>,
  indexes: Variant[],
  create: () => Element,
): Element {
  const object = element(array, ...indexes) ?? create();
  setElement(array, indexes, object);
  return object;
}

export function newBytes(upper: number, old?: Uint8Array): Buffer {
  const bytes = Buffer.alloc(lengthOf(upper));
  if (old) bytes.set(old.subarray(0, bytes.length));
  return bytes;
}

export function byteAt(bytes: Uint8Array, index: Variant): number {
  return Number(element(bytes, index));
}

/** What assigning to a Byte array stores. A string gives its UTF-16. */
export function bytesOf(value: Variant): Buffer {
  const items = itemsOf(value);
  return items ? Buffer.from(items.map(CByte)) : Buffer.from(bytesOfText(value));
}
