// Names whose meaning is settled only while the script runs: undeclared variables, and what Execute may yet define.
import { applyTo } from "../runtime/dispatch.js";
import { vbError } from "../runtime/errors.js";
import { release } from "../runtime/lifetime.js";
import { type Argument, Reference } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import type { Binding } from "./scope.js";
import { Cell, elementArgument } from "./variables.js";

export type Procedure = (...args: Argument[]) => Variant;

/** A global name, or a local one that is not declared. A script's own declaration replaces a predefined one. */
export class Slot extends Cell {
  meaning: "none" | "predefined" | "variable" | "constant" | "procedure" | "class" = "none";
  /** The procedure, or what makes an object of the class. */
  procedure: Procedure | undefined = undefined;

  declareVariable(value: Variant): void {
    if (this.meaning === "constant") throw vbError(1041);
    if (this.meaning === "variable" && value === undefined) return;
    this.meaning = "variable";
    this.value = value;
  }

  declareConstant(value: Variant, name: string): void {
    if (this.meaning === "constant" || this.meaning === "variable") throw vbError(1041, name);
    this.meaning = "constant";
    this.value = value;
  }

  declareCode(meaning: "procedure" | "class", procedure: Procedure, name: string): void {
    if (this.meaning === "class") throw vbError(1041, name);
    this.meaning = meaning;
    this.procedure = procedure;
  }
}

/** The local slot if it is in use, else the global one if that is, else a new local variable. */
export function resolve(local: Slot, global: Slot): Slot {
  if (local.meaning !== "none") return local;
  if (global.meaning !== "none") return global;
  local.meaning = "variable";
  return local;
}

/** The same under Option Explicit. */
export function resolveDeclared(local: Slot, global: Slot, name: string): Slot {
  const slot = local.meaning === "none" ? global : local;
  if (slot.meaning === "none") throw vbError(500, name);
  return slot;
}

export function readSlot(slot: Slot): Variant {
  return slot.meaning === "procedure" ? slot.procedure?.() : slot.value;
}

export function passSlot(slot: Slot): Argument {
  return slot.meaning === "variable" ? slot : readSlot(slot);
}

export function writableSlot(slot: Slot, name: string): Slot {
  if (slot.meaning !== "variable" && slot.meaning !== "predefined") throw vbError(501, name);
  return slot;
}

export function callSlot(slot: Slot, args: Argument[], name: string): Variant {
  return slot.meaning === "procedure" ? slot.procedure?.(...args) : applyTo(slot.value, args, name);
}

export function passSlotCall(slot: Slot, args: Argument[], name: string): Argument {
  return slot.meaning === "procedure" ? slot.procedure?.(...args) : elementArgument(slot.value, args, name);
}

export function construct(slot: Slot, name: string): Variant {
  if (slot.meaning !== "class") throw vbError(506, name);
  return slot.procedure?.();
}

/** A procedure's own variable, as Execute and Eval see it. */
class Lent extends Reference {
  constructor(private readonly variable: Reference) {
    super();
  }

  get value(): Variant {
    return this.variable.value;
  }
  set value(value: Variant) {
    this.variable.value = value;
  }
}

export const lent = (variable: Reference): Reference => new Lent(variable);

export function constantSlot(value: Variant): Slot {
  const slot = new Slot();
  slot.declareConstant(value, "");
  return slot;
}

/** The variables of a procedure, or of the whole script, by lower-case name. */
export class Namespace extends Map<string, Reference> {
  /** Whether the procedure itself declares the name, and so has no Slot for it. */
  isLent(key: string): boolean {
    return this.get(key) instanceof Lent;
  }

  slot(key: string): Slot {
    const known = this.get(key);
    if (known instanceof Slot) return known;
    const slot = new Slot();
    this.set(key, slot);
    return slot;
  }
}

/** One call of a procedure that uses Execute or Eval. */
export class Frame extends Namespace {
  constructor(
    variables: [string, Reference][],
    /** Its class's fields and methods. */
    readonly members: ReadonlyMap<string, Binding> | undefined,
  ) {
    super(variables);
  }

  leave(): void {
    for (const variable of this.values()) if (variable instanceof Slot) release(variable.value);
  }
}
