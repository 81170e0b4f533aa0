// Under On Error Resume Next a loop whose first line fails still runs its body once, and then fails at Next.
import { each } from "../runtime/arrays.js";
import { CDbl } from "../runtime/convert.js";
import { scalar } from "../runtime/dispatch.js";
import { vbError } from "../runtime/errors.js";
import { release, retain } from "../runtime/lifetime.js";
import type { Reference } from "../runtime/objects.js";
import { add } from "../runtime/operators.js";
import { asDouble, isLong, isObject, itemsOf, type Variant } from "../runtime/values.js";
import { fixedArrays, store, storeObject } from "./variables.js";

export interface Loop {
  /** Moves the loop's variable on, and says whether the body runs. */
  next(): boolean;
  close(): void;
}

const failingWith = (number: number): Loop => ({
  next() {
    throw vbError(number);
  },
  close() {},
});

export const UNSTARTED_FOR = failingWith(92);
export const UNSTARTED_FOR_EACH = failingWith(451);

function loopNumber(value: Variant): Variant {
  const plain = scalar(value);
  const number = CDbl(plain);
  if (typeof plain === "string") return asDouble(number);
  return typeof plain === "object" ? plain : number;
}

export class CountingLoop implements Loop {
  private readonly limit: number;
  private readonly step: Variant;
  private readonly rising: boolean;

  constructor(
    private readonly counter: Reference,
    from: Variant,
    to: Variant,
    step: Variant,
  ) {
    this.limit = CDbl(to);
    this.step = loopNumber(step);
    this.rising = CDbl(step) >= 0;
    store(counter, loopNumber(from));
  }

  first(): boolean {
    const position = CDbl(this.counter.value);
    return this.rising ? position <= this.limit : position >= this.limit;
  }

  next(): boolean {
    const { counter, step } = this;
    const position = counter.value;
    // Nothing is boxed while a number moves away from zero.
    if (typeof position === "number" && step === 1 && position >= 0 && isLong(position)) {
      counter.value = position + 1;
      return position + 1 <= this.limit;
    }
    store(counter, add(position, step));
    return this.first();
  }

  close(): void {}
}

export class EachLoop implements Loop {
  private readonly items: Iterator<Variant>;
  private readonly held: Variant;
  private readonly locked: object | undefined;

  constructor(
    private readonly variable: Reference,
    group: Variant,
  ) {
    this.items = each(group)[Symbol.iterator]();
    const items = itemsOf(group);
    this.held = retain(items?.filter(isObject) ?? group);
    if (items && !fixedArrays.has(group as object)) {
      this.locked = group as object;
      fixedArrays.add(this.locked);
    }
  }

  first(): boolean {
    return this.next();
  }

  /** The variable is Empty once the loop has run out. */
  next(): boolean {
    const { done, value } = this.items.next();
    (isObject(value) ? storeObject : store)(this.variable, value);
    return !done;
  }

  close(): void {
    release(this.held);
    if (this.locked) fixedArrays.delete(this.locked);
  }
}
