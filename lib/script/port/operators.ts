import type { BinaryOperator, Expression, ExpressionOf } from "../parser/ast.js";
import { OPERATOR_NAMES } from "../signatures.js";
import { compare, identity } from "./comparisons.js";
import { boxed, CONVERTERS, convert, filled, mayBeNull, negated, scalar, text, truth } from "./convert.js";
import { noteUntestedOptional } from "./differences.js";
import { translate } from "./expressions.js";
import { checked, type NativeOperator, negatedRange, resultRange } from "./overflow.js";
import type { Scope, Shown, Value } from "./scope.js";
import { templateCode, templateText } from "./text.js";
import {
  BOOLEAN,
  DOUBLE,
  isNumber,
  isWhole,
  LONG,
  needsBox,
  numberRank,
  PENDING,
  STRING,
  type Type,
  VARIANT,
} from "./types.js";

const isPending = (...values: Value[]): boolean => values.some(({ type }) => type.kind === "pending");
const isNumeric = ({ type }: Value): boolean => isNumber(type) || type.kind === "empty";
const isPlainBoolean = ({ type }: Value): boolean => type.kind === "boolean" && !type.orEmpty;
const fitsLong = ({ type }: Value): boolean => isWhole(type) && type.kind !== "whole";
const wider = (a: Type, b: Type): Type => ({ kind: numberRank(a) > numberRank(b) ? a.kind : b.kind }) as Type;

function operandOf(scope: Scope, node: Expression, exact = false): Value {
  const value = translate(scope, node, exact);
  noteUntestedOptional(scope, value);
  return value;
}

/** Leaves the operator to the runtime, and states the result's type where the operands settle it. */
function byRuntime(scope: Scope, name: string, operands: Value[], exact: boolean, type: Type = VARIANT): Value {
  // Beside a Single or a Currency, the other operand's subtype decides the precision.
  const isExact = exact || operands.some((operand) => needsBox(operand.type));
  const code = scope.call(name, ...operands.map((operand) => boxed(scope, operand, isExact)));
  const value = { code, type: VARIANT, isFresh: true };
  return type.kind === "variant" ? value : { code: convert(scope, value, type), type };
}

/** A string that VB reads as a number. */
function asOperand(scope: Scope, value: Value, other: Value, operator: BinaryOperator): Value {
  const isRead = value.type.kind === "string" && !value.type.orEmpty && (operator !== "+" || isNumber(other.type));
  return isRead ? { code: convert(scope, value, DOUBLE), type: DOUBLE } : value;
}

function sumType(scope: Scope, operator: string, left: Value, right: Value): Type {
  if (scope.unit.isScript) {
    if (needsBox(left.type) || needsBox(right.type)) return VARIANT;
    // Counting stays well short of 10^15, from where VB prints an exponent.
    const isCounting = operator !== "*" && [left, right].some(({ constant }) => constant !== undefined);
    const areWhole = [left, right].every(({ type }) => isWhole(type) || type.kind === "empty");
    return {
      kind: areWhole && (isCounting || (operator !== "*" && fitsLong(left) && fitsLong(right))) ? "whole" : "number",
    };
  }
  const kinds = [left.type.kind, right.type.kind];
  if (kinds.includes("currency") && !(operator === "*" && kinds.some((kind) => kind === "double" || kind === "single")))
    return { kind: "currency" };
  return kinds.includes("single") && (kinds.includes("long") || kinds.includes("currency"))
    ? DOUBLE
    : wider(left.type, right.type);
}

function native(scope: Scope, left: Value, operator: NativeOperator, right: Value, type: Type): Value {
  const [from, by] = [filled(scope, left), filled(scope, right)];
  const code = `(${from} ${operator} ${by})`;
  if (needsBox(type)) return { code: scope.call(CONVERTERS[type.kind] ?? "", code), type };
  return checked(scope, { code, type, step: { code, from, operator, by } }, resultRange(left, operator, right));
}

function dateArithmetic(operator: BinaryOperator, left: Value, right: Value): Type {
  const dates = [left, right].filter(({ type }) => type.kind === "date" && !type.orEmpty).length;
  if (dates === 0 || dates + [left, right].filter(isNumeric).length < 2 || !"+-".includes(operator)) return VARIANT;
  return dates === 2 && operator === "-" ? DOUBLE : { kind: "date" };
}

