// Reference counts, for Class_Terminate and for closing queues and files. Variables, fields, array elements and
// dictionary entries count; temporary values do not. So an object with no reference waits in `unreferenced` until the
// statement that could still be using it ends.
import { Counted } from "./objects.js";
import { itemsOf, TypedNumber, type Variant } from "./values.js";

class ForeignCount extends Counted {
  constructor(private readonly object: Disposable) {
    super();
  }

  terminate(): void {
    this.object[Symbol.dispose]();
  }
}

const foreignCounts = new WeakMap<object, ForeignCount>();

export const unreferenced: Counted[] = [];

let counting = false;

/** Compiled scripts count references. Translated code does not, so nothing must wait for a sweep there. */
export function startCounting(): void {
  counting = true;
}

function countOf(object: object): Counted | undefined {
  if (object instanceof Counted) return object;
  if (!(Symbol.dispose in object)) return undefined;
  let count = foreignCounts.get(object);
  if (!count) {
    count = new ForeignCount(object as Disposable);
    foreignCounts.set(object, count);
  }
  return count;
}

function adjust(object: object, change: number): void {
  if (object instanceof TypedNumber || !counting) return;
  const items = itemsOf(object);
  if (items) {
    for (const item of items) if (typeof item === "object" && item !== null) adjust(item, change);
    return;
  }
  const count = countOf(object);
  if (!count) return;
  count.references += change;
  if (count.references === 0) unreferenced.push(count);
}

export function retain<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) adjust(value, 1);
  return value;
}

export function release(value: Variant): void {
  if (typeof value === "object" && value !== null) adjust(value, -1);
}

/** Ends a new object with the current statement, unless something has stored it by then. */
export function temporary<Value extends object>(object: Value): Value {
  adjust(object, 0);
  return object;
}

/** Ends the unreferenced objects from `base` on. Those below belong to statements that are still running. */
export function sweep(base: number): void {
  for (let index = base; index < unreferenced.length; index++) {
    const object = unreferenced[index];
    if (object?.references === 0) object.terminate();
  }
  while (unreferenced.length > base) unreferenced.pop();
}
