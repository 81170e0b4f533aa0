import type { Statement } from "../parser/ast.js";
import { layOut } from "./blocks.js";
import { libraryHandlers, noteLateCallee } from "./creation.js";
import { declarator, isNeverAssigned, noteUnknownType } from "./declarations.js";
import { isOwner } from "./inference.js";
import { lateBinding } from "./late-binding.js";
import { parameterType, procedureCode } from "./procedures.js";
import { Scope } from "./scope.js";
import type { Container, Procedure, Variable } from "./symbols.js";
import { braces, lines } from "./text.js";
import { classOf } from "./types.js";
import { bitsOf, listenersName } from "./variables.js";

function handlersCode(scope: Scope, variable: Variable): string | undefined {
  const { container } = scope;
  const source = variable.node?.withEvents ? classOf(variable.declared) : undefined;
  if (source?.kind !== "container") return source && libraryHandlers(container, source, `${variable.name}_`);
  const handlers = [...source.events].flatMap(([key, event]) => {
    const handler = container.routine(`${variable.name.toLowerCase()}_${key}`)?.get;
    if (handler) noteLateCallee(scope, handler);
    return handler ? `${event.id}: this.${handler.id}.bind(this)` : [];
  });
  return braces(handlers.join(",\n"));
}

function fieldCode(scope: Scope, variable: Variable): string {
  scope.notes = [];
  noteUnknownType(scope, variable);
  const handlers = handlersCode(scope, variable);
  if (variable.node?.withEvents && !handlers)
    scope.notes.push(scope.review(variable.node, `the events of ${variable.name} are not connected`));
  const code = `${variable.isPublic ? "" : "private "}${isNeverAssigned(variable) ? "readonly " : ""}${declarator(scope, variable)};`;
  const listeners =
    handlers &&
    `${variable.isPublic ? "" : "private "}readonly ${listenersName(variable)} = new ${scope.unit.import("mqoa/vb", "Listeners")}(${handlers});`;
  return lines(...scope.notes, listeners, code);
}

function isFormEvent({ node, home }: Procedure): boolean {
  const [owner = "", event] = node.key.split(/_(?=[^_]+$)/);
  const isWired =
    event !== undefined && (/^(form|mdiform|usercontrol)$/.test(owner) || home.members.get(owner)?.kind === "foreign");
  return home.unit.source.isForm && isWired;
}

function methodCode(scope: Scope, procedure: Procedure): string {
  const { node, id, home, isAccessor } = procedure;
  const isConstructor = node.key === "class_initialize" && !procedure.isCalled;
  const { notes, parameters, returns, body } = procedureCode(procedure, isConstructor);
  const statics = [...procedure.locals.values()]
    .filter(({ storage }) => storage === "field")
    .map((field) => fieldCode(scope, field));
  const isPublic = home.routine(node.key)?.isPublic || procedure.isExposed || isFormEvent(procedure);
  let code = `${isPublic ? "" : "private "}${id}(${parameters}): ${returns} ${body}`;
  if (isAccessor)
    code = `${isPublic ? "" : "private "}${procedure.result ? `get ${id}(): ${returns}` : `set ${id}(${parameters})`} ${body}`;
  const construction = (block: string): string =>
    `constructor() ${home.events.size > 0 ? block.replace("{", "{\nsuper();") : block}`;
  if (node.key === "class_initialize")
    code = isConstructor ? construction(body) : `${construction(braces(`this.${id}();`))}\n\n${code}`;
  return lines(...statics, notes, code);
}

function disposeCode(scope: Scope): string {
  const { container, project } = scope;
  const terminate = container.routine("class_terminate")?.get;
  const owned = container.variables.filter((variable) => variable.storage === "field" && isOwner(variable));
  if (terminate || owned.length > 0) project.learn(container, "isDisposable");
  if (!container.isDisposable) return "";
  const isShared = container.leaksSelf || (project.lastUnowned.get(container) ?? 0) > 0;
  const note =
    terminate &&
    isShared &&
    scope.review(
      terminate.node,
      "some of these objects are shared, so Class_Terminate runs only where you dispose of them",
    );
  const steps = lines(
    terminate && `this.${terminate.id}();`,
    ...owned.map(({ id }) => `${scope.quiet("dispose", `this.${id}`)};`),
  );
  return lines(note, `[Symbol.dispose](): void ${braces(steps)}`);
}

function heritage(scope: Scope): string {
  const { container, unit } = scope;
  const events = [...container.events.values()].map(({ id, parameters }) => {
    return `${id}: [${parameters.map((parameter) => `${parameter.id}: ${parameterType(scope, parameter)}`).join(", ")}]`;
  });
  const contracts = container.interfaces.map((contract) => unit.typeCode({ kind: "object", class: contract }));
  const base =
    events.length > 0 ? ` extends ${unit.import("node:events", "EventEmitter")}<${braces(events.join(";\n"))}>` : "";
  return contracts.length > 0 ? `${base} implements ${contracts.join(", ")}` : base;
}

function extras(scope: Scope): string[] {
  const { container } = scope;
  const { id } = container;
  const enumerator = container.routine(container.enumerator ?? "")?.get;
  const items = enumerator && scope.quiet("each", `this.${enumerator.id}${enumerator.isAccessor ? "" : "()"}`);
  return [
    disposeCode(scope),
    items ? `*[Symbol.iterator]() ${braces(`yield* ${items};`)}` : "",
    container.usesPredeclared
      ? `static #predeclared: ${id} | undefined;\n\n/** The instance that VB makes under the class's own name. */\nstatic get predeclared(): ${id} ${braces(`${id}.#predeclared ??= new ${id}();\nreturn ${id}.#predeclared;`)}`
      : "",
  ];
}

/** `members` are the statements of its body that declare fields and procedures, and their comments. */
export function classCode(container: Container, members: readonly Statement[]): string {
  const scope = new Scope(container);
  if (container.routine("class_initialize")?.get?.isCalled ?? true)
    scope.project.learnBits(scope.project, "earlyBits", bitsOf(container));
  const body = layOut(members, (statement) => {
    const procedure = container.procedures.get(statement);
    const note =
      procedure &&
      isFormEvent(procedure) &&
      scope.review(statement, `nothing calls ${procedure.id} now that the form is gone`);
    if (procedure) return lines(note, methodCode(scope, procedure));
    if (
      statement.kind === "Implements" &&
      !container.interfaces.some(({ name }) => statement.type.key.endsWith(name.toLowerCase()))
    ) {
      return scope.review(
        statement,
        `${statement.type.name} is not among the ported classes, so nothing calls its members here`,
      );
    }
    const fields = statement.kind === "Dim" ? statement.variables.map(({ key }) => container.members.get(key)) : [];
    return lines(...fields.map((field) => field?.kind === "variable" && fieldCode(scope, field)));
  });
  const inside = [body, ...extras(scope)].filter(Boolean).join("\n\n");
  const code = `${container.unit.isScript ? "" : "export "}class ${container.id}${heritage(scope)} ${braces(inside)}`;
  return [code, lateBinding(scope)].filter(Boolean).join("\n\n");
}
