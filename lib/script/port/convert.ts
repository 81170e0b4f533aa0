import { noteAssumption, noteUntestedOptional } from "./differences.js";
import { defaultPlace } from "./members.js";
import { WHOLE_RANGES } from "./overflow.js";
import { type Scope, Untranslatable, type Value, vbFault } from "./scope.js";

import { recordFunction } from "./symbols.js";
import {
  BOOLEAN,
  classOf,
  isNumber,
  isReference,
  isWhole,
  needsBox,
  numberRank,
  present,
  STRING,
  sameBase,
  sameType,
  type Type,
} from "./types.js";

const boxes: Record<string, string> = {
  byte: "asByte",
  long: "asLong",
  single: "asSingle",
  double: "asDouble",
  currency: "asCurrency",
};
export const CONVERTERS: Record<string, string> = {
  byte: "CByte",
  integer: "CInt",
  long: "CLng",
  single: "CSng",
  currency: "CCur",
  double: "CDbl",
  string: "CStr",
  boolean: "CBool",
  date: "CDate",
};

export const mayBeNull = ({ type }: Value): boolean => type.kind === "variant" || type.kind === "object";

/** Undoes TypeScript's narrowing. */
export function loosened(scope: Scope, value: Value): string {
  return value.isNarrowed ? `(${value.code} as ${scope.unit.typeCode(value.type)})` : value.code;
}

/** As a Variant. With `exact`, a number carries its subtype. */
export function boxed(scope: Scope, value: Value, exact = false): string {
  const { code, type } = value;
  if (type.kind === "record") throw new Untranslatable(`a ${type.record.id} used as a Variant`);
  const box = exact || needsBox(type) ? boxes[type.kind] : undefined;
  if (!box) return code;
  return type.orEmpty ? `(${code} === undefined ? undefined : ${scope.quiet(box, code)})` : scope.quiet(box, code);
}

/** A number or a string, with Empty read as 0 or "". */
export function filled(scope: Scope, value: Value): string {
  if (value.type.kind === "empty") return "0";
  return value.type.orEmpty
    ? `(${loosened(scope, value)} ?? ${value.type.kind === "string" ? '""' : "0"})`
    : value.code;
}

/** The value itself, or for an object of a known class that of its default member. */
export function scalar(scope: Scope, value: Value, depth = 0): Value {
  const place = depth < 8 && classOf(value.type)?.defaultMember && defaultPlace(scope, value, undefined);
  return place ? scalar(scope, place.read(false), depth + 1) : value;
}

function runtimeConversion(scope: Scope, value: Value, name: string): string {
  const isSafe = name === "CStr" && !["variant", "object", "array", "nothing"].includes(value.type.kind);
  const argument = name === "CStr" ? boxed(scope, value) : value.code;
  if (value.type.kind === "record") throw vbFault(13);
  if (name !== "CStr" && value.type.kind === "string") noteAssumption(scope, "locale");
  return isSafe ? scope.quiet(name, argument) : scope.call(name, argument);
}

function toNumber(scope: Scope, value: Value, target: Type): string {
  const { type, constant } = value;
  const [least, most] = WHOLE_RANGES[target.kind] ?? [];
  if (
    typeof constant === "number" &&
    Number.isInteger(constant) &&
    constant >= (least ?? -1e7) &&
    constant <= (most ?? 1e7)
  )
    return value.code;
  const isWider =
    least === undefined
      ? !needsBox(target) || sameBase(type, target) || numberRank(type) <= 1
      : numberRank(type) <= numberRank(target);
  if (isNumber(type) && isWider) return filled(scope, value);
  return runtimeConversion(scope, value, CONVERTERS[target.kind] ?? "CDbl");
}

function toObject(scope: Scope, value: Value, target: Type): string {
  const [from, to] = [classOf(value.type), classOf(target)];
  if (value.type.kind === "nothing" || (isReference(value.type) && (!to || from === to))) return value.code;
  if (!to) return scope.call("asObject", boxed(scope, value));
  if (from?.kind === "container" && from.interfaces.some((one) => one === to)) return value.code;
  const classes = [to, ...scope.unit.implementers(to)].map((one) => scope.unit.className(one));
  const typeArgument = classes.length > 1 ? `<${scope.unit.typeCode(present(target))}>` : "";
  scope.hazards++;
  const code = `${scope.unit.import("mqoa/vb", "cast")}${typeArgument}(${[boxed(scope, value), ...classes].join(", ")})`;
  return target.orNothing ? code : scope.quiet("notNothing", code);
}

function toArray(scope: Scope, value: Value, element: Type): string {
  const { type } = value;
  if (type.kind === "array" && (element.kind === "variant" || sameType(type.element, element))) return value.code;
  const item = convert(scope, { code: "item", type: { kind: "variant" } }, element);
  const list = scope.call("elementsOf", boxed(scope, value), `(item) => ${item}`);
  return type.kind === "array" && type.isList ? `[...${list}]` : list;
}

