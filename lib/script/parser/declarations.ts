import type {
  Bound,
  Constant,
  Expression,
  Named,
  Parameter,
  Signature,
  TypeReference,
  Variable,
  Visibility,
} from "./ast.js";
import type { ExpressionParser } from "./expressions.js";
import { suffixType } from "./literals.js";

/** A name being declared, with the type that its suffix gives it. */
function declaredName(parser: ExpressionParser, isField = false): Named & { type?: TypeReference } {
  const type = suffixType(parser.token.suffix);
  const named = isField ? parser.anyName() : parser.name();
  if (!type) return named;
  return { ...named, type: { ...named, name: type, key: type.toLowerCase(), isNew: false, isArray: false } };
}

export function asClause(parser: ExpressionParser): { type?: TypeReference } {
  if (!parser.isVb6 || !parser.accept("as")) return {};
  const isNew = parser.accept("new");
  const type = { ...parser.typeName(), isNew, isArray: emptyParentheses(parser) };
  if (parser.accept("*")) type.length = parser.expression();
  return { type };
}

function emptyParentheses(parser: ExpressionParser): boolean {
  if (!parser.accept("(")) return false;
  parser.expect(")", 1006);
  return true;
}

export function bound(parser: ExpressionParser): Bound {
  const first = parser.expression();
  return parser.isVb6 && parser.accept("to") ? { lower: first, upper: parser.expression() } : { upper: first };
}

function fixedBound(parser: ExpressionParser): Bound {
  if (parser.isVb6) return bound(parser);
  if (parser.token.kind !== "number") parser.fail(1026);
  const upper = parser.expression();
  if (upper.kind !== "Number" || upper.type === "Double") parser.fail(1026, upper);
  return { upper };
}

export function variable(parser: ExpressionParser, isField = false): Variable {
  const withEvents = parser.isVb6 && parser.accept("withevents");
  const result: Variable = declaredName(parser, isField);
  if (withEvents) result.withEvents = true;
  if (parser.accept("(")) {
    result.bounds = parser.at(")") ? [] : parser.list(() => fixedBound(parser));
    parser.expect(")", 1006);
  }
  return Object.assign(result, asClause(parser));
}

function isLiteral(value: Expression): boolean {
  if (value.kind === "Parentheses") return isLiteral(value.operand);
  if (value.kind === "Unary") return value.operator !== "not" && isLiteral(value.operand);
  return ["Number", "String", "Date", "Boolean", "Empty", "Null", "Nothing"].includes(value.kind);
}

export function constant(parser: ExpressionParser): Constant {
  const named = { ...declaredName(parser), ...asClause(parser) };
  parser.expect("=", 1011);
  const value = parser.expression();
  if (!parser.isVb6 && !isLiteral(value)) parser.fail(1045);
  return { ...named, value };
}

function parameter(parser: ExpressionParser): Parameter {
  const optional = parser.isVb6 && parser.accept("optional");
  const byVal = parser.accept("byval");
  if (!byVal) parser.accept("byref");
  const paramArray = parser.isVb6 && parser.accept("paramarray");
  const { name, key, line, column, type: suffixed } = declaredName(parser);
  const isArray = emptyParentheses(parser);
  const { type = suffixed } = asClause(parser);
  const result: Parameter = { name, key, line, column, byVal, isArray, optional, paramArray, type };
  if (optional && parser.accept("=")) result.defaultValue = parser.expression();
  return result;
}

/** `afterName` reads what a Declare has between its name and its parameters. */
export function signature(parser: ExpressionParser, visibility: Visibility, afterName?: () => void): Signature {
  const { name, key, type } = declaredName(parser);
  afterName?.();
  let parameters: Parameter[] = [];
  if (parser.accept("(")) {
    if (!parser.at(")")) parameters = parser.list(() => parameter(parser));
    parser.expect(")", 1006);
  } else if (!parser.atStatementEnd() && !parser.at("as")) {
    parser.fail(1005);
  }
  return { name, key, visibility, parameters, type: asClause(parser).type ?? type };
}
