// VB raises Overflow where JavaScript carries on. A result is checked unless its operands show that it must fit.
import { CONVERTERS } from "./convert.js";
import type { Range, Scope, Value } from "./scope.js";
import type { Type } from "./types.js";

const within = (most: number): Range => [-most, most];
const ANY_DOUBLE = within(Number.MAX_VALUE);

/** A length, a count or a position. No string, array or collection gets any larger. */
export const SIZE: Range = [0, 2 ** 30];
export const INDEX: Range = within(2 ** 30);

export const WHOLE_RANGES: Partial<Record<Type["kind"], Range>> = {
  byte: [0, 255],
  integer: [-32768, 32767],
  long: [-(2 ** 31), 2 ** 31 - 1],
};
const ranges: typeof WHOLE_RANGES = {
  ...WHOLE_RANGES,
  empty: [0, 0],
  whole: within(2 ** 63),
  currency: within(2 ** 63),
  single: within(2 ** 128),
};

export function rangeOf({ constant, range, type }: Value): Range {
  return typeof constant === "number" ? [constant, constant] : (range ?? ranges[type.kind] ?? ANY_DOUBLE);
}

const operations = {
  "+": (a: number, b: number) => a + b,
  "-": (a: number, b: number) => a - b,
  "*": (a: number, b: number) => a * b,
  "/": (a: number, b: number) => a / b,
};
export type NativeOperator = keyof typeof operations;

/** A divisor must be a constant. */
export function resultRange(left: Value, operator: NativeOperator, right: Value): Range {
  const corners = rangeOf(left).flatMap((a) => rangeOf(right).map((b) => operations[operator](a, b)));
  return [Math.min(...corners), Math.max(...corners)];
}

function fits([least, most]: Range, [floor, ceiling]: Range): boolean {
  return least >= floor && most <= ceiling;
}

/** The result of an operator, which lies in `range`. A script's whole numbers become Doubles rather than overflow. */
export function checked(scope: Scope, value: Value, range: Range): Value {
  const { type, code } = value;
  const wholeRange = scope.unit.isScript ? undefined : WHOLE_RANGES[type.kind];
  const [floor, ceiling] = wholeRange ?? ANY_DOUBLE;
  if (fits(range, [floor, ceiling])) return { ...value, range };
  return {
    code: scope.call((wholeRange && CONVERTERS[type.kind]) ?? "finite", code),
    type,
    range: [Math.max(range[0], floor), Math.min(range[1], ceiling)],
  };
}

export function negatedRange(value: Value): Range {
  const [least, most] = rangeOf(value);
  return [-most, -least];
}
