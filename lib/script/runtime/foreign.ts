// Values on their way to and from objects that know nothing of VB: MSMQ's classes, and those that users register.
import { Variant as TypedBody, VARENUM } from "../../model/variant.js";
import { retain, temporary } from "./lifetime.js";
import { Counted } from "./objects.js";
import {
  asDouble,
  asLong,
  isLong,
  itemsOf,
  Null,
  numberType,
  Subtype,
  TypedNumber,
  typed,
  type Variant,
} from "./values.js";

export function toForeign(value: Variant): unknown {
  if (typeof value !== "object") return value === Null ? null : value;
  if (value instanceof TypedNumber) return value.value;
  // Nothing tells us when the receiver lets go of one of the script's own objects, so it lives to the end.
  if (value instanceof Counted) retain(value);
  return itemsOf(value)?.map(toForeign) ?? value;
}

/** `type` is what the type library declares, if it knows the member. */
export function fromForeign(value: unknown, type?: string): Variant {
  if (typeof value === "number" && type !== "Integer") return type === "Double" ? asDouble(value) : asLong(value);
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return value.map((item) => fromForeign(item));
  return typeof value === "object" && value !== null ? temporary(value) : (value as Variant);
}

/** A value as a message's Body, with its subtype. VarType and VARENUM number the subtypes alike. */
export function toBody(value: number | TypedNumber): TypedBody;
export function toBody<Value>(value: Value): Value | TypedBody;
export function toBody(value: unknown): unknown {
  if (typeof value !== "number" && !(value instanceof TypedNumber)) return value === Null ? null : value;
  return new TypedBody(numberType(value) as number, Number(value));
}

export function fromBody(body: unknown): Variant {
  if (!(body instanceof TypedBody)) return fromForeign(body);
  if (body.type === VARENUM.VT_CY) return typed(Subtype.Currency, Number(body.value));
  if (typeof body.value !== "number") return body.value;
  if (body.type in Subtype) return typed(body.type as number, body.value);
  return isLong(body.value) ? asLong(body.value) : body.value;
}
