import type { Expression, Statement, StatementOf } from "../parser/ast.js";
import { erase, reDim } from "./arrays.js";
import { breakTo } from "./blocks.js";
import { ifCode, selectCode, withCode } from "./branches.js";
import { argumentCodes } from "./calls.js";
import { boxed, convert, text } from "./convert.js";
import { constantDeclarations, dimCode, isDeclaredAt, openingCode } from "./declarations.js";
import { jumpCode, leave, onErrorCode } from "./error-handling.js";
import { locate, translate } from "./expressions.js";
import { fileStatement } from "./file-statements.js";
import { attempted, guarded } from "./guards.js";
import { doCode, forCode, forEachCode } from "./loops.js";
import { defaultPlace } from "./members.js";
import { findMember } from "./names.js";
import { type Place, type Scope, type Source, UNREACHABLE, Untranslatable, vbFault } from "./scope.js";
import type { Variable } from "./symbols.js";
import { quote } from "./text.js";
import { classOf, LONG, STRING } from "./types.js";
import { currentValue, incoming, noteCall, store } from "./variables.js";

export function write(place: Place, source: Source, isSet = false): string {
  if (!place.write) throw vbFault(501);
  return place.write(source, isSet);
}

function assignVariable(scope: Scope, variable: Variable, source: Source, isSet: boolean, isLast: boolean): string {
  const produce = () => incoming(scope, variable, source, isSet);
  const value = attempted(scope, produce, () => currentValue(scope, variable));
  const returnsNow = isLast && variable === scope.procedure?.result && !scope.sections;
  if (returnsNow && !(scope.inHandler && scope.project.readsErrOutsideHandlers)) return leave(scope, value.code);
  const code = store(scope, variable, value);
  return isDeclaredAt(variable, scope.statement) ? openingCode(scope, variable, value) : `${code};`;
}

/** `Mid(text, start, length) = value` */
function midStatement(scope: Scope, { args }: Extract<Expression, { kind: "Call" }>, value: Expression): string {
  const [target, ...range] = args.flatMap((argument) => argument.value ?? []);
  if (!target) throw new Untranslatable("Mid with no arguments");
  const place = locate(scope, target);
  const numbers = range.map((node) => convert(scope, translate(scope, node), LONG));
  return write(place, () => ({
    code: scope.call("overwritten", text(scope, place.read(false)), text(scope, translate(scope, value)), ...numbers),
    type: STRING,
  }));
}

function assignment(scope: Scope, { target, value, isSet }: StatementOf<"Assign">, isLast: boolean): string {
  const source: Source = (exact) => translate(scope, value, exact);
  const callee = target.kind === "Call" && target.callee.kind === "Name" ? target.callee.key : "";
  if (target.kind === "Call" && callee === "mid" && !scope.unit.isScript)
    return guarded(scope, () => midStatement(scope, target, value));
  // In VB6, assigning to an object without Set assigns to its default member.
  const assignsDefault = (place: Place): boolean =>
    !isSet && !scope.unit.isScript && (place.variable?.declared ?? place.type)?.kind === "object";
  const named = target.kind === "Name" ? locate(scope, target) : undefined;
  if (named?.variable && !scope.flowGuards && !assignsDefault(named))
    return assignVariable(scope, named.variable, source, isSet, isLast);
  return guarded(scope, () => {
    scope.uses = 0n;
    const hazardsBefore = scope.hazards;
    let opening = "";
    const place = locate(scope, target);
    const { uses } = scope;
    const watched: Source = (exact) => {
      const { writes, hazards } = scope;
      scope.writes = 0n;
      const produced = source(exact);
      if (scope.writes & uses)
        scope.note("the right side changes what the left side refers to, and VB evaluated it first");
      scope.writes |= writes;
      if (hazards === hazardsBefore || scope.hazards === hazards) return produced;
      // VB evaluates the right side first, which shows when both sides can fail or have effects.
      const { code, type, variable, isFresh, isNarrowed, typedBody } = produced;
      const name = scope.temporary("value");
      const isBodyCopy = typedBody && target.kind === "Member" && target.key === "body";
      opening += `const ${name} = ${isBodyCopy ? typedBody : code};\n`;
      return { code: name, type, variable, isFresh, isNarrowed, typedBody: isBodyCopy ? name : undefined };
    };
    const isObject = assignsDefault(place) || (!place.write && classOf(place.read(false).type)?.defaultMember);
    const code = write(isObject ? defaultPlace(scope, place.read(false), undefined) : place, watched, isSet);
    return opening + code;
  });
}

