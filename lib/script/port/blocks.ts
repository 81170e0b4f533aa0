import type { Statement } from "../parser/ast.js";
import { allStatements } from "../parser/walk.js";
import { failure, guarded } from "./guards.js";
import { meet, type Scope, type Target, UNREACHABLE, Untranslatable } from "./scope.js";
import { statementCode } from "./statements.js";
import { braces, comment, identifier, lines } from "./text.js";

export const isCode = ({ kind }: Statement): boolean => kind !== "Comment" && kind !== "Attribute";

export function labelId(name: string): string {
  return identifier(/^\d/.test(name) ? `line${name}` : name);
}

/** Translates the inside of something that `break` can leave, and merges what holds at each way out. */
export function breakable(
  scope: Scope,
  target: Pick<Target, "kind" | "label" | "key">,
  translate: () => string,
): string {
  const open: Target = { ...target, needsLabel: target.kind === "label", isUsed: false, facts: UNREACHABLE };
  scope.targets.push(open);
  const code = translate();
  scope.targets.pop();
  scope.facts = meet(scope.facts, open.facts);
  return open.isUsed && open.needsLabel ? `${open.label}: ${code}` : code;
}

export function breakTo(scope: Scope, target: Target): string {
  const nearest = scope.targets.findLast(({ kind }) => kind !== "label");
  const needsLabel = target !== nearest || target.leavesBlock === true;
  target.needsLabel ||= needsLabel;
  target.isUsed = true;
  target.facts = meet(target.facts, scope.facts);
  scope.facts = UNREACHABLE;
  return needsLabel ? `break ${target.label};` : "break;";
}

function translated(scope: Scope, statement: Statement, isLast: boolean): string {
  const { statement: outer, notes, unheld, inClosure, facts } = scope;
  scope.statement = statement;
  scope.notes = [];
  scope.unheld = [];
  let code: string;
  try {
    code = statementCode(scope, statement, isLast);
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    Object.assign(scope, { inClosure, facts });
    code = guarded(scope, () => failure(scope, statement, error));
  }
  for (const message of scope.unheld) scope.note(message);
  code = lines(...new Set(scope.notes), code);
  scope.statement = outer;
  scope.notes = notes;
  scope.unheld = unheld;
  return code;
}

/** `Exit Function` and its like, after which nothing in the procedure runs. */
export function isReturn(statement: Statement | undefined): boolean {
  return statement?.kind === "Exit" && statement.block !== "do" && statement.block !== "for";
}

/** Lays statements out with their comments and blank lines. `translate` gives the code of each. */
export function layOut(
  statements: readonly Statement[],
  translate: (statement: Statement, index: number) => string,
): string {
  const parts: string[] = [];
  let [lastLine, isSpaced, endsInCode] = [0, false, false];
  for (const [index, statement] of statements.entries()) {
    const isComment = statement.kind === "Comment";
    const code = isComment ? comment(statement.text) : translate(statement, index);
    isSpaced ||=
      statement.line > lastLine + 1 ||
      (statements[index - 1]?.kind === "Procedure" && !(isComment && statement.trailing));
    lastLine = statement.endLine;
    if (code) {
      const separator = isComment && statement.trailing && endsInCode ? " " : isSpaced ? "\n\n" : "\n";
      parts.push(parts.length > 0 ? separator : "", code);
      isSpaced = false;
    }
    endsInCode = !isComment && /[;},]$/.test(code);
  }
  return parts.join("");
}

/** Statements that share the JavaScript block around them. With `endsProcedure`, nothing runs after the last. */
export function sequence(scope: Scope, statements: readonly Statement[], endsProcedure = false): string {
  const labelled = jumpedOver(scope, statements);
  if (labelled) {
    const { from, to, name, key } = labelled;
    const before = sequence(scope, statements.slice(0, from));
    const jumped = breakable(scope, { kind: "label", label: labelId(name), key }, () =>
      braces(block(scope, statements.slice(from, to))),
    );
    return lines(before, jumped, sequence(scope, statements.slice(to + 1), endsProcedure));
  }
  const code = statements.filter((statement) => isCode(statement) && !scope.skipped.has(statement));
  const following = new Map(code.map((statement, index) => [statement, code[index + 1]]));
  return layOut(statements, (statement) => {
    const next = following.get(statement);
    return translated(scope, statement, next ? isReturn(next) : endsProcedure);
  });
}

export function block(scope: Scope, statements: readonly Statement[], endsProcedure = false): string {
  const { resumesNext } = scope;
  scope.blocks.push({});
  const code = sequence(scope, statements, endsProcedure);
  scope.resumesNext = resumesNext;
  scope.blocks.pop();
  return code;
}

/** More labels than this in one block are left to a Flow, or untranslated, rather than nested ever deeper. */
export const MOST_LABELS = 16;

/** The last label here that a GoTo jumps forward to, and the first statement that holds a GoTo to any such label. */
function jumpedOver(
  scope: Scope,
  statements: readonly Statement[],
): { from: number; to: number; name: string; key: string } | undefined {
  const labels = statements.flatMap((statement, to) =>
    statement.kind === "Label" && scope.jumpedTo.has(statement.key) && !scope.sections?.has(statement.key)
      ? [{ ...statement, to }]
      : [],
  );
  const last = labels.at(-1);
  if (!last || labels.length > MOST_LABELS) return undefined;
  const from = statements.findIndex((statement) =>
    allStatements([statement]).some((inner) => inner.kind === "GoTo" && labels.some(({ key }) => key === inner.label)),
  );
  return from >= 0 && from < last.to ? { ...last, from } : undefined;
}
