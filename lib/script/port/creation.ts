// CreateObject, and the handlers that a script connects to an object's events.
import type { Argument } from "../parser/ast.js";
import { callCode, forwardedArguments } from "./calls.js";
import { boxed } from "./convert.js";
import { instance, translate } from "./expressions.js";
import { classOfProgId, libraryClass, libraryType, parameterType } from "./library.js";
import { Scope, Untranslatable, type Value, vbFault } from "./scope.js";
import type { Container, Procedure } from "./symbols.js";
import { classOf, EMPTY, type LibraryClass } from "./types.js";

/** Events and calls by name can come at any time, so any such call is taken to have the effects of all. */
export function noteLateCallee(scope: Scope, callee: Procedure): void {
  scope.project.learnBits(scope.project.lateEffects, "mentions", callee.mentions);
  scope.project.learnBits(scope.project.lateEffects, "writes", callee.writes);
}

/** An object literal with a listener for each event that `home` has a procedure `prefix + event` for. */
export function libraryHandlers(home: Container, source: LibraryClass, prefix: string): string {
  const scope = new Scope(home);
  const handlers = Object.entries(source.events).flatMap(([event, names]) => {
    const handler = home.routine(`${prefix}${event}`.toLowerCase())?.get;
    if (!handler) return [];
    noteLateCallee(scope, handler);
    const values = names.slice(0, handler.parameters.length).map((name) => {
      return { code: name === handler.id ? `${name}_` : name, type: libraryType(parameterType(name)) };
    });
    const parameters = values.map(({ code, type }) => `${code}: ${home.unit.typeCode(type)}`);
    return `${event}: (${parameters.join(", ")}) => ${callCode(scope, handler, forwardedArguments(scope, handler, values))}`;
  });
  return `{\n${handlers.join(",\n")} }`;
}

function handlersFor(scope: Scope, object: Value, prefix: Value | undefined): string {
  const known = classOf(object.type);
  const source = known?.kind === "library" ? known : libraryClass("MSMQEvent");
  if (typeof prefix?.constant !== "string" || !source)
    throw new Untranslatable("an event prefix that is not a constant");
  scope.project.learn(scope.project, "connectsEvents");
  const handlers = libraryHandlers(scope.unit.module, source, prefix.constant);
  // Handlers run only while the script waits, and WScript.Sleep and MsgBox take account of them.
  scope.hazards++;
  return handlers;
}

const translated = (scope: Scope, args: readonly Argument[]): (Value | undefined)[] =>
  args.map(({ value }) => (value ? translate(scope, value) : undefined));

export function connectObject(scope: Scope, args: readonly Argument[]): Value {
  const [object, prefix] = translated(scope, args);
  if (!object) throw vbFault(450, "WScript.ConnectObject");
  const handlers = handlersFor(scope, object, prefix);
  return {
    code: `void ${scope.unit.import("mqoa/vb", "WScript")}.ConnectObject(${boxed(scope, object)}, ${handlers})`,
    type: EMPTY,
  };
}

/** The second argument is an event prefix for WScript.CreateObject, and a server's name for VB's own. */
export function createObject(scope: Scope, args: readonly Argument[], takesPrefix: boolean): Value {
  const [progId, second] = translated(scope, args);
  if (!progId) throw vbFault(450, "CreateObject");
  const extra = second?.constant === "" ? undefined : second;
  const name = typeof progId.constant === "string" ? progId.constant : undefined;
  const target = name === undefined ? undefined : (classOfProgId(name) ?? ownClass(scope, name));
  if (name !== undefined && !target) throw new Untranslatable(`the COM class ${name}`);
  if (target && (!extra || takesPrefix)) {
    const object = instance(scope, target);
    return extra
      ? { ...object, code: scope.quiet("connected", object.code, handlersFor(scope, object, extra)) }
      : object;
  }
  const code = scope.call(
    "CreateObject",
    ...[progId, takesPrefix ? undefined : extra].flatMap((value) => (value ? boxed(scope, value) : [])),
  );
  const object: Value = { code, type: { kind: "object" } };
  return extra && takesPrefix
    ? { ...object, code: scope.quiet("connected", code, handlersFor(scope, object, extra)) }
    : object;
}

/** A VB6 component may create its own classes by ProgID. */
function ownClass({ project }: Scope, progId: string): Container | undefined {
  const key = progId.toLowerCase();
  return project.units.find(
    ({ module, source }) => module.isClass && key === `${source.library}.${module.name}`.toLowerCase(),
  )?.module;
}
