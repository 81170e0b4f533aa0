import type { Argument, Expression, ExpressionOf } from "../parser/ast.js";
import { suffixType } from "../parser/literals.js";
import { indexed } from "./arrays.js";
import { builtInPlace } from "./builtins.js";
import { routinePlace } from "./calls.js";
import {
  type ConstantValue,
  characterOf,
  evaluate,
  LIBRARY_ENUMS,
  type Predefined,
  SCRIPT_CONSTANTS,
  VB6_CONSTANTS,
} from "./constants.js";
import { declareVariable, findType } from "./declare.js";
import { valuePlace } from "./expressions.js";
import { globalObject, libraryClass } from "./library.js";
import { libraryPlace } from "./library-calls.js";
import { type Place, Scope, Untranslatable, type Value, vbFault } from "./scope.js";
import type { Container, EnumMember, Member, Variable } from "./symbols.js";
import { quote } from "./text.js";
import { LONG, STRING } from "./types.js";
import { Phase } from "./unit.js";
import { needsValue, noteCall, variablePlace } from "./variables.js";

const libraries = new Set([
  "msmq",
  "vba",
  "vb",
  "vbrun",
  "scripting",
  "strings",
  "conversion",
  "interaction",
  "datetime",
  "information",
]);
const formMembers =
  /^(caption|show|hide|refresh|visible|enabled|controls|hwnd|left|top|width|height|mousepointer|windowstate|tag|name|cls|move)$/;

export function findMember(scope: Scope, key: string): Member | undefined {
  const { procedure, container, unit } = scope;
  return (
    procedure?.locals.get(key) ??
    container.members.get(key) ??
    unit.module.members.get(key) ??
    unit.project.publicMembers.get(key)
  );
}

const predefined = (scope: Scope, key: string): Predefined | undefined =>
  (scope.unit.isScript ? SCRIPT_CONSTANTS : VB6_CONSTANTS).get(key);

/** Undefined while it is being worked out, so a constant that depends on itself has no value. */
const knownValues = new WeakMap<Variable | EnumMember, ConstantValue | undefined>();
const LONGEST_CHAIN = 200;
let chainLength = 0;

function remembered(owner: Variable | EnumMember, work: () => ConstantValue | undefined): ConstantValue | undefined {
  if (!knownValues.has(owner) && chainLength < LONGEST_CHAIN) {
    knownValues.set(owner, undefined);
    chainLength++;
    knownValues.set(owner, work());
    chainLength--;
  }
  return knownValues.get(owner);
}

export function enumValue(member: EnumMember): ConstantValue | undefined {
  const implied: EnumMember[] = [];
  let stated: EnumMember | undefined = member;
  for (; stated && !stated.node.value && !knownValues.has(stated); stated = stated.previous) implied.push(stated);
  const { value } = stated?.node ?? {};
  const start = stated
    ? remembered(stated, () => (value ? constantOf(new Scope(member.owner.home), value) : undefined))
    : -1;
  for (const [index, one] of implied.reverse().entries())
    knownValues.set(one, typeof start === "number" ? start + index + 1 : undefined);
  return knownValues.get(member);
}

/** The value of a constant expression. `owner` is the constant that it defines, if any. */
export function constantOf(scope: Scope, node: Expression, owner?: Variable): ConstantValue | undefined {
  if (owner) {
    const value = remembered(owner, () => constantOf(new Scope(owner.home, owner.procedure), node));
    const isCoerced =
      owner.declared.kind !== "variant" && (typeof value !== "number" || Number.isInteger(value)) === false;
    return isCoerced && owner.declared.kind !== "double" ? undefined : value;
  }
  return evaluate(node, (named) => {
    if (named.kind === "Call" && named.callee.kind === "Name" && named.args[0]?.value) {
      return characterOf(named.callee.name, constantOf(scope, named.args[0].value));
    }
    if (named.kind !== "Name" && named.kind !== "Member") return undefined;
    const member =
      named.kind === "Name" ? findMember(scope, named.key) : qualifier(scope, named.object)?.get(named.key);
    if (member?.kind === "enumMember") return enumValue(member);
    if (member?.kind === "variable") return member.constant && constantOf(scope, member.constant.value, member);
    return member || (named.kind === "Member" && !qualifier(scope, named.object))
      ? undefined
      : predefined(scope, named.key)?.value;
  });
}

/** `holder` is the object that it is a member of, where that is not Me. */
export function declaredPlace(scope: Scope, member: Member, args: Argument[] | undefined, holder?: string): Place {
  switch (member.kind) {
    case "variable":
      if (
        member.isImplicit &&
        !scope.unit.isScript &&
        scope.project.phase === Phase.Final &&
        member.assigned.kind === "pending"
      ) {
        return { ...variablePlace(scope, member), read: () => unknownName(member.name) };
      }
      return indexed(scope, variablePlace(scope, member, holder), args);
    case "routine":
      return routinePlace(scope, member, args, holder);
    case "foreign":
      throw new Untranslatable(member.what);
    case "enumMember": {
      const code = `${scope.unit.exported(member.owner.home, member.owner.id)}.${member.id}`;
      const constant = enumValue(member);
      const isInlined = constant !== undefined && needsValue(scope, member.owner.home, Boolean(scope.procedure));
      return valuePlace({ code: isInlined ? `(${constant})` : code, type: LONG, constant, isNarrowed: true });
    }
  }
}

