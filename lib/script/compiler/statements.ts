import type { Expression, Position, Statement, StatementOf } from "../parser/ast.js";
import { ExpressionCompiler } from "./expressions.js";
import type { Scope } from "./scope.js";
import { COLUMNS } from "./support.js";

/** Compiles the statements of one procedure, or of top-level code. Declarations are hoisted before this sees them. */
export class StatementCompiler {
  private readonly expressions: ExpressionCompiler;
  private readonly loopLabels = { do: [] as string[], for: [] as string[] };

  constructor(
    private readonly scope: Scope,
    /** Whether On Error Resume Next stands anywhere in this code. */
    private readonly mayResume: boolean,
  ) {
    this.expressions = new ExpressionCompiler(scope);
  }

  block(statements: Statement[]): string {
    return statements.map((statement) => this.statement(statement)).join("");
  }

  /** Code that fails or succeeds as one. After it, the objects that it left without a reference end. */
  private step({ line, column }: Position, code: string): string {
    const at = `at = ${line * COLUMNS + Math.min(column, COLUMNS - 1)};`;
    const guarded = this.mayResume
      ? `try { ${code}; } catch (error) { if (!resuming) throw error; Err.capture(error); }`
      : `${code};`;
    return `${at} ${guarded} if (unreferenced.length > base) sweep(base);\n`;
  }

  /** Sets `holds`. A condition that fails under Resume Next gives `onError`, which leads to the next statement. */
  private test(position: Position, truth: string, onError = true): string {
    return `holds = ${onError}; ${this.step(position, `holds = ${truth}`)}`;
  }

  private truth(condition: Expression): string {
    return `isTrue(${this.expressions.value(condition)})`;
  }

  private statement(node: Statement): string {
    const { expressions } = this;
    switch (node.kind) {
      case "Assign":
        return this.step(node, expressions.assignment(node.target, node.isSet, node.value));
      case "Invoke":
        return this.step(node, expressions.call(node.callee, node.args));
      case "ReDim": {
        const resizes = node.arrays.map(({ target, bounds }) => {
          const uppers = bounds.map(({ upper }) => expressions.value(upper));
          return `resize(${expressions.writable(target)}, ${node.preserve}, [${uppers}])`;
        });
        return this.step(node, resizes.join(", "));
      }
      case "If": {
        const branches = node.branches.map((branch) => ({ ...branch, truth: this.truth(branch.condition) }));
        return this.firstOf(branches, node.otherwise ?? []);
      }
      case "Select":
        return this.select(node);
      case "For": {
        const range = [node.from, node.to, node.step].map((bound) => (bound ? expressions.value(bound) : "1"));
        return this.forLoop(node, `new CountingLoop(${expressions.writable(node.counter)}, ${range})`);
      }
      case "ForEach":
        return this.forLoop(
          node,
          `new EachLoop(${expressions.writable(node.element)}, ${expressions.value(node.group)})`,
        );
      case "Do":
        return this.doLoop(node);
      case "While":
        return `for (;;) { ${this.test(node, this.truth(node.condition))} if (!holds) break;\n${this.block(node.body)} }\n`;
      case "With":
        return this.withBlock(node);
      case "Exit":
        return `break ${node.block === "do" || node.block === "for" ? this.loopLabels[node.block].at(-1) : "body"};\n`;
      case "OnError":
        return `resuming = ${node.action === "resumeNext"}; Err.Clear();\n`;
      default:
        return "";
    }
  }

  /** Flat, so that a thousand ElseIfs are no deeper than one. */
  private firstOf(branches: (Position & { truth: string; body: Statement[] })[], otherwise: Statement[]): string {
    const label = this.scope.unit.fresh("choice");
    const code = branches.map(
      (branch) => `${this.test(branch, branch.truth)} if (holds) {\n${this.block(branch.body)} break ${label}; }\n`,
    );
    return `${label}: {\n${code.join("")}${this.block(otherwise)} }\n`;
  }

  private select(node: StatementOf<"Select">): string {
    const subject = this.scope.unit.fresh("subject");
    const matches = (value: Expression) => `isTrue(${this.expressions.comparison("=", null, subject, value)})`;
    const branches = node.cases.flatMap((clause) => {
      const tests = clause.tests?.flatMap((test) => (test.kind === "Value" ? [matches(test.value)] : []));
      return tests ? [{ ...clause, truth: tests.join(" || ") }] : [];
    });
    const otherwise = node.cases.find((clause) => clause.tests === null)?.body ?? [];
    const evaluate = this.test(node, `(${subject} = scalar(${this.expressions.value(node.subject)}), true)`, false);
    return `{ let ${subject}; ${evaluate} if (holds) ${this.firstOf(branches, otherwise)} }\n`;
  }

  private loopBody(kind: "do" | "for", body: Statement[]): [label: string, code: string] {
    const label = this.scope.unit.fresh(kind);
    this.loopLabels[kind].push(label);
    const code = this.block(body);
    this.loopLabels[kind].pop();
    return [label, code];
  }

  private forLoop(node: StatementOf<"For" | "ForEach">, start: string): string {
    const loop = this.scope.unit.fresh("loop");
    const [label, body] = this.loopBody("for", node.body);
    const first = this.test(node, `(${loop} = ${start}).first()`);
    const next = this.test({ line: node.endLine, column: node.column }, `${loop}.next()`, false);
    const code = `${first} ${label}: while (holds) {\n${body}${next} }`;
    if (node.kind === "For") return `{ let ${loop} = UNSTARTED_FOR; ${code} }\n`;
    return `{ let ${loop} = UNSTARTED_FOR_EACH; ${this.finally(node, code, `${loop}.close()`)} }\n`;
  }

  private doLoop(node: StatementOf<"Do">): string {
    const [label, body] = this.loopBody("do", node.body);
    if (!node.condition) return `${label}: for (;;) {\n${body} }\n`;
    const position = { line: node.testsLast ? node.endLine : node.line, column: node.column };
    const test = `${this.test(position, `${node.until ? "!" : ""}${this.truth(node.condition)}`, !node.testsLast)} if (!holds) break;\n`;
    return `${label}: for (;;) {\n${node.testsLast ? body + test : test + body} }\n`;
  }

  private withBlock(node: StatementOf<"With">): string {
    const object = this.scope.unit.fresh("with");
    const evaluate = this.step(node, `${object} = retain(${this.expressions.value(node.object)})`);
    this.expressions.withObjects.push(object);
    const body = this.block(node.body);
    this.expressions.withObjects.pop();
    return `{ let ${object}; ${evaluate}${this.finally(node, body, `release(${object})`)} }\n`;
  }

  private finally(node: Statement, code: string, cleanUp: string): string {
    return `try {\n${code} } finally { ${cleanUp}; } ${this.step({ line: node.endLine, column: node.column }, "")}`;
  }
}
