// Builds the symbols of a project from its declarations, before any statement is translated.
import type { Named, Statement, StatementOf, TypeReference, Variable as VariableNode } from "../parser/ast.js";
import { VBSyntaxError } from "../parser/syntax-error.js";
import { allStatements } from "../parser/walk.js";
import { LIBRARY_ENUMS } from "./constants.js";
import { libraryClass } from "./library.js";
import { PortError, sourceError } from "./sources.js";
import {
  Container,
  type EnumMember,
  type EnumType,
  Procedure,
  type RecordType,
  type Routine,
  Variable,
} from "./symbols.js";
import { capitalized, identifier, memberName } from "./text.js";
import { builtInType, classOf, LONG, listOf, type Type, VARIANT } from "./types.js";
import type { Project, Unit } from "./unit.js";

function containersOf(unit: Unit): Container[] {
  return [unit.module, ...[...unit.module.types.values()].filter((type) => type.kind === "container")];
}

export function findType(unit: Unit, key: string): Container | RecordType | EnumType | undefined {
  const own = unit.module.types.get(key);
  if (own || unit.isScript) return own;
  for (const { module } of unit.project.units) {
    if (module.isClass && module.name.toLowerCase() === key) return module;
    const type = module.types.get(key);
    if (type && type.kind !== "container" && type.isPublic) return type;
  }
  return undefined;
}

/** The type that a name stands for, unless it belongs to a library that is not here. */
export function namedType(unit: Unit, name: string): Type | undefined {
  const [key = "", qualifier] = name.toLowerCase().split(".").reverse();
  const library = libraryClass(name);
  const isForeign = unit.isScript ? key === "regexp" : qualifier && (library || qualifier === "adodb");
  const found = isForeign ? undefined : findType(unit, key);
  if (found?.kind === "container") return { kind: "object", class: found };
  if (found?.kind === "record") return { kind: "record", record: found };
  if (found || LIBRARY_ENUMS.has(key) || /^vb[a-z]+$/.test(key)) return LONG;
  return library ? { kind: "object", class: library } : builtInType(key);
}

function declaredType(
  unit: Unit,
  { key }: { key: string },
  reference: TypeReference | undefined,
  isArray = false,
): Type {
  const name = reference?.name ?? unit.options.letterTypes.get(key.charAt(0));
  const type = name === undefined ? VARIANT : (namedType(unit, name) ?? VARIANT);
  if (!isArray && !reference?.isArray) return type;
  return type.kind === "byte"
    ? { kind: "bytes" }
    : listOf(type.kind === "object" ? { ...type, orNothing: true } : type);
}

/** Sets of facts take a bit for each, so beyond this they would cost more than the code is worth. */
const MOST_VARIABLES = 20_000;

function register(variable: Variable, procedure?: Procedure): Variable {
  const { unit } = variable.home;
  const isShared = variable.storage === "module" || variable.storage === "field";
  variable.procedure = procedure;
  // VB keeps types and variables apart, as in `Dim Order As Order`.
  const hidesType =
    variable.id === unit.module.id
      ? unit.module.isClass
      : unit.module.types.get(variable.name.toLowerCase())?.id === variable.id;
  if (hidesType && variable.storage !== "field") variable.id += "_";
  if ((isShared && unit.project.sharedBits >= MOST_VARIABLES) || (procedure?.locals.size ?? 0) >= MOST_VARIABLES) {
    throw new PortError(`${unit.source.path}: more than ${MOST_VARIABLES} variables and constants in one scope`);
  }
  if (isShared) {
    variable.bit = 1n << BigInt(unit.project.sharedBits++);
    variable.home.variables.push(variable);
  }
  if (variable.storage !== "field") unit.taken.add(variable.id);
  unit.project.variables.push(variable);
  return variable;
}

