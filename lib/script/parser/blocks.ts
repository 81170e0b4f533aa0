import type { Branch, Case, CaseTest, Expression, Span, Statement } from "./ast.js";
import { ExpressionParser } from "./expressions.js";
import type { SyntaxErrorNumber } from "./syntax-error.js";

type WithoutSpan<Node> = Node extends unknown ? Omit<Node, keyof Span> : never;
/** A statement before its position is added. */
export type Bare = WithoutSpan<Statement>;

const closers = new Set(["end", "else", "elseif", "case", "loop", "next", "wend"]);
const endErrors = {
  if: 1012,
  function: 1015,
  sub: 1016,
  select: 1022,
  with: 1029,
  class: 1047,
  property: 1050,
} as const;
export const procedureKeywords = ["sub", "function", "property"] as const;
const exits = ["do", "for", ...procedureKeywords] as const;

/** Blocks, branches and loops. */
export abstract class BlockParser extends ExpressionParser {
  /** The blocks around the statement being parsed, outermost first. */
  protected readonly enclosing: string[] = [];
  /** Loops that a `Next i, j` has closed ahead of time. */
  private closedLoops = 0;

  program(): Statement[] {
    const body = this.block();
    if (this.token.kind !== "end") this.fail(this.at("loop") ? 1038 : this.at("next") ? 1055 : 1024);
    return body;
  }

  /** Reads up to the word that closes a block. */
  block(parseStatement = () => this.statement(), isClosed = () => this.atCloser()): Statement[] {
    const body: Statement[] = [];
    while (this.token.kind !== "end" && this.closedLoops === 0 && !isClosed()) {
      if (this.token.kind === "newline" || this.at(":")) {
        this.take();
      } else if (this.token.kind === "comment") {
        const { text, startsLine, line, column } = this.take();
        body.push({ kind: "Comment", text, trailing: !startsLine, line, column, endLine: this.token.line });
      } else {
        const statement = this.positioned(parseStatement);
        body.push(statement);
        if (statement.kind !== "Label") this.endOfStatement();
      }
    }
    return body;
  }

  protected atCloser(): boolean {
    return closers.has(this.token.key);
  }

  protected endOfStatement(): void {
    if (!this.atStatementEnd()) this.fail(1025);
  }

  protected end(keyword: keyof typeof endErrors | "enum" | "type"): void {
    this.unclosed("end", 1014);
    this.expect(keyword, keyword === "enum" || keyword === "type" ? 1002 : endErrors[keyword]);
  }

  private unclosed(keyword: string, error: SyntaxErrorNumber): void {
    if (this.accept(keyword)) return;
    if (this.at("loop") && !this.enclosing.includes("do")) this.fail(1038);
    this.fail(this.at("next") ? 1055 : error);
  }

  private positioned(parse: () => Bare): Statement {
    const { line, column } = this.token;
    return Object.assign(parse(), { line, column, endLine: this.lastLine });
  }

  protected inside<T>(construct: string, parse: () => T): T {
    this.enclosing.push(construct);
    const result = this.nested(parse);
    this.enclosing.pop();
    return result;
  }

  private body(construct: string): Statement[] {
    this.endOfStatement();
    return this.inside(construct, () => this.block());
  }

  protected inProcedure(): boolean {
    return this.enclosing.some((construct) => procedureKeywords.some((word) => word === construct));
  }

  protected abstract statement(): Bare;

  protected abstract target(): Expression;

  protected ifStatement(): Bare {
    const first = this.branchHead();
    if (!this.atLineEnd()) return this.inside("if", () => this.singleLineIf(first));
    const branches = [{ ...first, body: this.body("if") }];
    while (this.at("elseif")) branches.push({ ...this.branchHead(), body: this.inside("if", () => this.block()) });
    const otherwise = this.accept("else") ? this.inside("if", () => this.block()) : null;
    this.end("if");
    return { kind: "If", branches, otherwise };
  }

  private branchHead(): Branch {
    const { line, column } = this.take();
    const condition = this.expression();
    if (!(this.isVb6 && this.at("goto"))) this.expect("then", 1017);
    return { condition, line, column, body: [] };
  }

