import type { Variant } from "./values.js";

/** Names a class's default member, and is that member's key in a table of members. */
export const DEFAULT_MEMBER: unique symbol = Symbol("default member");

/** A variable or an array element, as it is passed ByRef. */
export abstract class Reference {
  abstract value: Variant;
}

export type Argument = Variant | Reference;

export function dereference(argument: Argument): Variant {
  return argument instanceof Reference ? argument.value : argument;
}

/** A property or a method. `let` is plain assignment, and `set` is assignment with Set. */
export interface Member<Self = object> {
  /** Reading the name alone, JScript gets a function for these and the value for the rest. */
  takesArguments?: boolean;
  get?(self: Self, args: Argument[]): Variant;
  let?(self: Self, args: Argument[], value: Argument): void;
  set?(self: Self, args: Argument[], value: Argument): void;
}

/** Keyed by lower-case name. */
export type Members<Self = object> = Map<string | typeof DEFAULT_MEMBER, Member<Self>>;

/**
 * An object that takes and gives VB values as they are. Scripts see its members that start with a capital, and
 * `setName(...args, value)` as the assignment to `Name(...args)`. Its whole-number properties are Longs.
 */
// biome-ignore lint/complexity/noStaticOnlyClass: a base class, recognised with instanceof
export abstract class HostObject {
  /** What TypeName says, where that is not the class's name. */
  static readonly typeName: string | undefined;
  static readonly [DEFAULT_MEMBER]: string | undefined;
}

/** An object that ends when the script's last reference to it goes. */
export abstract class Counted extends HostObject {
  /** @internal */
  references = 0;

  abstract terminate(): void;
}

/** An object whose members are not those of its JavaScript class: one of a script's classes, or a GetRef. */
export abstract class Scripted extends Counted {
  constructor(
    readonly className: string,
    readonly members: Members,
  ) {
    super();
  }
}
