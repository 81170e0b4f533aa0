// Early-bound use of MSMQ's classes and the script host's.
import type { Argument, Expression } from "../parser/ast.js";
import { indexed } from "./arrays.js";
import { inOrder, withoutTrailingOmissions } from "./calls.js";
import { boxed, convert, loosened, mayBeNull, receiver, scalar, text } from "./convert.js";
import { connectObject, createObject } from "./creation.js";
import { noteAssumption } from "./differences.js";
import { translate, valuePlace } from "./expressions.js";
import { libraryType, parameterType } from "./library.js";
import { assigned, handedOver, latePlace, type MemberName } from "./members.js";
import { SIZE } from "./overflow.js";
import { type Place, type Scope, type Source, Untranslatable, type Value, vbFault } from "./scope.js";
import { quote } from "./text.js";
import {
  classOf,
  isNumber,
  type LibraryClass,
  type LibraryMember,
  present,
  sameBase,
  type Type,
  VARIANT,
} from "./types.js";
import { markEscape, noteCall, opened } from "./variables.js";

/** An argument that MSMQ's classes get as it is, to coerce or refuse it with MSMQ's own error numbers. */
function msmqArgument(scope: Scope, given: Value, wanted: Type): string {
  const value = wanted.kind === "object" ? given : scalar(scope, given);
  const { type } = value;
  const target = classOf(type)?.name;
  const isDestination = target === "MSMQDestination" && classOf(wanted)?.name === "MSMQQueue";
  const isTransactionMode = classOf(wanted)?.name === "MSMQTransaction" && isNumber(type);
  const fits = sameBase(type, wanted) || isDestination || isTransactionMode || (isNumber(type) && isNumber(wanted));
  const isMissing =
    type.orEmpty || (type.orNothing && !wanted.orNothing) || (type.kind === "nothing" && !wanted.orNothing);
  if ((fits || type.kind === "nothing") && !isMissing) return value.code;
  if (wanted.kind === "string" && isNumber(type) && !type.orEmpty) return convert(scope, value, wanted);
  if (wanted.kind === "boolean" && typeof value.constant === "number") return String(value.constant !== 0);
  const typeArgument = wanted.kind === "variant" ? "never" : scope.unit.typeCode(present(wanted));
  return `${scope.unit.import("mqoa/vb", "loose")}<${typeArgument}>(${boxed(scope, value)})`;
}

function noteExclusiveOpen(scope: Scope): void {
  const isShared = [...scope.project.lastUnowned].some(
    ([target, count]) =>
      count > 0 && (target.name === "MSMQQueue" || (target.kind === "container" && target.isDisposable)),
  );
  if (isShared)
    scope.note("a queue that several variables share stays open until its Close, and could block an exclusive Open");
}

function msmqArguments(scope: Scope, member: LibraryMember, args: readonly Argument[]): string {
  const names = member.parameters ?? [];
  const ordered = inOrder(args, names, member.name);
  const codes = ordered.map((node, index) => {
    const value = node && translate(scope, node);
    if (names[index] === "ShareMode" && value && value.constant !== 0) noteExclusiveOpen(scope);
    return value && value.type.kind !== "empty"
      ? msmqArgument(scope, value, {
          ...libraryType(parameterType(names[index] ?? "")),
          orNothing: names[index] === "Transaction",
        })
      : "undefined";
  });
  const isComplete = names.every(
    (name, index) =>
      !/^(Access|ShareMode|DestinationQueue|Event|LookupId|MachineName|bstrGuid)$/.test(name) || ordered[index],
  );
  if (!isComplete) throw vbFault(450, member.name);
  const positional = withoutTrailingOmissions(codes);
  if (!args.some(({ name, value }) => name || !value)) return positional;
  return `{ ${codes.flatMap((code, index) => (code === "undefined" ? [] : code === names[index] ? code : `${names[index]}: ${code}`)).join(", ")} }`;
}

function hostArguments(scope: Scope, member: LibraryMember, args: readonly Argument[]): string[] {
  const names = member.parameters?.map((name) => name.replace("?", "")) ?? [];
  const stores = member.name === "Add";
  return inOrder(args, names, member.name).map((node: Expression | null) => {
    if (!node) return "undefined";
    if (stores) return handedOver(scope, (exact) => translate(scope, node, exact));
    const value = scalar(scope, translate(scope, node));
    // Even a member that cannot fail does so on an argument that has no text.
    if (["variant", "object", "array", "nothing"].includes(value.type.kind)) scope.hazards++;
    return boxed(scope, value);
  });
}

function textCode(scope: Scope, value: Value): string {
  return mayBeNull(value) ? scope.call("propertyText", value.code) : text(scope, value);
}

/** Body keeps a number's subtype, which a plain JavaScript number does not carry. */
function bodyCode(scope: Scope, source: Source): string {
  const value = scalar(scope, source(true));
  if (value.typedBody) return value.typedBody;
  if (["string", "bytes", "boolean", "date", "empty"].includes(value.type.kind)) return value.code;
  return scope.call("asBody", boxed(scope, value, true));
}