  private singleLineIf(first: Branch): Bare {
    const branches = [{ ...first, body: this.restOfLine() }];
    while (this.at("elseif")) branches.push({ ...this.branchHead(), body: this.restOfLine() });
    const otherwise = this.accept("else") ? this.restOfLine() : null;
    if (this.at("end") && this.peek().key === "if") this.end("if");
    return { kind: "If", branches, otherwise };
  }

  private restOfLine(): Statement[] {
    const body: Statement[] = [];
    while (!this.atLineEnd() && !this.atCloser()) {
      if (this.accept(":")) continue;
      body.push(this.positioned(() => this.statement()));
      if (!this.at("elseif")) this.endOfStatement();
    }
    return body;
  }

  protected select(): Bare {
    this.take();
    this.expect("case", 1021);
    const subject = this.expression();
    this.endOfStatement();
    const comments = this.block(() => this.fail(1021));
    const cases: Case[] = [];
    while (this.at("case")) {
      if (cases.at(-1)?.tests === null) this.fail(1014);
      const { line, column } = this.take();
      const tests = this.accept("else") ? null : this.list(() => this.caseTest());
      cases.push({ tests, body: this.inside("select", () => this.block()), line, column });
    }
    this.end("select");
    return { kind: "Select", subject, comments, cases };
  }

  protected caseTest(): CaseTest {
    return { kind: "Value", value: this.expression() };
  }

  protected forLoop(): Bare {
    this.take();
    const isEach = this.accept("each");
    const counter = this.isVb6 ? this.target() : ({ kind: "Name", ...this.name() } as const);
    if (this.at(".") || this.at("(")) this.fail(1040);
    this.expect(isEach ? "in" : "=", isEach ? 1046 : 1011);
    const from = this.expression();
    if (isEach) return { kind: "ForEach", element: counter, group: from, body: this.forBody() };
    this.expect("to", 1013);
    const to = this.expression();
    const step = this.accept("step") ? this.expression() : null;
    return { kind: "For", counter, from, to, step, body: this.forBody() };
  }

  private forBody(): Statement[] {
    const body = this.body("for");
    if (this.closedLoops > 0) {
      this.closedLoops--;
      return body;
    }
    this.unclosed("next", 1020);
    if (this.isVb6 && !this.atStatementEnd()) {
      this.closedLoops = this.list(() => this.target()).length - 1;
      if (this.closedLoops > 0 && this.enclosing.slice(-this.closedLoops).join("") !== "for".repeat(this.closedLoops))
        this.fail(1055);
    }
    return body;
  }

  protected doLoop(): Bare {
    this.take();
    const first = this.loopTest();
    const body = this.body("do");
    this.unclosed("loop", 1019);
    const test = first ?? this.loopTest();
    return { kind: "Do", condition: null, until: false, ...test, testsLast: test !== first, body };
  }

  private loopTest(): { until: boolean; condition: Expression } | undefined {
    if (this.atStatementEnd()) return undefined;
    if (!this.at("while") && !this.at("until")) this.fail(1028);
    return { until: this.take().key === "until", condition: this.expression() };
  }

  protected whileLoop(): Bare {
    this.take();
    const condition = this.expression();
    const body = this.body("while");
    this.unclosed("wend", 1018);
    return { kind: "While", condition, body };
  }

  protected withBlock(): Bare {
    this.take();
    const object = this.expression();
    this.withDepth++;
    const body = this.body("with");
    this.withDepth--;
    this.end("with");
    return { kind: "With", object, body };
  }

  protected exit(): Bare {
    this.take();
    const block = exits.find((candidate) => this.at(candidate));
    // VB6 compiles procedures on demand, so real projects hold some whose Exit or End names the wrong kind.
    const isLoose = this.isVb6 && block !== "do" && block !== "for" && this.inProcedure();
    if (!block || !(isLoose || this.enclosing.includes(block))) this.fail(1039);
    this.take();
    return { kind: "Exit", block };
  }
}
