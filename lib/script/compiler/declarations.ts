// Compiles whole programs, procedures and classes: what they declare, and the frame around their statements.
import type { Statement, StatementOf, Variable } from "../parser/ast.js";
import { allStatements } from "../parser/walk.js";
import { ExpressionCompiler, quoted } from "./expressions.js";
import { type Binding, Scope } from "./scope.js";
import { StatementCompiler } from "./statements.js";

function initialValue(scope: Scope, { bounds }: Variable): string {
  const expressions = new ExpressionCompiler(scope);
  return bounds ? `declareArray(${bounds.map(({ upper }) => expressions.value(upper))})` : "undefined";
}

/** ReDim declares its variable, unless something else has. */
function redimmed(scope: Scope, statements: Statement[]): string[] {
  const targets = statements.flatMap((node) => (node.kind === "ReDim" ? node.arrays.map(({ target }) => target) : []));
  return [
    ...new Set(targets.flatMap((target) => (target.kind === "Name" && !scope.find(target.key) ? [target.key] : []))),
  ];
}

/** Wraps compiled statements so that errors get their place, and `cleanUp` runs however they end. */
function framed(scope: Scope, body: Statement[], statements: Statement[], cleanUp: () => string): string {
  const mayResume = statements.some((node) => node.kind === "OnError" && node.action === "resumeNext");
  const code = new StatementCompiler(scope, mayResume).block(body);
  const { file } = scope.unit;
  const locate = file === null ? "" : `catch (error) { throw located(error, ${quoted(file)}, at); }`;
  return `const base = unreferenced.length; let at = 0, holds = false, resuming = false;
    try { body: {\n${code} } } ${locate} finally { ${cleanUp()} }\n`;
}

function procedureCode(outer: Scope, node: StatementOf<"Procedure">): string {
  const { unit } = outer;
  const scope = new Scope(unit, outer, null);
  const statements = allStatements(node.body);
  const setUp: string[] = [];
  const releases: string[] = [];
  const declare = (key: string, reference: string, isOwn = (_cell: string) => "true") => {
    const cell = unit.fresh(key);
    scope.bindings.set(key, { kind: "variable", cell });
    setUp.push(`const ${cell} = ${reference};`);
    releases.push(`if (${isOwn(cell)}) release(${cell}.value);`);
    return cell;
  };

  const result = node.form === "function" || node.form === "get" ? unit.fresh("result") : undefined;
  if (result) scope.bindings.set(node.key, { kind: "result", cell: result, outer: outer.lookup(node.key, node.name) });
  const parameters = node.parameters.map(({ key, byVal }) => {
    const argument = unit.fresh(key);
    declare(key, `${byVal ? "byValue" : "byReference"}(${argument})`, (cell) => `${cell} !== ${argument}`);
    return argument;
  });
  for (const statement of statements) {
    if (statement.kind === "Dim") {
      for (const variable of statement.variables) declare(variable.key, `new Cell(${initialValue(scope, variable)})`);
    } else if (statement.kind === "Const") {
      for (const { key, value } of statement.constants) {
        scope.bindings.set(key, { kind: "constant", code: new ExpressionCompiler(scope).value(value) });
      }
    }
  }
  for (const key of redimmed(scope, statements)) declare(key, "new Cell()");

  const body = framed(scope, node.body, statements, () => {
    const undeclared = scope.usesFrame
      ? ["frame.leave();"]
      : [...scope.undeclared.values()].map((slot) => `release(${slot}.value);`);
    // The result and Me outlive the sweep: the caller's statement is still using them.
    const last = [result && `release(${result}.value);`, scope.inClass && "release(this);"].filter(Boolean);
    return [...releases, ...undeclared, "if (unreferenced.length > base) sweep(base);", ...last].join(" ");
  });
  if (result) setUp.push(`const ${result} = new Cell();`);
  for (const slot of scope.undeclared.values()) setUp.push(`const ${slot} = new Slot();`);
  if (scope.usesFrame) setUp.push(`const frame = ${frameCode(scope, outer)};`);
  if (scope.inClass) setUp.push("this.references++;");
  return `function ${unit.fresh(node.key)}(${parameters}) {
    if (arguments.length !== ${parameters.length}) fail(450, ${quoted(node.name)});
    ${setUp.join("\n")}\n${body}${result ? `return ${result}.value;` : ""} }`;
}

