import type { Branch, CaseTest, Expression, Position, Statement, StatementOf } from "../parser/ast.js";
import { block, isCode, layOut, sequence } from "./blocks.js";
import { compare } from "./comparisons.js";
import { filled, loosened, receiver, scalar, truth } from "./convert.js";
import { locate, translate, valuePlace } from "./expressions.js";
import { attempted, heading } from "./guards.js";
import { constantOf } from "./names.js";
import { meet, type Place, type Scope, UNREACHABLE, type Value } from "./scope.js";
import { braces, lines } from "./text.js";
import { BOOLEAN, EMPTY, isNumber, NOTHING, present } from "./types.js";

/** A condition. One that fails under On Error Resume Next counts as `ifFailed`, which leads to the next line. */
export function test(scope: Scope, at: Position, translateValue: () => Value, ifFailed = true): Value {
  return attempted(
    scope,
    () => truth(scope, heading(scope, at, translateValue)),
    () => ({ code: String(ifFailed), type: BOOLEAN }),
  );
}

/** Translates a block, and records the variables that it assigns for the next pass to know beforehand. */
export function recordingWrites(
  scope: Scope,
  statement: Statement,
  translateBlock: (writes: bigint) => string,
): string {
  const known = scope.project.loopWrites.get(statement) ?? { bits: 0n };
  const outer = scope.writes;
  scope.project.loopWrites.set(statement, known);
  scope.writes = 0n;
  const code = translateBlock(known.bits);
  scope.project.learnBits(known, "bits", scope.writes);
  scope.writes |= outer;
  return code;
}

interface Arm extends Pick<Branch, "body"> {
  test: () => Value;
}

/** The formatter recurses once for each `else if`, so a longer chain is laid out flat. */
const LONGEST_CHAIN = 100;

function chain(scope: Scope, arms: Arm[], otherwise: readonly Statement[] | null, isLast: boolean): string {
  let after = UNREACHABLE;
  const codes = arms.map((arm) => {
    const holds = arm.test();
    const before = scope.facts;
    scope.assume(holds.whenTrue);
    const body = block(scope, arm.body, isLast);
    after = meet(after, scope.facts);
    scope.facts = before;
    scope.assume(holds.whenFalse);
    return { head: `if (${holds.code})`, body };
  });
  const last = otherwise ? block(scope, otherwise, isLast) : "";
  scope.facts = meet(after, scope.facts);
  if (arms.length <= LONGEST_CHAIN)
    return [...codes.map(({ head, body }) => `${head} ${braces(body)}`), ...(otherwise ? [braces(last)] : [])].join(
      " else ",
    );
  const label = scope.temporary("choice");
  return `${label}: ${braces(lines(...codes.map(({ head, body }) => `${head} ${braces(`${body}\nbreak ${label};`)}`), last))}`;
}

export function ifCode(scope: Scope, { branches, otherwise }: StatementOf<"If">, isLast: boolean): string {
  const arms = branches.map((branch) => ({
    body: branch.body,
    test: () => test(scope, branch, () => translate(scope, branch.condition)),
  }));
  return chain(scope, arms, otherwise, isLast);
}

function switchCode(scope: Scope, subject: Value, { cases }: StatementOf<"Select">, isLast: boolean): string {
  const head = subject.type.orEmpty ? filled(scope, subject) : loosened(scope, subject);
  const before = scope.facts;
  let after = cases.some(({ tests }) => !tests) ? UNREACHABLE : before;
  scope.targets.push({ kind: "switch", label: "", needsLabel: false, isUsed: false, facts: UNREACHABLE });
  const clauses = cases.map(({ tests, body }) => {
    scope.facts = before;
    const labels = tests?.map((one) => `case ${one.kind === "Value" ? translate(scope, one.value).code : ""}:`) ?? [
      "default:",
    ];
    scope.assume({ narrowed: scope.bitOf(subject) });
    const code = lines(block(scope, body, isLast), scope.facts.reachable && tests !== null && "break;");
    after = meet(after, scope.facts);
    return `${labels.join("\n")} ${/^(const|let) /m.test(code) ? braces(code) : `\n${code}`}`;
  });
  scope.targets.pop();
  scope.facts = after;
  return `switch (${head}) ${braces(clauses.join("\n"))}`;
}