function newVariable(home: Container, procedure: Procedure | undefined, { name }: Named, isStatic: boolean): Variable {
  const storage = home.isClass ? "field" : "module";
  if (!procedure) return new Variable(name, home.isClass ? memberName(name) : identifier(name), storage, home);
  if (!isStatic) return new Variable(name, identifier(name), "local", home);
  return new Variable(name, home.unit.freeName(identifier(`${procedure.id}_${name}`)), storage, home);
}

export function declareVariable(
  home: Container,
  procedure: Procedure | undefined,
  node: VariableNode,
  isStatic = false,
): Variable {
  const keepsValue = isStatic || (procedure?.node.kind === "Procedure" && procedure.node.isStatic);
  const variable = register(newVariable(home, procedure, node, keepsValue), procedure);
  variable.node = node;
  variable.declared = declaredType(home.unit, node, node.type, node.bounds !== undefined && !home.unit.isScript);
  (procedure?.locals ?? home.members).set(node.key, variable);
  return variable;
}

function declareData(home: Container, procedure: Procedure | undefined, statement: Statement): void {
  if (statement.kind === "Dim") {
    for (const node of statement.variables) {
      const isPublic = statement.visibility === "public" || (home.unit.isScript && statement.visibility === "default");
      declareVariable(home, procedure, node, statement.isStatic).isPublic = isPublic && !procedure;
    }
  } else if (statement.kind === "Const") {
    for (const node of statement.constants) {
      const variable = register(
        new Variable(node.name, identifier(node.name), procedure ? "local" : "module", home),
        procedure,
      );
      variable.constant = node;
      variable.isPublic = statement.visibility === "public";
      variable.declared = declaredType(home.unit, { key: "" }, node.type);
      (procedure?.locals ?? home.members).set(node.key, variable);
    }
  }
}

function declareProcedure(home: Container, node: StatementOf<"Procedure" | "Event">, id: string): Procedure {
  const procedure = new Procedure(node, id, home);
  for (const parameter of node.parameters) {
    const variable = register(new Variable(parameter.name, identifier(parameter.name), "parameter", home), procedure);
    variable.parameter = parameter;
    variable.declared = declaredType(home.unit, parameter, parameter.type, parameter.isArray);
    procedure.parameters.push(variable);
    procedure.locals.set(parameter.key, variable);
  }
  if (node.kind === "Event") return procedure;
  for (const statement of allStatements(node.body)) declareData(home, procedure, statement);
  if (node.form === "function" || node.form === "get") {
    procedure.result = new Variable(node.name, "result", "local", home);
    procedure.result.procedure = procedure;
    procedure.result.declared = declaredType(home.unit, node, node.type);
    home.unit.project.variables.push(procedure.result);
  }
  return procedure;
}

function declareRoutine(home: Container, node: StatementOf<"Procedure">): void {
  const routine = home.routine(node.key) ?? { kind: "routine", name: node.name, isPublic: false };
  const slot = node.form === "let" || node.form === "set" ? node.form : "get";
  const id = (home.isClass ? memberName : identifier)(routine.name);
  const procedure = declareProcedure(home, node, id);
  routine[slot] = procedure;
  routine.isPublic ||= node.visibility !== "private";
  home.members.set(node.key, routine);
  home.procedures.set(node, procedure);
  const memberId = attribute(node.body, "vb_usermemid");
  if (node.isDefault || memberId === 0) home.defaultMember = node.key;
  if (memberId === -4) home.enumerator = node.key;
}

/** A property becomes accessors where JavaScript has them, and otherwise `Name()` and `setName()`. */
function nameProperties(home: Container): void {
  const ids = new Set([...home.procedures.values(), ...home.variables].map(({ id }) => id));
  for (const routine of home.members.values()) {
    if (routine.kind !== "routine") continue;
    const parts = partsOf(routine);
    const takesNoIndex = ({ node }: Procedure): boolean =>
      node.kind === "Procedure" &&
      node.parameters.length === { get: 0, let: 1, set: 1, sub: -1, function: -1 }[node.form];
    const isAccessor = home.isClass && !(routine.let && routine.set) && parts.every(takesNoIndex);
    for (const part of parts) {
      part.isAccessor = isAccessor;
      const prefix = part === routine.let && routine.set ? "let" : "set";
      if (!isAccessor && part !== routine.get) part.id = home.unit.freeName(prefix + capitalized(part.id), ids);
      if (!home.isClass) home.unit.taken.add(part.id);
    }
  }
}

