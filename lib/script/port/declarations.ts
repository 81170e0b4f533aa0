// Where each variable is declared: at its first assignment if it can be, else at its Dim, else at the top.
import type { Statement, StatementOf } from "../parser/ast.js";
import { translate } from "./expressions.js";
import { heading } from "./guards.js";
import { fixedBounds, isEager, isOwner, typeOf } from "./inference.js";
import { findMember } from "./names.js";
import type { Scope, Value } from "./scope.js";
import type { Variable } from "./symbols.js";
import { lines } from "./text.js";
import { classOf, isNumber, sameType, type Type } from "./types.js";
import { admit, initialValue, setterName } from "./variables.js";

function isMovable(variable: Variable): boolean {
  const isOwn = variable.storage === "local" || (variable.storage === "module" && variable.home.unit.isScript);
  return isOwn && !variable.readEarly && !variable.keepsItsLine && !variable.node?.bounds?.length;
}

export function isDeclaredAt(variable: Variable, statement: Statement | undefined): boolean {
  const { opening } = variable.lastUsage;
  return opening !== undefined && opening.statement === statement && isMovable(variable);
}

export function isLoopVariable(variable: Variable): boolean {
  return variable.lastUsage.mentions > 0 && !variable.lastUsage.outsideLoops && isMovable(variable);
}

function isDeclaredElsewhere(variable: Variable): boolean {
  return isLoopVariable(variable) || isDeclaredAt(variable, variable.lastUsage.opening?.statement);
}

const isPrimitive = (type: Type): boolean =>
  (isNumber(type) || ["string", "boolean"].includes(type.kind)) && !type.orEmpty;

/** The annotation, unless TypeScript would infer just that from the value. */
export function annotation(scope: Scope, type: Type, value: Value, isConstant: boolean): string {
  const isEvident = sameType(type, value.type) && !["array", "variant", "body"].includes(type.kind) && !type.orEmpty;
  const isWidened = isConstant || !value.isNarrowed || value.isLiteral;
  const isInterface = type.kind === "object" && (!type.class || scope.unit.implementers(type.class).length > 0);
  return isEvident && isWidened && !isInterface && value.code !== "null" ? "" : `: ${scope.unit.typeCode(type)}`;
}

export function openingCode(scope: Scope, variable: Variable, value: Value): string {
  const isConstant = variable.lastUsage.assignments === 1;
  if (isConstant && value.isNarrowed) scope.project.learn(variable, "isLiteral");
  return `${isConstant ? "const" : "let"} ${variable.id}${annotation(scope, typeOf(variable), value, isConstant)} = ${value.code};`;
}

/** What follows `let` or a field's modifiers. */
export function declarator(scope: Scope, variable: Variable): string {
  const { id, readEarly, declared, assignedOutOfSight, storage } = variable;
  const type = typeOf(variable);
  const target = classOf(type);
  if (target && isEager(variable)) return `${id} = new ${scope.unit.className(target)}()`;
  const typeCode = scope.unit.typeCode(type);
  const isAssignedFirst =
    !readEarly && !fixedBounds(variable) && (declared.kind === "variant" || declared.kind === "object");
  if (isAssignedFirst && !type.orNothing && type.kind !== "variant") return `${id}: ${typeCode}`;
  const initial = heading(scope, variable.node ?? { line: 1, column: 1 }, () => ({
    code: initialValue(scope, variable),
    type,
  })).code;
  const isUnion = type.orEmpty || type.orNothing;
  // Otherwise TypeScript, which does not follow calls, would hold that it is still empty.
  if (isUnion && assignedOutOfSight && storage !== "field") return `${id} = ${initial} as ${typeCode}`;
  if ((isUnion || type.kind === "boolean") && storage !== "field") scope.assume({ narrowed: variable.bit });
  if (initial === "undefined") return `${id}: ${typeCode}`;
  return isPrimitive(type) || type.kind === "record" ? `${id} = ${initial}` : `${id}: ${typeCode} = ${initial}`;
}

