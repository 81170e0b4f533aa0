// The objects of a script's own classes.
import { type Assignment, applyTo, assignTo } from "../runtime/dispatch.js";
import { vbError } from "../runtime/errors.js";
import { release, temporary } from "../runtime/lifetime.js";
import { type Argument, DEFAULT_MEMBER, dereference, type Member, type Members, Scripted } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { Cell, store, storeObject } from "./variables.js";

export interface MethodDefinition {
  key: string;
  access: "get" | Assignment;
  isPublic: boolean;
  isDefault: boolean;
  isProperty: boolean;
  code(this: Instance, ...args: Argument[]): Variant;
}

export interface ClassDefinition {
  name: string;
  fields: { key: string; isPublic: boolean; initial?: () => Variant }[];
  methods: MethodDefinition[];
}

/** The objects whose Class_Terminate has yet to run, oldest first. */
export const living = new Set<Instance>();

export class Instance extends Scripted {
  readonly fields: Cell[];
  private ended = false;

  constructor(
    definition: ClassDefinition,
    members: Members<Instance>,
    /** The private ones too. */
    readonly ownMembers: Members<Instance>,
  ) {
    super(definition.name, members as Members);
    this.fields = definition.fields.map((field) => new Cell(field.initial?.()));
  }

  /** A call from inside the class. */
  callOwn(key: string, args: Argument[]): Variant {
    const member = this.ownMembers.get(key);
    if (!member?.get) throw vbError(450, key);
    return member.get(this, args);
  }

  assignOwn(how: Assignment, key: string, args: Argument[], value: Argument): void {
    const assign = this.ownMembers.get(key)?.[how];
    if (!assign) throw vbError(501, key);
    assign(this, args, value);
  }

  terminate(): void {
    if (this.ended) return;
    this.ended = true;
    try {
      if (living.delete(this)) this.callOwn("class_terminate", []);
    } finally {
      for (const field of this.fields) release(field.value);
    }
  }
}

function fieldMember(index: number): Member<Instance> {
  const cell = (self: Instance) => self.fields[index] as Cell;
  const assign = (how: Assignment) => (self: Instance, args: Argument[], value: Argument) => {
    if (args.length > 0) assignTo(how, cell(self).value, args, value);
    else (how === "let" ? store : storeObject)(cell(self), dereference(value));
  };
  return {
    get: (self, args) => (args.length === 0 ? cell(self).value : applyTo(cell(self).value, args)),
    let: assign("let"),
    set: assign("set"),
  };
}

function methodMember({ access, code, isProperty }: MethodDefinition): Member<Instance> {
  if (access !== "get")
    return { [access]: (self: Instance, args: Argument[], value: Argument) => code.call(self, ...args, value) };
  if (code.length > 0) return { takesArguments: true, get: (self, args) => code.apply(self, args) };
  return {
    takesArguments: !isProperty,
    get: (self, args) => (args.length === 0 ? code.call(self) : applyTo(code.call(self), args)),
  };
}

/** Gives what New calls. */
export function defineClass(definition: ClassDefinition): () => Instance {
  const members: Members<Instance> = new Map();
  const ownMembers: Members<Instance> = new Map();
  for (const [index, { key, isPublic }] of definition.fields.entries()) {
    if (isPublic) members.set(key, fieldMember(index));
  }
  for (const method of definition.methods) {
    for (const table of method.isPublic ? [members, ownMembers] : [ownMembers]) {
      table.set(method.key, { ...table.get(method.key), ...methodMember(method) });
    }
  }
  const defaultMember = members.get(definition.methods.find((method) => method.isDefault)?.key ?? "");
  if (defaultMember) members.set(DEFAULT_MEMBER, defaultMember);
  return () => {
    const instance = temporary(new Instance(definition, members, ownMembers));
    ownMembers.get("class_initialize")?.get?.(instance, []);
    if (ownMembers.has("class_terminate")) living.add(instance);
    return instance;
  };
}

/** What GetRef gives. */
export class ProcedureReference extends Scripted {
  constructor(procedure: (...args: Argument[]) => Variant) {
    super("Object", new Map([[DEFAULT_MEMBER, { get: (_self, args) => procedure(...args) }]]));
  }

  terminate(): void {}
}