function attribute(body: readonly Statement[], key: string): number | boolean | undefined {
  const found = body.find((statement) => statement.kind === "Attribute" && statement.name.toLowerCase().endsWith(key));
  const value = found?.kind === "Attribute" ? found.values[0] : undefined;
  if (value?.kind === "Unary" && value.operand.kind === "Number") return -value.operand.value;
  return value?.kind === "Number" || value?.kind === "Boolean" ? value.value : undefined;
}

function declareTypes(unit: Unit): void {
  const { module: home, options } = unit;
  if (home.isClass) unit.taken.add(home.id);
  home.isPredeclared = unit.source.isForm || attribute(home.body, "vb_predeclaredid") === true;
  for (const statement of allStatements(home.body)) {
    if (statement.kind === "Option" && statement.name === "base") options.base = Number(statement.value) === 1 ? 1 : 0;
    if (statement.kind === "Option" && statement.name === "compare")
      options.comparesText = statement.value !== "binary";
    if (statement.kind === "DefType")
      for (const letter of statement.letters) options.letterTypes.set(letter, statement.type);
    if (statement.kind !== "Class" && statement.kind !== "Type" && statement.kind !== "Enum") continue;
    const isShared = home.body.some((other) => other.kind === "Procedure" && other.name === statement.name);
    const id = identifier(statement.name) + (isShared ? "_" : "");
    unit.taken.add(id);
    if (statement.kind === "Class") {
      home.types.set(statement.key, new Container(statement.name, id, true, unit, statement.body));
      continue;
    }
    const shared = { id, home, isPublic: statement.visibility !== "private" };
    if (statement.kind === "Enum")
      home.types.set(statement.key, declareEnum(statement, { ...shared, kind: "enum", members: new Map() }));
    else home.types.set(statement.key, { ...shared, kind: "record", fields: new Map(), isCopied: false });
  }
}

function declareEnum({ body }: StatementOf<"Enum">, owner: EnumType): EnumType {
  let previous: EnumMember | undefined;
  for (const node of body) {
    if (node.kind !== "EnumMember") continue;
    previous = { kind: "enumMember", id: memberName(node.name), node, owner, previous, isPublic: owner.isPublic };
    owner.members.set(node.key, previous);
    owner.home.members.set(node.key, previous);
  }
  return owner;
}

function declareFields(home: Container, { key, body }: StatementOf<"Type">): void {
  const record = home.types.get(key);
  if (record?.kind !== "record") return;
  for (const node of body.flatMap((field) => (field.kind === "Dim" ? field.variables : []))) {
    const field = new Variable(node.name, memberName(node.name), "field", home);
    field.node = node;
    field.declared = declaredType(home.unit, node, node.type, node.bounds !== undefined);
    field.isPublic = field.readEarly = true;
    record.fields.set(node.key, field);
    home.unit.project.variables.push(field);
  }
}

/** VB6 refuses these when it compiles; the parser has already done so for a script. */
function checkUnique(home: Container, statements: readonly Statement[], seen = new Set<string>()): void {
  for (const statement of allStatements(statements)) {
    const isProcedure = statement.kind === "Procedure";
    if (isProcedure) checkUnique(home, statement.body, new Set(statement.parameters.map(({ key }) => key)));
    const names =
      statement.kind === "Dim"
        ? statement.variables
        : statement.kind === "Const"
          ? statement.constants
          : isProcedure
            ? [statement]
            : [];
    const form = isProcedure && statement.form !== "sub" && statement.form !== "function" ? statement.form : undefined;
    for (const { key, name, line, column } of names) {
      const rivals = form ? [key, `${key} ${form}`] : [key, `${key} get`, `${key} let`, `${key} set`];
      if (rivals.some((rival) => seen.has(rival)))
        throw sourceError(home.unit.source.path, new VBSyntaxError(1041, { line, column }, name));
      seen.add(form ? `${key} ${form}` : key);
    }
  }
}