export const isNeverAssigned = (variable: Variable): boolean =>
  variable.lastUsage.assignments === 0 &&
  (isEager(variable) || Boolean(fixedBounds(variable)) || variable.declared.kind === "record");

function constantCode(scope: Scope, variable: Variable): string {
  const { constant, id } = variable;
  if (!constant) return "";
  const { statement } = scope;
  scope.statement = {
    kind: "Const",
    visibility: "default",
    constants: [],
    line: constant.line,
    column: 1,
    endLine: constant.line,
  };
  const value = admit(
    scope,
    variable,
    heading(scope, constant, () => translate(scope, constant.value, variable.exact)),
  );
  scope.statement = statement;
  scope.facts = { ...scope.facts, assigned: scope.facts.assigned | variable.bit };
  return `const ${id} = ${value.code};`;
}

export function declaration(scope: Scope, variable: Variable): string {
  const { id, isPublic, storage, home } = variable;
  const exported = isPublic && storage === "module" && !home.unit.isScript ? "export " : "";
  if (variable.constant) return exported + constantCode(scope, variable);
  if (isDeclaredElsewhere(variable)) return "";
  const code = `${exported}${isNeverAssigned(variable) ? "const" : "let"} ${declarator(scope, variable)};`;
  const type = typeOf(variable);
  const endsAtExit = storage === "module" && isOwner(variable) && classOf(type)?.kind === "container";
  const typeCode = variable.assignedFromOtherFile && scope.unit.typeCode(type);
  return lines(
    code,
    endsAtExit && `${scope.quiet("disposeAtExit", `() => ${id}`)};`,
    typeCode &&
      `export function ${setterName(variable)}<Value extends ${typeCode}>(value: Value): Value {\n${id} = value;\nreturn value;\n}`,
  );
}

function inPlace(scope: Scope, variable: Variable | undefined): string {
  if (!variable || (variable.storage !== "local" && scope.procedure)) return "";
  const isReachedEarlier =
    variable.usage.mentions > 0 || (variable.storage === "module" && (scope.calledBits & variable.bit) !== 0n);
  if ((isReachedEarlier && (scope.procedure || scope.unit.isScript)) || scope.blocks.length > 1)
    scope.project.learn(variable, "isHoisted");
  return isHoisted(variable) ? "" : declaration(scope, variable);
}

export function variableNamed(scope: Scope, key: string): Variable | undefined {
  const member = findMember(scope, key);
  return member?.kind === "variable" ? member : undefined;
}

export function noteUnknownType(scope: Scope, { node, parameter, declared }: Variable): void {
  const reference = (node ?? parameter)?.type;
  const isVariant = declared.kind === "variant" || (declared.kind === "array" && declared.element.kind === "variant");
  if (!reference || !isVariant || reference.key === "variant") return;
  scope.notes.push(scope.review(reference, `${reference.name} is not among the ported types, so it is a Variant here`));
}

export function dimCode(scope: Scope, { variables, endLine }: StatementOf<"Dim">): string {
  const hasComment = /'/.test(scope.unit.source.lines[endLine - 1] ?? "") && variables.length === 1;
  return lines(
    ...variables.map(({ key }) => {
      const variable = variableNamed(scope, key);
      if (variable && hasComment && !scope.unit.source.lines[endLine - 1]?.includes(":"))
        scope.project.learn(variable, "keepsItsLine");
      if (variable) noteUnknownType(scope, variable);
      return inPlace(scope, variable);
    }),
  );
}

export function constantDeclarations(scope: Scope, { constants }: StatementOf<"Const">): string {
  return lines(...constants.map(({ key }) => inPlace(scope, variableNamed(scope, key))));
}

function isHoisted(variable: Variable): boolean {
  return variable.isHoisted || variable.isImplicit || (variable.constant !== undefined && variable.readEarly);
}

/** The declarations that must stand before all the code of a scope. */
export function hoistedDeclarations(scope: Scope, variables: Iterable<Variable>): string {
  const hoisted = [...variables].filter(isHoisted).sort((a, b) => Number(!a.constant) - Number(!b.constant));
  return lines(...hoisted.map((variable) => declaration(scope, variable)));
}
