import { CLng } from "./convert.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { fromForeign } from "./foreign.js";
import { release, retain } from "./lifetime.js";
import { HostObject } from "./objects.js";
import { allocate, asByte, type Bounds, isArray, itemsOf, MOST_ELEMENTS, type Variant, VbArray } from "./values.js";

const MOST_DIMENSIONS = 60;

/** What `Dim a() As Byte` declares. */
export const UNSIZED_BYTES: Buffer = Buffer.alloc(0);

function boundsOf(array: Variant): Bounds {
  if (array === UNSIZED_BYTES) return [];
  if (array instanceof VbArray) return array.bounds;
  if (Array.isArray(array) || array instanceof Uint8Array) return [[0, array.length - 1]];
  throw vbError(13);
}

/** An array of Empty with these upper bounds. With none it is what `Dim a()` declares. */
export function dim(upper: Variant): Variant[];
export function dim(...uppers: Variant[]): Variant[] | VbArray;
export function dim(...uppers: Variant[]): Variant[] | VbArray {
  const bounds = uppers.map((upper) => [0, CLng(upper)] as const);
  if (bounds.length > MOST_DIMENSIONS || bounds.some(([, upper]) => upper < -1)) throw vbError(9);
  const [first, second] = bounds;
  return first && !second ? allocate(first[1] + 1, undefined) : new VbArray<Variant>(bounds, undefined);
}

/** ReDim. To preserve a list it resizes it in place, so that growing by one at a time takes linear time. */
export function redim(old: Variant, preserve: boolean, upper: Variant): Variant[];
export function redim(old: Variant, preserve: boolean, ...uppers: Variant[]): Variant[] | VbArray;
export function redim(old: Variant, preserve: boolean, ...uppers: Variant[]): Variant[] | VbArray {
  if (preserve && Array.isArray(old) && uppers.length === 1) return resize(old, CLng(uppers[0]) + 1);
  const array = dim(...uppers);
  const kept = preserve ? itemsOf(old) : undefined;
  if (kept && boundsOf(old).length > 0) {
    const [before, after] = [boundsOf(old), boundsOf(array)];
    if (before.length !== after.length || String(before.slice(0, -1)) !== String(after.slice(0, -1))) throw vbError(9);
    const items = itemsOf(array) ?? [];
    for (let index = Math.min(kept.length, items.length); index-- > 0; ) items[index] = retain(kept[index]);
  }
  release(old);
  return array;
}

function resize(list: Variant[], length: number): Variant[] {
  if (length < 0) throw vbError(9);
  if (length > MOST_ELEMENTS) throw vbError(7);
  if (length < list.length) release(list.splice(length));
  else for (const item of allocate(length - list.length, undefined)) list.push(item);
  return list;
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