export function arithmetic(scope: Scope, operator: BinaryOperator, first: Value, second: Value, exact = false): Value {
  if (isPending(first, second)) return { code: "", type: PENDING };
  const [a, b] = [scalar(scope, first), scalar(scope, second)];
  const areText = [a, b].every(({ type }) => type.kind === "string" || type.kind === "empty");
  if (operator === "+" && areText && [a, b].some(({ type }) => type.kind === "string" && !type.orEmpty))
    return concatenate(scope, [a, b]);
  const [left, right] = [asOperand(scope, a, b, operator), asOperand(scope, b, a, operator)];
  const name = OPERATOR_NAMES[operator];
  if (!isNumeric(left) || !isNumeric(right) || (exact && scope.unit.isScript)) {
    return byRuntime(scope, name, [left, right], exact, dateArithmetic(operator, left, right));
  }
  const type = sumType(scope, operator, left, right);
  const hasDivisor = typeof right.constant === "number" && right.constant !== 0;
  if (type.kind === "variant") return byRuntime(scope, name, [left, right], exact);
  if (operator === "/") {
    const quotient = type.kind === "single" ? type : DOUBLE;
    return hasDivisor
      ? native(scope, left, "/", right, quotient)
      : byRuntime(scope, name, [left, right], false, quotient);
  }
  if (operator === "^") return byRuntime(scope, name, [left, right], false, DOUBLE);
  if (operator === "+" || operator === "-" || operator === "*") return native(scope, left, operator, right, type);

  const whole = fitsLong(left) && fitsLong(right) ? wider(left.type, right.type) : LONG;
  if (!hasDivisor || right.constant === -1 || !isWhole(right.type))
    return byRuntime(scope, name, [left, right], false, whole);
  const dividend = isWhole(left.type) ? filled(scope, left) : convert(scope, left, LONG);
  return {
    code: operator === "mod" ? `(${dividend} % ${right.code})` : `Math.trunc(${dividend} / ${right.code})`,
    type: whole,
  };
}

function templatePart(scope: Scope, value: Value): string {
  if (value.template !== undefined) return value.template;
  if (typeof value.constant === "string" && (value.isLiteral || value.code.startsWith('"')))
    return templateText(value.constant);
  if (value.type.kind === "empty") return "";
  if (value.number !== undefined) return `\${${value.number}}`;
  if (isWhole(value.type)) return `\${${value.code}${value.type.orEmpty ? ' ?? ""' : ""}}`;
  return `\${${mayBeNull(value) ? scope.call("textOf", value.code) : text(scope, value)}}`;
}

function concatenate(scope: Scope, operands: Value[]): Value {
  const values = operands.map((operand) => scalar(scope, operand));
  const [first, ...rest] = values;
  if (!first || isPending(...values))
    return { code: "", type: values.every((value) => isPending(value) || mayBeNull(value)) ? PENDING : STRING };
  if (values.every(mayBeNull))
    return rest.reduce((left, right) => byRuntime(scope, "concat", [left, right], false), first);
  const parts = values.map((value) => templatePart(scope, value));
  const template = parts.join("");
  // A template cannot be wrapped, so a long one is cut after each line break and at the width of a line.
  const pieces = [""];
  for (const part of parts) {
    const last = pieces.pop() ?? "";
    const isFull = last.length + part.length > 90 || (template.length > 90 && /(\\n|CrLf}|NewLine})$/.test(last));
    pieces.push(...(last && isFull ? [last, part] : [last + part]));
  }
  const code = pieces.length > 1 ? `(${pieces.map(templateCode).join(" + ")})` : templateCode(template);
  const [only] = rest;
  const by =
    only && rest.length === 1 && only.type.kind === "string"
      ? filled(scope, only)
      : templateCode(parts.slice(1).join(""));
  const step =
    first.type.kind === "string" && !first.type.orEmpty && pieces.length === 1
      ? { code, from: first.code, operator: "+", by }
      : undefined;
  return {
    code,
    type: STRING,
    template: pieces.length > 1 ? undefined : template,
    step,
    isNarrowed: values.every(({ isNarrowed, type }) => isNarrowed || type.kind === "empty"),
  };
}

function concatenation(scope: Scope, node: Expression): Value {
  const operands: Expression[] = [];
  let left = node;
  for (; left.kind === "Binary" && left.operator === "&"; left = left.left) operands.push(left.right);
  return concatenate(
    scope,
    [left, ...operands.reverse()].map((operand) => operandOf(scope, operand)),
  );
}