function invocation(scope: Scope, { callee, args }: Pick<StatementOf<"Invoke">, "callee" | "args">): string {
  if (callee.kind === "Name" && callee.key === "erase" && !findMember(scope, "erase")) {
    return args.map(({ value }) => (value ? guarded(scope, () => erase(scope, value)) : "")).join("\n");
  }
  if (callee.kind === "Name" && callee.key === "error" && !scope.unit.isScript && !findMember(scope, "error")) {
    return invocation(scope, {
      callee: {
        ...callee,
        kind: "Member",
        object: { ...callee, name: "Err", key: "err" },
        name: "Raise",
        key: "raise",
      },
      args,
    });
  }
  scope.endsFlow = false;
  const code = guarded(scope, () =>
    locate(scope, callee, args)
      .read(false)
      .code.replace(/^void /, ""),
  );
  // TypeScript sees that a call never returns only where it stands alone as a statement.
  if (scope.endsFlow && /^\w+\.(Quit|Raise)\(/.test(code)) scope.facts = UNREACHABLE;
  return code;
}

function reDimCode(scope: Scope, { arrays, preserve }: StatementOf<"ReDim">): string {
  return arrays.map((array) => guarded(scope, () => reDim(scope, array, preserve))).join("\n");
}

function exitCode(scope: Scope, { block }: StatementOf<"Exit">): string {
  const loop = scope.targets.findLast(({ kind }) => kind === block);
  return loop ? breakTo(scope, loop) : scope.facts.reachable ? leave(scope) : "";
}

function raiseEvent(scope: Scope, { key, name, args }: StatementOf<"RaiseEvent">): string {
  const event = scope.container.events.get(key);
  if (!event) throw new Untranslatable(`the event ${name}, which this class does not declare`);
  const codes = argumentCodes(scope, event, args);
  noteCall(scope, scope.project.lateEffects);
  return `this.emit(${[quote(event.id), ...codes].join(", ")})`;
}

function align(scope: Scope, { side, target, value }: StatementOf<"Align">): string {
  const place = locate(scope, target);
  const width = `${text(scope, place.read(false))}.length`;
  return write(place, () => ({
    code: scope.call(`${side}Aligned`, boxed(scope, translate(scope, value)), width),
    type: STRING,
  }));
}

/** `isLast` says that the procedure returns straight after this statement. */
export function statementCode(scope: Scope, statement: Statement, isLast: boolean): string {
  if (scope.skipped.has(statement)) return "";
  switch (statement.kind) {
    case "Assign":
      return assignment(scope, statement, isLast);
    case "Invoke":
      return invocation(scope, statement);
    case "Dim":
      return dimCode(scope, statement);
    case "Const":
      return constantDeclarations(scope, statement);
    case "ReDim":
      return reDimCode(scope, statement);
    case "If":
      return ifCode(scope, statement, isLast);
    case "Select":
      return selectCode(scope, statement, isLast);
    case "With":
      return withCode(scope, statement, isLast);
    case "For":
      return forCode(scope, statement);
    case "ForEach":
      return forEachCode(scope, statement);
    case "Do":
    case "While":
      return doCode(scope, statement);
    case "Exit":
      return exitCode(scope, statement);
    case "OnError":
      return onErrorCode(scope, statement);
    case "GoTo":
    case "GoSub":
    case "OnGoTo":
    case "Return":
    case "Resume":
      return jumpCode(scope, statement);
    case "RaiseEvent":
      return guarded(scope, () => raiseEvent(scope, statement));
    case "Align":
      return guarded(scope, () => align(scope, statement));
    case "Print":
    case "Open":
    case "File":
      return fileStatement(scope, statement);
    case "Stop":
      return "debugger;";
    case "End":
      return `${scope.quiet("End")};`;
    case "Graphics":
      throw new Untranslatable("drawing on a form");
    default:
      return scope.declarationCode?.(statement) ?? "";
  }
}
