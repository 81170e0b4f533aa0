import type { Expression } from "../parser/ast.js";
import { ExpressionParser } from "../parser/expressions.js";
import { VBSyntaxError } from "../parser/syntax-error.js";
import { type ConstantValue, evaluate } from "./constants.js";

const predefined: [string, ConstantValue][] = [["win32", true]];

/** Decides `#If` as VB6's compiler would. The directives and the branches not taken become comments. */
export function resolveConditionals(lines: readonly string[], given: ReadonlyMap<string, ConstantValue>): string[] {
  const constants = new Map([...predefined, ...given]);
  const open: { isActive: boolean; isDecided: boolean; line: number }[] = [];
  const named = (node: Expression): ConstantValue | undefined => {
    if (node.kind === "Name") return constants.get(node.key) ?? 0;
    const isConversion = node.kind === "Call" && node.callee.kind === "Name" && /^c(lng|int)$/.test(node.callee.key);
    return isConversion && node.args[0]?.value ? evaluate(node.args[0].value, named) : undefined;
  };
  const result = lines.map((text, index) => {
    const [, word, rest = ""] = /^\s*#\s*(if|elseif|else|end\s*if|const)\b(.*)/i.exec(text) ?? [];
    const innermost = open.at(-1);
    const isActive = innermost?.isActive ?? true;
    if (!word) return isActive || !text.trim() ? text : `' ${text.replace(/ _$/, " _.")}`;

    const at = { line: index + 1, column: text.indexOf("#") + 1 };
    const constantOf = (code: string): ConstantValue => {
      let value: ConstantValue | undefined;
      try {
        const condition = new ExpressionParser(code, "vb6").expression();
        value = evaluate(condition, named);
      } catch (error) {
        if (!(error instanceof VBSyntaxError)) throw error;
      }
      if (value === undefined) throw new VBSyntaxError(1045, at);
      return value;
    };
    const directive = word.toLowerCase();
    if (directive === "const") {
      const name = rest.slice(0, rest.indexOf("=")).trim().toLowerCase();
      if (isActive) constants.set(name, constantOf(rest.slice(rest.indexOf("=") + 1)));
    } else if (directive === "if") {
      const holds = isActive && Boolean(constantOf(rest));
      open.push({ isActive: holds, isDecided: holds || !isActive, line: at.line });
    } else if (!innermost) {
      throw new VBSyntaxError(1002, at, `#${word} without #If`);
    } else if (directive.startsWith("end")) {
      open.pop();
    } else {
      innermost.isActive = !innermost.isDecided && (directive === "else" || Boolean(constantOf(rest)));
      innermost.isDecided ||= innermost.isActive;
    }
    return `' ${text.trim()}`;
  });
  const unclosed = open.at(-1);
  if (unclosed) throw new VBSyntaxError(1014, { line: unclosed.line, column: 1 }, "#If without #End If");
  return result;
}
