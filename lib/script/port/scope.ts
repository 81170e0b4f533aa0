import type { Position, Statement } from "../parser/ast.js";
import { vbError } from "../runtime/errors.js";
import type { Container, Procedure, Variable } from "./symbols.js";
import { comment } from "./text.js";
import type { Type } from "./types.js";
import type { Project, Unit } from "./unit.js";

/** What holds at one point of the code, as sets of bits. TypeScript's flow analysis must be able to agree. */
export interface Facts {
  /** Variables that have been assigned on every path. */
  assigned: bigint;
  /** Variables that are neither Nothing nor Empty. */
  filled: bigint;
  /** Expressions that TypeScript may have narrowed to a literal or to null, and would refuse to compare. */
  narrowed: bigint;
  reachable: boolean;
}

export const NO_FACTS: Facts = { assigned: 0n, filled: 0n, narrowed: 0n, reachable: true };
export const UNREACHABLE: Facts = { ...NO_FACTS, reachable: false };

export function meet(a: Facts, b: Facts): Facts {
  if (!a.reachable || !b.reachable) return a.reachable ? a : b;
  return {
    assigned: a.assigned & b.assigned,
    filled: a.filled & b.filled,
    narrowed: a.narrowed & b.narrowed,
    reachable: true,
  };
}

/** What a condition shows on one of its branches. */
export interface Shown {
  filled?: bigint;
  narrowed?: bigint;
}

export type Range = readonly [least: number, most: number];

/** A translated expression. Any operator in `code` is in parentheses; the formatter takes out the needless ones. */
export interface Value {
  code: string;
  type: Type;
  constant?: string | number | boolean;
  /** Written as a literal, which in VBScript decides how it compares. */
  isLiteral?: boolean;
  /** TypeScript may know it more narrowly than `type`. */
  isNarrowed?: boolean;
  /** Nothing else refers to it: a new object, a new array, an operator's result. */
  isFresh?: boolean;
  /** Nothing or Empty, as a value of `type`. */
  isCleared?: boolean;
  /** Already the value of a variable, and to be kept as it is. */
  isStored?: boolean;
  /** Where a number is known to lie, if that says more than `type`. */
  range?: Range;
  variable?: Variable;
  /** The whole number that this is the text of. */
  number?: string;
  /** The same message body, as a mqoa Variant. */
  typedBody?: string;
  /** The inside of the template literal that `code` is. */
  template?: string;
  /** Where `code` is `from operator by`, which an assignment to `from` can shorten. */
  step?: { code: string; from: string; operator: string; by: string };
  /** The condition that holds when this one does not. */
  opposite?: string;
  whenTrue?: Shown;
  whenFalse?: Shown;
}

/** Translates on demand, since only the destination knows whether a number's subtype will show. */
export type Source = (exact: boolean) => Value;

/** A variable, an element, a property or a call. */
export interface Place {
  read: Source;
  write?: (source: Source, isSet: boolean) => string;
  /** It can be passed ByRef. */
  isStorage?: boolean;
  variable?: Variable;
  /** The field of a record that this is. */
  field?: Variable;
  /** The variable that holds the array or record which this is part of. */
  root?: Variable;
  /** Of storage, where it can be told without reading. */
  type?: Type;
}

/** Thrown where VB has no translation, and caught by the statement around it. */
export class Untranslatable extends Error {
  /** Set where the code fails in VB too. */
  fault: { number: number; subject: string | undefined } | undefined;
}

/** For code that raises this error in VB whenever it runs. */
export function vbFault(number: number, subject?: string): Untranslatable {
  return Object.assign(new Untranslatable(vbError(number, subject).message), { fault: { number, subject } });
}

/** Where `break` can go: a loop, a switch, or a block that ends at a VB label. */
export interface Target {
  kind: "do" | "for" | "while" | "switch" | "label";
  label: string;
  key?: string;
  /** Whether a plain `break` would go somewhere else. */
  needsLabel: boolean;
  /** It must also leave code that follows the loop. */
  leavesBlock?: boolean;
  isUsed: boolean;
  facts: Facts;
}