const union = (a: Shown = {}, b: Shown = {}, keepsFilled = false): Shown => ({
  filled: keepsFilled ? (a.filled ?? 0n) | (b.filled ?? 0n) : 0n,
  narrowed: (a.narrowed ?? 0n) | (b.narrowed ?? 0n),
});

function logical(scope: Scope, node: ExpressionOf<"Binary">, exact: boolean): Value {
  const { operator } = node;
  const left = scalar(scope, operandOf(scope, node.left, exact));
  const { hazards, facts } = scope;
  scope.assume(union(operator === "and" ? left.whenTrue : left.whenFalse));
  const right = scalar(scope, operandOf(scope, node.right, exact));
  scope.facts = { ...scope.facts, narrowed: facts.narrowed };
  if (isPending(left, right)) return { code: "", type: PENDING };
  if (isPlainBoolean(left) && isPlainBoolean(right)) {
    if (operator === "xor" || operator === "eqv") return compare(scope, operator === "xor" ? "<>" : "=", left, right);
    const [first, second] = [
      operator === "imp" ? negated(truth(scope, left)) : truth(scope, left),
      truth(scope, right),
    ];
    const isAnd = operator === "and";
    // VB evaluates both sides, so `&&` will do only where nothing can tell.
    if (scope.hazards > hazards)
      return { code: scope.quiet(isAnd ? "both" : "either", first.code, right.code), type: BOOLEAN };
    const [whenTrue, whenFalse] = [
      union(first.whenTrue, right.whenTrue, isAnd),
      union(first.whenFalse, right.whenFalse, !isAnd),
    ];
    return { code: `(${first.code} ${isAnd ? "&&" : "||"} ${second.code})`, type: BOOLEAN, whenTrue, whenFalse };
  }
  const sign = { and: "&", or: "|", xor: "^" }[operator as string];
  if (!sign || !isNumber(left.type) || !isNumber(right.type) || (exact && scope.unit.isScript)) {
    return byRuntime(scope, OPERATOR_NAMES[operator], [left, right], exact);
  }
  const type = fitsLong(left) && fitsLong(right) ? wider(left.type, right.type) : LONG;
  return { code: `(${convert(scope, left, LONG)} ${sign} ${convert(scope, right, LONG)})`, type };
}

export function binary(scope: Scope, node: ExpressionOf<"Binary">, exact: boolean): Value {
  const { operator } = node;
  const operand = (side: Expression, isExact = false): Value => operandOf(scope, side, isExact);
  switch (operator) {
    case "&":
      return concatenation(scope, node);
    case "and":
    case "or":
    case "xor":
    case "eqv":
    case "imp":
      return logical(scope, node, exact);
    case "is":
      return identity(scope, operand(node.left), operand(node.right));
    case "like": {
      const args = [node.left, node.right].map((side) => boxed(scope, operand(side)));
      return { code: scope.call("like", ...args, ...(scope.unit.options.comparesText ? ["true"] : [])), type: BOOLEAN };
    }
    case "=":
    case "<>":
    case "<":
    case "<=":
    case ">":
    case ">=":
      return compare(scope, operator, operand(node.left), operand(node.right));
    default:
      return arithmetic(scope, operator, operand(node.left, exact), operand(node.right, exact), exact);
  }
}

export function unary(scope: Scope, { operator, operand }: ExpressionOf<"Unary">, exact: boolean): Value {
  const value = scalar(scope, operandOf(scope, operand, exact));
  const { type, constant } = value;
  if (operator === "+" || isPending(value)) return value;
  if (operator === "not") {
    if (isPlainBoolean(value)) return negated(truth(scope, value));
    if (!isWhole(type) || type.kind === "byte") return byRuntime(scope, "not", [value], exact);
    return { code: `(~${filled(scope, value)})`, type: { kind: type.kind === "integer" ? "integer" : "long" } };
  }
  if (!isNumber(type)) return byRuntime(scope, "negate", [value], exact);
  const known = typeof constant === "number" ? { constant: -constant, isLiteral: value.isLiteral } : {};
  const negative: Value = {
    code: `(-${filled(scope, value)})`,
    type: type.kind === "byte" ? { kind: "integer" } : { ...type, orEmpty: false },
    isNarrowed: value.isNarrowed,
    ...known,
  };
  return checked(scope, negative, negatedRange(value));
}