function declareMembers(home: Container): void {
  if (!home.unit.isScript) checkUnique(home, home.body);
  for (const { name, type } of home.unit.source.controls) {
    home.members.set(name.toLowerCase(), { kind: "foreign", what: `the control ${name} (${type})`, isPublic: true });
  }
  for (const statement of allStatements(home.body)) {
    declareData(home, undefined, statement);
    if (statement.kind === "Procedure") declareRoutine(home, statement);
    if (statement.kind === "Event")
      home.events.set(
        statement.key,
        declareProcedure(home, statement, statement.name === "error" ? "Error" : memberName(statement.name)),
      );
    if (statement.kind === "Type") declareFields(home, statement);
    if (statement.kind === "Declare") {
      const what = `${statement.name}, a function of the DLL ${statement.library}`;
      home.members.set(statement.key, { kind: "foreign", what, isPublic: statement.visibility !== "private" });
    }
    const implemented = statement.kind === "Implements" && findType(home.unit, statement.type.key.replace(/.*\./, ""));
    if (implemented && implemented.kind === "container") home.interfaces.push(implemented);
  }
}

/** `Private Sub IFoo_Bar` becomes the public `Bar`, and any other Bar of the class gives way. */
function exposeInterfaces(home: Container): void {
  for (const contract of home.interfaces) {
    for (const [key, wanted] of contract.members) {
      const routine = wanted.isPublic ? home.routine(`${contract.name.toLowerCase()}_${key}`) : undefined;
      if (!routine || (wanted.kind !== "routine" && wanted.kind !== "variable")) continue;
      const rival = home.members.get(key);
      for (const part of rival?.kind === "routine" ? partsOf(rival) : rival?.kind === "variable" ? [rival] : [])
        part.id += "_";
      for (const slot of ["get", "let", "set"] as const) {
        const [part, model] = [routine[slot], wanted.kind === "routine" ? wanted[slot] : undefined];
        if (!part) continue;
        part.id = memberName(wanted.name);
        part.isExposed = true;
        if (model) bindSignatures(model, part);
      }
    }
  }
}

/** Makes two procedures take their arguments alike, whatever is learned of either. */
function bindSignatures(model: Procedure, follower: Procedure): void {
  for (const [index, parameter] of follower.parameters.entries()) {
    const twin = model.parameters[index];
    twin?.twins.push(parameter);
    if (twin) parameter.twins.push(twin);
  }
}

function bindEventHandlers(home: Container): void {
  for (const { node, declared } of home.variables) {
    const source = node?.withEvents ? classOf(declared) : undefined;
    for (const [key, event] of source?.kind === "container" ? source.events : []) {
      const handler = home.routine(`${node?.key}_${key}`)?.get;
      if (handler) bindSignatures(event, handler);
    }
  }
}

function partsOf(routine: Routine): Procedure[] {
  return [routine.get, routine.let, routine.set].filter((part) => part !== undefined);
}

export function declareProject(project: Project): void {
  for (const unit of project.units) declareTypes(unit);
  for (const unit of project.units) {
    for (const container of containersOf(unit)) declareMembers(container);
    for (const [key, member] of unit.module.members) {
      const isGlobal = member.isPublic && (!unit.module.isClass || member.kind === "enumMember");
      if (isGlobal && !project.publicMembers.has(key)) project.publicMembers.set(key, member);
    }
  }
  for (const container of project.units.flatMap(containersOf)) {
    exposeInterfaces(container);
    nameProperties(container);
    bindEventHandlers(container);
  }
}