function unknownName(name: string): never {
  throw new Untranslatable(`${name}, which none of the files declares`);
}

function predefinedValue(scope: Scope, { name, from, value }: Predefined): Value {
  const isInlined = typeof value === "string";
  const type = isInlined
    ? STRING
    : from === "mqoa/vb" && Math.abs(value) < 0x8000
      ? ({ kind: "integer" } as const)
      : LONG;
  return { code: isInlined ? quote(value) : scope.unit.import(from, name), type, constant: value, isNarrowed: true };
}

function predeclared(scope: Scope, target: Container): Value {
  scope.project.learn(target, "usesPredeclared");
  noteCall(scope, ...target.procedures.values());
  return { code: `${scope.unit.className(target)}.predeclared`, type: { kind: "object", class: target } };
}

/** A name that no declaration of the project's own hides. */
function globalPlace(
  scope: Scope,
  node: { key: string; name: string; suffix?: string },
  args: Argument[] | undefined,
): Place | undefined {
  const constant = predefined(scope, node.key);
  if (constant) return indexed(scope, valuePlace(predefinedValue(scope, constant)), args);
  const object = globalObject(node.key, scope.unit.isScript);
  if (object) {
    const code = scope.unit.import("mqoa/vb", object.name);
    return indexed(scope, valuePlace({ code, type: { kind: "object", class: object } }), args);
  }
  const builtIn = builtInPlace(scope, node, args);
  if (builtIn || scope.unit.isScript) return builtIn;
  const named = findType(scope.unit, node.key);
  if (named?.kind === "container" && named.isPredeclared)
    return indexed(scope, valuePlace(predeclared(scope, named)), args);
  // VB6 makes one MSMQApplication for the whole program, and its members need no qualifier.
  const application = libraryClass("MSMQApplication");
  const isMember = /^(machine(id|name)of|registercertificate|msmqversion|isdsenabled)/.test(node.key);
  if (!application || (!isMember && node.key !== "msmqapplication")) return undefined;
  const value: Value = {
    code: `(new ${scope.unit.className(application)}())`,
    type: { kind: "object", class: application },
  };
  return isMember ? libraryPlace(scope, value, application, node, args) : valuePlace(value);
}

export function namePlace(scope: Scope, node: ExpressionOf<"Name">, args: Argument[] | undefined): Place {
  const { procedure, container, unit } = scope;
  const result = procedure?.node.key === node.key ? procedure.result : undefined;
  if (result && !args) return variablePlace(scope, result);
  const member = findMember(scope, node.key);
  const place = member ? declaredPlace(scope, member, args) : globalPlace(scope, node, args);
  if (place) return place;
  if (unit.isScript && (args || unit.source.program.explicit)) {
    const isCalled = args && !unit.source.program.explicit;
    throw vbFault(isCalled ? 13 : 500, node.name);
  }
  if (unit.source.isForm && formMembers.test(node.key)) throw new Untranslatable(`the form's ${node.name}`);
  if (args || unit.source.program.explicit) unknownName(node.name);

  const typeName = suffixType(node.suffix ?? "");
  const type = typeName && { ...node, name: typeName, key: typeName.toLowerCase(), isNew: false, isArray: false };
  const variable = declareVariable(container, procedure, { ...node, ...(type && { type }) });
  variable.isImplicit = scope.project.changed = true;
  return variablePlace(scope, variable);
}

/** The members that a module's, an enum's or a library's name leads to. A library has none of the project's. */
function qualifier(scope: Scope, node: Expression | null): ReadonlyMap<string, Member> | undefined {
  if (scope.unit.isScript || (node?.kind !== "Name" && node?.kind !== "Member")) return undefined;
  if (node.kind === "Name" ? findMember(scope, node.key) : !qualifier(scope, node.object)) return undefined;
  const module = scope.project.units.find(
    ({ module }) => !module.isClass && module.name.toLowerCase() === node.key,
  )?.module;
  const type = findType(scope.unit, node.key);
  if (module || type?.kind === "enum") return (type?.kind === "enum" ? type : module)?.members;
  return libraries.has(node.key) || LIBRARY_ENUMS.has(node.key) ? new Map() : undefined;
}

export function qualifiedPlace(
  scope: Scope,
  node: ExpressionOf<"Member">,
  args: Argument[] | undefined,
): Place | undefined {
  const members = qualifier(scope, node.object);
  if (!members) return undefined;
  const member = members.get(node.key);
  const local = scope.procedure?.locals.get(node.key);
  if (member && local && member.kind !== "enumMember" && !local.id.endsWith("_")) {
    // The local would hide the module's own member of that name.
    local.id += "_";
    scope.project.changed = true;
  }
  return (member ? declaredPlace(scope, member, args) : globalPlace(scope, node, args)) ?? unknownName(node.name);
}
