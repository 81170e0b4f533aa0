import type { Expression, Program } from "./ast.js";
import { ExpressionParser } from "./expressions.js";
import { checkDeclarations } from "./redefinitions.js";
import { StatementParser } from "./statements.js";
import { VBSyntaxError } from "./syntax-error.js";

/** In characters; some 300,000 lines. */
export const MAX_SOURCE_LENGTH = 16 * 1024 * 1024;

function checkLength(source: string): string {
  if (source.length <= MAX_SOURCE_LENGTH) return source;
  throw new VBSyntaxError(1001, { line: 1, column: 1 }, `the source is longer than ${MAX_SOURCE_LENGTH} characters`);
}

/** Parses with the grammar given; vb6.ts has VB6's, which a script never needs to load. */
export function parseWith(source: string, createParser: (source: string) => StatementParser): Program {
  const body = createParser(checkLength(source)).program();
  return { body, explicit: body.some((statement) => statement.kind === "Option" && statement.name === "explicit") };
}

/** Parses VBScript, or throws a VBSyntaxError. */
export function parse(source: string): Program {
  const program = parseWith(source, (text) => new StatementParser(text, "vbscript"));
  checkDeclarations(program.body);
  return program;
}

/** Parses the argument of Eval, where `=` compares. */
export function parseExpression(source: string): Expression {
  const parser = new ExpressionParser(checkLength(source), "vbscript");
  const skipBlank = (): void => {
    while (parser.atLineEnd() && parser.token.kind !== "end") parser.take();
  };
  skipBlank();
  if (parser.token.kind === "end") return { kind: "Empty", line: 1, column: 1 };
  const expression = parser.expression();
  skipBlank();
  return parser.atLineEnd() ? expression : parser.fail(1002);
}
