// What the source declares, and what the passes over it have learned. Learning only ever widens a type or sets a flag.
import type {
  Constant,
  Parameter,
  Signature,
  Statement,
  StatementOf,
  Variable as VariableNode,
} from "../parser/ast.js";
import { capitalized } from "./text.js";
import { PENDING, type Type, VARIANT } from "./types.js";
import type { Unit } from "./unit.js";

/** How one pass saw a variable used. The next pass places its declaration by that. */
export class Usage {
  mentions = 0;
  assignments = 0;
  /** For Each loops over it. */
  loops = 0;
  /** Assignments of something other than Nothing. */
  fillings = 0;
  /** The statement that first assigns it, while every use is later in that statement's block. */
  opening: { statement: Statement; block: object } | undefined;
  /** Used other than as the variable of a For loop around the use. */
  outsideLoops = false;
}

export class Variable {
  readonly kind = "variable";
  /** Its place in the sets of facts. */
  bit = 0n;
  /** As declared. Inference narrows a Variant or an Object, and finds out whether any object can be Nothing. */
  declared: Type = VARIANT;
  /** All that is assigned to it. */
  assigned: Type = PENDING;
  isPublic = false;
  isImplicit = false;
  node: VariableNode | undefined;
  parameter: Parameter | undefined;
  constant: Constant | undefined;
  /** The procedure that declares it. */
  procedure: Procedure | undefined;
  /** Parameters that one signature binds together, as an event's and its handlers'. */
  twins: Variable[] = [];

  /** Can be read before it is assigned. */
  readEarly = false;
  /** Its subtype shows, through TypeName or a message's body. */
  exact = false;
  /** Assigned where TypeScript's flow analysis does not see it. */
  assignedOutOfSight = false;
  assignedFromOtherFile = false;
  /** A ByRef parameter whose caller sees what is assigned to it. */
  isRef = false;
  isWritten = false;
  /** Its elements or fields are assigned. */
  isMutated = false;
  /** Its object is also held elsewhere. */
  escapes = false;
  isBorrowed = false;
  isReturned = false;
  /** Some code calls Close on it. */
  isClosed = false;
  /** An Optional parameter that IsMissing is asked about. */
  isTestedMissing = false;
  /** Declared before all other code of its scope. */
  isHoisted = false;
  /** A comment describes it, so its declaration stays with that. */
  keepsItsLine = false;
  /** TypeScript gives it a literal type. */
  isLiteral = false;
  /** A Byte array that no Buffer can stand for. */
  hasOwnBounds = false;

  usage = new Usage();
  lastUsage = new Usage();

  constructor(
    readonly name: string,
    public id: string,
    readonly storage: "local" | "parameter" | "module" | "field",
    readonly home: Container,
  ) {}
}

export class Procedure {
  readonly locals = new Map<string, Variable>();
  readonly parameters: Variable[] = [];
  result: Variable | undefined;
  /** The module variables and fields that it, or anything it calls, uses and assigns. */
  mentions = 0n;
  writes = 0n;
  isAccessor = false;
  /** Some code calls it, which matters only for Class_Initialize. */
  isCalled = false;
  /** Private in VB, but it implements a member of an interface. */
  isExposed = false;

  constructor(
    readonly node: Signature & (StatementOf<"Procedure"> | StatementOf<"Event">),
    public id: string,
    readonly home: Container,
  ) {}
}

/** A Sub or Function (both under `get`), or the up to three procedures of a property. */
export interface Routine {
  kind: "routine";
  name: string;
  isPublic: boolean;
  get?: Procedure;
  let?: Procedure;
  set?: Procedure;
}

export interface RecordType {
  kind: "record";
  id: string;
  home: Container;
  isPublic: boolean;
  fields: Map<string, Variable>;
  isCopied: boolean;
}

/** The name of the function that makes a blank one, or a copy. */
export function recordFunction({ home, id }: RecordType, verb: "new" | "copy"): string {
  return home.unit.freeName(verb + capitalized(id));
}

export interface EnumType {
  kind: "enum";
  id: string;
  home: Container;
  isPublic: boolean;
  members: Map<string, EnumMember>;
}

export interface EnumMember {
  kind: "enumMember";
  id: string;
  node: StatementOf<"EnumMember">;
  owner: EnumType;
  previous: EnumMember | undefined;
  isPublic: boolean;
}

/** A control, or a function of a DLL. */
export interface Foreign {
  kind: "foreign";
  what: string;
  isPublic: boolean;
}

export type Member = Variable | Routine | EnumMember | Foreign;

/** A standard module, a script or a class. */
export class Container {
  readonly kind = "container";
  readonly members = new Map<string, Member>();
  readonly types = new Map<string, Container | RecordType | EnumType>();
  readonly events = new Map<string, Procedure>();
  readonly procedures = new Map<Statement, Procedure>();
  /** The module variables or fields, Static locals included. */
  readonly variables: Variable[] = [];
  readonly interfaces: Container[] = [];
  defaultMember: string | undefined;
  enumerator: string | undefined;
  /** A form, or a class whose name also stands for one instance. */
  isPredeclared = false;
  usesPredeclared = false;
  /** Hands out `Me`, so no one variable can be said to hold an instance. */
  leaksSelf = false;
  isDisposable = false;

  constructor(
    readonly name: string,
    readonly id: string,
    readonly isClass: boolean,
    readonly unit: Unit,
    readonly body: Statement[],
  ) {}

  routine(key: string): Routine | undefined {
    const member = this.members.get(key);
    return member?.kind === "routine" ? member : undefined;
  }
}
