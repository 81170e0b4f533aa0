import type { Statement } from "../parser/ast.js";
import { isCode, isReturn } from "./blocks.js";
import { annotation, declaration, hoistedDeclarations, noteUnknownType } from "./declarations.js";
import { bodyCode, leave } from "./error-handling.js";
import { translate } from "./expressions.js";
import { heading } from "./guards.js";
import { isOwner, typeOf } from "./inference.js";
import { meet, Scope } from "./scope.js";
import type { Procedure, Variable } from "./symbols.js";
import { braces, lines } from "./text.js";
import { classOf, type Type } from "./types.js";
import { Phase } from "./unit.js";
import { admit, bitsOf, blank } from "./variables.js";

export function parameterType(scope: Scope, variable: Variable): string {
  const code = scope.unit.typeCode(typeOf(variable));
  return variable.isRef ? `${scope.unit.import("mqoa/vb", "Ref", false)}<${code}>` : code;
}

function parameterCode(scope: Scope, variable: Variable): string {
  const { id, parameter, isRef } = variable;
  const type: Type = typeOf(variable);
  noteUnknownType(scope, variable);
  if (parameter?.paramArray) return `...${id}: ${parameterType(scope, variable)}`;
  if (!parameter?.optional) return `${id}: ${parameterType(scope, variable)}`;
  const { defaultValue } = parameter;
  const given = defaultValue && heading(scope, parameter, () => translate(scope, defaultValue));
  const code = given ? admit(scope, variable, given).code : blank(scope, type);
  if (!given && variable.declared.kind !== "array") scope.project.learn(variable, "readEarly");
  if (isRef) return `${id}: ${parameterType(scope, variable)} = { value: ${code} }`;
  if (code === "undefined") return `${id}?: ${parameterType(scope, variable)}`;
  return `${id}${annotation(scope, type, given ? { ...given, type, code } : { code, type }, false)} = ${code}`;
}

/** `Set x = Nothing` just before the end does what the end does anyway. */
export function skipFinalReleases(
  scope: Scope,
  body: readonly Statement[],
  isOwn: (key: string) => Variable | undefined,
): void {
  let isAtEnd = true;
  for (const statement of body.filter(isCode).reverse()) {
    const isRelease =
      statement.kind === "Assign" && statement.value.kind === "Nothing" && statement.target.kind === "Name";
    const variable = isRelease && statement.target.kind === "Name" ? isOwn(statement.target.key) : undefined;
    const target = variable && classOf(typeOf(variable));
    const isSilent = variable && !variable.node?.withEvents && !(target?.kind === "container" && target.isDisposable);
    if (isAtEnd && isSilent && (scope.unit.isScript || variable.declared.kind === "object"))
      scope.skipped.add(statement);
    else if (isReturn(statement)) isAtEnd = true;
    else if (!["Procedure", "Class", "Label"].includes(statement.kind)) isAtEnd = false;
  }
}

function ownedLocals(scope: Scope, locals: Variable[]): Variable[] {
  const owners = locals.filter((variable) => isOwner(variable) && !variable.isReturned);
  for (const owner of scope.project.phase === Phase.Final ? owners : []) {
    scope.project.learn(owner, "isHoisted");
    scope.project.learn(owner, "readEarly");
  }
  return owners;
}

/** A public ByRef parameter that is assigned passes its value back to callers that are not in the project, too. */
function learnReferences({ project }: Scope, { node, home, parameters, isAccessor }: Procedure): void {
  const takesValue = node.kind === "Procedure" && (node.form === "let" || node.form === "set");
  for (const parameter of parameters) {
    const isByRef = !parameter.parameter?.byVal && !isAccessor && !(takesValue && parameter === parameters.at(-1));
    const isOpen = !home.unit.isScript && (node.visibility !== "private" || parameter.twins.length > 0);
    if (isByRef && isOpen && parameter.isWritten) project.learn(parameter, "isRef");
    for (const flag of ["isRef", "isMutated", "escapes", "exact"] as const) {
      if (parameter.twins.some((twin) => twin[flag])) project.learn(parameter, flag);
      if (parameter[flag]) for (const twin of parameter.twins) project.learn(twin, flag);
    }
  }
}

export interface ProcedureCode {
  /** Comments to stand before it. */
  notes: string;
  parameters: string;
  returns: string;
  body: string;
}

/** With `initializes`, it is the constructor, and assigns its class's fields before anything can read them. */
export function procedureCode(procedure: Procedure, initializes = false): ProcedureCode {
  const { node, home, result } = procedure;
  const scope = new Scope(home, procedure);
  const { project, unit } = scope;
  const statements = node.kind === "Procedure" ? node.body : [];
  const variables = [...procedure.locals.values(), ...(result ? [result] : [])].filter(
    ({ storage }) => storage === "local" || storage === "parameter",
  );
  for (const [index, variable] of variables.entries()) variable.bit = 1n << BigInt(project.sharedBits + index);
  if (result) result.id = unit.freeName("result");
  if (initializes) scope.initializes = bitsOf(home);
  scope.blocks.push(procedure);
  learnReferences(scope, procedure);
  skipFinalReleases(scope, statements, (key) =>
    procedure.locals.get(key)?.storage === "local" ? procedure.locals.get(key) : undefined,
  );

  const parameters = procedure.parameters.map((parameter) => parameterCode(scope, parameter)).join(", ");
  const locals = variables.filter((variable) => variable.storage === "local" && variable !== result);
  const owners = ownedLocals(scope, locals);
  const opening = lines(
    hoistedDeclarations(scope, locals),
    result && result.lastUsage.mentions > 0 && declaration(scope, result),
  );
  const code = lines(bodyCode(scope, statements), result && scope.facts.reachable && leave(scope));
  if (initializes)
    project.learnBits(project, "earlyBits", scope.initializes & ~meet(scope.exitFacts, scope.facts).assigned);
  const releases = owners.map(({ id }) => `${scope.quiet("dispose", id)};`).join("\n");
  const body = lines(opening, releases ? `try ${braces(code)} finally ${braces(releases)}` : code);
  return {
    notes: lines(...scope.notes),
    parameters,
    returns: result ? unit.typeCode(typeOf(result)) : "void",
    body: braces(body),
  };
}