function matches(scope: Scope, subject: Value, one: CaseTest): Value {
  const against = (operator: Parameters<typeof compare>[1], node: Expression): Value =>
    truth(scope, compare(scope, operator, subject, translate(scope, node)));
  if (one.kind !== "Range") return against(one.kind === "Is" ? one.operator : "=", one.value);
  return { code: `(${against(">=", one.from).code} && ${against("<=", one.to).code})`, type: BOOLEAN };
}

export function selectCode(scope: Scope, statement: StatementOf<"Select">, isLast: boolean): string {
  let subject: Value = { code: "", type: EMPTY };
  const produce = (): Value => {
    subject = {
      ...scalar(
        scope,
        heading(scope, statement, () => translate(scope, statement.subject)),
      ),
      isLiteral: false,
    };
    return subject;
  };
  const given = attempted(scope, produce, () => ({ code: "null", type: NOTHING }));
  if (given === subject) return casesCode(scope, subject, statement, isLast);
  // A subject that fails under On Error Resume Next skips every Case.
  const [name, before] = [scope.temporary("selected"), scope.facts];
  const code = casesCode(scope, { code: name, type: subject.type, isNarrowed: subject.isNarrowed }, statement, isLast);
  scope.facts = meet(before, scope.facts);
  return `const ${name} = ${given.code};\nif (${name} !== null) ${braces(code)}`;
}

function casesCode(scope: Scope, given: Value, statement: StatementOf<"Select">, isLast: boolean): string {
  const { cases, comments } = statement;
  const kind = isNumber(given.type)
    ? "number"
    : given.type.kind === "string" && !scope.unit.options.comparesText
      ? "string"
      : "";
  const isPlain = (one: CaseTest): boolean =>
    one.kind === "Value" &&
    typeof constantOf(scope, one.value) === kind &&
    (one.value.kind !== "Binary" || kind === "string");
  const notes = layOut(comments, () => "");
  if (cases.every(({ tests }) => tests?.every(isPlain) ?? true) && kind)
    return lines(notes, switchCode(scope, given, statement, isLast));

  const isSimple = /^[\w.]+$/.test(given.code) && (given.variable?.storage === "local" || given.constant !== undefined);
  const name = isSimple ? undefined : scope.temporary("subject");
  const subject: Value = name ? { code: name, type: given.type, isNarrowed: given.isNarrowed } : given;
  const arms = cases.flatMap((clause): Arm[] => {
    const { tests, body } = clause;
    const anyOf = (): Value => {
      const results = (tests ?? []).map((one) =>
        subject.constant === true && one.kind === "Value"
          ? compare(scope, "=", translate(scope, one.value), { ...subject, isLiteral: true })
          : matches(scope, subject, one),
      );
      const codes = results.map((result) => truth(scope, result).code);
      return {
        code: `(${codes.join(" || ")})`,
        type: BOOLEAN,
        whenTrue: {
          narrowed: results.reduce((bits, { whenTrue }) => bits | (whenTrue?.narrowed ?? 0n), scope.bitOf(subject)),
        },
      };
    };
    return tests ? [{ body, test: () => test(scope, clause, anyOf) }] : [];
  });
  return lines(
    name && `const ${name} = ${given.code};`,
    notes,
    chain(scope, arms, cases.find(({ tests }) => !tests)?.body ?? null, isLast),
  );
}

export function withCode(scope: Scope, statement: StatementOf<"With">, isLast: boolean): string {
  const { object, body } = statement;
  return recordingWrites(scope, statement, (writes) => {
    let place: Place | undefined;
    const produce = (): Value => {
      place = locate(scope, object);
      return place.read(false);
    };
    const value = attempted(
      scope,
      () => heading(scope, statement, produce),
      () => ({ code: "undefined", type: EMPTY }),
    );
    const isStable = place?.variable
      ? /^[\w.]+$/.test(value.code) && (writes & place.variable.bit) === 0n
      : /^\w+$/.test(value.code);
    let opening = "";
    if (!place || !isStable) {
      const name = scope.temporary(
        object.kind === "Member"
          ? object.name.replace(/\W/g, "").replace(/^.?/, (first) => `the${first.toUpperCase()}`)
          : "target",
      );
      const isChecked = !scope.isGuarded && value.type.kind === "object" && body.some(isCode);
      opening = `const ${name} = ${isChecked ? receiver(scope, value) : loosened(scope, value)};`;
      place = { ...valuePlace({ code: name, type: isChecked ? present(value.type) : value.type }), root: place?.root };
    }
    scope.withObjects.push(place);
    const code = sequence(scope, body, isLast);
    scope.withObjects.pop();
    return lines(opening, code);
  });
}
