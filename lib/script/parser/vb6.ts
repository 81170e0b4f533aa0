import type { CaseTest, Expression, Program, StatementOf, Visibility } from "./ast.js";
import type { Bare } from "./blocks.js";
import { signature, variable } from "./declarations.js";
import { MAX_CHAIN, MAX_NESTING } from "./expressions.js";
import { parseWith } from "./parse.js";
import { StatementParser } from "./statements.js";

const comparisons = ["=", "<>", "<", ">", "<=", ">="] as const;
const fileVerbs = new Set(["close", "input", "get", "put", "seek", "lock", "unlock", "width"]);
const drawingMethods = new Set(["line", "circle", "pset", "scale"]);
const defTypes = new Map(
  Object.entries({
    defbool: "Boolean",
    defbyte: "Byte",
    defint: "Integer",
    deflng: "Long",
    defcur: "Currency",
    defsng: "Single",
    defdbl: "Double",
    defdate: "Date",
    defstr: "String",
    defobj: "Object",
    defvar: "Variant",
  }),
);

/** Parses the code of a VB6 module, once its designer header and `#If` lines are out of the way. */
export function parseVb6(source: string): Program {
  return parseWith(source, (text) => new Vb6Parser(text, "vb6"));
}

class Vb6Parser extends StatementParser {
  protected override atCloser(): boolean {
    return super.atCloser() && !(this.at("end") && (this.peek().kind !== "word" || this.peek().key === "else"));
  }

  protected override statement(): Bare {
    const { kind, key, text, startsLine } = this.token;
    if (kind === "number") {
      this.take();
      return startsLine ? { kind: "Label", name: text, key: text } : { kind: "GoTo", label: text };
    }
    if (startsLine && this.atName() && this.peek().key === ":" && key !== "doevents" && key !== "close") {
      const { name, key } = this.name();
      return { kind: "Label", name, key };
    }
    return (this.isKeywordHere() && (this.keywordStatement() ?? this.fileStatement())) || super.statement();
  }

  /** Most of VB6's statement words are also good names: `Name = "x"`, `Width.Value`. */
  private isKeywordHere(): boolean {
    if (this.token.kind !== "word") return false;
    const { key, gap } = this.peek();
    return key !== "=" && !(gap === "none" && (key === "." || key === "(" || key === "!"));
  }

  private keywordStatement(): Bare | undefined {
    const { key } = this.token;
    if (this.accept("let")) return this.assignment(this.target(), false);
    if (this.accept("end")) return { kind: "End" };
    if (this.accept("return")) return { kind: "Return" };
    if (this.accept("goto")) return { kind: "GoTo", label: this.label() };
    if (this.accept("gosub")) return { kind: "GoSub", label: this.label() };
    if (this.accept("resume"))
      return { kind: "Resume", label: this.atStatementEnd() ? "" : this.label().replace(/^0$/, "") };
    if (this.accept("implements")) return { kind: "Implements", type: this.typeName() };
    if (this.accept("global") || this.accept("friend"))
      return this.declaration("public") ?? this.variables("public", false);
    if (this.accept("static")) return super.declaration("default", true) ?? this.variables("default", true);
    if (this.accept("attribute")) {
      const { name } = this.typeName();
      this.expect("=", 1011);
      return { kind: "Attribute", name, values: this.list(() => this.expression()) };
    }
    if (this.accept("raiseevent")) {
      const { name, key } = this.name();
      return { kind: "RaiseEvent", name, key, args: this.at("(") ? this.parenthesizedArguments() : [] };
    }
    if (this.accept("lset") || this.accept("rset")) {
      const target = this.target();
      this.expect("=", 1011);
      return { kind: "Align", side: key === "lset" ? "left" : "right", target, value: this.expression() };
    }
    const type = defTypes.get(key);
    if (!type) return undefined;
    this.take();
    return { kind: "DefType", type, letters: this.list(() => this.letterRange()).join("") };
  }

  private letterRange(): string {
    const from = this.name().key;
    const to = this.accept("-") ? this.name().key : from;
    return [..."abcdefghijklmnopqrstuvwxyz"].filter((letter) => letter >= from && letter <= to).join("");
  }

  private label(): string {
    return this.token.kind === "number" ? this.take().text : this.anyName().key;
  }

  protected override declaration(visibility: Visibility): Bare | undefined {
    if (!this.isKeywordHere() || this.peek().key === "as") return super.declaration(visibility);
    if (this.accept("event")) return { kind: "Event", ...signature(this, visibility) };
    if (this.accept("declare")) return this.declare(visibility);
    if (this.accept("enum")) return this.group("Enum", visibility, () => this.enumMember());
    if (this.accept("type")) {
      const field = (): Bare => ({
        kind: "Dim",
        visibility: "public",
        isStatic: false,
        variables: [variable(this, true)],
      });
      return this.group("Type", visibility, field);
    }
    return super.declaration(visibility, this.accept("static"));
  }

  private declare(visibility: Visibility): Bare {
    this.accept("ptrsafe");
    if (!this.accept("sub")) this.expect("function", 1015);
    let library = "";
    const head = signature(this, visibility, () => {
      this.expect("lib");
      library = this.take().text;
      if (this.accept("alias")) this.take();
    });
    return { kind: "Declare", ...head, library };
  }

