import type { Argument, Expression, ProcedureForm, Visibility } from "./ast.js";
import { type Bare, BlockParser, procedureKeywords } from "./blocks.js";
import { asClause, bound, constant, signature, variable } from "./declarations.js";

/** The statements that both dialects have. Vb6Parser adds the rest. */
export class StatementParser extends BlockParser {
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
