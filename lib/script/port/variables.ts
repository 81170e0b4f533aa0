import { allocation } from "./arrays.js";
import { boxed, convert, letValue, setValue } from "./convert.js";
import { noteHeld, noteOpened } from "./differences.js";
import { fixedBounds, isOwner, typeOf } from "./inference.js";
import { constantOf } from "./names.js";
import { type Place, type Scope, type Source, Untranslatable, type Value, vbFault } from "./scope.js";
import type { Container, Variable } from "./symbols.js";
import { recordFunction } from "./symbols.js";
import { capitalized, literalCode } from "./text.js";
import { classOf, isNumber, isReference, present, type Type, VARIANT } from "./types.js";

/** The value that VB gives a new variable of a type. */
export function blank(scope: Scope, type: Type): string {
  if (type.orEmpty) return "undefined";
  if (isNumber(type)) return "0";
  if (type.kind === "record") return `${scope.unit.exported(type.record.home, recordFunction(type.record, "new"))}()`;
  if (type.kind === "array") return type.isList ? "[]" : scope.quiet("unsized");
  if (type.kind === "date") return scope.quiet("CDate", "0");
  if (type.kind === "bytes") return scope.unit.import("mqoa/vb", "UNSIZED_BYTES");
  const blanks: Record<string, string> = { string: '""', boolean: "false", object: "null" };
  return blanks[type.kind] ?? "undefined";
}

export function initialValue(scope: Scope, variable: Variable): string {
  const type = typeOf(variable);
  const bounds = fixedBounds(variable);
  if (bounds) return allocation(scope, type, bounds, undefined, variable).code;
  if (variable.node?.bounds && type.kind === "variant") return scope.quiet("unsized");
  return fixedLength(scope, variable, blank(scope, type));
}

export function fixedLength(scope: Scope, variable: Variable | undefined, code: string): string {
  const length = variable?.node?.type?.length;
  if (!length) return code;
  const count = literalCode(constantOf(scope, length) ?? 0);
  return code === '""' ? `"\\0".repeat(${count})` : scope.quiet("leftAligned", code, count);
}

/** Counts a new object, which is taken off the count again if an owner receives it. */
export function created(scope: Scope, code: string, type: Type, change = 1): Value {
  const target = classOf(type);
  if (target) scope.project.unowned.set(target, (scope.project.unowned.get(target) ?? 0) + change);
  return { code, type, isFresh: true };
}

/** An object that a call has just made. */
export function opened(scope: Scope, code: string, type: Type): Value {
  noteOpened(scope, type);
  return created(scope, code, type);
}

export function markEscape(scope: Scope, { variable, code }: Value): void {
  if (variable) scope.project.learn(variable, "escapes");
  if (code === "this") scope.project.learn(scope.container, "leaksSelf");
}

function mention(scope: Scope, variable: Variable): void {
  const { usage } = variable;
  const isHome = variable.procedure === scope.procedure && variable.home === scope.container;
  usage.mentions++;
  scope.uses |= variable.bit;
  if (!isHome || !scope.loopVariables.has(variable)) usage.outsideLoops = true;
  if (isHome && usage.opening && !scope.blocks.includes(usage.opening.block)) usage.opening = undefined;
  if (!isHome && usage.opening?.block !== variable.home) usage.opening = undefined;
  const isShared = variable.storage === "module" || variable.storage === "field";
  if (isShared && scope.procedure) scope.project.learnBits(scope.procedure, "mentions", variable.bit);
}

export function setterName(variable: Variable): string {
  return variable.home.unit.freeName(`set${capitalized(variable.id)}`);
}

/** `holder` is the object whose field it is, where that is not Me. */
function variableCode(scope: Scope, variable: Variable, holder?: string): string {
  if (variable.storage === "field") return `${holder ?? "this"}.${variable.id}`;
  if (variable.storage === "module") return scope.unit.exported(variable.home, variable.id);
  return variable.isRef ? `${variable.id}.value` : variable.id;
}

