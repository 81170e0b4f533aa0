import { CStr, parseNumber } from "./convert.js";
import { parseDate } from "./date-text.js";
import { findMember, scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { DEFAULT_MEMBER, HostObject, Scripted } from "./objects.js";
import { isArray, isObject, Null, numberType, Subtype, TypedNumber, type Variant } from "./values.js";

/** An object's default value if it has one that needs no argument, or else the object. */
function examined(value: Variant): Variant {
  if (value === null || !isObject(value) || !findMember(value as object, DEFAULT_MEMBER)) return value;
  try {
    return scalar(value);
  } catch {
    return value;
  }
}

function subtypeOf(value: Variant): number {
  if (value === undefined) return Subtype.Empty;
  if (value === Null) return Subtype.Null;
  if (typeof value === "string") return Subtype.String;
  if (typeof value === "boolean") return Subtype.Boolean;
  if (typeof value === "number" || value instanceof TypedNumber) return numberType(value);
  if (isArray(value)) return Subtype.Array + (value instanceof Uint8Array ? Subtype.Byte : Subtype.Variant);
  return value instanceof Date ? Subtype.Date : Subtype.Object;
}

export const VarType = (value: Variant): number => subtypeOf(examined(value));

export function TypeName(value: Variant): string {
  const type = subtypeOf(value);
  if (type !== Subtype.Object) return `${Subtype[type % Subtype.Array]}${type > Subtype.Array ? "()" : ""}`;
  if (value === null) return "Nothing";
  if (value instanceof Scripted) return value.className;
  const ownName = value instanceof HostObject ? (value.constructor as typeof HostObject).typeName : undefined;
  return ownName ?? value?.constructor?.name ?? "Object";
}

export const IsObject = (value: Variant): boolean => isObject(value);
export const IsArray = (value: Variant): boolean => isArray(examined(value));
export const IsEmpty = (value: Variant): boolean => examined(value) === undefined;
export const IsNull = (value: Variant): boolean => examined(value) === Null;

export function IsNumeric(value: Variant): boolean {
  const plain = examined(value);
  if (typeof plain === "string") return Number.isFinite(parseNumber(plain));
  return plain instanceof TypedNumber || ["number", "boolean", "undefined"].includes(typeof plain);
}

export function IsDate(value: Variant): boolean {
  const plain = examined(value);
  return plain instanceof Date || (typeof plain === "string" && parseDate(plain) !== undefined);
}

export const ScriptEngine = (): string => "VBScript";
export const ScriptEngineMajorVersion = (): number => 5;
export const ScriptEngineMinorVersion = (): number => 8;
export const ScriptEngineBuildVersion = (): number => 16384;

const US_ENGLISH = 1033;

export const GetLocale = (): number => US_ENGLISH;

/** Numbers and dates are always in US English, so asking for another locale fails rather than misleads. */
export function SetLocale(locale: Variant): number {
  const name = CStr(locale);
  if (!/^(|0|1024|2048|1033|en-us|en)$/i.test(name)) throw vbError(447, name);
  return US_ENGLISH;
}
