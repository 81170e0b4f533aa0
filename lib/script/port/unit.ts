import type { Position, Statement } from "../parser/ast.js";
import { isGlobalObject } from "./library.js";
import type { Source } from "./sources.js";
import { Container, type Member, type Variable } from "./symbols.js";
import { identifier, quote } from "./text.js";
import { type Class, isNumber, join, sameType, type Type } from "./types.js";

/**
 * "untranslated" code throws if it is reached. Code to "review" runs, but not in every case as it did. What is
 * "assumed" holds for the whole file.
 */
export interface Finding {
  file: string;
  line: number;
  severity: "untranslated" | "review" | "assumed";
  message: string;
}

/** Inference first follows what is assigned, then admits Empty, and last makes a Variant of whatever is left. */
export enum Phase {
  Assignments,
  Defaults,
  Final,
}

/** The files that see one another's names: one script, or all the modules of a VB6 project. */
export class Project {
  readonly units: Unit[] = [];
  readonly variables: Variable[] = [];
  readonly publicMembers = new Map<string, Member>();
  /** For each loop, the variables assigned in it. */
  readonly loopWrites = new Map<Statement, { bits: bigint }>();
  /** The For loops whose body assigns their counter. */
  readonly unsteadyLoops = new Set<Statement>();
  /** Members that are called by name at run time, in lower case. "" is a default member. */
  readonly lateNames = new Set<string>();
  readonly lateAssignments = new Set<string>();
  /** What the procedures that are called by name use and assign. */
  readonly lateEffects = { mentions: 0n, writes: 0n };
  /** For each class, how many places make an object that no one variable then holds. */
  unowned = new Map<Class, number>();
  lastUnowned = new Map<Class, number>();
  sharedBits = 0;
  phase = Phase.Assignments;
  changed = false;
  /** Inference was taking too many passes, and has given way to the widest answers. */
  cautious = false;
  /** The subtype of an element of some array or collection shows. */
  exactElements = false;
  /** Some array may start so far from 0 that arithmetic on its bounds can overflow. */
  hasFarBounds = false;
  readsErrOutsideHandlers = false;
  connectsEvents = false;
  /** Module variables and fields that a called procedure can reach before they are assigned. */
  earlyBits = 0n;

  learn<Flag extends string>(subject: Record<NoInfer<Flag>, boolean>, flag: Flag): void {
    this.changed ||= !subject[flag];
    subject[flag] = true;
  }

  learnBits<Field extends string>(subject: Record<NoInfer<Field>, bigint>, field: Field, bits: bigint): void {
    const all = subject[field] | bits;
    this.changed ||= all !== subject[field];
    subject[field] = all;
  }

  learnType(variable: Variable, type: Type): void {
    const joined = join(variable.assigned, type);
    this.changed ||= !sameType(joined, variable.assigned);
    variable.assigned = joined;
  }

  learnMember<Item>(set: Set<Item>, item: Item): void {
    this.changed ||= !set.has(item);
    set.add(item);
  }
}

/** The locals that translation adds, which must not hide another module's names. */
const generatedNames = /^(result|item|value|error|flow|last|step|target|subject|selected|range|self|from)\d*$/;

const plainTypes: Record<string, string> = {
  string: "string",
  boolean: "boolean",
  date: "Date",
  bytes: "Buffer",
  empty: "undefined",
  nothing: "null",
};

/** One source file on its way to one TypeScript file. */
export class Unit {
  readonly module: Container;
  /** Every name that the file declares, in any scope. */
  readonly taken = new Set<string>();
  readonly options = { base: 0, comparesText: false, letterTypes: new Map<string, string>() };
  findings: Finding[] = [];
  private imports = new Map<string, Map<string, { local: string; isValue: boolean }>>();
  private importedNames = new Set<string>();

  constructor(
    readonly project: Project,
    readonly source: Source,
  ) {
    this.module = new Container(source.name, identifier(source.name), source.isClass, this, source.program.body);
    project.units.push(this);
  }

  get isScript(): boolean {
    return this.source.dialect === "vbscript";
  }

  startPass(): void {
    this.findings = [];
    this.imports = new Map();
    this.importedNames = new Set();
  }

  report(severity: Finding["severity"], { line }: Position, message: string): void {
    this.findings.push({ file: this.source.path, line, severity, message });
  }

  /** A name like `wanted` that hides nothing. */
  freeName(wanted: string, others?: ReadonlySet<string>): string {
    let name = wanted;
    for (let count = 2; this.taken.has(name) || others?.has(name); count++) name = `${wanted}${count}`;
    return name;
  }

  import(from: string, name: string, isValue = true): string {
    const names = this.imports.get(from) ?? new Map<string, { local: string; isValue: boolean }>();
    this.imports.set(from, names);
    const entry = names.get(name) ?? {
      local: this.freeName(generatedNames.test(name) ? `${name}_` : name, this.importedNames),
      isValue,
    };
    entry.isValue ||= isValue;
    names.set(name, entry);
    this.importedNames.add(entry.local);
    return entry.local;
  }

  /** Something that `home` declares at the top of its file. */
  exported(home: Container, id: string, isValue = true): string {
    return home.unit === this ? id : this.import(`./${home.unit.source.outputName}.js`, id, isValue);
  }

  className(target: Class, isValue = true): string {
    return target.kind === "library"
      ? this.import(target.from, target.name, isValue)
      : this.exported(target, target.id, isValue);
  }

  implementers(target: Class): Container[] {
    return this.project.units
      .map((unit) => unit.module)
      .filter(({ interfaces }) => interfaces.some((one) => one === target));
  }

  typeCode(type: Type): string {
    return `${this.baseCode(type)}${type.orNothing ? " | null" : ""}${type.orEmpty ? " | undefined" : ""}`;
  }

  private baseCode(type: Type): string {
    if (isNumber(type)) return "number";
    switch (type.kind) {
      case "object": {
        if (!type.class) return "object";
        const name = this.className(type.class, false);
        if (type.class.kind === "library" && isGlobalObject(type.class)) return `typeof ${name}`;
        // Private fields would shut out the classes that implement it.
        return this.implementers(type.class).length > 0 ? `Pick<${name}, keyof ${name}>` : name;
      }
      case "array": {
        const element = this.typeCode(type.element);
        return type.isList ? `(${element})[]` : `${this.import("mqoa/vb", "Elements", false)}<${element}>`;
      }
      case "record":
        return this.exported(type.record.home, type.record.id, false);
      case "body":
        return this.import("mqoa/vb", "MessageBody", false);
      default:
        return plainTypes[type.kind] ?? this.import("mqoa/vb", "Variant", false);
    }
  }

  importLines(): string {
    const order = (from: string): string => (from.startsWith("node:") ? "0" : from.startsWith(".") ? "2" : "1") + from;
    return [...this.imports]
      .sort(([a], [b]) => (order(a) < order(b) ? -1 : 1))
      .map(([from, names]) => {
        const items = [...names]
          .sort(([a], [b]) => a.localeCompare(b, "en"))
          .map(
            ([name, { local, isValue }]) => `${isValue ? "" : "type "}${name}${local === name ? "" : ` as ${local}`}`,
          );
        return `import { ${items.join(", ")} } from ${quote(from)};`;
      })
      .join("\n");
  }
}