/** The code of a value as VB would coerce it to a type. */
export function convert(scope: Scope, given: Value, target: Type): string {
  if (given.type.kind === "pending" || target.kind === "pending") return given.code;
  if (target.kind === "variant") return boxed(scope, given);
  if (target.orEmpty && (given.type.kind === "empty" || (given.type.orEmpty && !isReference(target))))
    return given.code;
  if (target.kind === "object") return toObject(scope, given, target);
  noteUntestedOptional(scope, given);
  const value = scalar(scope, given);
  if (isNumber(target)) return toNumber(scope, value, target);
  if (target.kind === "array") return toArray(scope, value, target.element);
  if (sameBase(value.type, target) && (!value.type.orEmpty || target.kind === "string")) return filled(scope, value);
  if (target.kind === "string" && isWhole(value.type) && !value.type.orEmpty) return `String(${value.code})`;
  if (target.kind === "boolean" && isNumber(value.type) && !value.isNarrowed) return `(${filled(scope, value)} !== 0)`;
  if (target.kind === "bytes") return scope.call("bytesOf", boxed(scope, value));
  if (target.kind === "record") throw new Untranslatable(`a Variant used as a ${target.record.id}`);
  const converter = CONVERTERS[target.kind];
  return converter ? runtimeConversion(scope, value, converter) : value.code;
}

export const text = (scope: Scope, value: Value): string => convert(scope, value, STRING);

export function negated({ code, opposite, whenTrue, whenFalse }: Value): Value {
  return { code: opposite ?? `(!${code})`, type: BOOLEAN, opposite: code, whenTrue: whenFalse, whenFalse: whenTrue };
}

/** As a condition, where Null and Empty count as false. */
export function truth(scope: Scope, given: Value): Value {
  const value = scalar(scope, given);
  // TypeScript takes the code after a literal `true` or `false` for unreachable, and forgets what it knew there.
  if (value.isLiteral && value.type.kind === "boolean") return { code: loosened(scope, value), type: BOOLEAN };
  if (value.type.kind === "boolean") return value.type.orEmpty ? { code: `(!!${value.code})`, type: BOOLEAN } : value;
  if (!isNumber(value.type)) return { code: scope.call("isTrue", boxed(scope, value)), type: BOOLEAN };
  const number = value.type.orEmpty ? filled(scope, value) : loosened(scope, value);
  const whenFalse = { narrowed: scope.bitOf(value) };
  return { code: `(${number} !== 0)`, opposite: `(${number} === 0)`, type: BOOLEAN, whenFalse };
}

/** An object whose member is about to be used. */
export function receiver(scope: Scope, value: Value): string {
  const code = loosened(scope, value);
  if (!value.type.orNothing && !value.type.orEmpty) return code;
  return scope.call(scope.unit.isScript ? "required" : "notNothing", code);
}

/** What an assignment without Set stores: an object's default value, and a copy of an array or a record. */
export function letValue(scope: Scope, given: Value, target: Type): Value {
  if (given.isStored) return given;
  const value = scalar(scope, given);
  const { code, type } = value;
  if (type.kind === "record" && !value.isFresh) {
    scope.project.learn(type.record, "isCopied");
    return { code: `${scope.unit.exported(type.record.home, recordFunction(type.record, "copy"))}(${code})`, type };
  }
  if (type.kind === "array" && type.element.kind === "record" && !value.isFresh) {
    const copied = letValue(scope, { code: "item", type: type.element }, type.element).code;
    return {
      code: type.isList ? `${code}.map((item) => ${copied})` : scope.quiet("mapElements", code, `(item) => ${copied}`),
      type,
    };
  }
  if ((type.kind === "array" || type.kind === "bytes") && !value.isFresh)
    return { code: scope.quiet("copy", code), type };
  const isCoerced = Object.hasOwn(CONVERTERS, target.kind) && !scope.unit.isScript;
  if (isCoerced || !(isReference(type) || (type.kind === "variant" && !value.isFresh))) return value;
  return { code: scope.call("byValue", code), type: { kind: "variant" } };
}

/** What Set stores, which must be an object. */
export function setValue(scope: Scope, value: Value): Value {
  const { kind, orEmpty } = value.type;
  if (kind === "pending" || kind === "empty") return { ...value, type: { kind: "pending" } };
  if (kind === "object" && orEmpty)
    return {
      ...value,
      code: scope.call("asObject", loosened(scope, value)),
      type: { ...value.type, orEmpty: false, orNothing: true },
    };
  if (isReference(value.type)) return value;
  return { code: scope.call("asObject", boxed(scope, value)), type: { kind: "object", orNothing: true } };
}
