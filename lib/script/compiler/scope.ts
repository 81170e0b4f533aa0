import type { Subtype } from "../runtime/values.js";
import { type Namespace, Slot } from "./names.js";

export type Builtin = (...args: never[]) => unknown;

/** What a name means where it stands. `code` and `cell` are JavaScript. */
export type Binding =
  | { kind: "variable"; cell: string }
  /** Inside a function, its own name: its result, or with arguments a recursive call. */
  | { kind: "result"; cell: string; outer: Binding }
  | { kind: "constant"; code: string }
  | { kind: "procedure"; code: string }
  | { kind: "method"; key: string }
  | { kind: "builtin"; name: string; builtin: Builtin; least: number; most: number; subtype: Subtype | undefined }
  /** Eval and Execute, which see the caller's variables. */
  | { kind: "dynamic"; name: "evaluate" | "execute" }
  | { kind: "late"; slot: string };

/** One piece of source on its way to JavaScript: a file, or the text given to Execute or Eval. */
export class Unit {
  /** Values that the code refers to. No text from the script becomes code, but as a JSON string. */
  readonly externals = new Map<unknown, string>();
  private count = 0;

  constructor(
    readonly globals: Namespace,
    readonly predefined: ReadonlyMap<string, Binding>,
    readonly explicit: boolean,
    /** Null for Execute and Eval, whose errors belong to the statement that called them. */
    readonly file: string | null,
  ) {}

  /** A JavaScript name that nothing else has. */
  fresh(hint: string): string {
    return `${hint.replace(/\W/g, "").replace(/^\d+/, "")}$${this.count++}`;
  }

  external(value: unknown, hint: string): string {
    const name = this.externals.get(value) ?? this.fresh(hint);
    this.externals.set(value, name);
    return name;
  }

  slotBinding(slot: Slot, key: string): Binding | undefined {
    if (slot.meaning === "variable") return { kind: "variable", cell: this.external(slot, key) };
    if (slot.meaning === "constant") return { kind: "constant", code: `${this.external(slot, key)}.value` };
    if (slot.meaning === "procedure") return { kind: "procedure", code: `${this.external(slot, key)}.procedure` };
    return undefined;
  }
}

/** The names of a script, a class or a procedure. */
export class Scope {
  readonly bindings = new Map<string, Binding>();
  /** A procedure's undeclared names, each with the JavaScript name of its Slot. */
  readonly undeclared = new Map<string, string>();
  usesFrame = false;

  constructor(
    readonly unit: Unit,
    readonly parent: Scope | null,
    /** Where top-level code keeps its variables: the globals, or those of the procedure that called Execute. */
    readonly namespace: Namespace | null,
    readonly inClass: boolean = parent?.inClass ?? false,
  ) {}

  find(key: string): Binding | undefined {
    const kept = this.namespace?.get(key);
    if (kept && !(kept instanceof Slot)) return { kind: "variable", cell: this.unit.external(kept, key) };
    return this.bindings.get(key) ?? (kept && this.unit.slotBinding(kept, key)) ?? this.parent?.find(key);
  }

  lookup(key: string, name: string): Binding {
    const { unit } = this;
    const known = this.find(key) ?? unit.predefined.get(key);
    if (known) return known;
    const slots = `${this.ownSlot(key)}, ${unit.external(unit.globals.slot(key), key)}`;
    return {
      kind: "late",
      slot: unit.explicit ? `resolveDeclared(${slots}, ${JSON.stringify(name)})` : `resolve(${slots})`,
    };
  }

  ownSlot(key: string): string {
    if (this.namespace) return this.unit.external(this.namespace.slot(key), key);
    const slot = this.undeclared.get(key) ?? this.unit.fresh(key);
    this.undeclared.set(key, slot);
    return slot;
  }
}
