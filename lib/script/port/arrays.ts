import type { Argument, Bound, Expression, StatementOf } from "../parser/ast.js";
import { boxed, convert, letValue, setValue } from "./convert.js";
import { declareVariable } from "./declare.js";
import { locate, translate } from "./expressions.js";
import { fixedBounds, isPlainList, typeOf } from "./inference.js";
import { assigned, defaultPlace, isUnsettled, pendingPlace } from "./members.js";
import { constantOf, findMember } from "./names.js";
import { type Place, type Scope, type Value, vbFault } from "./scope.js";
import type { Variable } from "./symbols.js";
import { builtInType, join, LONG, listOf, present, sameType, type Type, VARIANT } from "./types.js";
import { blank, fixedLength, initialValue, markEscape } from "./variables.js";

const BYTE: Type = { kind: "byte" };

function elementPlace(scope: Scope, parent: Place, array: Value, args: Argument[]): Place {
  const { project } = scope;
  const declared = array.type.kind === "array" ? array.type.element : BYTE;
  const element = array.type.orEmpty ? VARIANT : declared;
  const holder = parent.field ?? parent.variable;
  const indexes = args.map(({ value }) => (value ? boxed(scope, translate(scope, value)) : "undefined"));
  return {
    isStorage: true,
    root: parent.root,
    type: element,
    read(exact) {
      if (exact && element.kind === "variant") project.learn(project, "exactElements");
      const code = scope.call(
        array.type.kind === "bytes" && element === BYTE ? "byteAt" : "element",
        array.code,
        ...indexes,
      );
      if (!holder?.node?.type?.isNew || element.kind !== "object" || !element.class) return { code, type: element };
      const instance = `() => new ${scope.unit.className(element.class)}()`;
      return { code: scope.call("autoElement", array.code, `[${indexes}]`, instance), type: present(element) };
    },
    write(source, isSet) {
      if (parent.root) project.learn(parent.root, "isMutated");
      if (element.kind === "variant")
        return scope.call("setElement", array.code, `[${indexes}]`, assigned(scope, source, isSet));
      const value = isSet ? setValue(scope, source(false)) : letValue(scope, source(false), element);
      markEscape(scope, value);
      // A script's array of strings becomes one of Variants as soon as anything else goes in.
      if (scope.unit.isScript && parent.root && !sameType(join(element, value.type), element))
        project.learnType(parent.root, listOf(VARIANT));
      return scope.call(
        "setElement",
        array.code,
        `[${indexes}]`,
        fixedLength(scope, holder, convert(scope, value, element)),
      );
    },
  };
}

/** `place(args)`, where the place itself takes no arguments. */
export function indexed(scope: Scope, place: Place, args: Argument[] | undefined): Place {
  const isArray = ({ kind }: Type): boolean => kind === "array" || kind === "bytes";
  if (!args || (args.length === 0 && (!scope.unit.isScript || !place.type || isArray(place.type)))) return place;
  const value = place.read(false);
  if (isUnsettled(scope, value)) return pendingPlace(scope, args);
  return isArray(value.type) ? elementPlace(scope, place, value, args) : defaultPlace(scope, value, args);
}

/** A new array of a type. With `old`, it keeps that array's elements. */
export function allocation(scope: Scope, type: Type, bounds: readonly Bound[], old?: string, holder?: Variable): Value {
  const { base } = scope.unit.options;
  const isList = isPlainList(bounds, base);
  const limit = (node: Expression): string => convert(scope, translate(scope, node), LONG);
  const element = type.kind === "array" ? type.element : type.kind === "bytes" ? BYTE : VARIANT;
  if (scope.unit.isScript) {
    const uppers = bounds.map(({ upper }) => boxed(scope, translate(scope, upper)));
    const code = old ? scope.call("redim", old, "true", ...uppers) : scope.call("dim", ...uppers);
    return { code, type: { kind: "array", element: VARIANT, isList }, isFresh: true };
  }
  for (const { lower } of bounds) {
    if (lower && !(Math.abs(Number(constantOf(scope, lower))) < 2 ** 29))
      scope.project.learn(scope.project, "hasFarBounds");
  }
  const limits = bounds.map(({ lower, upper }) =>
    isList ? limit(upper) : `[${lower ? limit(lower) : base}, ${limit(upper)}]`,
  );
  if (type.kind === "bytes" && isList)
    return { code: scope.call("newBytes", ...limits, ...(old ? [old] : [])), type, isFresh: true };
  const fill = `(): ${scope.unit.typeCode(element)} => ${fixedLength(scope, holder, blank(scope, element))}`;
  const code = old ? scope.call("resized", old, fill, ...limits) : scope.call("newArray", fill, ...limits);
  return { code, type: { kind: "array", element, isList }, isFresh: true };
}

