import { parseDate } from "../runtime/date-text.js";
import type { Argument, BinaryOperator, Expression, Named, TypeReference } from "./ast.js";
import { numberLiteral } from "./literals.js";
import { Scanner, type Token } from "./scanner.js";

/** Blocks and parentheses inside one another. */
export const MAX_NESTING = 200;
/** Operators or members in one chain. Whatever walks the tree may recurse this deep. */
export const MAX_CHAIN = 1000;

const reserved = new Set(
  `and byref byval call case const dim do each else elseif empty end eqv exit false for function goto if imp in is loop
  me mod new next not nothing null on option or preserve private public redim resume select set stop sub then to true
  until wend while with xor`.split(/\s+/),
);
const reservedInVbScript = new Set(["class", "get", "let"]);

const levels: BinaryOperator[][] = [
  ["imp"],
  ["eqv"],
  ["xor"],
  ["or"],
  ["and"],
  ["=", "<>", "<", ">", "<=", ">=", "is", "like"],
  ["&"],
  ["+", "-"],
  ["mod"],
  ["\\"],
  ["*", "/"],
  ["^"],
];
const operators = new Map<string, { operator: BinaryOperator; level: number }>(
  levels.flatMap((row, level) => row.map((operator) => [operator, { operator, level }])),
);
const COMPARISON = 5;
const POWER = 11;

export class ExpressionParser extends Scanner {
  withDepth = 0;
  private nesting = 0;
  /** Of the expression last parsed. */
  private height = 0;

  nested<T>(parse: () => T): T {
    if (++this.nesting > MAX_NESTING) this.fail(1001, this.token, `nested more than ${MAX_NESTING} deep`);
    const result = parse();
    this.nesting--;
    return result;
  }

  list<T>(parseItem: () => T): T[] {
    const items = [parseItem()];
    while (this.accept(",")) items.push(parseItem());
    return items;
  }

  atName(): boolean {
    const { kind, key } = this.token;
    if (kind !== "word") return kind === "bracketed";
    return !reserved.has(key) && (this.isVb6 || !reservedInVbScript.has(key));
  }

  name(): Named {
    if (!this.atName()) this.fail(1010);
    return this.anyName();
  }

  /** After a dot, keywords are names too. */
  anyName(): Named {
    if (this.token.kind !== "word" && this.token.kind !== "bracketed") this.fail(1010);
    const { text, key, line, column } = this.take();
    return { name: text, key: key || text.toLowerCase(), line, column };
  }

  typeName(): TypeReference {
    const first = this.name();
    let { name } = first;
    while (this.isVb6 && this.accept(".")) name += `.${this.anyName().name}`;
    return { ...first, name, key: name.toLowerCase(), isNew: false, isArray: false };
  }

  expression(minimumLevel = 0): Expression {
    return this.nested(() => this.operatorsAfter(this.unary(), minimumLevel));
  }

  operatorsAfter(first: Expression, minimumLevel = 0): Expression {
    for (let left = first; ; ) {
      const found = operators.get(this.token.key);
      if (!found || found.level < minimumLevel || (found.operator === "like" && !this.isVb6)) return left;
      const leftHeight = this.height;
      this.take();
      const right = this.expression(found.level + 1);
      left = { kind: "Binary", operator: found.operator, left, right, line: left.line, column: left.column };
      this.grow(leftHeight);
    }
  }

  atOperator(): boolean {
    return operators.has(this.token.key);
  }

  /** A name with its members and subscripts. At the head of a statement, ` .name` starts the first argument. */
  reference(isStatementHead = false): Expression {
    let result = this.primary();
    for (;;) {
      const { line, column } = result;
      const heightBefore = this.height;
      if (this.at("(")) {
        result = { kind: "Call", callee: result, args: this.parenthesizedArguments(), line, column };
      } else if ((this.at(".") || this.at("!")) && !(isStatementHead && this.startsArgument())) {
        result = this.member(result);
      } else {
        return result;
      }
      this.grow(heightBefore);
    }
  }

  argument(): Argument {
    if (this.at(",") || this.at(")") || this.atStatementEnd()) return { value: null };
    if (!this.isVb6) return { value: this.expression() };
    if (this.token.kind === "word" && this.peek().key === ":=") {
      const { name } = this.anyName();
      this.take();
      return { name, value: this.vb6Argument() };
    }
    return { value: this.vb6Argument() };
  }

