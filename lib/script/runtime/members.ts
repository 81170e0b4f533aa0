// Finds the members of JavaScript objects, so that scripts can name them in any letter case.
import type { EventEmitter } from "node:events";
import { type ClassDescription, TYPE_LIBRARY } from "../../com/type-library.js";
import { CStr } from "./convert.js";
import { applyTo, scalar } from "./dispatch.js";
import { vbError } from "./errors.js";
import { fromBody, fromForeign, toBody, toForeign } from "./foreign.js";
import { release, retain } from "./lifetime.js";
import { type Argument, DEFAULT_MEMBER, dereference, HostObject, type Member, type Members } from "./objects.js";
import { asLong, isObject, Null, type Variant } from "./values.js";

type Properties = Record<string, unknown>;

/** How values cross into an object and back. */
interface Crossing {
  argument(argument: Argument): unknown;
  result(value: unknown): Variant;
}

const AS_IS: Crossing = { argument: dereference, result: (value) => value as Variant };
const HOST_PROPERTY: Crossing = {
  argument: dereference,
  result: (value) => (typeof value === "number" ? asLong(value) : (value as Variant)),
};

function foreignCrossing(type: string | undefined): Crossing {
  return { argument: (argument) => toForeign(dereference(argument)), result: (value) => fromForeign(value, type) };
}

/** What a String property of MSMQ is given: a date or a number is spelt as VB spells it, and MSMQ refuses Null. */
export function propertyText(value: Variant): string {
  return (value === Null ? null : CStr(value)) as string;
}

const TEXT_PROPERTY: Crossing = { ...AS_IS, argument: (argument) => propertyText(dereference(argument)) };

function property(name: string, writable: boolean, crossing: Crossing): Member<Properties> {
  const get = (self: Properties, args: Argument[]) => {
    const value = crossing.result(self[name]);
    return args.length === 0 ? value : applyTo(value, args, name);
  };
  const set = (self: Properties, args: Argument[], value: Argument) => {
    if (!writable || args.length > 0) throw vbError(450, name);
    self[name] = crossing.argument(value);
  };
  return { get, set, let: (self, args, value) => set(self, args, scalar(dereference(value))) };
}

function method(owner: object, name: string, least: number, most: number, crossing: Crossing): Member<Properties> {
  const { [name]: getter, [`set${name}`]: setter } = owner as Properties;
  const { argument } = crossing;
  const invoke = (self: Properties, callee: unknown, args: Argument[]) => {
    if (typeof callee !== "function") throw vbError(450, name);
    if (args.length === 0) return callee.call(self);
    if (args.length === 1) return callee.call(self, argument(args[0]));
    return args.length === 2
      ? callee.call(self, argument(args[0]), argument(args[1]))
      : callee.apply(self, args.map(argument));
  };
  const set = (self: Properties, args: Argument[], value: Argument) =>
    invoke(self, setter, args.length === 1 ? [args[0], value] : [...args, value]);
  return {
    takesArguments: true,
    get(self, args) {
      if (args.length < least || args.length > most) throw vbError(450, name);
      return crossing.result(invoke(self, getter, args));
    },
    set,
    let: (self, args, value) => set(self, args, scalar(dereference(value))),
  };
}

/** A message's body keeps its subtype both ways. */
const BODY: Member<Properties> = {
  ...property("TypedBody", false, { argument: toBody, result: fromBody }),
  let(self, _args, value) {
    self.Body = toBody(scalar(dereference(value)));
  },
  set(self, _args, value) {
    self.Body = toBody(dereference(value));
  },
};

const watchedEvents = new WeakSet<object>();

/** An armed notification refers to its queue, which so stays open until the event has fired. */
function holdingQueue(enableNotification: Member<Properties>): Member<Properties> {
  return {
    ...enableNotification,
    get(queue, args) {
      enableNotification.get?.(queue, args);
      retain(queue);
      const event = dereference(args[0]) as EventEmitter;
      if (!watchedEvents.has(event)) event.on("Arrived", release).on("ArrivedError", release);
      watchedEvents.add(event);
      return undefined;
    },
  };
}

function* descriptorsOf(object: object | null): Generator<[string, PropertyDescriptor]> {
  if (object === null || object === Object.prototype || object === Function.prototype) return;
  yield* descriptorsOf(Object.getPrototypeOf(object));
  yield* Object.entries(Object.getOwnPropertyDescriptors(object)).filter(([name]) => name !== "constructor");
}

function reflect(object: object): Members {
  const members: Members<Properties> = new Map();
  const isHost = object instanceof HostObject;
  const library: Readonly<Record<string, ClassDescription>> = TYPE_LIBRARY;
  const described = library[object.constructor?.name];
  for (const [name, { value, set, writable }] of descriptorsOf(object)) {
    if ((isHost || described) && !/^[A-Z]/.test(name)) continue;
    const signature = described?.methods[name];
    let member: Member<Properties>;
    if (typeof value !== "function") {
      const type = described?.properties[name];
      const foreign = type === "String" ? TEXT_PROPERTY : foreignCrossing(type);
      const crossing = isHost ? HOST_PROPERTY : foreign;
      member = property(name, Boolean(set ?? writable), crossing);
    } else if (isHost) member = method(object, name, value.length, Infinity, AS_IS);
    else member = method(object, name, 0, signature ? signature.length - 1 : Infinity, foreignCrossing(signature?.[0]));
    members.set(name.toLowerCase(), described && name === "EnableNotification" ? holdingQueue(member) : member);
  }
  if (members.has("typedbody")) members.set("body", BODY);
  const defaultName = isHost ? (object.constructor as typeof HostObject)[DEFAULT_MEMBER] : undefined;
  const defaultMember = members.get(defaultName?.toLowerCase() ?? "item");
  if (defaultMember) members.set(DEFAULT_MEMBER, defaultMember);
  if (typeof object === "function") members.set(DEFAULT_MEMBER, CALL);
  return members as Members;
}

const CALL: Member<Properties> = {
  get: (self, args) => fromForeign(Reflect.apply(self as never, undefined, args.map(dereference).map(toForeign))),
};

const tables = new WeakMap<object, Members>();
// A loop mostly uses one class, and this saves it the look-up.
let lastType: object | undefined;
let lastTable: Members | undefined;

/** One table serves all the objects of our own classes. Any other object may differ from its class's other objects. */
export function reflectedMember(object: object, key: string | typeof DEFAULT_MEMBER): Member | undefined {
  const type = object.constructor;
  const shared = type === lastType ? lastTable : tables.get(type);
  if (shared) {
    lastType = type;
    lastTable = shared;
    return shared.get(key);
  }
  const known = tables.get(object)?.get(key);
  if (known || !isObject(object)) return known;
  const members = reflect(object);
  const isOurs = object instanceof HostObject || Object.hasOwn(TYPE_LIBRARY, object.constructor?.name);
  tables.set(isOurs ? object.constructor : object, members);
  return members.get(key);
}

/** Gives a class its table of members outright, in place of the one that reflection would make. */
export function describeClass(type: object, members: Members): void {
  tables.set(type, members);
}
