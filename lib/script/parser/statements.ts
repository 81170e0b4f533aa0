import type {
  Argument,
  Branch,
  Case,
  CaseTest,
  Expression,
  ProcedureForm,
  Span,
  Statement,
  Visibility,
} from "./ast.js";
import { asClause, bound, constant, signature, variable } from "./declarations.js";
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
const procedureKeywords = ["sub", "function", "property"] as const;
const exits = ["do", "for", ...procedureKeywords] as const;

/** The statements that both dialects have. Vb6Parser adds the rest. */
export class StatementParser extends ExpressionParser {
  /** The blocks around the statement being parsed, outermost first. */
  private readonly enclosing: string[] = [];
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

  private inside<T>(construct: string, parse: () => T): T {
    this.enclosing.push(construct);
    const result = this.nested(parse);
    this.enclosing.pop();
    return result;
  }

  private body(construct: string): Statement[] {
    this.endOfStatement();
    return this.inside(construct, () => this.block());
  }

  protected statement(): Bare {
    switch (this.token.key) {
      case "if":
        return this.ifStatement();
      case "select":
        return this.select();
      case "for":
        return this.forLoop();
      case "do":
        return this.doLoop();
      case "while":
        return this.whileLoop();
      case "with":
        return this.withBlock();
      case "exit":
        return this.exit();
      case "on":
        return this.on();
      case "redim":
        return this.reDim();
      case "option":
        return this.option();
      case "call":
        return this.call();
    }
    if (this.accept("set")) return this.assignment(this.target(), true);
    if (this.accept("stop")) return { kind: "Stop" };
    if (this.accept("dim")) return this.variables("default", false);
    if (this.accept("public")) return this.declaration("public") ?? this.variables("public", false);
    if (this.accept("private")) return this.declaration("private") ?? this.variables("private", false);
    if (!this.isVb6 && this.at("class")) return this.classBlock();
    return this.declaration("default") ?? this.assignmentOrInvocation();
  }

  protected variables(visibility: Visibility, isStatic: boolean): Bare {
    if (visibility !== "default" && this.inProcedure()) this.fail(1002);
    return { kind: "Dim", visibility, isStatic, variables: this.list(() => variable(this)) };
  }

  private inProcedure(): boolean {
    return this.enclosing.some((construct) => procedureKeywords.some((word) => word === construct));
  }

  protected declaration(visibility: Visibility, isStatic = false): Bare | undefined {
    if (this.accept("const")) return { kind: "Const", visibility, constants: this.list(() => constant(this)) };
    const start = this.token;
    const isDefault = this.at("default") && procedureKeywords.some((word) => word === this.peek().key);
    if (isDefault && visibility !== "public") this.fail(1057);
    if (isDefault) this.take();
    const form = this.procedureForm();
    if (!form) return undefined;

    const keyword = form === "sub" || form === "function" ? form : "property";
    if (this.inProcedure()) this.fail(1002, start);
    if (!this.isVb6 && (isDefault || keyword === "property") && this.enclosing[0] !== "class") this.fail(1048, start);
    if (isDefault && (form === "let" || form === "set")) this.fail(1058, start);
    const head = signature(this, visibility);
    const outer = this.enclosing.splice(0);
    const body = this.inside(keyword, () => this.block());
    this.enclosing.push(...outer);
    const closing =
      this.isVb6 && this.at("end") ? procedureKeywords.find((word) => word === this.peek().key) : undefined;
    this.end(closing ?? keyword);
    return { kind: "Procedure", ...head, form, isDefault, isStatic, body };
  }

  private procedureForm(): ProcedureForm | undefined {
    if (this.accept("sub")) return "sub";
    if (this.accept("function")) return "function";
    if (!this.at("property")) return undefined;
    const { key, kind } = this.peek();
    if (key !== "get" && key !== "let" && key !== "set") {
      return kind === "word" && this.enclosing.at(-1) === "class" ? this.fail(1049, this.peek()) : undefined;
    }
    this.take();
    this.take();
    return key;
  }

  private classBlock(): Bare {
    if (this.inProcedure() || this.enclosing.includes("class")) this.fail(1002);
    this.take();
    const { name, key } = this.name();
    const outer = this.enclosing.splice(0);
    const body = this.inside("class", () => this.block(() => this.classMember()));
    this.enclosing.push(...outer);
    this.end("class");
    return { kind: "Class", name, key, body };
  }

