import { CCur, CDbl, CLng, CStr, dateFromDays, finite } from "./convert.js";
import { scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import {
  asByte,
  asCurrency,
  asDouble,
  asLong,
  asSingle,
  isArray,
  isInteger,
  isLong,
  Null,
  type Numeric,
  numberType,
  type OrNull,
  Subtype,
  TypedNumber,
  unbox,
  type Variant,
} from "./values.js";

/** The subtype that a value brings to arithmetic. */
export function operandType(value: Variant): Subtype {
  if (typeof value === "number" || value instanceof TypedNumber) return numberType(value);
  if (value === undefined || typeof value === "boolean") return Subtype.Integer;
  if (isArray(value)) throw vbError(13);
  return value instanceof Date ? Subtype.Date : Subtype.Double;
}

function widerType(left: Subtype, right: Subtype): Subtype {
  if (left === Subtype.Byte) return right;
  if (right === Subtype.Byte) return left;
  const wider = Math.max(left, right);
  return wider === Subtype.Single && Math.min(left, right) === Subtype.Long ? Subtype.Double : wider;
}

/** A result in its subtype, or in a wider one if it has outgrown that. */
export function widened(type: Subtype, value: number): Numeric | Date {
  switch (type) {
    case Subtype.Byte:
      return value >= 0 && value <= 255 ? asByte(value) : value;
    case Subtype.Integer:
      return value + 0;
    case Subtype.Long:
      return asLong(value + 0);
    case Subtype.Single:
      return Number.isFinite(Math.fround(value)) ? asSingle(Math.fround(value)) : finite(value);
    case Subtype.Currency:
      return asCurrency(CCur(value));
    case Subtype.Date:
      return dateFromDays(value);
    default:
      return asDouble(finite(value));
  }
}

/** The result of arithmetic on two plain numbers. It needs a box only if it is narrower than one of them. */
function plainResult(left: number, right: number, result: number): Numeric {
  if (!isLong(result)) return finite(result);
  if (!isLong(left) || !isLong(right)) return asDouble(result);
  return isInteger(left) && isInteger(right) ? result | 0 : asLong(result | 0);
}

/** Whether a value is an Integer, a Long or a Double, on which arithmetic needs no conversion. */
function isOrdinary(value: Variant): value is Numeric {
  if (typeof value === "number") return true;
  return value instanceof TypedNumber && (value.type === Subtype.Long || value.type === Subtype.Double);
}

/** The result of arithmetic on two ordinary numbers, one of them boxed and so at least a Long. */
function boxedResult(left: Numeric, right: Numeric, result: number): Numeric {
  if (!isLong(result)) return finite(result);
  return numberType(left) === Subtype.Double || numberType(right) === Subtype.Double
    ? asDouble(result)
    : asLong(result | 0);
}

/** An operator that takes objects' default values and gives Null for Null. */
function binary<Result>(work: (left: Variant, right: Variant) => Result) {
  return (left: Variant, right: Variant): Result | typeof Null => {
    const a = scalar(left);
    const b = scalar(right);
    return a === Null || b === Null ? Null : work(a, b);
  };
}

const isText = (value: Variant) => typeof value === "string" || value === undefined;

const addVariants = binary((a, b) => {
  if (isText(a) && isText(b) && (a ?? b) !== undefined) return CStr(a) + CStr(b);
  return widened(widerType(operandType(a), operandType(b)), CDbl(a) + CDbl(b));
});

export function add(left: Variant, right: Variant): Variant {
  if (typeof left === "number" && typeof right === "number") return plainResult(left, right, left + right);
  if (isOrdinary(left) && isOrdinary(right)) return boxedResult(left, right, unbox(left) + unbox(right));
  return addVariants(left, right);
}

const subtractVariants = binary((a, b) => {
  const type = a instanceof Date && b instanceof Date ? Subtype.Double : widerType(operandType(a), operandType(b));
  return widened(type, CDbl(a) - CDbl(b));
});

export function subtract(left: Variant, right: Variant): Variant {
  if (typeof left === "number" && typeof right === "number") return plainResult(left, right, left - right);
  if (isOrdinary(left) && isOrdinary(right)) return boxedResult(left, right, unbox(left) - unbox(right));
  return subtractVariants(left, right);
}

const multiplyVariants = binary((a, b) => {
  const types = [operandType(a), operandType(b)] as const;
  const wider = widerType(...types);
  const isDouble = wider === Subtype.Date || (wider === Subtype.Currency && types.some(isFloating));
  return widened(isDouble ? Subtype.Double : wider, CDbl(a) * CDbl(b));
});

const isFloating = (type: Subtype) => type === Subtype.Single || type === Subtype.Double;

export function multiply(left: Variant, right: Variant): Variant {
  if (typeof left === "number" && typeof right === "number") return plainResult(left, right, left * right);
  if (isOrdinary(left) && isOrdinary(right)) return boxedResult(left, right, unbox(left) * unbox(right));
  return multiplyVariants(left, right);
}

export const divide = binary((a, b): Variant => {
  const dividend = CDbl(a);
  const divisor = CDbl(b);
  if (divisor === 0) throw vbError(dividend === 0 ? 6 : 11);
  const isSingle = widerType(operandType(a), operandType(b)) === Subtype.Single;
  return widened(isSingle ? Subtype.Single : Subtype.Double, dividend / divisor);
});

export const power = binary((a, b): Variant => {
  const [base, exponent] = [CDbl(a), CDbl(b)];
  if ((base === 0 && exponent < 0) || (base < 0 && !Number.isInteger(exponent))) throw vbError(5);
  return asDouble(finite(base ** exponent));
});

/** The result of an operator that works on whole numbers: a Byte, an Integer or a Long. */
export function wholeResult(left: Variant, right: Variant, result: number): Numeric {
  const type = widerType(operandType(left), operandType(right));
  if (type === Subtype.Byte) return asByte(result & 0xff);
  return type === Subtype.Integer ? result : asLong(result);
}

function divisorOf(value: Variant): number {
  const divisor = CLng(value);
  if (divisor === 0) throw vbError(11);
  return divisor;
}

export const intDivide = binary((a, b): Variant => wholeResult(a, b, CLng(Math.trunc(CLng(a) / divisorOf(b)))));

const modVariants = binary((a, b) => wholeResult(a, b, (CLng(a) % divisorOf(b)) | 0));

export function mod(left: Variant, right: Variant): Variant {
  if (typeof left === "number" && typeof right === "number" && isLong(left) && isLong(right) && right > 0) {
    return plainResult(left, right, left % right);
  }
  return modVariants(left, right);
}

export function negate(value: Variant): Variant {
  const plain = scalar(value);
  if (plain === Null) return Null;
  const type = operandType(plain);
  return widened(type === Subtype.Byte ? Subtype.Integer : type, -CDbl(plain));
}

/** Null counts as no text, unless both sides are Null. */
export function concat<Left extends Variant, Right extends Variant>(
  left: Left,
  right: Right,
): OrNull<Left & Right, string>;
export function concat(left: Variant, right: Variant): Variant {
  if (typeof left === "string" && typeof right === "string") return left + right;
  const a = scalar(left);
  const b = scalar(right);
  if (a === Null) return b === Null ? Null : CStr(b);
  return b === Null ? CStr(a) : CStr(a) + CStr(b);
}
