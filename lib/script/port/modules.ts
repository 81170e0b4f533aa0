import type { Statement, StatementOf } from "../parser/ast.js";
import { allStatements } from "../parser/walk.js";
import { statedCodePage } from "../runtime/code-page.js";
import { isCode, layOut } from "./blocks.js";
import { classCode } from "./classes.js";
import { letValue } from "./convert.js";
import { declaration, hoistedDeclarations, noteUnknownType, variableNamed } from "./declarations.js";
import { bodyCode } from "./error-handling.js";
import { heading } from "./guards.js";
import { typeOf } from "./inference.js";
import { enumValue } from "./names.js";
import { procedureCode, skipFinalReleases } from "./procedures.js";
import { Scope } from "./scope.js";
import type { Procedure, RecordType } from "./symbols.js";
import { recordFunction } from "./symbols.js";
import { braces, comment, lines, quote } from "./text.js";
import type { Unit } from "./unit.js";
import { bitsOf, initialValue } from "./variables.js";

function enumCode(scope: Scope, { key, body }: StatementOf<"Enum">): string {
  const type = scope.container.types.get(key);
  if (type?.kind !== "enum") return "";
  const members = layOut(body, (node) => {
    const member = node.kind === "EnumMember" ? type.members.get(node.key) : undefined;
    const value = member && enumValue(member);
    if (!member || value !== undefined) return member ? `${member.id} = ${Number(value)},` : "";
    scope.unit.report("untranslated", node, `the value of ${member.id}`);
    return `${comment(` TODO(port): not translated: the value of ${member.id}`)}\n${member.id} = Number.NaN,`;
  });
  return `${type.isPublic ? "export " : ""}enum ${type.id} ${braces(members)}`;
}

function recordCode(scope: Scope, record: RecordType, body: readonly Statement[]): string {
  const { id, fields } = record;
  const exported = record.isPublic ? "export " : "";
  const members = layOut(body, (node) => {
    const field = node.kind === "Dim" ? fields.get(node.variables[0]?.key ?? "") : undefined;
    if (field) noteUnknownType(scope, field);
    return field ? `${field.id}: ${scope.unit.typeCode(typeOf(field))};` : "";
  });
  const blanks = [...fields.values()].map((field) => {
    return `${field.id}: ${heading(scope, field.node ?? { line: 1, column: 1 }, () => ({ code: initialValue(scope, field), type: field.declared })).code}`;
  });
  const copies = (record.isCopied ? [...fields.values()] : []).flatMap((field) => {
    const type = typeOf(field);
    const isDeep = ["record", "array", "bytes"].includes(type.kind);
    if (type.kind === "variant") return `${field.id}: ${scope.quiet("copy", `from.${field.id}`)}`;
    return isDeep ? `${field.id}: ${letValue(scope, { code: `from.${field.id}`, type }, type).code}` : [];
  });
  return [
    `${exported}interface ${id} ${braces(members)}`,
    `${exported}function ${recordFunction(record, "new")}(): ${id} ${braces(`return { ${blanks.join(", ")} };`)}`,
    ...(record.isCopied
      ? [
          `${exported}function ${recordFunction(record, "copy")}(from: ${id}): ${id} ${braces(`return { ${["...from", ...copies].join(", ")} };`)}`,
        ]
      : []),
  ].join("\n\n");
}

function functionCode(procedure: Procedure): string {
  const { home, id, node } = procedure;
  const { notes, parameters, returns, body } = procedureCode(procedure);
  const scope = new Scope(home, procedure);
  const statics = [...procedure.locals.values()]
    .filter(({ storage }) => storage === "module")
    .map((variable) => declaration(scope, variable));
  const exported = home.unit.isScript || node.visibility === "private" ? "" : "export ";
  return lines(...statics, notes, `${exported}function ${id}(${parameters}): ${returns} ${body}`);
}

function declareCode({ unit }: Scope, statement: StatementOf<"Declare">): string {
  const message = `${statement.name}, a function of the DLL ${statement.library}`;
  unit.report("untranslated", statement, message);
  return comment(` TODO(port): not translated: ${message}`);
}

/** Gathers statements with the comments just above them. */
function partition(
  statements: readonly Statement[],
  isTaken: (statement: Statement) => boolean,
): [taken: Statement[], left: Statement[]] {
  const taken = new Set<Statement>();
  let below: Statement | undefined;
  for (const statement of statements.toReversed()) {
    const describesBelow =
      statement.kind === "Comment" &&
      !statement.trailing &&
      below &&
      taken.has(below) &&
      below.line <= statement.endLine + 1;
    if (describesBelow || isTaken(statement)) taken.add(statement);
    below = statement;
  }
  for (const [index, statement] of statements.entries()) {
    const above = statements[index - 1];
    if (statement.kind === "Comment" && statement.trailing && above && taken.has(above)) taken.add(statement);
  }
  return [
    statements.filter((statement) => taken.has(statement)),
    statements.filter((statement) => !taken.has(statement)),
  ];
}