  private group(kind: "Enum" | "Type", visibility: Visibility, member: () => Bare): Bare {
    const { name, key } = this.name();
    const body = this.block(member, () => this.at("end") && this.peek().key !== "as");
    this.end(kind === "Enum" ? "enum" : "type");
    return { kind, name, key, visibility, body };
  }

  private enumMember(): Bare {
    const { name, key } = this.name();
    return { kind: "EnumMember", name, key, value: this.accept("=") ? this.expression() : null };
  }

  private fileStatement(): Bare | undefined {
    const { key } = this.token;
    if (key === "line" && this.peek().key === "input") {
      this.take();
      return this.fileOperands("line input");
    }
    if (fileVerbs.has(key)) return this.fileOperands(key);
    if (this.accept("open")) return this.open();
    if (this.accept("name")) {
      const from = this.expression();
      this.expect("as");
      return { kind: "File", verb: "name", operands: [from, this.expression()] };
    }
    if (key !== "print" && !(key === "write" && this.peek().key === "#")) return undefined;
    this.take();
    const file = this.accept("#") ? this.expression() : null;
    if (file && !this.atStatementEnd()) this.expect(",");
    return { kind: "Print", form: key, file, object: null, items: this.printItems() };
  }

  private fileOperands(verb: string): Bare {
    this.take();
    const operands = this.atStatementEnd() ? [] : this.list(() => this.argument().value);
    if (this.accept("to")) operands.push(this.expression());
    return { kind: "File", verb, operands };
  }

  private open(): Bare {
    const path = this.expression();
    const mode = this.accept("for") ? this.take().key : "random";
    while (["access", "read", "write", "shared", "lock"].includes(this.token.key)) this.take();
    this.expect("as");
    this.accept("#");
    const file = this.expression();
    const hasLength = this.accept("len");
    if (hasLength) this.expect("=", 1011);
    return { kind: "Open", path, mode, file, recordLength: hasLength ? this.expression() : null };
  }

  private printItems(first?: Expression): StatementOf<"Print">["items"] {
    const items: StatementOf<"Print">["items"] = [];
    for (let given = first; given || !this.atStatementEnd(); given = undefined) {
      const value = given ?? (this.at(";") || this.at(",") ? null : this.expression());
      items.push({ value, separator: this.accept(";") ? ";" : this.accept(",") ? "," : "" });
    }
    return items;
  }

  protected override invocation(head: Expression): Bare {
    const callee = head.kind === "Call" ? head.callee : head;
    const [first, second] = head.kind === "Call" ? head.args : [];
    if (callee.kind === "Member" && callee.key === "print" && callee.object && !second) {
      const start = first?.value && this.operatorsAfter({ ...first.value, kind: "Parentheses", operand: first.value });
      return {
        kind: "Print",
        form: "print",
        file: null,
        object: callee.object,
        items: this.printItems(start ?? undefined),
      };
    }
    const isDrawing = (callee.kind === "Member" || callee.kind === "Name") && drawingMethods.has(callee.key);
    if (!isDrawing || !(second || this.at("step") || this.at("-"))) return super.invocation(head);
    while (!this.atStatementEnd()) this.take();
    return { kind: "Graphics" };
  }

  /** Only the last parentheses hold bounds: `ReDim rows(i).cells(1 To n)`. */
  protected override reDimTarget(): Expression {
    const { line, column } = this.token;
    let target: Expression | null = this.at(".")
      ? null
      : this.accept("me")
        ? { kind: "Me", line, column }
        : super.reDimTarget();
    for (let links = 0; links < MAX_NESTING; links++) {
      if (this.accept(".")) target = { kind: "Member", object: target, ...this.anyName(), line, column };
      else if (target && this.at("(") && this.dotFollowsParentheses())
        target = { kind: "Call", callee: target, args: this.parenthesizedArguments(), line, column };
      else break;
    }
    return target ?? this.fail(1010);
  }

  private dotFollowsParentheses(): boolean {
    let depth = 0;
    for (let ahead = 0; ahead < MAX_CHAIN; ahead++) {
      const { key, kind } = this.peek(ahead);
      if (kind === "newline" || kind === "end") return false;
      if (key === "(") depth++;
      if (key === ")" && --depth === 0) return this.peek(ahead + 1).key === ".";
    }
    return false;
  }

  protected override caseTest(): CaseTest {
    const hasIs = this.accept("is");
    const operator = comparisons.find((candidate) => this.accept(candidate));
    if (operator) return { kind: "Is", operator, value: this.expression() };
    if (hasIs) this.fail(1002);
    const value = this.expression();
    return this.accept("to") ? { kind: "Range", from: value, to: this.expression() } : { kind: "Value", value };
  }

  protected override on(): Bare {
    this.take();
    this.accept("local");
    if (this.accept("error")) return this.onError();
    const selector = this.expression();
    const isGoSub = this.accept("gosub");
    if (!isGoSub) this.expect("goto");
    return { kind: "OnGoTo", selector, labels: this.list(() => this.label()), isGoSub };
  }

  protected override onErrorGoTo(): Bare {
    const isReset = this.accept("-");
    const label = this.label();
    return isReset ? { kind: "OnError", action: "reset", label: "" } : { kind: "OnError", action: "goto", label };
  }
}
