import type { Argument } from "../parser/ast.js";
import { indexed } from "./arrays.js";
import { boxed, letValue, receiver, setValue } from "./convert.js";
import { translate } from "./expressions.js";
import { typeOf } from "./inference.js";
import { libraryPlace } from "./library-calls.js";
import { declaredPlace } from "./names.js";
import { type Place, type Scope, type Source, Untranslatable, type Value, vbFault } from "./scope.js";
import type { Container, RecordType } from "./symbols.js";
import { quote } from "./text.js";
import { classOf, PENDING, VARIANT } from "./types.js";
import { Phase } from "./unit.js";
import { admit, markEscape, noteCall } from "./variables.js";

export interface MemberName {
  name: string;
  key: string;
}

/** A value on its way into an array, a collection or a call made by name, from where it may come back anywhere. */
export function handedOver(scope: Scope, source: Source, prepare = (value: Value): Value => value): string {
  const { exactElements } = scope.project;
  const value = prepare(source(exactElements));
  markEscape(scope, value);
  return boxed(scope, value, exactElements);
}

export function handedArguments(scope: Scope, args: readonly Argument[]): string[] {
  return args.map(({ name, value }) => {
    if (name) throw new Untranslatable(`the named argument ${name} of a member that is only found at run time`);
    return value ? handedOver(scope, (exact) => translate(scope, value, exact)) : "undefined";
  });
}

export function assigned(scope: Scope, source: Source, isSet: boolean): string {
  return handedOver(scope, source, (value) =>
    isSet
      ? setValue(scope, value)
      : value.type.kind === "variant" || classOf(value.type)
        ? letValue(scope, value, VARIANT)
        : value,
  );
}

/** Visits the arguments of a member of something whose type is not inferred yet. */
export function pendingPlace(scope: Scope, args: readonly Argument[] = []): Place {
  for (const { value } of args) if (value) translate(scope, value);
  return { read: () => ({ code: "", type: PENDING }), write: (source) => source(false).code };
}

export function isUnsettled(scope: Scope, { type }: Value): boolean {
  return (
    type.kind === "pending" || ((type.kind === "empty" || type.kind === "nothing") && scope.project.phase < Phase.Final)
  );
}

/** A member found by name at run time. Without a name, it is an array's element or an object's default member. */
export function latePlace(
  scope: Scope,
  object: Value,
  member: MemberName | undefined,
  args: readonly Argument[] = [],
): Place {
  const { project } = scope;
  const head = member ? [boxed(scope, object), quote(member.name)] : [boxed(scope, object)];
  const rest = handedArguments(scope, args);
  project.learnMember(project.lateNames, member?.key ?? "");
  noteCall(scope, project.lateEffects);
  // Nothing fails before the member is read or written, which counts for itself.
  scope.hazards--;
  return {
    isStorage: !member,
    root: object.variable,
    type: VARIANT,
    read(exact) {
      if (exact) project.learn(project, "exactElements");
      return { code: scope.call(member ? "getMember" : "callDefault", ...head, ...rest), type: VARIANT };
    },
    write(source, isSet) {
      if (member) project.learnMember(project.lateAssignments, member.key);
      if (!member && object.variable) project.learn(object.variable, "isMutated");
      return scope.call(member ? "setMember" : "setDefault", ...head, assigned(scope, source, isSet), ...rest);
    },
  };
}

function fieldPlace(scope: Scope, parent: Place, code: string, record: RecordType, { name, key }: MemberName): Place {
  const field = record.fields.get(key);
  if (!field) throw new Untranslatable(`${name}, which is no field of ${record.id}`);
  const type = typeOf(field);
  return {
    isStorage: true,
    root: parent.root,
    field,
    type,
    read(exact) {
      if (exact) scope.project.learn(field, "exact");
      const value = { code: `${code}.${field.id}`, type };
      return { ...value, isNarrowed: type.kind === "boolean" || (scope.facts.narrowed & scope.bitOf(value)) !== 0n };
    },
    write(source, isSet) {
      const value = isSet ? setValue(scope, source(false)) : letValue(scope, source(field.exact), type);
      markEscape(scope, value);
      if (parent.root) scope.project.learn(parent.root, "isMutated");
      if (value.type.kind === "nothing") scope.assume({ narrowed: scope.bitOf({ code: `${code}.${field.id}`, type }) });
      return `${code}.${field.id} = ${admit(scope, field, value).code}`;
    },
  };
}

function classPlace(
  scope: Scope,
  object: Value,
  target: Container,
  name: MemberName,
  args: Argument[] | undefined,
): Place {
  const member = target.members.get(name.key);
  if (member && (member.isPublic || (object.code === "this" && !scope.unit.isScript))) {
    return declaredPlace(scope, member, args, object.code === "this" ? undefined : receiver(scope, object));
  }
  if (target.unit.source.isForm) throw new Untranslatable(`the form's ${name.name}`);
  throw vbFault(438, name.name);
}

function objectPlace(scope: Scope, object: Value, name: MemberName, args: Argument[] | undefined): Place {
  const target = classOf(object.type);
  if (isUnsettled(scope, object)) return pendingPlace(scope, args);
  if (!target) return latePlace(scope, object, name, args);
  return target.kind === "library"
    ? libraryPlace(scope, object, target, name, args)
    : classPlace(scope, object, target, name, args);
}

export function memberPlace(scope: Scope, parent: Place, name: MemberName, args: Argument[] | undefined): Place {
  const object = parent.read(false);
  if (object.type.kind !== "record") return objectPlace(scope, object, name, args);
  return indexed(scope, fieldPlace(scope, parent, object.code, object.type.record, name), args);
}

/** `object(args)` */
export function defaultPlace(scope: Scope, object: Value, args: Argument[] | undefined): Place {
  const key = classOf(object.type)?.defaultMember;
  return key ? objectPlace(scope, object, { name: key, key }, args) : latePlace(scope, object, undefined, args);
}