/** The state of translating one procedure, or the top level of a file. */
export class Scope {
  readonly unit: Unit;
  readonly project: Project;
  facts = NO_FACTS;
  /** What holds at every return. */
  exitFacts = UNREACHABLE;
  /** Counts code that can fail or has effects. Code that adds none needs no guard, and may be skipped by `&&`. */
  hazards = 0;
  /** The variables assigned since the innermost loop or `try` began. */
  writes = 0n;
  /** The variables used since the target of the current assignment began. */
  uses = 0n;
  /** The module variables or fields that this code is the first to assign. */
  initializes = 0n;
  /** Whether On Error Resume Next is in force, where that is known without running. */
  resumesNext = false;
  /** The name of the Flow object, where error handling or jumps need one. */
  flow: string | undefined;
  flowGuards = false;
  /** The labels that start the Flow's sections. */
  sections: ReadonlyMap<string, string> | undefined;
  inHandler = false;
  /** Inside a function that TypeScript analyses apart. */
  inClosure = false;
  statement: Statement | undefined;
  readonly blocks: object[] = [];
  readonly targets: Target[] = [];
  readonly withObjects: Place[] = [];
  readonly loopVariables = new Set<Variable>();
  /** Where the counters of the For loops around this code lie. */
  readonly counterRanges = new Map<Variable, Range>();
  /** What to report of the queues and transactions that this statement makes and nothing takes charge of. */
  unheld: string[] = [];
  /** The labels that something jumps to. */
  jumpedTo: ReadonlySet<string> = new Set();
  /** Statements whose work is done some other way. */
  readonly skipped = new Set<Statement>();
  /** The shared variables that procedures called so far can reach. */
  calledBits = 0n;
  /** The variables that have been set to Nothing or Empty so far. */
  clearedBits = 0n;
  /** The call just translated never returns. */
  endsFlow = false;
  /** Translates the procedures, classes and types among top-level code. */
  declarationCode: ((statement: Statement) => string) | undefined;
  /** Comments for the statement being translated. */
  notes: string[] = [];
  private readonly temporaries = new Set<string>();
  private readonly nameCounts = new Map<string, number>();
  private readonly expressionBits = new Map<string, bigint>();

  constructor(
    readonly container: Container,
    readonly procedure?: Procedure,
  ) {
    this.unit = container.unit;
    this.project = container.unit.project;
  }

  get isGuarded(): boolean {
    return this.resumesNext || this.flowGuards;
  }

  /** A call of a runtime function that cannot fail. */
  quiet(name: string, ...args: string[]): string {
    return `${this.unit.import("mqoa/vb", name)}(${args.join(", ")})`;
  }

  /** A call of a runtime function that can. */
  call(name: string, ...args: string[]): string {
    this.hazards++;
    return this.quiet(name, ...args);
  }

  temporary(wanted: string): string {
    const count = (this.nameCounts.get(wanted) ?? 0) + 1;
    this.nameCounts.set(wanted, count);
    const name = this.unit.freeName(count === 1 ? wanted : `${wanted}${count}`, this.temporaries);
    this.temporaries.add(name);
    return name;
  }

  /** The bit that tracks how TypeScript narrows a variable or a property. */
  bitOf({ variable, code }: Value): bigint {
    if (variable) return variable.bit;
    if (code.endsWith(")")) return 0n;
    // Only a few hundred are told apart; sharing a bit costs at most a needless cast.
    const first = this.project.sharedBits + (this.procedure?.locals.size ?? 0) + 1;
    const bit = this.expressionBits.get(code) ?? 1n << BigInt(first + (this.expressionBits.size % 256));
    this.expressionBits.set(code, bit);
    return bit;
  }

  assume({ filled = 0n, narrowed = 0n }: Shown = {}): void {
    this.facts = { ...this.facts, filled: this.facts.filled | filled, narrowed: this.facts.narrowed | narrowed };
  }

  forget(bits: bigint): void {
    if (bits & this.facts.filled) this.facts = { ...this.facts, filled: this.facts.filled & ~bits };
  }

  /** Marks code that runs, but not in every case as it did. */
  review(at: Position, message: string): string {
    this.unit.report("review", at, message);
    return comment(` TODO(port): ${message}`);
  }

  note(message: string): void {
    if (this.statement) this.notes.push(this.review(this.statement, message));
  }
}
