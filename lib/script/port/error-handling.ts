// On Error and jumps. The usual shapes become try/catch and labelled blocks; any other runs through a Flow object.
import type { Statement, StatementOf } from "../parser/ast.js";
import { allStatements, innerBlocks } from "../parser/walk.js";
import { block, breakable, breakTo, isCode, isReturn, labelId, MOST_LABELS, sequence } from "./blocks.js";
import { recordingWrites } from "./branches.js";
import { convert } from "./convert.js";
import { translate } from "./expressions.js";
import { typeOf } from "./inference.js";
import { meet, NO_FACTS, type Scope, UNREACHABLE, Untranslatable } from "./scope.js";
import { braces, lines, quote } from "./text.js";
import { LONG } from "./types.js";
import { blank, variablePlace } from "./variables.js";

/** Clears Err where VB does, unless no code could tell. */
function clearErr(scope: Scope): string {
  return scope.project.readsErrOutsideHandlers || scope.inHandler
    ? `${scope.unit.import("mqoa/vb", "Err")}.Clear();`
    : "";
}

const leaveHandler = (scope: Scope): string =>
  scope.inHandler && scope.project.readsErrOutsideHandlers ? clearErr(scope) : "";

function resultCode(scope: Scope): string {
  const result = scope.procedure?.result;
  if (!result) return "";
  if (result.lastUsage.assignments > 0 || result.lastUsage.mentions > 0)
    return variablePlace(scope, result).read(false).code;
  scope.project.learn(result, "readEarly");
  return blank(scope, typeOf(result));
}

/** Returns from the procedure, with `value` or else with what its name holds. */
export function leave(scope: Scope, value?: string): string {
  const code = scope.sections
    ? `return ${scope.flow}.exit();`
    : lines(leaveHandler(scope), `return ${value ?? resultCode(scope)};`);
  scope.exitFacts = meet(scope.exitFacts, scope.facts);
  scope.facts = UNREACHABLE;
  return code;
}

export function onErrorCode(scope: Scope, { action, label }: StatementOf<"OnError">): string {
  if (scope.flow) {
    const calls = {
      resumeNext: "onErrorResumeNext()",
      off: "onErrorGoTo0()",
      reset: "leaveHandler()",
      goto: `onErrorGoTo(${section(scope, action === "goto" ? label : "")})`,
    };
    return `${scope.flow}.${calls[action]};`;
  }
  // VB traps no error while it is handling one.
  scope.resumesNext = action === "resumeNext" && !scope.inHandler;
  return scope.procedure || scope.hazards > 0 || scope.targets.length > 0 ? clearErr(scope) : "";
}

function section(scope: Scope, key: string): string {
  const name = scope.sections?.get(key);
  if (key && !name) throw new Untranslatable(`a jump to ${key}, which is inside another block`);
  return quote(name ?? "");
}

export function jumpCode(
  scope: Scope,
  statement: StatementOf<"GoTo" | "GoSub" | "OnGoTo" | "Return" | "Resume">,
): string {
  const { flow } = scope;
  const target = "label" in statement && scope.targets.findLast(({ key }) => key === statement.label);
  if (target) return lines(statement.kind === "Resume" && leaveHandler(scope), breakTo(scope, target));
  if (!scope.sections) throw new Untranslatable("a jump backwards or into a block");
  if (statement.kind === "GoSub") return `${flow}.goSub(${section(scope, statement.label)});`;
  if (statement.kind === "OnGoTo") {
    const jump = (key: string): string =>
      statement.isGoSub ? `${flow}.goSub(${section(scope, key)}); break;` : `return ${section(scope, key)};`;
    const cases = statement.labels.map((key, index) => `case ${index + 1}: ${jump(key)}`);
    return `switch (Number(${convert(scope, translate(scope, statement.selector), LONG)})) ${braces(cases.join("\n"))}`;
  }
  let code = `${flow}.returnFromGoSub()`;
  if (statement.kind === "GoTo") code = section(scope, statement.label);
  if (statement.kind === "Resume") {
    code =
      statement.label === "next"
        ? `${flow}.resumeNext()`
        : `${flow}.resume(${statement.label && section(scope, statement.label)})`;
  }
  scope.facts = UNREACHABLE;
  return `return ${code};`;
}

function labelsUsedBy(statement: Statement): string[] {
  if (statement.kind === "OnGoTo") return statement.labels;
  return "label" in statement && statement.label !== "" && statement.label !== "next" ? [statement.label] : [];
}

function endsInJump(statements: readonly Statement[]): boolean {
  const last = statements.findLast(isCode);
  return isReturn(last) || last?.kind === "GoTo" || last?.kind === "Resume";
}