function tracksAssignment(scope: Scope, variable: Variable): boolean {
  return variable.storage === "local" || (scope.initializes & variable.bit) !== 0n;
}

/** A declaration must not depend on the order in which JavaScript initializes constants and modules. */
export function needsValue({ statement, procedure, unit }: Scope, home: Container, isAssigned: boolean): boolean {
  if (statement?.kind === "Type") return true;
  const isDeclaration = statement?.kind === "Const" || (statement?.kind === "Dim" && !procedure);
  return isDeclaration && (!isAssigned || (home.unit !== unit && !procedure));
}

function readConstant(scope: Scope, variable: Variable, isAssigned: boolean): Value {
  const value = variable.constant && constantOf(scope, variable.constant.value, variable);
  const type = typeOf(variable);
  if (value !== undefined && needsValue(scope, variable.home, isAssigned)) {
    return { code: literalCode(value), type, constant: value, isNarrowed: true };
  }
  if (!isAssigned) scope.project.learn(variable, "readEarly");
  return { code: variableCode(scope, variable), type, constant: value, isNarrowed: true, isFresh: true };
}

function read(scope: Scope, variable: Variable, exact: boolean, holder: string | undefined, creates = true): Value {
  const { project, facts } = scope;
  mention(scope, variable);
  if (exact) project.learn(variable, "exact");
  const isAssigned =
    holder !== undefined ||
    !tracksAssignment(scope, variable) ||
    (facts.assigned & variable.bit) !== 0n ||
    !facts.reachable;
  if (variable.constant) return readConstant(scope, variable, isAssigned);
  if (!isAssigned) project.learn(variable, "readEarly");

  const type = typeOf(variable);
  const code = variableCode(scope, variable, holder);
  const isFilled = holder === undefined && facts.reachable && (facts.filled & variable.bit) !== 0n;
  if (
    creates &&
    variable.node?.type?.isNew &&
    !isFilled &&
    !variable.node.bounds &&
    (type.kind !== "object" || type.orNothing)
  )
    return autoInstance(scope, variable, holder);
  if (holder !== undefined) {
    markEscape(scope, { code, type, variable });
    return { code, type, isNarrowed: (facts.narrowed & scope.bitOf({ code, type })) !== 0n };
  }
  const isNarrowed = variable.isLiteral || (facts.narrowed & variable.bit) !== 0n;
  return {
    code,
    type: isFilled ? present(type) : type,
    variable,
    isNarrowed,
    range: scope.counterRanges.get(variable),
  };
}

/** What a variable holds, without the object that `As New` would make. */
export function currentValue(scope: Scope, variable: Variable, holder?: string): Value {
  return read(scope, variable, false, holder, false);
}

/** `As New` makes the object at each use that finds Nothing. */
function autoInstance(scope: Scope, variable: Variable, holder: string | undefined): Value {
  const target = classOf(variable.declared);
  if (!target) throw new Untranslatable(`the class ${variable.node?.type?.name}`);
  const type: Type = { kind: "object", class: target };
  if (target.kind === "container") noteCall(scope, ...target.procedures.values());
  scope.hazards++;
  variable.usage.assignments += 2;
  variable.usage.opening = undefined;
  if (holder === undefined && !scope.inClosure) {
    scope.facts = {
      ...scope.facts,
      filled: scope.facts.filled | variable.bit,
      narrowed: scope.facts.narrowed & ~variable.bit,
    };
  } else {
    scope.project.learn(variable, "assignedOutOfSight");
  }
  if (!isOwner(variable)) created(scope, "", type);
  const [code, instance] = [variableCode(scope, variable, holder), `new ${scope.unit.className(target)}()`];
  const isImported = variable.storage === "module" && variable.home.unit !== scope.unit;
  if (!isImported) return { code: `(${code} ??= ${instance})`, type, variable };
  return { code: `(${code} ?? ${assignmentCode(scope, variable, instance, holder)})`, type, variable };
}