  private classMember(): Bare {
    const start = this.token;
    const member = this.statement();
    return member.kind === "Dim" || member.kind === "Procedure" ? member : this.fail(1002, start);
  }

  private option(): Bare {
    if (this.enclosing.length > 0) this.fail(1002);
    this.take();
    if (this.accept("explicit")) return { kind: "Option", name: "explicit", value: "" };
    if (!this.isVb6 || !["base", "compare", "private"].includes(this.token.key)) this.fail(1002);
    return { kind: "Option", name: this.take().key, value: this.take().text.toLowerCase() };
  }

  private reDim(): Bare {
    this.take();
    const preserve = this.accept("preserve");
    const arrays = this.list(() => {
      const target = this.reDimTarget();
      this.expect("(", 1005);
      const bounds = this.list(() => bound(this));
      this.expect(")", 1006);
      return { target, bounds, ...asClause(this) };
    });
    return { kind: "ReDim", preserve, arrays };
  }

  protected reDimTarget(): Expression {
    return { kind: "Name", ...this.name() };
  }

  protected target(): Expression {
    if (!this.atName() && !this.at(".") && !this.at("!") && !this.at("me") && !this.at("(")) this.fail(1010);
    return this.reference();
  }

  protected assignment(target: Expression, isSet: boolean): Bare {
    if (target.kind === "Me") this.fail(1037, target);
    if (target.kind === "Parentheses") this.fail(1002, target);
    this.expect("=", 1011);
    return { kind: "Assign", isSet, target, value: this.expression() };
  }

  private call(): Bare {
    this.take();
    const callee = this.target();
    return callee.kind === "Call"
      ? { kind: "Invoke", callee: callee.callee, args: callee.args }
      : { kind: "Invoke", callee, args: [] };
  }

  private assignmentOrInvocation(): Bare {
    if (!this.atName() && ![".", "!", "me", "("].includes(this.token.key)) this.fail(1024);
    const head = this.reference(true);
    return this.at("=") ? this.assignment(head, false) : this.invocation(head);
  }

  protected invocation(head: Expression): Bare {
    if (head.kind === "Call" && (this.atStatementEnd() || this.atOperator() || this.at(","))) {
      // What looked like an argument list was the start of the first argument: `Echo (a + b) * 2, c`.
      const [first, second] = head.args;
      if (second) this.fail(1044);
      if (!first?.value) return { kind: "Invoke", callee: head.callee, args: [] };
      const { line, column } = first.value;
      const args = [
        { ...first, value: this.operatorsAfter({ kind: "Parentheses", operand: first.value, line, column }) },
      ];
      return {
        kind: "Invoke",
        callee: head.callee,
        args: this.accept(",") ? [...args, ...this.bareArguments()] : args,
      };
    }
    return { kind: "Invoke", callee: head, args: this.atStatementEnd() ? [] : this.bareArguments() };
  }

  private bareArguments(): Argument[] {
    const args = this.list(() => this.argument());
    if (args.at(-1)?.value === null) this.fail(1023);
    return args;
  }

  private ifStatement(): Bare {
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

  private select(): Bare {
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

  private forLoop(): Bare {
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

  private doLoop(): Bare {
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

  private whileLoop(): Bare {
    this.take();
    const condition = this.expression();
    const body = this.body("while");
    this.unclosed("wend", 1018);
    return { kind: "While", condition, body };
  }

  private withBlock(): Bare {
    this.take();
    const object = this.expression();
    this.withDepth++;
    const body = this.body("with");
    this.withDepth--;
    this.end("with");
    return { kind: "With", object, body };
  }

  private exit(): Bare {
    this.take();
    const block = exits.find((candidate) => this.at(candidate));
    // VB6 compiles procedures on demand, so real projects hold some whose Exit or End names the wrong kind.
    const isLoose = this.isVb6 && block !== "do" && block !== "for" && this.inProcedure();
    if (!block || !(isLoose || this.enclosing.includes(block))) this.fail(1039);
    this.take();
    return { kind: "Exit", block };
  }

  protected on(): Bare {
    this.take();
    this.expect("error");
    return this.onError();
  }

  protected onError(): Bare {
    if (this.accept("resume")) {
      this.expect("next");
      return { kind: "OnError", action: "resumeNext", label: "" };
    }
    this.expect("goto");
    if (this.token.kind !== "number" || Number(this.token.text) !== 0) return this.onErrorGoTo();
    this.take();
    return { kind: "OnError", action: "off", label: "" };
  }

  protected onErrorGoTo(): Bare {
    return this.fail(1002);
  }
}
