// What happens to one statement or one condition when it fails, or cannot be translated.
import type { Position } from "../parser/ast.js";
import { type Scope, Untranslatable, type Value } from "./scope.js";
import { comment, quote } from "./text.js";
import { join, VARIANT } from "./types.js";

/** Translates code that may end up in an arrow function, and says whether it can fail. */
function apart<Result>(scope: Scope, translate: () => Result): [Result, boolean] {
  const { facts, hazards, writes } = scope;
  scope.inClosure = true;
  scope.facts = { ...facts, filled: 0n };
  scope.writes = 0n;
  try {
    return [translate(), scope.hazards > hazards];
  } finally {
    scope.inClosure = false;
    scope.facts = { ...facts, filled: facts.filled & ~scope.writes, narrowed: scope.facts.narrowed };
    scope.writes |= writes;
  }
}

/** A statement, under whatever On Error is in force. */
export function guarded(scope: Scope, translate: () => string): string {
  if (!scope.isGuarded) return `${translate()};`;
  const [code, canFail] = apart(scope, translate);
  if (!canFail) return `${code};`;
  const closure = /^[^("`]*(\([^()]*\))?[^("`]* [-+]?= /.test(code) ? `() => {\n${code};\n}` : `() => ${code}`;
  return `${scope.flowGuards ? `${scope.flow}.step(${closure})` : scope.quiet("resumeNext", closure)};`;
}

/** A value, or `fallback` if it fails and On Error carries on. */
export function attempted(scope: Scope, translate: () => Value, fallback: () => Value): Value {
  if (!scope.isGuarded || scope.inClosure) return translate();
  const [value, canFail] = apart(scope, translate);
  if (!canFail) return value;
  const other = fallback();
  const args = [`() => ${value.code}`, other.code];
  return {
    code: scope.flowGuards ? `${scope.flow}.attempt(${args})` : scope.quiet("attempt", ...args),
    type: join(value.type, other.type),
  };
}

/** Code that throws in place of what has no translation, or of what fails in VB too. */
export function failure(scope: Scope, at: Position & { endLine?: number }, { message, fault }: Untranslatable): string {
  const { unit } = scope;
  const original = unit.source.lines
    .slice(at.line - 1, at.endLine ?? at.line)
    .map((line) => comment(`   ${line.trim().slice(0, 200)}`));
  // What a script can get wrong and still start, VB6 refuses to compile. There the gap must be ours.
  if (!fault || !unit.isScript) {
    unit.report("untranslated", at, message);
    scope.notes.push(comment(` TODO(port): not translated: ${message}`), ...original);
    return scope.quiet("notPorted", quote(message));
  }
  scope.notes.push(scope.review(at, `this fails in VB too, with error ${fault.number}: ${message}`), ...original);
  return scope.call("fail", String(fault.number), ...(fault.subject === undefined ? [] : [quote(fault.subject)]));
}

/** The expression on the first line of a block. If it has no translation, the block is still translated. */
export function heading(scope: Scope, at: Position, translate: () => Value): Value {
  const { inClosure, facts } = scope;
  try {
    return translate();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    Object.assign(scope, { inClosure, facts });
    return { code: failure(scope, { line: at.line, column: at.column }, error), type: VARIANT };
  }
}