/** Hands a procedure's variables to Execute and Eval. */
function frameCode(scope: Scope, outer: Scope): string {
  const references = [...scope.bindings].flatMap(([key, binding]) => {
    if (binding.kind === "constant") return [`[${quoted(key)}, constantSlot(${binding.code})]`];
    return "cell" in binding ? [`[${quoted(key)}, lent(${binding.cell})]`] : [];
  });
  for (const [key, slot] of scope.undeclared) references.push(`[${quoted(key)}, ${slot}]`);
  return `new Frame([${references}], ${scope.unit.external(outer.inClass ? outer.bindings : undefined, "members")})`;
}

function classCode(outer: Scope, node: StatementOf<"Class">): string {
  const scope = new Scope(outer.unit, outer, null, true);
  const fields = node.body.flatMap((member) =>
    member.kind === "Dim"
      ? member.variables.map((variable) => ({ variable, isPublic: member.visibility !== "private" }))
      : [],
  );
  const methods = node.body.filter((member) => member.kind === "Procedure");
  for (const [index, { variable }] of fields.entries()) {
    scope.bindings.set(variable.key, { kind: "variable", cell: `this.fields[${index}]` });
  }
  for (const { key } of methods) scope.bindings.set(key, { kind: "method", key } satisfies Binding);
  const fieldList = fields.map(({ variable, isPublic }) => {
    const initial = variable.bounds ? `() => ${initialValue(scope, variable)}` : "undefined";
    return `{ key: ${quoted(variable.key)}, isPublic: ${isPublic}, initial: ${initial} }`;
  });
  const methodList = methods.map((method) => {
    const { key, form, isDefault, visibility } = method;
    const traits = {
      key,
      isDefault,
      isProperty: form !== "sub" && form !== "function",
      isPublic: visibility !== "private",
      access: form === "let" || form === "set" ? form : "get",
    };
    return `{ ...${quoted(traits)}, code: ${procedureCode(scope, method)} }`;
  });
  return `defineClass({ name: ${quoted(node.name)}, fields: [${fieldList}], methods: [${methodList}] })`;
}

/**
 * Code that makes a program's declarations and returns the function that runs its statements. Its variables go into
 * the scope's namespace, and its procedures and classes are global.
 */
export function programCode(scope: Scope, globalScope: Scope, body: Statement[]): string {
  const statements = allStatements(body);
  const globalSlot = (key: string) => globalScope.ownSlot(key);
  const setUp: string[] = [];
  const declare = (key: string, value: string) => {
    if (scope.namespace?.isLent(key)) return;
    scope.bindings.set(key, { kind: "variable", cell: scope.ownSlot(key) });
    setUp.push(`${scope.ownSlot(key)}.declareVariable(${value});`);
  };
  for (const node of statements) {
    if (node.kind === "Dim") {
      for (const variable of node.variables) declare(variable.key, initialValue(scope, variable));
    } else if (node.kind === "Const") {
      for (const { key, name, value } of node.constants) {
        const code = new ExpressionCompiler(scope).value(value);
        scope.bindings.set(key, { kind: "constant", code });
        setUp.push(`${scope.ownSlot(key)}.declareConstant(${code}, ${quoted(name)});`);
      }
    } else if (node.kind === "Procedure") {
      globalScope.bindings.set(node.key, { kind: "procedure", code: `${globalSlot(node.key)}.procedure` });
    }
  }
  for (const key of redimmed(scope, statements)) declare(key, "undefined");
  for (const node of statements) {
    if (node.kind !== "Procedure" && node.kind !== "Class") continue;
    const code = node.kind === "Class" ? classCode(globalScope, node) : procedureCode(globalScope, node);
    setUp.push(
      `${globalSlot(node.key)}.declareCode(${quoted(node.kind.toLowerCase())}, ${code}, ${quoted(node.name)});`,
    );
  }
  // The parentheses make V8 compile the function at once, rather than read it twice.
  return `${setUp.join("\n")}\nreturn (function () { ${framed(scope, body, statements, () => "")} }).bind(this);`;
}