  parenthesizedArguments(): Argument[] {
    this.take();
    let tallest = 0;
    const measured = (): Argument => {
      const argument = this.argument();
      if (argument.value) tallest = Math.max(tallest, this.height);
      return argument;
    };
    const args = this.at(")") ? [] : this.list(measured);
    if (args.at(-1)?.value === null) this.fail(this.at(")") || args.length === 1 ? 1002 : 1023);
    this.expect(")", 1006);
    this.height = tallest;
    return args;
  }

  private vb6Argument(): Expression {
    const { line, column } = this.token;
    this.accept("#");
    if (this.accept("byval")) return { kind: "Parentheses", operand: this.expression(), line, column };
    if (this.accept("addressof")) return { kind: "AddressOf", operand: this.expression(), line, column };
    return this.expression();
  }

  private startsArgument(): boolean {
    const { gap } = this.token;
    return gap === "space" || (gap === "continuation" && this.isVb6 && this.withDepth > 0);
  }

  private grow(otherHeight: number): void {
    this.height = Math.max(this.height, otherHeight) + 1;
    if (this.height > MAX_CHAIN) this.fail(1001, this.token, `more than ${MAX_CHAIN} operators in one chain`);
  }

  private member(object: Expression | null): Expression {
    const mark = this.take();
    const { line, column } = object ?? mark;
    const { name, key } = this.anyName();
    if (mark.key === ".") return { kind: "Member", object, name, key, line, column };
    // An empty member name stands for the With object itself.
    const callee = object ?? { kind: "Member", object, name: "", key: "", line, column };
    return { kind: "Call", callee, args: [{ value: { kind: "String", value: name, line, column } }], line, column };
  }

  private unary(): Expression {
    const { key, kind, line, column } = this.token;
    if (key === "-" || key === "+" || key === "not") {
      this.take();
      // VBScript negates before it raises to a power; VB6 does it after.
      const operand = this.expression(key === "not" ? COMPARISON : this.isVb6 ? POWER : POWER + 1);
      this.grow(0);
      return { kind: "Unary", operator: key, operand, line, column };
    }
    if (key === "typeof" && this.isVb6) {
      this.take();
      const operand = this.reference();
      this.expect("is");
      return { kind: "TypeOf", operand, type: this.typeName(), line, column };
    }
    if (kind !== "number" && kind !== "string" && kind !== "date") return this.reference();
    this.height = 0;
    return this.literal(this.take());
  }

  private literal(token: Token): Expression {
    const { text, line, column } = token;
    if (token.kind === "string") return { kind: "String", value: text, line, column };
    if (token.kind === "date") return { kind: "Date", value: parseDate(text) ?? 0, text, line, column };
    const { value, type } = numberLiteral(text) ?? this.fail(text.startsWith("&") ? 1002 : 1031, token);
    // VBScript gives `&H10&` the narrowest type that holds it.
    const isNarrowed = !this.isVb6 && type === "Long" && value >= -0x8000 && value <= 0x7fff;
    return { kind: "Number", value, type: isNarrowed ? "Integer" : type, text, line, column };
  }

  private primary(): Expression {
    const { key, suffix, line, column } = this.token;
    this.height = 0;
    if (this.atName()) {
      const { name, key } = this.anyName();
      return suffix ? { kind: "Name", name, key, suffix, line, column } : { kind: "Name", name, key, line, column };
    }
    if (key === "." || key === "!") return this.member(null);
    if (this.accept("(")) {
      const operand = this.expression();
      this.expect(")", 1006);
      this.grow(0);
      return { kind: "Parentheses", operand, line, column };
    }
    if (this.accept("new")) {
      const { name, key } = this.typeName();
      return { kind: "New", name, key, line, column };
    }
    if (this.accept("true") || this.accept("false")) return { kind: "Boolean", value: key === "true", line, column };
    if (this.accept("nothing")) return { kind: "Nothing", line, column };
    if (this.accept("empty")) return { kind: "Empty", line, column };
    if (this.accept("null")) return { kind: "Null", line, column };
    if (this.accept("me")) return { kind: "Me", line, column };
    return this.fail(this.atLineEnd() || this.at(":") ? 1023 : 1002);
  }
}
