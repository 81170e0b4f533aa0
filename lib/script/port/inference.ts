// The type of a variable, from its declaration and from what the passes have learned.
import type { Bound } from "../parser/ast.js";
import type { Variable } from "./symbols.js";
import {
  type Class,
  classOf,
  EMPTY,
  isReference,
  isVague,
  join,
  listOf,
  NOTHING,
  PENDING,
  type Type,
  VARIANT,
} from "./types.js";
import { Phase } from "./unit.js";

/** Whether it is declared with bounds, and so is allocated by its declaration. */
export function fixedBounds({ node }: Variable): Bound[] | undefined {
  return node?.bounds?.length ? node.bounds : undefined;
}

export function isPlainList(bounds: readonly Bound[], base: number): boolean {
  const [first, second] = bounds;
  return !second && (first?.lower ? first.lower.kind === "Number" && first.lower.value === 0 : base === 0);
}

/** VB6 code outside the project may use what is public, so only its declaration can say what it holds. */
function isInferred(variable: Variable): boolean {
  const { declared, home, parameter, procedure } = variable;
  if (home.unit.project.cautious || parameter?.paramArray) return false;
  if (declared.kind !== "variant" && !(declared.kind === "object" && !declared.class)) return false;
  if (home.unit.isScript || variable.constant) return true;
  return !variable.isPublic && variable.twins.length === 0 && (!parameter || procedure?.node.visibility === "private");
}

function arrayType(variable: Variable, declared: Type): Type {
  const bounds = fixedBounds(variable);
  const isList = bounds ? isPlainList(bounds, variable.home.unit.options.base) : !variable.hasOwnBounds;
  if (declared.kind === "bytes") return isList ? declared : { kind: "array", element: { kind: "byte" }, isList };
  if (declared.kind !== "array") return declared;
  const { assigned, readEarly, parameter, home } = variable;
  const isOpen = parameter ? variable.procedure?.node.visibility !== "private" : readEarly;
  const staysList =
    !isOpen &&
    !home.unit.project.cautious &&
    (assigned.kind === "pending" || (assigned.kind === "array" && assigned.isList));
  return { ...declared, isList: bounds ? isList : staysList };
}

function inferredType(variable: Variable): Type {
  const { assigned, declared, readEarly, home, node } = variable;
  const { phase } = home.unit.project;
  if (assigned.kind === "pending" && phase === Phase.Assignments) return PENDING;
  const unsized: Type = { kind: "array", element: VARIANT, isList: false };
  const initial = node?.bounds ? unsized : declared.kind === "object" ? NOTHING : EMPTY;
  const type = readEarly && !variable.constant ? join(assigned, initial) : assigned;
  const isUnknown = ["pending", "empty", "nothing"].includes(type.kind);
  if (isUnknown && phase < Phase.Final) return type;
  // VB6's arithmetic and comparisons depend on whether an operand is declared a Variant, so there it stays one.
  const isAllowed = home.unit.isScript || variable.constant || isReference(type);
  if (!isUnknown && isAllowed && !(variable.exact && isVague(type))) return type;
  return declared.kind === "object" ? { ...declared, orNothing: true } : VARIANT;
}

/** `As New` waits for the first use to make its object. Where nothing can tell, the declaration makes it. */
export function isEager({ node, declared, isWritten, storage }: Variable): boolean {
  const target = node?.type?.isNew && !isWritten ? classOf(declared) : undefined;
  if (target?.kind !== "container") return target !== undefined;
  return storage === "local" && !target.routine("class_initialize") && !target.isDisposable;
}

export function typeOf(variable: Variable): Type {
  const { declared, assigned, parameter } = variable;
  const bounds = fixedBounds(variable);
  if (parameter?.paramArray) return listOf(VARIANT);
  if (bounds && declared.kind === "variant") return arrayType(variable, listOf(VARIANT));
  if (isInferred(variable)) return inferredType(variable);
  if (declared.kind !== "object") return arrayType(variable, declared);
  if (isEager(variable)) return declared;
  const isOpen = parameter && (parameter.optional || variable.twins.length > 0);
  const orNothing = variable.readEarly || assigned.orNothing || assigned.kind === "nothing" || isOpen;
  return { ...declared, orNothing: Boolean(orNothing || variable.home.unit.project.cautious) };
}

export function isDisposable(target: Class | undefined): target is Class {
  return target?.kind === "library" ? target.disposable : Boolean(target?.isDisposable);
}

/** Whether it alone holds its objects, so that they end when it lets go. */
export function isOwner(variable: Variable): boolean {
  const target = classOf(typeOf(variable));
  if (!isDisposable(target) || (target.kind === "container" && target.leaksSelf)) return false;
  return !variable.escapes && !variable.isBorrowed && !variable.parameter;
}