function writable(place: Place): NonNullable<Place["write"]> {
  if (!place.write) throw vbFault(13);
  return place.write;
}

export function reDim(
  scope: Scope,
  { target, bounds, type }: StatementOf<"ReDim">["arrays"][number],
  preserve: boolean,
): string {
  if (target.kind === "Name" && !findMember(scope, target.key) && scope.procedure?.node.key !== target.key) {
    declareVariable(scope.container, scope.procedure, {
      ...target,
      bounds: [],
      ...(type && { type }),
    }).isImplicit = true;
    scope.project.changed = true;
  }
  const place = locate(scope, target);
  const holder = place.field ?? place.variable;
  if (holder && fixedBounds(holder)) throw vbFault(10);
  if (holder?.declared.kind === "bytes" && !isPlainList(bounds, scope.unit.options.base))
    scope.project.learn(holder, "hasOwnBounds");
  const stated = builtInType(type?.name ?? "") ?? VARIANT;
  const declared = holder ? typeOf(holder) : (place.type ?? VARIANT);
  const isTyped = !scope.unit.isScript && (declared.kind === "array" || declared.kind === "bytes");
  const arrayType = isTyped ? declared : stated.kind === "byte" ? ({ kind: "bytes" } as const) : listOf(stated);
  if (preserve && place.root) scope.project.learn(place.root, "isMutated");
  return writable(place)(
    () => allocation(scope, arrayType, bounds, preserve ? place.read(false).code : undefined, holder),
    false,
  );
}

export function erase(scope: Scope, target: Expression): string {
  const place = locate(scope, target);
  const holder = place.field ?? place.variable;
  const type = place.type ?? VARIANT;
  if (holder && fixedBounds(holder))
    return writable(place)(() => ({ code: initialValue(scope, holder), type, isFresh: true }), false);
  const unsized: Type =
    type.kind === "bytes"
      ? type
      : {
          kind: "array",
          element: type.kind === "array" && !scope.unit.isScript ? type.element : VARIANT,
          isList: false,
        };
  return writable(place)(() => ({ code: blank(scope, unsized), type: unsized, isFresh: true }), false);
}

/** VB's Array(). Its elements keep a type only where reading them back cannot lose a subtype. */
export function arrayLiteral(scope: Scope, args: readonly Argument[]): Value {
  const { exactElements } = scope.project;
  const items = args.map(({ value }) =>
    value ? translate(scope, value, exactElements) : { code: "undefined", type: VARIANT },
  );
  const [first] = items;
  if (items.some(({ type }) => type.kind === "pending")) return { code: "", type: { kind: "pending" } };
  const isUniform =
    first && ["string", "integer"].includes(first.type.kind) && items.every(({ type }) => sameType(type, first.type));
  const codes = items.map((item) => {
    markEscape(scope, item);
    return boxed(scope, item.type.kind === "array" ? letValue(scope, item, VARIANT) : item, exactElements);
  });
  const element = isUniform && scope.unit.isScript && !first.type.orEmpty ? first.type : VARIANT;
  if (scope.unit.options.base === 0) return { code: `[${codes.join(", ")}]`, type: listOf(element), isFresh: true };
  return {
    code: scope.quiet("fromOne", `[${codes.join(", ")}]`),
    type: { kind: "array", element, isList: false },
    isFresh: true,
  };
}
