// Calls of the project's own procedures.
import type { Argument, Expression } from "../parser/ast.js";
import { indexed } from "./arrays.js";
import { convert, letValue, setValue } from "./convert.js";
import { noteOptionalArgument } from "./differences.js";
import { locate, translate } from "./expressions.js";
import { isDisposable, typeOf } from "./inference.js";
import { handedArguments } from "./members.js";
import { type Place, type Scope, type Source, Untranslatable, type Value, vbFault } from "./scope.js";
import type { Procedure, Routine, Variable } from "./symbols.js";
import { EMPTY, isReference, listOf, VARIANT } from "./types.js";
import { admit, markEscape, noteCall, opened } from "./variables.js";

/** Puts named arguments in their places. */
export function inOrder(args: readonly Argument[], names: readonly string[], callee: string): (Expression | null)[] {
  const ordered = args.filter(({ name }) => !name).map(({ value }) => value);
  for (const { name, value } of args) {
    if (!name) continue;
    const index = names.findIndex((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (index < 0) throw new Untranslatable(`the argument ${name}, which ${callee} does not have`);
    while (ordered.length < index) ordered.push(null);
    ordered[index] = value;
  }
  return ordered;
}

export function withoutTrailingOmissions(codes: readonly string[]): string {
  return codes.slice(0, codes.findLastIndex((code) => code !== "undefined") + 1).join(", ");
}

/** A value for a parameter, which learns its type from it. */
export function passed(scope: Scope, parameter: Variable, given: Value, isCopy: boolean): string {
  noteOptionalArgument(scope, parameter, given);
  if (parameter.escapes || parameter.isRef) markEscape(scope, given);
  const isShared = ["array", "bytes", "variant"].includes(given.type.kind) && !given.isFresh;
  const value = isCopy && isShared && parameter.isMutated ? { ...given, code: scope.quiet("copy", given.code) } : given;
  const { code } = admit(scope, parameter, value);
  return parameter.isRef ? `{ value: ${code} }` : code;
}

function reference(scope: Scope, parameter: Variable, place: Place, write: NonNullable<Place["write"]>): string {
  const { facts, inClosure } = scope;
  if (place.variable?.exact) scope.project.learn(parameter, "exact");
  scope.inClosure = true;
  scope.facts = { ...facts, filled: 0n };
  const current = place.read(parameter.exact);
  markEscape(scope, current);
  noteOptionalArgument(scope, parameter, current);
  const getter = admit(scope, parameter, current).code;
  const type = typeOf(parameter);
  const name = scope.unit.freeName("value");
  const isSet = isReference(type) && !type.orEmpty;
  const setter = write(() => ({ code: name, type, isFresh: !isSet, isStored: true }), isSet);
  scope.inClosure = inClosure;
  scope.facts = facts;
  scope.forget(place.variable?.bit ?? 0n);
  // A parameter that is itself a reference is simply passed on.
  if (place.variable?.isRef && setter === `${getter} = ${name}`) return place.variable.id;
  return `${scope.unit.import("mqoa/vb", "byRef")}<${scope.unit.typeCode(type)}>(() => ${getter}, (${name}) => (${setter}))`;
}

function argumentCode(scope: Scope, callee: Procedure, parameter: Variable, node: Expression): string {
  const { project } = scope;
  const isNamed = node.kind === "Name" || node.kind === "Member" || node.kind === "Call";
  if (!isNamed || parameter.parameter?.byVal)
    return passed(scope, parameter, translate(scope, node, parameter.exact), true);
  const place = locate(scope, node);
  if (!place.isStorage || !place.write) return passed(scope, parameter, place.read(parameter.exact), true);

  const { root, variable } = place;
  const isAliased =
    variable && variable.storage !== "local" && !variable.parameter && (callee.writes & variable.bit) !== 0n;
  if (parameter.isWritten || isAliased || project.cautious) project.learn(parameter, "isRef");
  if (root && (parameter.isMutated || project.cautious)) project.learn(root, "isMutated");
  if (parameter.isRef) return reference(scope, parameter, place, place.write);
  const value = place.read(parameter.exact);
  const type = typeOf(parameter);
  if (variable && parameter.isMutated && type.kind === "array" && type.element.kind === "variant")
    project.learnType(variable, listOf(VARIANT));
  return passed(scope, parameter, value, false);
}

/** The code of the arguments for all but the last `spare` parameters. */
export function argumentCodes(scope: Scope, callee: Procedure, args: readonly Argument[], spare = 0): string[] {
  const { name } = callee.node;
  const parameters = callee.parameters.slice(0, callee.parameters.length - spare);
  const rest = parameters.at(-1)?.parameter?.paramArray ? parameters.pop() : undefined;
  const ordered = inOrder(
    args,
    parameters.map((parameter) => parameter.name),
    name,
  );
  const isShort = parameters.slice(ordered.length).some(({ parameter }) => !parameter?.optional);
  if (isShort || (ordered.length > parameters.length && !rest)) {
    throw vbFault(450, name);
  }
  const codes = parameters.map((parameter, index) => {
    const node = ordered[index];
    if (node) return argumentCode(scope, callee, parameter, node);
    return parameter.parameter?.optional
      ? "undefined"
      : passed(scope, parameter, { code: "undefined", type: EMPTY }, false);
  });
  return [
    ...codes,
    ...handedArguments(
      scope,
      args.slice(parameters.length).filter(() => rest),
    ),
  ];
}

export function callCode(scope: Scope, callee: Procedure, codes: readonly string[], holder?: string): string {
  const { home, id, parameters } = callee;
  noteCall(scope, callee);
  if (callee.node.key === "class_initialize") scope.project.learn(callee, "isCalled");
  const target = home.isClass ? `${holder ?? "this"}.${id}` : scope.unit.exported(home, id);
  if (callee.isAccessor) return codes.length > 0 ? `${target} = ${codes[0]}` : target;
  const required = parameters.findLastIndex(({ parameter }) => !parameter?.optional && !parameter?.paramArray) + 1;
  const optional = withoutTrailingOmissions(codes.slice(required));
  return `${target}(${[...codes.slice(0, required), ...(optional ? [optional] : [])].join(", ")})`;
}

export function resultOf(scope: Scope, { result }: Procedure, code: string, exact: boolean): Value {
  if (!result) return { code: `void ${code}`, type: EMPTY };
  if (exact) scope.project.learn(result, "exact");
  const type = typeOf(result);
  const isNew = type.kind === "object" && isDisposable(type.class) && !result.isBorrowed && !result.escapes;
  if (isNew) return opened(scope, code, type);
  const isNarrowed = type.kind === "boolean" || (scope.facts.narrowed & scope.bitOf({ code, type })) !== 0n;
  return {
    code,
    type,
    isNarrowed: isNarrowed && !code.endsWith(")"),
    isFresh: type.kind === "array" || type.kind === "record" || type.kind === "bytes",
  };
}

function assignedValue(scope: Scope, setter: Procedure, source: Source, isSet: boolean): string {
  const parameter = setter.parameters.at(-1);
  if (!parameter) throw new Untranslatable(`the property ${setter.node.name}, which takes no value`);
  const given = source(parameter.exact);
  return passed(scope, parameter, isSet ? setValue(scope, given) : letValue(scope, given, typeOf(parameter)), false);
}

export function routinePlace(scope: Scope, routine: Routine, args: Argument[] = [], holder?: string): Place {
  const getter = routine.get;
  const misuse = (): never => {
    throw vbFault(450, routine.name);
  };
  if (getter?.result && getter.parameters.length === 0 && args.length > 0)
    return indexed(scope, routinePlace(scope, routine, [], holder), args);
  return {
    read: (exact) =>
      getter
        ? resultOf(scope, getter, callCode(scope, getter, argumentCodes(scope, getter, args), holder), exact)
        : misuse(),
    write(source, isSet) {
      const setter = (isSet ? routine.set : routine.let) ?? misuse();
      const indexes = argumentCodes(scope, setter, args, 1);
      return callCode(scope, setter, [...indexes, assignedValue(scope, setter, source, isSet)], holder);
    },
  };
}

/** A call whose arguments are already translated, as those of an event or of a call made by name. */
export function forwardedArguments(scope: Scope, callee: Procedure, values: readonly Value[]): string[] {
  return values.map((value, index) => {
    const parameter = callee.parameters[index];
    if (!parameter || parameter.parameter?.paramArray) return convert(scope, value, VARIANT);
    const code = passed(scope, parameter, value, Boolean(parameter.parameter?.byVal));
    return parameter.parameter?.optional && code !== value.code
      ? `(${value.code} === undefined ? undefined : ${code})`
      : code;
  });
}
