import type { Position, Statement, StatementOf } from "./ast.js";
import { VBSyntaxError } from "./syntax-error.js";
import { innerBlocks } from "./walk.js";

type Names = Map<string, string>;

function declare(names: Names, { key, line, column }: Position & { key: string }, role: string): void {
  const earlier = names.get(key);
  // A script may define a procedure twice, and the last one counts.
  if (earlier && !(earlier === "procedure" && role === earlier)) throw new VBSyntaxError(1041, { line, column });
  names.set(key, role);
}

/** Refuses what VBScript refuses before it runs: a name declared twice in one scope, and ill-formed classes. */
export function checkDeclarations(body: Statement[], names: Names = new Map()): void {
  for (const statement of body) {
    if (statement.kind === "Dim") {
      for (const variable of statement.variables) declare(names, variable, "variable");
    } else if (statement.kind === "Const") {
      for (const constant of statement.constants) declare(names, constant, "constant");
    } else if (statement.kind === "Procedure") {
      declare(names, statement, "procedure");
      checkProcedure(statement);
    } else if (statement.kind === "Class") {
      declare(names, statement, "class");
      checkClass(statement);
    } else {
      for (const block of innerBlocks(statement)) checkDeclarations(block, names);
    }
  }
}

function checkProcedure(procedure: StatementOf<"Procedure">): void {
  const names: Names = new Map(procedure.form === "function" ? [[procedure.key, "result"]] : []);
  for (const parameter of procedure.parameters) declare(names, parameter, "parameter");
  checkDeclarations(procedure.body, names);
}

function checkClass({ body }: StatementOf<"Class">): void {
  const names: Names = new Map();
  const properties = new Map<string, { forms: Set<string>; indexCount: number }>();
  let hasDefault = false;
  for (const member of body) {
    if (member.kind === "Dim") checkDeclarations([member], names);
    if (member.kind !== "Procedure") continue;
    const { key, form, parameters } = member;
    checkProcedure(member);
    if (member.isDefault && hasDefault) throw new VBSyntaxError(1052, member);
    hasDefault ||= member.isDefault;
    if (/^class_(initialize|terminate)$/.test(key) && parameters.length > 0) throw new VBSyntaxError(1053, member);
    if (form === "sub" || form === "function") {
      declare(names, member, "method");
      continue;
    }
    const indexCount = parameters.length - (form === "get" ? 0 : 1);
    if (indexCount < 0) throw new VBSyntaxError(1054, member);
    const property = properties.get(key) ?? { forms: new Set(), indexCount };
    if (property.forms.size === 0 || property.forms.has(form)) declare(names, member, "property");
    if (property.indexCount !== indexCount) throw new VBSyntaxError(1051, member);
    property.forms.add(form);
    properties.set(key, property);
  }
}