function assignmentCode(scope: Scope, variable: Variable, value: string, holder: string | undefined): string {
  if (variable.storage !== "module" || variable.home.unit === scope.unit)
    return `${variableCode(scope, variable, holder)} = ${value}`;
  scope.project.learn(variable, "assignedFromOtherFile");
  return `${scope.unit.exported(variable.home, setterName(variable))}(${value})`;
}

/** Records calls of the project's own procedures, which may read and assign shared variables. */
export function noteCall(scope: Scope, ...callees: { mentions: bigint; writes: bigint }[]): void {
  const { project, procedure } = scope;
  const all = project.cautious ? (1n << BigInt(project.sharedBits)) - 1n : 0n;
  const mentions = callees.reduce((bits, callee) => bits | callee.mentions, all);
  const writes = callees.reduce((bits, callee) => bits | callee.writes, all);
  scope.hazards++;
  if (scope.facts.reachable)
    project.learnBits(project, "earlyBits", mentions & scope.initializes & ~scope.facts.assigned);
  scope.calledBits |= mentions;
  scope.forget(writes);
  scope.writes |= writes;
  if (!procedure) return;
  project.learnBits(procedure, "mentions", mentions);
  project.learnBits(procedure, "writes", writes);
}

export function listenersName(variable: Variable): string {
  return variable.home.unit.freeName(`${variable.id}Listeners`);
}

/** Learns from a value on its way into a variable, and gives the code of the value as the variable holds it. */
export function admit(scope: Scope, variable: Variable, given: Value): Value {
  const { project } = scope;
  const { declared } = variable;
  const isUntypedArray = declared.kind === "array" && given.type.kind !== "array" && given.type.kind !== "pending";
  const mayBeNothing = declared.kind === "object" && !isReference(given.type) && given.type.kind !== "pending";
  const isRecast =
    declared.kind === "object" && declared.class && given.type.kind === "object" && given.type.class !== declared.class;
  if (isUntypedArray) project.learnType(variable, { ...declared, isList: false });
  else if (mayBeNothing || (isRecast && !classOf(given.type)))
    project.learnType(variable, { kind: "object", orNothing: true });
  else project.learnType(variable, given.type.kind === "body" && variable.exact ? VARIANT : given.type);
  const type = typeOf(variable);
  const code = type.kind === "variant" ? boxed(scope, given, variable.exact) : convert(scope, given, type);
  const isFilled =
    !given.type.orEmpty && !given.type.orNothing && !["empty", "nothing", "variant", "body"].includes(given.type.kind);
  const isCleared = given.type.kind === "nothing" || given.type.kind === "empty";
  const { isLiteral, isNarrowed, step } = given;
  return {
    code: fixedLength(scope, variable, code),
    type: isFilled ? present(type) : type,
    isCleared,
    isLiteral,
    isNarrowed,
    step,
  };
}

function trackOwnership(scope: Scope, variable: Variable, given: Value): void {
  const { project } = scope;
  if (given.type.kind === "pending" || given.type.kind === "nothing" || given.type.kind === "empty") return;
  const source = given.variable;
  variable.usage.fillings +=
    scope.targets.some(({ kind }) => kind !== "switch" && kind !== "label") || scope.sections ? 2 : 1;
  if (variable === scope.procedure?.result && source?.storage === "local") {
    project.learn(source, "isReturned");
    // On a path that does not return it, nothing disposes of it.
    if (classOf(given.type)?.kind === "container") created(scope, "", given.type);
    if (source.escapes || source.isBorrowed) project.learn(variable, "isBorrowed");
    return;
  }
  markEscape(scope, given);
  if (given.isFresh) noteHeld(scope, variable, given);
  if (!given.isFresh) project.learn(variable, "isBorrowed");
  else if (isOwner(variable)) created(scope, "", given.type, -1);
}

