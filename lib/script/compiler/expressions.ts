import type { Argument, BinaryOperator, Expression, ExpressionOf } from "../parser/ast.js";
import { VbRegExp } from "../runtime/regexp.js";
import { Subtype, typed, VbDate } from "../runtime/values.js";
import { OPERATOR_NAMES } from "../signatures.js";
import type { Binding, Scope } from "./scope.js";

export const quoted = JSON.stringify;

const COMPARISONS = new Set<BinaryOperator>(["=", "<>", "<", ">", "<=", ">="]);
const BOXED_RESULT = new RegExp(`^typedResult\\((${Subtype.Long}|${Subtype.Double}), `);
const KEEP_SUBTYPE = new Set(["Abs", "Int", "Fix", "Round"]);

function literalKind(node: Expression | null): "number" | "string" | undefined {
  if (!node) return undefined;
  if (node.kind === "Parentheses") return literalKind(node.operand);
  if (node.kind === "Unary" && node.operator === "-") return literalKind(node.operand) && "number";
  if (node.kind === "Number" || node.kind === "Date") return "number";
  return node.kind === "String" ? "string" : undefined;
}

/** How an error message spells an expression. */
export function spelling(node: Expression | null): string {
  if (node?.kind === "Name") return node.name;
  if (node?.kind === "Member")
    return `${node.object?.kind === "Name" ? node.object.name : spelling(node.object).slice(-80)}.${node.name}`;
  return node?.kind === "Call" ? `${spelling(node.callee)}(...)` : "";
}

/** Compiles the expressions of one procedure, or of top-level code. */
export class ExpressionCompiler {
  /** The objects of the With blocks around the code, innermost last. */
  readonly withObjects: string[] = [];

  constructor(readonly scope: Scope) {}

  value(node: Expression): string {
    const { unit } = this.scope;
    switch (node.kind) {
      case "Number": {
        // Even with its & suffix, a small hexadecimal number is an Integer.
        const number = node.text.startsWith("&") ? node.value : typed(Subtype[node.type], node.value);
        return typeof number === "number" ? `(${number})` : unit.external(number, "number");
      }
      case "String":
      case "Boolean":
        return quoted(node.value);
      case "Date":
        return unit.external(new VbDate(node.value), "date");
      case "Empty":
        return "undefined";
      case "Null":
        return "Null";
      case "Nothing":
        return "null";
      case "Me":
        return "this";
      case "Name":
      case "Member":
        return this.call(node, null);
      case "Call":
        return this.call(node.callee, node.args);
      case "Parentheses":
        return this.value(node.operand);
      case "Unary":
        if (node.operator === "+") return this.value(node.operand);
        return `${node.operator === "-" ? "negate" : "not"}(${this.value(node.operand)})`;
      case "Binary":
        if (COMPARISONS.has(node.operator))
          return this.comparison(node.operator, node.left, this.anySubtype(node.left), node.right);
        if (node.operator === "&") return `concat(${this.anySubtype(node.left)}, ${this.anySubtype(node.right)})`;
        return `${OPERATOR_NAMES[node.operator]}(${this.value(node.left)}, ${this.value(node.right)})`;
      case "New": {
        const slot = unit.globals.slot(node.key);
        if (node.key === "regexp" && slot.meaning !== "class") return `new ${unit.external(VbRegExp, "RegExp")}()`;
        return `construct(${unit.external(slot, node.key)}, ${quoted(node.name)})`;
      }
      default:
        throw new TypeError(`${node.kind} is not VBScript.`);
    }
  }

  /** The value, where it is all one whether a number is an Integer, a Long or a Double, so that it needs no box. */
  anySubtype(node: Expression): string {
    return this.value(node).replace(BOXED_RESULT, "(");
  }

  /** A literal decides whether the other side is compared as a number or as text. */
  comparison(operator: BinaryOperator, left: Expression | null, leftCode: string, right: Expression): string {
    const kinds = [literalKind(left), literalKind(right)];
    const operands = [leftCode, this.anySubtype(right)].map((code, side) => {
      if (kinds.includes("number")) return kinds[side] === "number" ? code : `likeNumber(${code})`;
      return kinds[1 - side] === "string" ? `likeText(${code})` : code;
    });
    return `${OPERATOR_NAMES[operator]}(${operands})`;
  }

  /** A Reference where the argument is a variable or an array's element, and otherwise its value. */
  argument(node: Expression | null): string {
    if (node === null) return "undefined";
    const named = node.kind === "Call" ? node.callee : node;
    if (node.kind === "Call" && named.kind === "Call") {
      return `elementArgument(${this.value(named)}, [${this.arguments(node.args)}], ${quoted(spelling(named))})`;
    }
    if (named.kind !== "Name") return this.value(node);
    const binding = this.lookup(named);
    if (node.kind !== "Call") {
      if (binding.kind === "variable" || binding.kind === "result") return binding.cell;
      return binding.kind === "late" ? `passSlot(${binding.slot})` : this.value(node);
    }
    if (binding.kind !== "variable" && binding.kind !== "late") return this.value(node);
    const rest = `[${this.arguments(node.args)}], ${quoted(named.name)}`;
    return binding.kind === "late"
      ? `passSlotCall(${binding.slot}, ${rest})`
      : `elementArgument(${binding.cell}.value, ${rest})`;
  }

