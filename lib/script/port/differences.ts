// Finds the places where a translation may not do what VB did, for the report.
import { statedCodePage } from "../runtime/code-page.js";
import { isOwner, typeOf } from "./inference.js";
import type { Scope, Value } from "./scope.js";
import type { Variable } from "./symbols.js";
import { classOf, type Type } from "./types.js";

/** What holds throughout a file, and so is listed only where it first matters. */
const assumptions = {
  locale: "dates and numbers become text, and are read from it, as under US English regional settings",
  currency: "a Currency is a JavaScript number, which keeps all four decimals only below 100,000,000,000",
  files: "new text files are written as UTF-8, where VB used the ANSI code page; --encoding names one",
  project: "without a .vbp file, Err.Source gives Project1 for VB's own errors",
};

export function noteAssumption({ unit, statement }: Scope, topic: keyof typeof assumptions): void {
  if (topic === "files" && statedCodePage()) return;
  if (statement) unit.report("assumed", statement, assumptions[topic]);
}

const regionalKinds = new Set<Type["kind"]>(["date", "single", "double", "number", "currency", "body"]);

export function noteType(scope: Scope, { kind }: Type): void {
  if (regionalKinds.has(kind)) noteAssumption(scope, "locale");
  if (kind === "currency") noteAssumption(scope, "currency");
}

const lingering: Record<string, string> = {
  MSMQQueue: "no one variable holds this queue, so it stays open until Close; VB closed it with the last reference",
  MSMQTransaction:
    "no one variable holds this transaction, so it lasts until Commit or Abort; VB aborted it with the last reference",
};

/** A queue just opened or a transaction just begun. Unless a variable then takes charge of it, it is reported. */
export function noteOpened(scope: Scope, type: Type): void {
  const target = classOf(type);
  const message = target?.kind === "library" && lingering[target.name];
  if (message) scope.unheld.push(message);
}

export function noteHeld(scope: Scope, variable: Variable, { type }: Value): void {
  const { storage, lastUsage } = variable;
  const lastsToTheEnd =
    storage === "module" && !scope.procedure && lastUsage.assignments <= 1 && lastUsage.fillings <= 1;
  // A variable that is returned is not disposed of, even on a path that returns something else.
  const isDropped = variable.isReturned && scope.procedure?.result?.readEarly;
  const isEnded = (isOwner(variable) && !isDropped) || variable.isClosed || lastsToTheEnd;
  if (isEnded && scope.unheld.at(-1) === lingering[classOf(type)?.name ?? ""]) scope.unheld.pop();
}

/** Empty and an argument that is left out are both `undefined`. */
export function takesEmptyForMissing(variable: Variable): boolean {
  const { parameter, isTestedMissing } = variable;
  const differs = isTestedMissing || parameter?.defaultValue !== undefined;
  return Boolean(parameter?.optional) && differs && (typeOf(variable).kind === "variant" || !!typeOf(variable).orEmpty);
}

export const emptyIsMissing = ({ name }: Variable): string => `if ${name} is given Empty, it counts as left out`;

/** VB raises an error on computing with an argument that was left out. Code that asks IsMissing has seen to that. */
export function noteUntestedOptional(scope: Scope, { variable }: Value): void {
  if (!variable?.parameter?.optional || variable.parameter.defaultValue || variable.declared.kind !== "variant") return;
  if (!variable.isTestedMissing)
    scope.note(`if ${variable.name} is left out, it reads as Empty, where VB raised an error`);
}

export function noteOptionalArgument(scope: Scope, parameter: Variable, { type, variable }: Value): void {
  if (!takesEmptyForMissing(parameter)) return;
  // What is missing stays so when it is passed on, and the question moves to this procedure's callers.
  if (variable?.parameter?.optional) scope.project.learn(variable, "isTestedMissing");
  else if (type.orEmpty || ["variant", "body", "empty"].includes(type.kind)) scope.note(emptyIsMissing(parameter));
}
