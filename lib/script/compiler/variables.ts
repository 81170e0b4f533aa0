// Variables as compiled code uses them.
import { copy, dim, element, offsetIn, redim } from "../runtime/arrays.js";
import { type Assignment, applyTo, assignTo, scalar } from "../runtime/dispatch.js";
import { vbError } from "../runtime/errors.js";
import { release, retain } from "../runtime/lifetime.js";
import { type Argument, dereference, Reference } from "../runtime/objects.js";
import { isArray, isObject, itemsOf, TypedNumber, type Variant, VbArray } from "../runtime/values.js";

export class Cell extends Reference {
  declare value: Variant;

  constructor(value?: Variant) {
    super();
    this.value = value;
  }
}

class ElementReference extends Reference {
  constructor(
    private readonly items: Variant[],
    private readonly offset: number,
  ) {
    super();
  }

  get value(): Variant {
    return this.items[this.offset];
  }
  set value(value: Variant) {
    this.items[this.offset] = value;
  }
}

/** Arrays that were declared with bounds, or that a For Each is walking. */
export const fixedArrays = new WeakSet<object>();

const isFixed = (value: Variant): value is object =>
  typeof value === "object" && value !== null && fixedArrays.has(value);

/** Neither an array nor an object, so there is nothing to copy or count. */
const isSimple = (value: Variant) => typeof value !== "object" || value instanceof TypedNumber;

/** A value as a variable of its own holds it. */
export function owned(value: Variant): Variant {
  return isSimple(value) ? value : retain(copy(value));
}

function replace(variable: Reference, value: Variant): void {
  const old = variable.value;
  if (isFixed(old)) throw vbError(10);
  variable.value = owned(value);
  release(old);
}

/** `variable = value` */
export function store(variable: Reference, value: Variant): void {
  if (isSimple(value) && isSimple(variable.value)) variable.value = value;
  else replace(variable, scalar(value));
}

/** `Set variable = value` */
export function storeObject(variable: Reference, value: Variant): void {
  replace(variable, objectOnly(value));
}

export function objectOnly(value: Variant): Variant {
  if (!isObject(value)) throw vbError(424);
  return value;
}

export function byReference(argument: Argument): Reference {
  return argument instanceof Reference ? argument : new Cell(owned(argument));
}

export function byValue(argument: Argument): Reference {
  return new Cell(owned(dereference(argument)));
}

/** `value(args)` as an argument, which is ByRef if it is an array's element. */
export function elementArgument(value: Variant, args: Argument[], name: string): Argument {
  const items = itemsOf(value);
  return items ? new ElementReference(items, offsetIn(value, args.map(dereference))) : applyTo(value, args, name);
}

/** `value(index)`, the commonest case of applyTo. */
export function applyToOne(value: Variant, index: Argument, name: string): Variant {
  if (!Array.isArray(value)) return applyTo(value, [index], name);
  const offset = dereference(index);
  const inRange = typeof offset === "number" && offset >>> 0 === offset && offset < value.length;
  return inRange ? value[offset] : element(value, offset);
}

/** `target(index) = value`, the commonest case of assignTo. */
export function assignToOne(how: Assignment, target: Variant, index: Argument, value: Variant, name: string): void {
  const offset = dereference(index);
  const inRange =
    Array.isArray(target) && typeof offset === "number" && offset >>> 0 === offset && offset < target.length;
  if (inRange && isSimple(value) && isSimple(target[offset])) target[offset] = value;
  else assignTo(how, target, [index], value, name);
}

/** What Dim gives a variable that has parentheses. */
export function declareArray(...uppers: Variant[]): Variant {
  const array = dim(...uppers);
  if (uppers.length > 0) fixedArrays.add(array);
  return array;
}

export function resize(variable: Reference, preserve: boolean, uppers: Variant[]): void {
  if (isFixed(variable.value)) throw vbError(10);
  variable.value = redim(variable.value, preserve, ...uppers);
}

export function erase(argument: Argument): void {
  const array = dereference(argument);
  if (!isArray(array) || !(argument instanceof Reference)) throw vbError(13, "Erase");
  release(array);
  if (isFixed(array)) itemsOf(array)?.fill(undefined);
  else argument.value = new VbArray([], undefined);
}
