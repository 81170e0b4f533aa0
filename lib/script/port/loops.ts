import type { Expression, Statement, StatementOf } from "../parser/ast.js";
import { block, breakable } from "./blocks.js";
import { recordingWrites, test } from "./branches.js";
import { compare } from "./comparisons.js";
import { boxed, convert, filled, negated, scalar, truth } from "./convert.js";
import { isLoopVariable, variableNamed } from "./declarations.js";
import { locate, translate } from "./expressions.js";
import { attempted, heading } from "./guards.js";
import { typeOf } from "./inference.js";
import { libraryType } from "./library.js";
import { arithmetic } from "./operators.js";
import { rangeOf } from "./overflow.js";
import { meet, type Place, type Range, type Scope, UNREACHABLE, type Value } from "./scope.js";
import { write } from "./statements.js";
import { braces, lines } from "./text.js";
import {
  classOf,
  DOUBLE,
  EMPTY,
  isNumber,
  isReference,
  isWhole,
  join,
  NOTHING,
  PENDING,
  sameType,
  type Type,
  VARIANT,
} from "./types.js";
import { Phase } from "./unit.js";

/** Translates a loop, at whose head nothing is known of the variables that it assigns. */
function loop(
  scope: Scope,
  statement: Statement,
  kind: "do" | "for" | "while",
  translateLoop: (writes: bigint) => string,
): string {
  return recordingWrites(scope, statement, (writes) => {
    scope.facts = {
      ...scope.facts,
      filled: scope.facts.filled & ~writes,
      narrowed: scope.facts.narrowed & (~writes | scope.clearedBits),
    };
    const label = `loop${scope.targets.length > 0 ? scope.targets.length + 1 : ""}`;
    return breakable(scope, { kind, label }, () => translateLoop(writes));
  });
}

export function doCode(scope: Scope, statement: StatementOf<"Do" | "While">): string {
  const { condition, body } = statement;
  const { until = false, testsLast = false } = statement.kind === "Do" ? statement : {};
  return loop(scope, statement, statement.kind === "Do" ? "do" : "while", () => {
    const continues = (node: Expression): Value => {
      const holds = test(scope, node, () => translate(scope, node), until === testsLast);
      return until ? negated(holds) : holds;
    };
    if (!condition || (condition.kind === "Boolean" && condition.value !== until)) {
      const code = `while (true) ${braces(block(scope, body))}`;
      scope.facts = UNREACHABLE;
      return code;
    }
    if (testsLast) {
      const code = block(scope, body);
      const holds = continues(condition);
      scope.assume(holds.whenFalse);
      return `do ${braces(code)} while (${holds.code});`;
    }
    const holds = continues(condition);
    const before = scope.facts;
    scope.assume(holds.whenTrue);
    const code = block(scope, body);
    scope.facts = before;
    scope.assume(holds.whenFalse);
    return `while (${holds.code}) ${braces(code)}`;
  });
}

/** Runs `translateLoop` with the variable marked as this loop's own. */
function owning(scope: Scope, { variable }: Place, translateLoop: (isDeclaredHere: boolean) => string): string {
  if (!variable) return translateLoop(false);
  const isNested = scope.loopVariables.has(variable);
  if (isNested) variable.usage.outsideLoops = true;
  scope.loopVariables.add(variable);
  const { assigned } = scope.facts;
  const code = translateLoop(isLoopVariable(variable));
  if (!isNested) scope.loopVariables.delete(variable);
  if (isLoopVariable(variable))
    scope.facts = { ...scope.facts, assigned: (scope.facts.assigned & ~variable.bit) | (assigned & variable.bit) };
  return code;
}

function loopNumber(scope: Scope, node: Expression, exact = false): Value {
  const value = scalar(
    scope,
    heading(scope, node, () => translate(scope, node, exact)),
  );
  if (value.type.kind === "pending" || (value.type.kind === "date" && !value.type.orEmpty)) return value;
  // Adding 0 makes a number of anything, and keeps a subtype.
  if (exact && value.type.kind === "variant")
    return arithmetic(scope, "+", value, { ...ONE, code: "0", constant: 0 }, true);
  if (!isNumber(value.type)) return { code: convert(scope, value, DOUBLE), type: exact ? DOUBLE : { kind: "number" } };
  return value.type.orEmpty ? { code: filled(scope, value), type: { ...value.type, orEmpty: false } } : value;
}