  arguments(args: Argument[] | null): string[] {
    return args?.map(({ value }) => this.argument(value)) ?? [];
  }

  lookup(node: ExpressionOf<"Name">): Binding {
    return this.scope.lookup(node.key, node.name);
  }

  objectOf(node: ExpressionOf<"Member">): string {
    return node.object ? this.value(node.object) : (this.withObjects.at(-1) ?? "fail(505)");
  }

  /** `callee(args)`, or `callee` alone where `args` is null. */
  call(callee: Expression, args: Argument[] | null): string {
    if (callee.kind === "Parentheses") return this.call(callee.operand, args);
    if (callee.kind === "Name") return this.callName(this.lookup(callee), callee.name, args);
    const rest = `[${this.arguments(args)}], ${quoted(spelling(callee))}`;
    if (callee.kind === "Member") return `invoke(${this.objectOf(callee)}, ${quoted(callee.key)}, ${rest})`;
    return `applyTo(${this.value(callee)}, ${rest})`;
  }

  private callName(binding: Binding, name: string, args: Argument[] | null): string {
    switch (binding.kind) {
      case "result":
        return args ? this.callName(binding.outer, name, args) : `${binding.cell}.value`;
      case "variable":
      case "constant": {
        const value = binding.kind === "variable" ? `${binding.cell}.value` : binding.code;
        if (!args) return value;
        const list = this.arguments(args);
        return list.length === 1
          ? `applyToOne(${value}, ${list}, ${quoted(name)})`
          : `applyTo(${value}, [${list}], ${quoted(name)})`;
      }
      case "procedure":
        return `${binding.code}(${this.arguments(args)})`;
      case "method":
        return `this.callOwn(${quoted(binding.key)}, [${this.arguments(args)}])`;
      case "late":
        return args
          ? `callSlot(${binding.slot}, [${this.arguments(args)}], ${quoted(name)})`
          : `readSlot(${binding.slot})`;
      case "builtin":
        return this.callBuiltin(binding, args ?? []);
      case "dynamic":
        this.scope.usesFrame = true;
        if (args?.length !== 1 || !args[0]?.value) return `fail(450, ${quoted(name)})`;
        return `engine.${binding.name}(${this.value(args[0].value)}, frame, this)`;
    }
  }

  private callBuiltin(
    { name, builtin, least, most, subtype }: Extract<Binding, { kind: "builtin" }>,
    args: Argument[],
  ): string {
    if (args.length < least || args.length > most) return `fail(450, ${quoted(name)})`;
    if (name === "Erase") return `erase(${this.arguments(args)})`;
    const list = args.map(({ value }, index) => {
      if (!value) return "undefined";
      return index < least || name === "ArrayOf" ? this.value(value) : `given(${this.value(value)})`;
    });
    if (KEEP_SUBTYPE.has(name)) list[0] = `exact(${list[0]})`;
    const call = `${this.scope.unit.external(builtin, name)}(${list})`;
    return subtype ? `typedResult(${subtype}, ${call})` : call;
  }

  /** The Reference that a name stands for on the left of an assignment. */
  writable(node: Expression): string {
    const binding = node.kind === "Name" ? this.lookup(node) : undefined;
    if (binding?.kind === "variable" || binding?.kind === "result") return binding.cell;
    const name = quoted(spelling(node));
    return binding?.kind === "late" ? `writableSlot(${binding.slot}, ${name})` : `fail(501, ${name})`;
  }

  /** The right side is evaluated first. */
  assignment(target: Expression, isSet: boolean, source: Expression): string {
    const [callee, args] = target.kind === "Call" ? [target.callee, this.arguments(target.args)] : [target, null];
    const binding = callee.kind === "Name" ? this.lookup(callee) : undefined;
    const [how, name] = [isSet ? '"set"' : '"let"', quoted(spelling(callee))];
    const value = isSet ? `objectOnly(${this.value(source)})` : this.value(source);
    const rest = `[${args ?? ""}], assigned`;
    let assign: string;
    if (callee.kind === "Member")
      assign = `assignMember(${how}, ${this.objectOf(callee)}, ${quoted(callee.key)}, ${rest}, ${name})`;
    else if (binding?.kind === "method") assign = `this.assignOwn(${how}, ${quoted(binding.key)}, ${rest})`;
    else if (binding?.kind === "constant" && binding.code === "Err") assign = `assignTo(${how}, Err, ${rest})`;
    else if (!args) assign = `${isSet ? "storeObject" : "store"}(${this.writable(callee)}, assigned)`;
    else if (args.length === 1) assign = `assignToOne(${how}, ${this.value(callee)}, ${args}, assigned, ${name})`;
    else assign = `assignTo(${how}, ${this.value(callee)}, ${rest}, ${name})`;
    return `{ const assigned = ${value}; ${assign}; }`;
  }
}
