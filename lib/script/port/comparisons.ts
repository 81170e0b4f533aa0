import type { ComparisonOperator } from "../parser/ast.js";
import { OPERATOR_NAMES } from "../signatures.js";
import { boxed, convert, filled, loosened, mayBeNull, negated, scalar, text, truth } from "./convert.js";
import type { Scope, Value } from "./scope.js";
import { BOOLEAN, classOf, DOUBLE, isNumber, isReference, PENDING, STRING, VARIANT } from "./types.js";

const signs = { "=": "===", "<>": "!==", "<": "<", "<=": "<=", ">": ">", ">=": ">=" } as const;
const opposites = { "=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;

function native(scope: Scope, operator: ComparisonOperator, left: Value, right: Value): Value {
  const isEquality = operator === "=" || operator === "<>";
  const mustLoosen = isEquality && left.isNarrowed && right.isNarrowed && !left.type.orEmpty;
  const [a, b] = [mustLoosen ? loosened(scope, left) : filled(scope, left), filled(scope, right)];
  const value = {
    code: `(${a} ${signs[operator]} ${b})`,
    opposite: `(${a} ${signs[opposites[operator]]} ${b})`,
    type: BOOLEAN,
  };
  if (!isEquality) return value;
  const narrowed = [left, right].reduce(
    (bits, side) => (side.constant === undefined ? bits | scope.bitOf(side) : bits),
    0n,
  );
  return { ...value, [operator === "=" ? "whenTrue" : "whenFalse"]: { narrowed } };
}

/** Whether a side's type decides how the other is read: a literal in VBScript, anything but a Variant in VB6. */
function decides(scope: Scope, { type, isLiteral }: Value): "number" | "string" | undefined {
  if (scope.unit.isScript && !isLiteral) return undefined;
  if (type.kind === "string") return "string";
  return isNumber(type) || type.kind === "date" || (type.kind === "boolean" && !scope.unit.isScript)
    ? "number"
    : undefined;
}

function readAs(scope: Scope, value: Value, other: Value): Value {
  const kind = decides(scope, other);
  const { type } = value;
  if (kind === "number" && !isNumber(type) && decides(scope, value) !== "number") {
    const target = other.type.kind === "date" || other.type.kind === "boolean" ? other.type : DOUBLE;
    const isConverted = !mayBeNull(value) && (target === DOUBLE || !scope.unit.isScript);
    return isConverted
      ? { code: convert(scope, value, target), type: target }
      : { code: scope.call("likeNumber", value.code), type: VARIANT };
  }
  if (kind !== "string" || type.kind === "string" || decides(scope, value) === "number") return value;
  return mayBeNull(value)
    ? { code: scope.call("likeText", value.code), type: VARIANT }
    : { code: text(scope, value), type: STRING };
}

function withoutCase(scope: Scope, value: Value): Value {
  if (value.type.kind === "string") return { code: scope.quiet("LCase", value.code), type: STRING };
  return mayBeNull(value) || value.type.kind === "body"
    ? { code: scope.call("foldCase", value.code), type: VARIANT }
    : value;
}

export function compare(scope: Scope, operator: ComparisonOperator, first: Value, second: Value): Value {
  if (first.type.kind === "pending" || second.type.kind === "pending") return { code: "", type: PENDING };
  const [a, b] = [scalar(scope, first), scalar(scope, second)];
  const read = [readAs(scope, a, b), readAs(scope, b, a)];
  const [left = a, right = b] = scope.unit.options.comparesText ? read.map((side) => withoutCase(scope, side)) : read;
  const both = (kind: string): boolean =>
    [left, right].every(({ type }) => type.kind === kind && (kind === "string" || !type.orEmpty));
  const isEquality = operator === "=" || operator === "<>";

  const singles = [left, right].filter(({ type }) => type.kind === "single").length;
  const isRounded = singles === 1 && [left, right].every(({ constant }) => !Number.isInteger(constant));
  if (both("string") || (isNumber(left.type) && isNumber(right.type) && !isRounded))
    return native(scope, operator, left, right);
  if (both("date")) {
    const side = (value: Value): Value => (isEquality ? { code: `${value.code}.getTime()`, type: DOUBLE } : value);
    return native(scope, operator, side(left), side(right));
  }
  if (both("boolean") && isEquality) {
    if (right.isLiteral) return right.constant === (operator === "=") ? left : negated(truth(scope, left));
    return native(scope, operator, { ...left, isNarrowed: true }, { ...right, isNarrowed: true });
  }
  const code = scope.call(OPERATOR_NAMES[operator], boxed(scope, left), boxed(scope, right));
  return mayBeNull(a) || mayBeNull(b)
    ? { code, type: VARIANT, isFresh: true }
    : { code: scope.quiet("isTrue", code), type: BOOLEAN };
}

/** `Is`, which fails on anything but objects. */
export function identity(scope: Scope, first: Value, second: Value): Value {
  const [left, right] = first.type.kind === "nothing" ? [second, first] : [first, second];
  if (left.type.kind === "pending" || right.type.kind === "pending") return { code: "", type: BOOLEAN };
  const areObjects = [left, right].every(({ type }) => isReference(type) && !type.orEmpty);
  if (!areObjects || (right.type.kind !== "nothing" && classOf(left.type) !== classOf(right.type))) {
    return { code: scope.call("is", boxed(scope, left), boxed(scope, right)), type: BOOLEAN };
  }
  const value = {
    code: `(${left.code} === ${right.code})`,
    opposite: `(${left.code} !== ${right.code})`,
    type: BOOLEAN,
  };
  if (right.type.kind !== "nothing") return value;
  // Where TypeScript already takes it for null, the test would leave it no type at all.
  const filledBit = left.variable && !left.isNarrowed && !left.code.endsWith(")") ? left.variable.bit : 0n;
  return { ...value, whenTrue: { narrowed: scope.bitOf(left) }, whenFalse: { filled: filledBit } };
}
