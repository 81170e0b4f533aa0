// JScript has two forms that JavaScript lacks: assigning to a call, and calling a COM method without parentheses.
import { type AnyNode, Parser } from "acorn";

/** Not part of acorn's declared interface, but the way that its plug-ins extend it. */
interface Assignability {
  toAssignable(node: AnyNode, ...rest: unknown[]): AnyNode;
  checkLValSimple(node: AnyNode, ...rest: unknown[]): void;
  finishNode(node: AnyNode, type: string): AnyNode;
}

type Insertion = [offset: number, text: string];

function insertionsFor(node: AnyNode, source: string): Insertion[] {
  if (node.type === "ExpressionStatement" && node.expression.type === "MemberExpression") {
    const { start, end } = node.expression;
    return [
      [start, "$mention("],
      [end, ")"],
    ];
  }
  if (node.type !== "AssignmentExpression") return [];
  const target = node.left as AnyNode;
  if (target.type !== "CallExpression") return [];
  const open = source.indexOf("(", target.callee.end);
  return [
    [open, ".$at"],
    [target.end, ".value"],
  ];
}

/** The same program as JavaScript, line for line. Throws acorn's SyntaxError, which has a `loc`. */
export function toJavaScript(source: string): string {
  const insertions: Insertion[] = [];
  const Base = Parser as unknown as (new () => Assignability) & Pick<typeof Parser, "parse">;
  class JScriptParser extends Base {
    override toAssignable(node: AnyNode, ...rest: unknown[]): AnyNode {
      return node?.type === "CallExpression" ? node : super.toAssignable(node, ...rest);
    }
    override checkLValSimple(node: AnyNode, ...rest: unknown[]): void {
      if (node.type !== "CallExpression") super.checkLValSimple(node, ...rest);
    }
    override finishNode(node: AnyNode, type: string): AnyNode {
      insertions.push(...insertionsFor(super.finishNode(node, type), source));
      return node;
    }
  }
  JScriptParser.parse(source, { ecmaVersion: "latest" });
  let copied = 0;
  const pieces = insertions
    .sort((a, b) => a[0] - b[0])
    .map(([offset, text]) => {
      const piece = source.slice(copied, offset) + text;
      copied = offset;
      return piece;
    });
  return pieces.join("") + source.slice(copied);
}