function result(scope: Scope, member: LibraryMember, object: string, code: string, exact: boolean): Value {
  const type = libraryType(member.type);
  if (!member.quiet) scope.hazards++;
  if (member.type === "Never") {
    scope.hazards += member.name === "Quit" ? -1 : 0;
    scope.endsFlow = member.name === "Quit" || !scope.isGuarded;
  }
  if (type.kind === "body") {
    const typedBody = `${object}.TypedBody`;
    return { code: scope.quiet("bodyOf", object), type: exact ? VARIANT : type, isFresh: true, typedBody };
  }
  if (type.kind === "variant" && exact) scope.project.learn(scope.project, "exactElements");
  if (type.kind === "empty") return { code: `void ${code}`, type };
  if (member.parameters && classOf(type)) return opened(scope, code, type);
  const isNarrowed =
    (scope.facts.narrowed & scope.bitOf({ code, type })) !== 0n || (type.kind === "boolean" && !member.parameters);
  const range = member.name === "Count" ? SIZE : undefined;
  return { code, type, isNarrowed, range, isFresh: type.kind !== "object" && type.kind !== "variant" };
}

function propertyPlace(scope: Scope, target: LibraryClass, member: LibraryMember, object: string): Place {
  const code = `${object}.${member.name}`;
  const type = libraryType(member.type);
  const stored = (source: Source): string => {
    if (target.from !== "mqoa") return boxed(scope, scalar(scope, source(false)));
    if (type.kind === "object") scope.assume({ narrowed: scope.bitOf({ code, type }) });
    if (type.kind === "string") return textCode(scope, scalar(scope, source(false)));
    return type.kind === "body" ? bodyCode(scope, source) : msmqArgument(scope, source(false), type);
  };
  return {
    read(exact) {
      if (target.name !== "Err" || member.name !== "Source" || scope.unit.isScript)
        return result(scope, member, object, code, exact);
      const { library } = scope.unit.source;
      if (!library) noteAssumption(scope, "project");
      return { code: `${object}.sourceIn(${quote(library || "Project1")})`, type };
    },
    write(source) {
      const value = stored(source);
      if (target.name !== "Err") scope.hazards++;
      return `${code} = ${value}`;
    },
  };
}

export function libraryPlace(
  scope: Scope,
  value: Value,
  target: LibraryClass,
  name: MemberName,
  args: Argument[] | undefined,
): Place {
  const given = args ?? [];
  if (target.name === "WScript" && name.key === "createobject") return valuePlace(createObject(scope, given, true));
  if (target.name === "WScript" && name.key === "connectobject") return valuePlace(connectObject(scope, given));
  if (name.key === "_newenum") return valuePlace(value);
  const readsErr = target.name === "Err" && name.key !== "clear" && (name.key !== "raise" || given.length < 3);
  if (readsErr && !scope.inHandler) scope.project.learn(scope.project, "readsErrOutsideHandlers");
  if (target.name === "WScript" && name.key === "sleep" && scope.project.connectsEvents)
    noteCall(scope, scope.project.lateEffects);

  const member = target.members.get(name.key);
  const parameters = member?.parameters ?? [];
  const least = target.from === "mqoa" ? 0 : parameters.filter((parameter) => /\w$/.test(parameter)).length;
  const isMiscounted =
    parameters.length > 0 && (given.length < least || (given.length > parameters.length && parameters[0] !== "..."));
  if (!member && !scope.unit.isScript && target.from === "mqoa/vb" && !target.creatable)
    throw new Untranslatable(`${target.name}.${name.name}`);
  if (!member || isMiscounted || (target.from === "mqoa" && /^(Object|Variant)$/.test(member.type))) {
    return latePlace(scope, { ...value, code: loosened(scope, value) }, name, args);
  }
  // MSMQ itself holds a queue while a notification is pending.
  if (member.name === "EnableNotification") markEscape(scope, value);
  if (member.name === "Close" && value.variable) scope.project.learn(value.variable, "isClosed");
  if (member.parameters && member.type === "TextStream" && (member.name !== "OpenTextFile" || given.length > 1))
    noteAssumption(scope, "files");
  const object = receiver(scope, value);
  if (!member.parameters)
    return indexed(scope, propertyPlace(scope, target, member, object), args?.length ? args : undefined);
  const call = (list: string, exact: boolean): Value =>
    result(scope, member, object, `${object}.${member.name}(${list})`, exact);
  if (parameters.length === 0)
    return indexed(scope, { read: (exact) => call("", exact) }, args?.length ? args : undefined);
  if (target.from === "mqoa") return { read: (exact) => call(msmqArguments(scope, member, given), exact) };
  return {
    read: (exact) => call(hostArguments(scope, member, given).join(", "), exact),
    write(source, isSet) {
      if (!/^(Dictionary|WshEnvironment)$/.test(target.name)) throw vbFault(450, name.name);
      const list = [...hostArguments(scope, member, given), assigned(scope, source, isSet)];
      scope.hazards++;
      return `${object}.set${member.name}(${list.join(", ")})`;
    },
  };
}
