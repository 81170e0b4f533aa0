import { CLng } from "./convert.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { fromForeign } from "./foreign.js";
import { release, retain } from "./lifetime.js";
import { HostObject } from "./objects.js";
import {
  allocate,
  asByte,
  type Bounds,
  countWithin,
  isArray,
  itemsOf,
  MOST_ELEMENTS,
  type Variant,
  VbArray,
} from "./values.js";

const MOST_DIMENSIONS = 60;

/** What `Dim a() As Byte` declares. */
export const UNSIZED_BYTES: Buffer = Buffer.alloc(0);

function boundsOf(array: Variant): Bounds {
  if (array === UNSIZED_BYTES) return [];
  if (array instanceof VbArray) return array.bounds;
  if (Array.isArray(array) || array instanceof Uint8Array) return [[0, array.length - 1]];
  throw vbError(13);
}

function boundsUpTo(uppers: Variant[]): Bounds {
  const bounds = uppers.map((upper) => [0, CLng(upper)] as const);
  if (bounds.length > MOST_DIMENSIONS || bounds.some(([, upper]) => upper < -1)) throw vbError(9);
  return bounds;
}

/** An array of Empty with these upper bounds. With none it is what `Dim a()` declares. */
export function dim(upper: Variant): Variant[];
export function dim(...uppers: Variant[]): Variant[] | VbArray;
export function dim(...uppers: Variant[]): Variant[] | VbArray {
  const bounds = boundsUpTo(uppers);
  return bounds.length === 1 ? allocate(countWithin(bounds), undefined) : new VbArray<Variant>(bounds, undefined);
}

export function redim(old: Variant, preserve: boolean, upper: Variant): Variant[];
export function redim(old: Variant, preserve: boolean, ...uppers: Variant[]): Variant[] | VbArray;
export function redim(old: Variant, preserve: boolean, ...uppers: Variant[]): Variant[] | VbArray {
  if (preserve) return preserved(old, boundsUpTo(uppers), uppers.length === 1, () => undefined);
  const array = dim(...uppers);
  release(old);
  return array;
}

/** Whether they differ in nothing but the last upper bound. */
function isResizable(before: Bounds, after: Bounds): boolean {
  const keeps = ([lower, upper]: Bounds[number], index: number) =>
    lower === after[index]?.[0] && (upper === after[index][1] || index === after.length - 1);
  return before.length === 0 || (before.length === after.length && before.every(keeps));
}

/** ReDim Preserve. It takes over the old array's elements, so that growing by one takes constant time. */
export function preserved<Element>(
  old: Variant,
  bounds: Bounds,
  isList: boolean,
  blank: () => Element,
): Element[] | VbArray<Element> {
  const kept = itemsOf(old);
  if (isArray(old) && !isResizable(boundsOf(old), bounds)) throw vbError(9);
  const length = countWithin(bounds);
  if (length > MOST_ELEMENTS) throw vbError(7);
  // A Variant that holds bytes, such as a message's body, goes on holding bytes.
  if (old instanceof Uint8Array && isList) return Buffer.concat([old, Buffer.alloc(length)], length) as never;
  if (!kept) release(old);
  const items = (kept ?? []) as Element[];
  if (length < items.length) release(items.splice(length));
  while (items.length < length) items.push(blank());
  return isList ? items : Object.assign(new VbArray([], undefined as Element), { bounds, items });
}

/** VB assigns arrays by value. */
export function copy<Value>(value: Value): Value;
export function copy(value: unknown): unknown {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Uint8Array) return value === UNSIZED_BYTES ? value : Buffer.from(value);
  if (!(value instanceof VbArray)) return value;
  const array = new VbArray<unknown>(value.bounds, undefined);
  for (const [index, item] of value.items.entries()) array.items[index] = copy(item);
  return array;
}

export function offsetIn(array: Variant, indexes: readonly Variant[]): number {
  if (array instanceof VbArray) return array.offset(indexes.map(CLng));
  if (!Array.isArray(array) && !(array instanceof Uint8Array)) throw vbError(13);
  if (indexes.length !== 1) throw vbError(9);
  const index = CLng(indexes[0]);
  if (index < 0 || index >= array.length) throw vbError(9, `[number: ${index}]`);
  return index;
}

export function element<Element>(array: readonly Element[] | VbArray<Element>, ...indexes: Variant[]): Element;
export function element(array: Variant, ...indexes: Variant[]): Variant;
export function element(array: Variant, ...indexes: Variant[]): Variant {
  const offset = offsetIn(array, indexes);
  return array instanceof Uint8Array ? asByte(array[offset] ?? 0) : itemsOf(array)?.[offset];
}

export function setElement<Element>(
  array: Element[] | VbArray<Element>,
  indexes: readonly Variant[],
  value: Element,
): void;
export function setElement(array: Variant, indexes: readonly Variant[], value: Variant): void;
export function setElement(array: Variant, indexes: readonly Variant[], value: Variant): void {
  const offset = offsetIn(array, indexes);
  const items = itemsOf(array);
  if (items) {
    const stored = retain(copy(value));
    release(items[offset]);
    items[offset] = stored;
  } else if (array instanceof Uint8Array) array[offset] = CLng(value);
}

function boundsAt(array: Variant, dimension: Variant): Bounds[number] {
  const bounds = boundsOf(scalar(array))[CLng(dimension) - 1];
  if (!bounds) throw vbError(9);
  return bounds;
}

export function LBound(array: Variant, dimension: Variant = 1): number {
  return boundsAt(array, dimension)[0];
}

export function UBound(array: Variant, dimension: Variant = 1): number {
  return boundsAt(array, dimension)[1];
}

/** VB's Array(). */
export function ArrayOf(...items: Variant[]): Variant[] {
  return items;
}

/** What For Each walks. */
export function each<Element>(group: Iterable<Element> & object): Iterable<Element>;
export function each(group: Variant): Iterable<Variant>;
export function each(group: Variant): Iterable<Variant> {
  if (group instanceof Uint8Array) return Array.from(group, asByte);
  if (typeof group !== "object" || group === null || !(Symbol.iterator in group)) throw vbError(451);
  const items = group as Iterable<Variant>;
  return isArray(group) || group instanceof HostObject ? items : foreignItems(items);
}

function* foreignItems(items: Iterable<unknown>): Generator<Variant> {
  for (const item of items) yield fromForeign(item);
}
