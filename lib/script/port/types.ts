import type { Container, RecordType } from "./symbols.js";

/** A class of MSMQ or of the script host. */
export interface LibraryClass {
  kind: "library";
  name: string;
  from: "mqoa" | "mqoa/vb";
  members: Map<string, LibraryMember>;
  events: Readonly<Record<string, readonly string[]>>;
  defaultMember?: string;
  /** What For Each gives. */
  element?: string;
  /** Holds something that VB lets go of with the last reference. */
  disposable: boolean;
  creatable: boolean;
}

export interface LibraryMember {
  name: string;
  type: string;
  /** Absent for a property. */
  parameters?: readonly string[];
  /** Reading or calling it can neither fail nor change what an expression sees. */
  quiet: boolean;
}

export type Class = LibraryClass | Container;

/** "whole" and "number" are VBScript numbers whose subtype is only known at run time. */
const numberKinds = ["byte", "integer", "long", "whole", "single", "currency", "double", "number"] as const;
export type NumberKind = (typeof numberKinds)[number];

/** "pending" is not inferred yet. "body" is a Variant that holds neither Null nor an object. */
type PlainKind =
  NumberKind | "string" | "boolean" | "date" | "bytes" | "body" | "variant" | "empty" | "nothing" | "pending";

export type Type = { orEmpty?: boolean; orNothing?: boolean } & (
  | { kind: PlainKind }
  | { kind: "object"; class?: Class }
  /** A list is a JavaScript array: one dimension, from 0. */
  | { kind: "array"; element: Type; isList: boolean }
  | { kind: "record"; record: RecordType }
);

export const VARIANT: Type = { kind: "variant" };
export const PENDING: Type = { kind: "pending" };
export const STRING: Type = { kind: "string" };
export const BOOLEAN: Type = { kind: "boolean" };
export const LONG: Type = { kind: "long" };
export const DOUBLE: Type = { kind: "double" };
export const EMPTY: Type = { kind: "empty" };
export const NOTHING: Type = { kind: "nothing" };

export const listOf = (element: Type): Type => ({ kind: "array", element, isList: true });
export const present = (type: Type): Type =>
  type.orEmpty || type.orNothing ? { ...type, orEmpty: false, orNothing: false } : type;
export const classOf = (type: Type): Class | undefined => (type.kind === "object" ? type.class : undefined);
export const numberRank = (type: Type): number => (numberKinds as readonly string[]).indexOf(type.kind);
export const isNumber = (type: Type): boolean => numberRank(type) >= 0;
export const isWhole = (type: Type): boolean => isNumber(type) && numberRank(type) <= numberKinds.indexOf("whole");
export const isVague = (type: Type): boolean => type.kind === "whole" || type.kind === "number";
export const isReference = (type: Type): boolean => type.kind === "object" || type.kind === "nothing";
/** These two print and round in their own way, so they cannot pass for a plain number. */
export const needsBox = (type: Type): boolean => type.kind === "single" || type.kind === "currency";

export function sameBase(a: Type, b: Type): boolean {
  if (a.kind === "array" && b.kind === "array") return a.isList === b.isList && sameType(a.element, b.element);
  if (a.kind === "record" && b.kind === "record") return a.record === b.record;
  return a.kind === b.kind && classOf(a) === classOf(b);
}

export function sameType(a: Type, b: Type): boolean {
  return sameBase(a, b) && !a.orEmpty === !b.orEmpty && !a.orNothing === !b.orNothing;
}

/** The narrowest type that holds the values of both. */
export function join(a: Type, b: Type): Type {
  if (a.kind === "pending") return b;
  if (b.kind === "pending" || sameType(a, b)) return a;
  const base = joinBases(a, b);
  if (base.kind === "variant" || base.kind === "body") return { kind: base.kind };
  const has = (kind: "empty" | "nothing", flag: "orEmpty" | "orNothing"): boolean =>
    base.kind !== kind && [a, b].some((type) => type.kind === kind || type[flag]);
  const [orEmpty, orNothing] = [has("empty", "orEmpty"), has("nothing", "orNothing")];
  // Spreading into an object with more fields is many times slower, and every use of a variable comes here.
  return orEmpty || orNothing ? Object.assign({}, base, { orEmpty, orNothing }) : base;
}

function joinBases(a: Type, b: Type): Type {
  if (sameBase(a, b) || b.kind === "empty") return a;
  if (a.kind === "empty") return b;
  if (isReference(a) && isReference(b)) return a.kind === "nothing" ? b : b.kind === "nothing" ? a : { kind: "object" };
  if (a.kind === "array" && b.kind === "array") {
    const element = sameType(a.element, b.element) ? a.element : VARIANT;
    return { kind: "array", element, isList: a.isList && b.isList };
  }
  if (isNumber(a) && isNumber(b) && !needsBox(a) && !needsBox(b)) {
    return { kind: isWhole(a) && isWhole(b) ? "whole" : "number" };
  }
  return VARIANT;
}

const builtIn: Record<string, Type> = {
  byte: { kind: "byte" },
  integer: { kind: "integer" },
  long: LONG,
  longptr: LONG,
  single: { kind: "single" },
  double: DOUBLE,
  currency: { kind: "currency" },
  string: STRING,
  boolean: BOOLEAN,
  date: { kind: "date" },
  variant: VARIANT,
  any: VARIANT,
  object: { kind: "object" },
  iunknown: { kind: "object" },
};

export function builtInType(name: string): Type | undefined {
  return Object.hasOwn(builtIn, name.toLowerCase()) ? builtIn[name.toLowerCase()] : undefined;
}