/** VB6 converts the limit and the step to the counter's declared type before it starts. */
function asCounter(scope: Scope, value: Value, { type }: Place): Value {
  if (scope.unit.isScript || !type || !isWhole(type)) return value;
  const code = convert(scope, value, type);
  return code === value.code ? value : { code, type };
}

const ONE: Value = { code: "1", type: { kind: "integer" }, constant: 1, isNarrowed: true };

/** Where the counter lies inside a loop whose body does not assign it. */
function counterRange(from: Value, limit: Value, step: Value): Range {
  const [start, end] = [rangeOf(from), rangeOf(limit)];
  if (typeof step.constant !== "number") return [Math.min(start[0], end[0]), Math.max(start[1], end[1])];
  return step.constant < 0 ? [end[0], start[1]] : [start[0], end[1]];
}

export function forCode(scope: Scope, statement: StatementOf<"For">): string {
  const counter = locate(scope, statement.counter);
  const exact = counter.variable?.exact ?? false;
  let range: string | undefined;
  const number = (node: Expression, isExact = false): Value => {
    let plain = ONE;
    const produce = (): Value => {
      plain = asCounter(scope, loopNumber(scope, node, isExact), counter);
      return plain;
    };
    const tried = attempted(scope, produce, () => ({ code: "undefined", type: EMPTY }));
    if (tried === plain) return plain;
    const skipped = range ? `!${range}.isValid ? 0 : ` : "";
    range ??= scope.temporary("range");
    return {
      code: `(${skipped}${range}.part(${tried.code}))`,
      type: plain.type.kind === "date" ? VARIANT : plain.type,
    };
  };
  const { hazards } = scope;
  const from = number(statement.from, exact);
  const startHasEffects = scope.hazards > hazards;
  const stated = number(statement.to);
  const stride = statement.step ? number(statement.step, exact) : ONE;
  // A loop that fails to start leaves its variable as it was.
  if (range && counter.variable) counter.variable.usage.outsideLoops = true;

  return owning(scope, counter, (isDeclaredHere) => {
    // VB evaluates the limit and the step once.
    const fixed: string[] = [];
    const once = (value: Value, wanted: string): Value => {
      const writes = scope.project.loopWrites.get(statement)?.bits ?? 0n;
      if (
        value.constant !== undefined ||
        (value.variable && (writes & value.variable.bit) === 0n && !value.variable.isRef)
      )
        return value;
      const name = scope.temporary(wanted);
      fixed.push(`${name} = ${value.code}`);
      return { code: name, type: value.type, range: value.range };
    };
    const first = startHasEffects && !isDeclaredHere ? once(from, "first") : from;
    const [limit, step] = [once(stated, "last"), once(stride, "step")];
    const entry = scope.facts;
    const start = write(counter, () => first);
    if (range) scope.facts = meet(entry, scope.facts);
    const code = loop(scope, statement, "for", () => {
      const within = (operator: "<=" | ">="): string =>
        truth(scope, compare(scope, operator, counter.read(false), { ...limit, isLiteral: false })).code;
      const isKnown = typeof step.constant === "number";
      let holds = isKnown
        ? within(Number(step.constant) < 0 ? ">=" : "<=")
        : `${convert(scope, step, DOUBLE)} >= 0 ? ${within("<=")} : ${within(">=")}`;
      if (range) holds = `${range}.isValid ? (${holds}) : ${range}.runsOnce()`;
      const before = scope.facts;
      const { variable } = counter;
      const isSteady =
        variable?.storage === "local" && !range && !scope.sections && !scope.project.unsteadyLoops.has(statement);
      if (isSteady) scope.counterRanges.set(variable, counterRange(first, limit, step));
      const body = block(scope, statement.body);
      if (isSteady && scope.writes & variable.bit) scope.project.learnMember(scope.project.unsteadyLoops, statement);
      scope.facts = before;
      const advance = write(counter, () => arithmetic(scope, "+", counter.read(exact), step, exact));
      if (isSteady) scope.counterRanges.delete(variable);
      scope.facts = before;
      const type = counter.variable && typeOf(counter.variable);
      const declared =
        type && !(isNumber(type) && (from.isLiteral || !from.isNarrowed))
          ? start.replace(" =", `: ${scope.unit.typeCode(type)} =`)
          : start;
      const opening = isDeclaredHere ? `let ${[declared, ...fixed.splice(0)].join(", ")}` : start;
      const next = advance.replace(/ \+= 1$/, "++").replace(/ \+= \(-1\)$/, "--");
      const ifValid = (part: string): string => (range ? `${range}.isValid && (${part})` : part);
      return `for (${ifValid(opening)}; ${holds}; ${ifValid(next)}) ${braces(body)}`;
    });
    return lines(
      range && `const ${range} = new ${scope.unit.import("mqoa/vb", "LoopRange")}();`,
      ...fixed.map((part) => `const ${part};`),
      code,
    );
  });
}