/** The comments that open a file, unless they describe the statement straight after them. */
function headerLength(body: readonly Statement[]): number {
  const isPreamble = ({ kind }: Statement): boolean => kind === "Comment" || kind === "Attribute" || kind === "Option";
  const first = body.findIndex((statement) => !isPreamble(statement));
  if (first < 0) return body.length;
  let length = first;
  while (body[length - 1]?.kind === "Comment" && body[length - 1]?.endLine === (body[length]?.line ?? 0) - 1) length--;
  return body.slice(0, length).some(({ kind }) => kind === "Comment") || body[first]?.kind === "Procedure"
    ? length
    : first;
}

function endingCode(scope: Scope): string {
  const { unit, project, container } = scope;
  const main = container.routine("main")?.get;
  if (!unit.isScript) {
    if (!main || container.isClass || !unit.source.mayStart || main.parameters.length > 0) return "";
    const test = `${unit.import("mqoa/vb", "App")}.EXEName === ${quote(unit.source.outputName)}`;
    return `// Starts when this file is run, and not when it is imported.\nif (${test}) ${braces(`${main.id}();`)}`;
  }
  // A script ends with its last line, even with a notification pending.
  return project.connectsEvents && scope.facts.reachable ? `${unit.import("mqoa/vb", "WScript")}.Quit();` : "";
}

/** The TypeScript for one file, not yet formatted. */
export function unitCode(unit: Unit): string {
  const { module: home, isScript, project } = unit;
  const scope = new Scope(home);
  const header = home.body.slice(0, headerLength(home.body));
  const isMember = (statement: Statement): boolean =>
    home.isClass
      ? !["Const", "Enum", "Type", "Declare"].includes(statement.kind) &&
        (isCode(statement) || statement.kind === "Comment")
      : statement.kind === "Class";
  const rest = home.body.slice(header.length);
  const [members, statements] = home.isClass
    ? partition(rest, (statement) => !isMember(statement)).reverse()
    : partition(rest, isMember);

  // Procedures are translated after the top-level code, which decides what they can count on.
  const later: (() => string)[] = [];
  const nested: Statement[] = [];
  const deferred = (statement: Statement): string => {
    const [procedure, type] = [
      home.procedures.get(statement),
      "key" in statement ? home.types.get(statement.key) : undefined,
    ];
    if (procedure && home.routine(procedure.node.key)?.get !== procedure && isScript)
      return comment(` ${procedure.id} is defined again further down.`);
    if (procedure) return `\0${later.push(() => functionCode(procedure)) - 1}\0`;
    return statement.kind === "Class" && type?.kind === "container"
      ? `\0${later.push(() => classCode(type, type.body)) - 1}\0`
      : "";
  };
  scope.declarationCode = (statement) => {
    const record = statement.kind === "Type" ? home.types.get(statement.key) : undefined;
    if (statement.kind === "Type" && record?.kind === "record") return recordCode(scope, record, statement.body);
    if (statement.kind === "Enum") return enumCode(scope, statement);
    if (statement.kind === "Declare") return declareCode(scope, statement);
    if (scope.blocks.length > 1) nested.push(statement);
    return scope.blocks.length > 1 ? "" : deferred(statement);
  };
  scope.blocks.push(home);
  scope.initializes = isScript
    ? bitsOf(home)
    : home.variables.reduce((bits, { constant, bit }) => (constant ? bits | bit : bits), 0n);
  if (isScript) skipFinalReleases(scope, home.body, (key) => variableNamed(scope, key));
  else if (!home.isClass) project.learnBits(project, "earlyBits", bitsOf(home) & ~scope.initializes);

  const hoisted = hoistedDeclarations(
    scope,
    home.variables.filter(({ procedure, storage }) => !procedure && storage === "module"),
  );
  const code = bodyCode(scope, statements ?? []);
  const ending = endingCode(scope);
  const classes = home.isClass ? classCode(home, members ?? []) : layOut(members ?? [], deferred);
  const parts = home.isClass
    ? [hoisted, code, classes]
    : [layOut(allStatements(nested), deferred), classes, hoisted, code, ending];
  const codePage = statedCodePage();
  const body = [codePage && `${scope.quiet("useCodePage", quote(codePage))};`, lines(...scope.notes), ...parts]
    .filter(Boolean)
    .join("\n\n")
    .replace(/\0(\d+)\0/g, (_, index) => later[Number(index)]?.() ?? "");
  // A file with no import or export would share its names with every other.
  const imports = unit.importLines() || (/^export /m.test(body) ? "" : "export {};");
  return [layOut(header, () => ""), imports, body].filter(Boolean).join("\n\n");
}
