import { CBool, CDbl, CLng, CStr, parseNumber } from "./convert.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { operandType, wholeResult } from "./operators.js";
import { isArray, isObject, Null, Subtype, TypedNumber, type Variant } from "./values.js";

/** "True" and "False" take part in logic as Booleans. */
function logicOperand(value: Variant): Variant {
  const plain = scalar(value);
  return typeof plain === "string" && Number.isNaN(parseNumber(plain)) ? CBool(plain) : plain;
}

/** A bitwise operator. With one Null it has a result only where the Null could make no difference. */
function bitwise(work: (left: number, right: number) => number) {
  const apply = (a: Variant, b: Variant): Variant => {
    const bits = work(CLng(a), CLng(b));
    return typeof a === "boolean" && typeof b === "boolean" ? bits !== 0 : wholeResult(a, b, bits);
  };
  return (left: Variant, right: Variant): Variant => {
    const a = logicOperand(left);
    const b = logicOperand(right);
    if (a !== Null && b !== Null) return apply(a, b);
    if (a === b) return Null;
    const known = a === Null ? b : a;
    const truth = CLng(known) === 0 ? 0 : -1;
    const [ifFalse, ifTrue] = [0, -1].map((unknown) => (a === Null ? work(unknown, truth) : work(truth, unknown)));
    if (ifFalse !== ifTrue) return Null;
    const bits = ifTrue === truth ? CLng(known) : ~CLng(known);
    return typeof known === "boolean" ? bits !== 0 : wholeResult(known, known, bits);
  };
}

const andVariants = bitwise((a, b) => a & b);
const orVariants = bitwise((a, b) => a | b);
export const xor = bitwise((a, b) => a ^ b);
export const eqv = bitwise((a, b) => ~(a ^ b));
export const imp = bitwise((a, b) => ~a | b);

export function and(left: Variant, right: Variant): Variant {
  return typeof left === "boolean" && typeof right === "boolean" ? left && right : andVariants(left, right);
}

export function or(left: Variant, right: Variant): Variant {
  return typeof left === "boolean" && typeof right === "boolean" ? left || right : orVariants(left, right);
}

export function not(value: Variant): Variant {
  if (typeof value === "boolean") return !value;
  const plain = logicOperand(value);
  if (plain === Null) return Null;
  return typeof plain === "boolean" ? !plain : wholeResult(plain, plain, ~CLng(plain));
}

function order<Value>(left: Value, right: Value): number {
  if (left === right) return 0;
  return left < right ? -1 : 1;
}

/** Negative, zero or positive; NaN if either side is Null. Any number is less than any string. */
function compare(left: Variant, right: Variant): number {
  if (left instanceof TypedNumber && left.type === Subtype.Long) return compare(left.value, right);
  if (right instanceof TypedNumber && right.type === Subtype.Long) return compare(left, right.value);
  if (typeof left === "number" && typeof right === "number") return left - right;
  const a = scalar(left);
  const b = scalar(right);
  if (isArray(a) || isArray(b)) {
    if (a instanceof Uint8Array || b instanceof Uint8Array) return order(CStr(a), CStr(b));
    throw vbError(13);
  }
  if (a === Null || b === Null) return Number.NaN;
  if (typeof a === "string") return typeof b === "string" || b === undefined ? order(a, b ?? "") : 1;
  if (typeof b === "string") return a === undefined ? order("", b) : -1;
  const isSingle = operandType(a) === Subtype.Single || operandType(b) === Subtype.Single;
  return isSingle ? order(Math.fround(CDbl(a)), Math.fround(CDbl(b))) : order(CDbl(a), CDbl(b));
}

export type Truth = boolean | typeof Null;

function comparison(holds: (order: number) => boolean) {
  return (left: Variant, right: Variant): Truth => {
    const result = compare(left, right);
    return Number.isNaN(result) ? Null : holds(result);
  };
}

const equal = comparison((result) => result === 0);
const less = comparison((result) => result < 0);
const greater = comparison((result) => result > 0);

export function eq(left: Variant, right: Variant): Truth {
  if (typeof left === "string" && typeof right === "string") return left === right;
  return typeof left === "number" && typeof right === "number" ? left === right : equal(left, right);
}

export function lt(left: Variant, right: Variant): Truth {
  return typeof left === "number" && typeof right === "number" ? left < right : less(left, right);
}

export function gt(left: Variant, right: Variant): Truth {
  return typeof left === "number" && typeof right === "number" ? left > right : greater(left, right);
}

const opposite = (truth: Truth): Truth => (truth === Null ? Null : !truth);

export const ne = (left: Variant, right: Variant): Truth => opposite(eq(left, right));
export const le = (left: Variant, right: Variant): Truth => opposite(gt(left, right));
export const ge = (left: Variant, right: Variant): Truth => opposite(lt(left, right));

/** The other side of a comparison with a number literal: text is read as a number. */
export function likeNumber(value: Variant): Variant {
  if (typeof value === "number") return value;
  if (value instanceof TypedNumber) return value.type === Subtype.Single ? value : value.value;
  const plain = scalar(value);
  return typeof plain === "string" ? CDbl(plain) : plain;
}

/** The other side of a comparison with a string literal: a number is compared as its text. */
export function likeText(value: Variant): Variant {
  if (typeof value === "string") return value;
  const plain = scalar(value);
  return plain === Null ? Null : CStr(plain);
}

export function is(left: Variant, right: Variant): boolean {
  if (!isObject(left) || !isObject(right)) throw vbError(424);
  return left === right;
}