function elementType(scope: Scope, { type }: Value): Type {
  const target = classOf(type);
  if (type.kind === "pending" || (type.kind === "empty" && scope.project.phase < Phase.Final)) return PENDING;
  if (type.orEmpty || type.orNothing) return VARIANT;
  if (type.kind === "array") return type.element;
  return target?.kind === "library" && target.element ? libraryType(target.element) : VARIANT;
}

function items(scope: Scope, statement: StatementOf<"ForEach">): Value {
  const group = heading(scope, statement, () => translate(scope, statement.group));
  const type = elementType(scope, group);
  const target = classOf(group.type);
  const isIterable =
    !group.type.orEmpty &&
    !group.type.orNothing &&
    (group.type.kind === "array" || (target?.kind === "library" && target.element));
  return { code: isIterable ? group.code : scope.call("each", boxed(scope, group)), type };
}

function arrayBit(scope: Scope, group: Expression): bigint {
  const variable = group.kind === "Name" || group.kind === "Member" ? variableNamed(scope, group.key) : undefined;
  return variable && ["array", "bytes", "variant"].includes(typeOf(variable).kind) ? variable.bit : 0n;
}

export function forEachCode(scope: Scope, statement: StatementOf<"ForEach">): string {
  const place = locate(scope, statement.element);
  const group = attempted(
    scope,
    () => items(scope, statement),
    () => ({ code: scope.quiet("unstartedLoop", "451"), type: EMPTY }),
  );
  if (place.variable?.exact && group.type.kind === "variant") scope.project.learn(scope.project, "exactElements");

  return owning(scope, place, (isDeclaredHere) => {
    const isObject = (place.variable?.declared ?? place.type)?.kind === "object";
    const assign = (value: Value): string =>
      write(place, () => ({ ...value, isStored: true }), isObject || (isReference(value.type) && !value.type.orEmpty));
    return loop(scope, statement, "for", (writes) => {
      if (writes & arrayBit(scope, statement.group))
        scope.note("the loop replaces or resizes the array that it walks, where VB raised error 10");
      const [before, target] = [scope.facts, scope.targets.at(-1)];
      if (target) target.leavesBlock = !isDeclaredHere;
      const name = scope.unit.freeName("item");
      const first = assign({ code: name, type: group.type });
      const id = place.variable?.id;
      const body = block(scope, statement.body);
      scope.facts = meet(before, scope.facts);
      if (isDeclaredHere && place.variable) {
        const type = typeOf(place.variable);
        const isAssigned = place.variable.lastUsage.assignments > place.variable.lastUsage.loops;
        place.variable.usage.loops++;
        if (first === `${id} = ${name}` && !isAssigned && sameType(join(group.type, type), group.type))
          return `for (const ${id} of ${group.code}) ${braces(body)}`;
        const opening = first.replace(" =", `: ${scope.unit.typeCode(type)} =`);
        return `for (const ${name} of ${group.code}) ${braces(lines(`${isAssigned ? "let" : "const"} ${opening};`, body))}`;
      }
      if (place.variable) place.variable.usage.loops++;
      // A loop that runs out leaves its variable empty.
      const inner = `for (const ${name} of ${group.code}) ${braces(lines(`${first};`, body))}`;
      const isKept = place.variable && !place.variable.lastUsage.outsideLoops;
      const ending = isKept
        ? ""
        : `${assign(isObject ? { code: "null", type: NOTHING } : { code: "undefined", type: EMPTY })};`;
      return target?.isUsed ? braces(lines(inner, ending)) : lines(inner, ending);
    });
  });
}
