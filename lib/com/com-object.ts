import { MSMQError, quote } from "../model/errors.js";

export function notImplemented(member: string): MSMQError {
  return new MSMQError("E_NOTIMPL", `${member} is not implemented, as in MSMQ.`);
}

const membersByPrototype = new WeakMap<object, Map<string, string>>();

/** The member's name in its own letter case. */
function memberName(object: object, name: string): string | undefined {
  const prototype: object = Object.getPrototypeOf(object);
  let members = membersByPrototype.get(prototype);
  if (!members) {
    members = new Map();
    for (let each = prototype; each !== ANY_CASE && each !== null; each = Object.getPrototypeOf(each)) {
      for (const own of Object.getOwnPropertyNames(each)) if (/^[A-Z_]/.test(own)) members.set(own.toLowerCase(), own);
    }
    membersByPrototype.set(prototype, members);
  }
  return members.get(name.toLowerCase());
}

// Late binding. It stands at the end of the prototype chain, so a name in its own letter case never pays for it.
const ANY_CASE: object = new Proxy(
  {},
  {
    get(base, key, object) {
      const name = typeof key === "string" ? memberName(object, key) : undefined;
      return name === undefined || name === key ? Reflect.get(base, key, object) : Reflect.get(object, name);
    },
    set(base, key, value, object) {
      if (typeof key === "symbol") return Reflect.set(base, key, value, object);
      const name = memberName(object, key);
      if (name !== undefined) return Reflect.set(object, name, value);
      // Otherwise a misspelt property would be lost without a word.
      throw new MSMQError("DISP_E_UNKNOWNNAME", `${object.constructor.name} has no property ${quote(key)}.`);
    },
  },
);

/** The base of the COM classes, whose member names ignore case. */
export class ComObject {}
Object.setPrototypeOf(ComObject.prototype, ANY_CASE);

/** The base of the classes that have MSMQ's `Properties` member. */
export class ObjectWithProperties extends ComObject {
  /** Raises E_NOTIMPL, as in MSMQ. */
  get Properties(): never {
    throw notImplemented(`${this.constructor.name}.Properties`);
  }
}
