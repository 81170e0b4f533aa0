// COM objects and arrays as JScript sees them.
import { isDate } from "node:util/types";
import { each, element, LBound, UBound } from "../runtime/arrays.js";
import { applyTo, assignMember, findMember, invoke, scalar } from "../runtime/dispatch.js";
import { toHresult, toVbError, vbError } from "../runtime/errors.js";
import { retain } from "../runtime/lifetime.js";
import { DEFAULT_MEMBER } from "../runtime/objects.js";
import {
  type AnyArray,
  asLong,
  isArray,
  isObject,
  Null,
  TypedNumber,
  type Variant,
  VbArray,
} from "../runtime/values.js";

/** The key of what stands behind a proxy or a VBArray. */
const ORIGINAL = Symbol("original");
const proxies = new WeakMap<object, object>();

const originalOf = (value: unknown): Variant => (value as { [ORIGINAL]?: Variant } | undefined)?.[ORIGINAL];

export function fromJScript(value: unknown): Variant {
  if (typeof value === "number") return asLong(value);
  if (typeof value === "string") return value;
  return originalOf(value) ?? (isDate(value) ? new Date(value.getTime()) : (value as Variant));
}

export function toJScript(value: Variant): unknown {
  if (value instanceof TypedNumber) return value.value;
  if (isArray(value)) return new VBArray(value);
  if (value === Null || value === null) return null;
  if (!isObject(value)) return value;
  const object = value as object;
  let proxy = proxies.get(object);
  if (!proxy) {
    const isCallable = findMember(object, DEFAULT_MEMBER) !== undefined;
    // JScript's objects go at some later garbage collection, so here they last to the end.
    proxy = new Proxy(isCallable ? () => {} : {}, new ComHandler(retain(object)));
    proxies.set(object, proxy);
  }
  return proxy;
}

/** Does COM's work for JScript, where a failure is an Error with `number` and `description`. */
export function crossing(work: (...args: Variant[]) => Variant): (...args: unknown[]) => unknown {
  return (...args) => {
    try {
      return toJScript(work(...args.map(fromJScript)));
    } catch (thrown) {
      const cause = toVbError(thrown);
      const { description, number } = cause;
      throw Object.assign(new Error(description, { cause }), { description, number: toHresult(number) });
    }
  };
}

function assign(object: object, key: string | typeof DEFAULT_MEMBER, args: unknown[], value: unknown): void {
  crossing((assigned, ...indexes) => {
    assignMember(isObject(assigned) ? "set" : "let", object, key, indexes, assigned, key.toString());
    return undefined;
  })(value, ...args);
}

/** `callee(args) = value` has become `callee.$at(args).value = value`. */
function assignable(object: object, key: string | typeof DEFAULT_MEMBER) {
  return (...args: unknown[]) => ({
    get value() {
      return crossing((...indexes) => invoke(object, key, indexes))(...args);
    },
    set value(value) {
      assign(object, key, args, value);
    },
  });
}

class ComHandler implements ProxyHandler<object> {
  #methods: Map<string, unknown> | undefined;

  constructor(private readonly object: object) {}

  get(target: object, name: string | symbol): unknown {
    const { object } = this;
    if (name === ORIGINAL) return object;
    if (name === Symbol.toPrimitive) return typeof target === "function" ? crossing(() => scalar(object)) : () => "";
    if (name === "$at") return assignable(object, DEFAULT_MEMBER);
    return typeof name === "string" ? (this.#methods?.get(name) ?? this.#read(name)) : undefined;
  }

  set(_target: object, name: string | symbol, value: unknown): boolean {
    assign(this.object, String(name).toLowerCase(), [], value);
    return true;
  }

  has(_target: object, name: string | symbol): boolean {
    return findMember(this.object, String(name).toLowerCase()) !== undefined;
  }

  apply(_target: object, _self: unknown, args: unknown[]): unknown {
    return crossing((...values) => applyTo(this.object, values))(...args);
  }

  #read(name: string): unknown {
    const { object } = this;
    const key = name.toLowerCase();
    const member = findMember(object, key);
    if (!member) return undefined;
    const call = crossing((...args) => invoke(object, key, args, name));
    if (!member.takesArguments) return call();
    const method = Object.assign(call, { $at: assignable(object, key), [Symbol.toPrimitive]: () => call() });
    this.#methods ??= new Map();
    this.#methods.set(name, method);
    return method;
  }
}

/** A statement such as `queue.Close;` calls the method. */
export function $mention(value: unknown): void {
  if (typeof value === "function" && Object.hasOwn(value, "$at")) value();
}

export class VBArray {
  readonly #array: AnyArray;

  constructor(array: unknown) {
    const original = fromJScript(array);
    if (!isArray(original)) throw vbError(13, "VBArray expected");
    this.#array = original;
  }

  get [ORIGINAL](): AnyArray {
    return this.#array;
  }

  dimensions(): number {
    return this.#array instanceof VbArray ? this.#array.bounds.length : 1;
  }

  getItem(...indexes: number[]): unknown {
    return crossing(() => element(this.#array, ...indexes))();
  }

  lbound(dimension = 1): number {
    return LBound(this.#array, dimension);
  }

  ubound(dimension = 1): number {
    return UBound(this.#array, dimension);
  }

  toArray(): unknown[] {
    return Array.from(each(this.#array as Variant), toJScript);
  }
}

export class Enumerator {
  readonly #items: unknown[];
  #position = 0;

  constructor(collection: unknown = []) {
    const original = originalOf(collection);
    this.#items = original ? Array.from(each(original), toJScript) : [...(collection as Iterable<unknown>)];
  }

  atEnd(): boolean {
    return this.#position >= this.#items.length;
  }

  item(): unknown {
    return this.#items[this.#position];
  }

  moveFirst(): void {
    this.#position = 0;
  }

  moveNext(): void {
    this.#position++;
  }
}