/** Whether Resume Next is on after these statements, or undefined if that depends on the path taken. */
function modeAfter(statements: readonly Statement[], initial: boolean): boolean | undefined {
  let mode = initial;
  for (const statement of statements) {
    if (statement.kind === "OnError") mode = statement.action === "resumeNext";
    for (const inner of innerBlocks(statement)) {
      const after = modeAfter(inner, mode);
      const escapes =
        after !== mode &&
        allStatements(inner).some((one) => one.kind === "GoTo" || (one.kind === "Exit" && !isReturn(one)));
      if (
        after === undefined ||
        escapes ||
        (after !== mode && (statement.kind === "With" || !isReturn(inner.findLast(isCode))))
      )
        return undefined;
    }
  }
  return mode;
}

/** Whether every GoTo here goes forward to a label of its own block or of one around it, or to one of `outer`. */
function jumpsForward(statements: readonly Statement[], outer: readonly string[], used: ReadonlySet<string>): boolean {
  const ahead = [...outer];
  for (const statement of statements.toReversed()) {
    if (statement.kind === "Label" && used.has(statement.key) && ahead.push(statement.key) > MOST_LABELS) return false;
    if (statement.kind === "GoTo" && !ahead.includes(statement.label)) return false;
    if (["GoSub", "OnGoTo", "Return"].includes(statement.kind)) return false;
    if (!innerBlocks(statement).every((inner) => jumpsForward(inner, ahead, used))) return false;
  }
  return true;
}

/** A procedure with one handler, cut into the parts of a try statement. */
interface TryShape {
  before: Statement[];
  onError: StatementOf<"OnError">;
  body: Statement[];
  handler: Statement[];
  /** The label that the body and the handler can both go on to, and the code from there. */
  exit: StatementOf<"Label"> | undefined;
  after: Statement[];
  handlerReturns: boolean;
}

function tryShape(statements: Statement[], used: ReadonlySet<string>): TryShape | undefined {
  const start = statements.findIndex((statement) => statement.kind === "OnError" && statement.action === "goto");
  const onError = statements[start];
  const labelAt = (key: string | undefined): number =>
    statements.findIndex((statement) => statement.kind === "Label" && statement.key === key);
  const handlerAt = onError?.kind === "OnError" ? labelAt(onError.label) : -1;
  if (onError?.kind !== "OnError" || handlerAt < start) return undefined;
  const fallsIn = !endsInJump(statements.slice(start, handlerAt));
  const [exitKey] = allStatements(statements.slice(handlerAt)).flatMap((one) =>
    one.kind === "Resume" || one.kind === "GoTo" ? one.label : [],
  );
  const jumpedOver = statements.slice(start, handlerAt).findLast(isCode);
  const exitAt = fallsIn ? handlerAt : labelAt(exitKey ?? (jumpedOver?.kind === "GoTo" ? jumpedOver.label : undefined));
  const exit = statements[exitAt];
  if (exit && exitAt < start) return undefined;
  const isExitFirst = exit !== undefined && exitAt < handlerAt;
  const body = statements.slice(start + 1, isExitFirst ? exitAt : handlerAt);
  const handler = fallsIn ? [] : statements.slice(handlerAt + 1, exit && !isExitFirst ? exitAt : undefined);
  const after = exit ? statements.slice(exitAt + 1, isExitFirst ? handlerAt : undefined) : [];
  const before = statements.slice(0, start);
  const exitKeys = exit?.kind === "Label" ? [exit.key] : [];

  const lastCode = body.filter((one) => isCode(one) && !isReturn(one)).at(-1);
  const isPlain = (part: Statement[], allowed: (one: StatementOf<"OnError">) => boolean, labels: string[]): boolean =>
    jumpsForward(part, labels, used) &&
    modeAfter(part, false) !== undefined &&
    allStatements(part).every(
      (one) =>
        (one.kind !== "OnError" || allowed(one)) &&
        (one.kind !== "Resume" || (part === handler && labels.includes(one.label))),
    );
  const noHandler = ({ action }: StatementOf<"OnError">): boolean => action === "resumeNext" || action === "off";
  // Without Resume the handler is still active after it, and On Error there would mean nothing.
  const staysActive =
    fallsIn || allStatements(handler).some(({ kind }) => kind === "GoTo") || (!isExitFirst && !endsInJump(handler));
  const fits =
    isPlain(before, noHandler, []) &&
    isPlain(
      body,
      (one) => one.action === "resumeNext" || one.label === onError.label || (one.action === "off" && one === lastCode),
      exitKeys,
    ) &&
    isPlain(handler, noHandler, exitKeys) &&
    isPlain(after, (one) => noHandler(one) && !staysActive, []);
  return fits
    ? {
        before,
        onError,
        body,
        handler,
        exit: exit?.kind === "Label" ? exit : undefined,
        after,
        handlerReturns: isExitFirst,
      }
    : undefined;
}