function trackAssignment(scope: Scope, variable: Variable, value: Value, isSure: boolean): void {
  const { project, procedure, facts } = scope;
  const { usage, bit } = variable;
  const block = scope.blocks.at(-1);
  const isHome = variable.procedure === procedure && variable.home === scope.container;
  const canOpen =
    usage.mentions === 0 &&
    isHome &&
    isSure &&
    scope.statement?.kind === "Assign" &&
    scope.statement.target.kind === "Name";
  if (canOpen && scope.statement && block) usage.opening = { statement: scope.statement, block };
  mention(scope, variable);
  usage.assignments++;
  scope.writes |= bit;
  project.learn(variable, "isWritten");
  if (variable.storage !== "local" && !variable.parameter && procedure) project.learnBits(procedure, "writes", bit);
  if (!isHome || scope.inClosure || scope.sections) project.learn(variable, "assignedOutOfSight");
  const isLiteralType = value.type.kind === "boolean" || value.isCleared;
  if (value.isCleared) scope.clearedBits |= bit;
  if (isLiteralType) scope.assume({ narrowed: bit });
  scope.forget(bit);
  if (!isSure) return;
  const isImported = variable.storage === "module" && variable.home.unit !== scope.unit;
  const isFilled = !value.type.orEmpty && !value.type.orNothing && !isImported;
  scope.facts = {
    reachable: facts.reachable,
    assigned: facts.assigned | bit,
    filled: isFilled ? facts.filled | bit : facts.filled & ~bit,
    narrowed: isLiteralType || (value.isNarrowed && !isFilled) ? facts.narrowed | bit : facts.narrowed & ~bit,
  };
}

/** The value to assign, with whatever must happen to the object that it replaces. */
export function incoming(scope: Scope, variable: Variable, source: Source, isSet: boolean, holder?: string): Value {
  if (variable.constant) throw vbFault(501, variable.name);
  const produced = source(variable.exact);
  const given = isSet ? setValue(scope, produced) : letValue(scope, produced, typeOf(variable));
  trackOwnership(scope, variable, given);
  const value = admit(scope, variable, given);
  if (variable.node?.withEvents && classOf(variable.declared)) {
    value.code = `${holder ?? "this"}.${listenersName(variable)}.moveTo(${value.code})`;
  }
  const isOnlyFilling = variable.lastUsage.fillings <= 1 && tracksAssignment(scope, variable);
  if (!isOwner(variable) || variable.isReturned || (isOnlyFilling && given.type.kind !== "nothing")) return value;
  const target = classOf(value.type);
  if (target?.kind === "container") noteCall(scope, ...target.procedures.values());
  return {
    ...value,
    code: scope.quiet("replacing", currentValue(scope, variable, holder).code, value.code),
  };
}

/** Assigns a value that `incoming` gave. */
export function store(scope: Scope, variable: Variable, value: Value, holder?: string): string {
  trackAssignment(scope, variable, value, holder === undefined && !scope.inClosure);
  const code = assignmentCode(scope, variable, value.code, holder);
  const { step } = value;
  return step && code === `${step.from} = ${step.code}` ? `${step.from} ${step.operator}= ${step.by}` : code;
}

export function variablePlace(scope: Scope, variable: Variable, holder?: string): Place {
  return {
    variable: holder === undefined ? variable : undefined,
    root: variable,
    isStorage: !variable.constant && holder === undefined,
    type: typeOf(variable),
    read: (exact) => read(scope, variable, exact, holder),
    write: (source, isSet) => store(scope, variable, incoming(scope, variable, source, isSet, holder), holder),
  };
}

/** The bits of everything that a module or an instance starts without. */
export function bitsOf(home: Container): bigint {
  return home.variables.reduce((bits, variable) => bits | variable.bit, 0n);
}
