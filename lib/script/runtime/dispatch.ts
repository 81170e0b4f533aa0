import { copy, element, setElement } from "./arrays.js";
import { vbError } from "./errors.js";
import { reflectedMember } from "./members.js";
import { type Argument, DEFAULT_MEMBER, dereference, HostObject, type Member, Scripted } from "./objects.js";
import { isArray, isObject, type Variant } from "./values.js";

type Key = string | typeof DEFAULT_MEMBER;

export function findMember(object: object, key: Key): Member | undefined {
  return object instanceof Scripted ? object.members.get(key) : reflectedMember(object, key);
}

/** `path` is the member as the script spells it, such as `queue.Close`. */
function memberOf(value: Variant, key: Key, path: string | undefined): Member {
  const member = value && (typeof value === "object" || typeof value === "function") && findMember(value, key);
  if (member) return member;
  if (value !== null && isObject(value)) throw vbError(438, path);
  throw vbError(424, path?.replace(/\.[^.]*$/, ""));
}

/** Reads a property or calls a method. `key` is the name in lower case. */
export function invoke(object: Variant, key: Key, args: Argument[], path?: string): Variant {
  const member = memberOf(object, key, path);
  if (!member.get) throw vbError(450, path);
  return member.get(object as object, args);
}

export type Assignment = "let" | "set";

export function assignMember(
  how: Assignment,
  object: Variant,
  key: Key,
  args: Argument[],
  value: Argument,
  path?: string,
): void {
  const member = memberOf(object, key, path);
  const assign = member[how];
  if (!assign) throw vbError(450, path);
  assign(object as object, args, value);
}

/** `value(args)`: an array's element, or an object's default member. */
export function applyTo(value: Variant, args: Argument[], name?: string): Variant {
  if (value instanceof HostObject) return invoke(value, DEFAULT_MEMBER, args, name);
  if (isArray(value)) return element(value, ...args.map(dereference));
  if (value === null || !isObject(value)) throw vbError(13, name);
  return invoke(value, DEFAULT_MEMBER, args, name);
}

/** `target(args) = value` */
export function assignTo(how: Assignment, target: Variant, args: Argument[], value: Argument, name?: string): void {
  if (target instanceof HostObject) assignMember(how, target, DEFAULT_MEMBER, args, value, name);
  else if (isArray(target)) {
    const stored = dereference(value);
    setElement(target, args.map(dereference), how === "let" ? scalar(stored) : stored);
  } else if (target === null || !isObject(target)) throw vbError(13, name);
  else assignMember(how, target, DEFAULT_MEMBER, args, value, name);
}

/** The value itself, or for an object that of its default member. */
export function scalar(value: Variant): Variant {
  return typeof value !== "object" && typeof value !== "function" ? value : defaultValue(value);
}

function defaultValue(value: object | null): Variant {
  if (!isObject(value)) return value;
  if (value === null) throw vbError(91);
  return scalar(invoke(value, DEFAULT_MEMBER, []));
}

class GivenEmpty extends HostObject {
  static override readonly [DEFAULT_MEMBER] = "Value";
  readonly Value = undefined;
}

const GIVEN_EMPTY = new GivenEmpty();

/** A built-in function's optional argument. Empty must read as 0 or "", where `undefined` would get the default. */
export function given(value: Variant): Variant {
  return value === undefined ? GIVEN_EMPTY : value;
}

export function getMember(object: Variant, name: string, ...args: Variant[]): Variant {
  return invoke(object, name.toLowerCase(), args, name);
}

export function setMember(object: Variant, name: string, value: Variant, ...args: Variant[]): void {
  assignMember(isObject(value) ? "set" : "let", object, name.toLowerCase(), args, copy(value), name);
}

export function callDefault(value: Variant, ...args: Variant[]): Variant {
  return applyTo(value, args);
}

/** `target(args) = value`, for an array or an object's default member. */
export function setDefault(target: Variant, value: Variant, ...args: Variant[]): void {
  assignTo(isObject(value) ? "set" : "let", target, args, value);
}
