import { connect, type Handler } from "../../host/events.js";
import { applyTo } from "../dispatch.js";
import { vbError } from "../errors.js";
import { describeClass } from "../members.js";
import { type Argument, DEFAULT_MEMBER, dereference, type Member, type Members } from "../objects.js";
import { isObject, type Variant } from "../values.js";

/** An object whose member a script is about to use. */
export function required<Value>(object: Value | null | undefined): Value {
  if (object === null || object === undefined) throw vbError(424);
  return object;
}

/** An object whose member VB6 code is about to use. */
export function notNothing<Value>(object: Value | null | undefined): Value {
  if (object === null || object === undefined) throw vbError(91);
  return object;
}

/** What Set stores. */
export function asObject<Value extends object>(value: Value | null | undefined): Value | null;
export function asObject(value: Variant): object | null;
export function asObject(value: Variant): object | null {
  if (!isObject(value)) throw vbError(424);
  return value as object | null;
}

type Class<Instance> = abstract new (...args: never[]) => Instance;

/** TypeOf. An interface is given as the classes that implement it. */
export function isInstance(value: Variant, ...classes: Class<unknown>[]): boolean {
  return classes.some((candidate) => asObject(value) instanceof candidate);
}

/** What Set stores in a variable of a class. */
export function cast<Instance>(value: Variant, ...classes: Class<Instance>[]): Instance | null {
  // MSMQManagement stands in for its two subclasses once it has been told its queue.
  const accepted = classes.map((one) => (/^MSMQ\w+Management$/.test(one.name) ? Object.getPrototypeOf(one) : one));
  if (value !== null && !isInstance(value, ...accepted)) throw vbError(13);
  return value as Instance | null;
}

/** Ends an object whose last reference has gone: closes a queue, or runs Class_Terminate. */
export function dispose(object: Disposable | null | undefined): void {
  object?.[Symbol.dispose]();
}

/** `next`, for a variable that alone held `old`. */
export function replacing<Value>(old: Disposable | null | undefined, next: Value): Value {
  dispose(old);
  return next;
}

let isAborted = false;

export function disposeAtExit(current: () => Disposable | null | undefined): void {
  process.on("exit", () => dispose(isAborted ? null : current()));
}

/** The End statement, which runs no Class_Terminate. */
export function End(): never {
  isAborted = true;
  process.exit(0);
}

/** WScript.CreateObject with an event prefix. */
export function connected<Source extends object>(source: Source, handlers: Readonly<Record<string, Handler>>): Source {
  connect(source, (event) => handlers[event], false);
  return source;
}

interface Emitter {
  on(event: never, listener: never): unknown;
  off(event: never, listener: never): unknown;
}

/** The handlers of a WithEvents variable, which follow whatever object it holds. */
export class Listeners {
  #source: Emitter | null = null;

  constructor(private readonly handlers: Readonly<Record<string, Handler>>) {}

  moveTo<Source extends Emitter | null>(source: Source): Source {
    for (const [event, handler] of Object.entries(this.handlers)) {
      this.#source?.off(event as never, handler as never);
      source?.on(event as never, handler as never);
    }
    this.#source = source;
    return source;
  }
}

/** An assignment's value comes after any indexes. */
export interface LateMember<Self> {
  /** The least and the most arguments of `get`. With none, arguments index its value. */
  takes?: [least: number, most: number];
  get?(self: Self, ...args: Variant[]): unknown;
  let?(self: Self, ...args: Variant[]): void;
  set?(self: Self, ...args: Variant[]): void;
}

/** Says how code that holds an instance in a Variant reaches its members, by their names in lower case. */
export function lateBind<Self extends object>(
  target: Class<Self>,
  table: Record<string, LateMember<Self>>,
  defaultMember?: string,
): void {
  const members: Members<Self> = new Map();
  for (const [name, { get, let: assign, set, takes: [least, most] = [0, 0] }] of Object.entries(table)) {
    const writer = (work: LateMember<Self>["set"]) =>
      work && ((self: Self, args: Argument[], value: Argument) => work(self, ...[...args, value].map(dereference)));
    const member: Member<Self> = { let: writer(assign), set: writer(set) };
    if (get) {
      member.get = (self, args) => {
        if (most === 0 && args.length > 0) return applyTo(get(self) as Variant, args, name);
        if (args.length < least || args.length > most) throw vbError(450, name);
        return get(self, ...args.map(dereference)) as Variant;
      };
    }
    members.set(name, member);
    if (name === defaultMember) members.set(DEFAULT_MEMBER, member);
  }
  describeClass(target, members as Members);
}
