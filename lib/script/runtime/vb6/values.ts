import type { BodyValue, Variant as TypedBody } from "../../../model/variant.js";
import { copy } from "../arrays.js";
import { CLng, CStr, isTrue } from "../convert.js";
import { scalar } from "../dispatch.js";
import { vbError } from "../errors.js";
import { fromBody, toBody, toForeign } from "../foreign.js";
import { asLong, Null, numberType, TypedNumber, type Variant } from "../values.js";

/** A ByRef parameter that its procedure assigns. */
export interface Ref<Value> {
  value: Value;
}

export function byRef<Value>(get: () => Value, set: (value: Value) => void): Ref<Value> {
  return Object.defineProperty({ value: get() }, "value", { get, set });
}

/** What assigning a Variant without Set stores: a copy of an array, or an object's default value. */
export function byValue(value: Variant): Variant {
  return copy(scalar(value));
}

/** And, which unlike `&&` has evaluated both sides. */
export const both = (left: boolean, right: boolean): boolean => left && right;

/** Or, which unlike `||` has evaluated both sides. */
export const either = (left: boolean, right: boolean): boolean => left || right;

/** A Variant as `&` reads it, where Null is no text. */
export function textOf(value: Variant): string {
  const plain = scalar(value);
  return plain === Null ? "" : CStr(plain);
}

/** Hands a value of another type to MSMQ, which coerces or refuses it just as it did for VB. */
export function loose<Wanted>(value: Variant): Wanted {
  return toForeign(value) as Wanted;
}

export type MessageBody = BodyValue | TypedNumber;

/** A message's body as VB reads it. `Body` would give a Single as a Double, and a Currency as text. */
export function bodyOf(message: { TypedBody: TypedBody }): MessageBody {
  return fromBody(message.TypedBody) as MessageBody;
}

/** A message body that keeps the subtype of a number. */
export function asBody(value: Variant): BodyValue | TypedBody {
  return toBody(scalar(value)) as BodyValue | TypedBody;
}

/** A number that keeps its subtype through Int, Fix and Round. */
export function withSubtype(value: Variant): Variant {
  const plain = scalar(value);
  return typeof plain === "number" ? new TypedNumber(numberType(plain), plain) : plain;
}

export function asLongOrNull(value: number | typeof Null): Variant {
  return value === Null ? Null : asLong(value);
}

export function IIf<Value>(condition: Variant, whenTrue: Value, whenFalse: Value): Value {
  return isTrue(condition) ? whenTrue : whenFalse;
}

export function Choose(index: Variant, ...choices: Variant[]): Variant {
  const position = CLng(Math.trunc(Number(scalar(index)))) - 1;
  return position in choices ? choices[position] : Null;
}

export function Switch(...pairs: Variant[]): Variant {
  if (pairs.length % 2 !== 0) throw vbError(5);
  const found = pairs.findIndex((condition, index) => index % 2 === 0 && isTrue(condition));
  return found < 0 ? Null : pairs[found + 1];
}