/** Leaves out a last jump that goes where the code would go anyway. */
function skipLastJump(scope: Scope, statements: readonly Statement[], exit: TryShape["exit"]): boolean {
  const last = statements.findLast(isCode);
  const isIdle =
    last && (exit ? "label" in last && last.kind !== "OnError" && last.label === exit.key : isReturn(last));
  if (isIdle) scope.skipped.add(last);
  return Boolean(isIdle);
}

function tryCode(scope: Scope, { before, onError, body, handler, exit, after, handlerReturns }: TryShape): string {
  const opening = lines(sequence(scope, [...before, onError]));
  const err = scope.unit.import("mqoa/vb", "Err");
  skipLastJump(scope, body, exit);
  const handlerGoesOn = skipLastJump(scope, handler, exit);
  const resumes = handler.findLast(isCode)?.kind === "Resume" || !exit;
  const statement = (): string => {
    const entry = scope.facts;
    let assignedInBody = 0n;
    const tried = recordingWrites(scope, onError, (writes) => {
      assignedInBody = writes;
      return block(scope, body, !exit);
    });
    const afterBody = scope.facts;
    scope.facts = { ...entry, filled: entry.filled & ~assignedInBody, narrowed: entry.narrowed & ~assignedInBody };
    scope.resumesNext = false;
    scope.inHandler = true;
    const name = scope.unit.freeName("error");
    const handled = block(scope, handler, !exit || (handlerReturns && !handlerGoesOn));
    const ending = !scope.facts.reachable
      ? ""
      : handlerReturns && !handlerGoesOn
        ? leave(scope)
        : resumes
          ? leaveHandler(scope)
          : "";
    scope.inHandler = false;
    scope.facts = meet(afterBody, scope.facts);
    return `try ${braces(tried)} catch (${name}) ${braces(lines(`${err}.capture(${name});`, handled, ending))}`;
  };
  if (!exit) return lines(opening, statement());
  const code = breakable(scope, { kind: "label", label: labelId(exit.name), key: exit.key }, statement);
  const { hazards } = scope;
  if (isReturn(after.findLast(isCode))) skipLastJump(scope, after, undefined);
  const rest = sequence(scope, after, true);
  const isStillTrapped =
    scope.hazards > hazards && after.find(isCode)?.kind !== "OnError" && body.findLast(isCode)?.kind !== "OnError";
  return lines(
    opening,
    code,
    isStillTrapped && scope.review(exit, `an error from here on goes to the caller; VB went back to ${onError.label}`),
    rest,
  );
}

function sectionsCode(scope: Scope, statements: Statement[], used: ReadonlySet<string>): string {
  const starts = statements.flatMap((statement, index) =>
    statement.kind === "Label" && used.has(statement.key) ? [{ ...statement, index }] : [],
  );
  scope.sections = new Map(starts.map(({ key, name }) => [key, labelId(name)]));
  const codes = [{ name: scope.sections.has("start") ? "_start" : "start", index: -1 }, ...starts].map(
    ({ name, index }, position) => {
      scope.facts = NO_FACTS;
      return `${labelId(name)}: () => ${braces(block(scope, statements.slice(index + 1, starts[position]?.index)))}`;
    },
  );
  scope.sections = undefined;
  scope.facts = NO_FACTS;
  return `${scope.flow}.run(${braces(codes.join(",\n"))});`;
}

/** The body of a procedure or a script. */
export function bodyCode(scope: Scope, statements: Statement[]): string {
  const all = allStatements(statements);
  const used = new Set(all.flatMap(labelsUsedBy));
  scope.jumpedTo = new Set(all.flatMap((statement) => (statement.kind === "GoTo" ? statement.label : [])));
  const hasHandler = all.some(
    (one) => one.kind === "Resume" || (one.kind === "OnError" && (one.action === "goto" || one.action === "reset")),
  );
  const shape = hasHandler ? tryShape(statements, used) : undefined;
  if (shape) return tryCode(scope, shape);

  const needsSections = hasHandler || !jumpsForward(statements, [], used);
  const onErrors = all.filter(({ kind }) => kind === "OnError");
  const isStatic =
    modeAfter(statements, false) !== undefined &&
    (used.size === 0 || onErrors.every((one) => one === statements.find(isCode)));
  if (!needsSections && isStatic) return sequence(scope, statements, true);
  scope.flow = scope.temporary("flow");
  scope.flowGuards = all.some(
    (one) =>
      (one.kind === "OnError" && one.action === "resumeNext") ||
      (one.kind === "Resume" && labelsUsedBy(one).length === 0),
  );
  const code = needsSections ? sectionsCode(scope, statements, used) : sequence(scope, statements, true);
  return `const ${scope.flow} = new ${scope.unit.import("mqoa/vb", "Flow")}();\n${code}`;
}
