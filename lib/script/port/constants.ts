import * as msmq from "../../model/constants.js";
import type { Expression } from "../parser/ast.js";
import * as vbConstants from "../runtime/constants.js";
import { VbError } from "../runtime/errors.js";
import { Chr, ChrW } from "../runtime/functions.js";
import * as logic from "../runtime/logic.js";
import * as arithmetic from "../runtime/operators.js";
import { TypedNumber, type Variant } from "../runtime/values.js";
import * as vb6Constants from "../runtime/vb6/constants.js";
import { like } from "../runtime/vb6/text.js";
import { OPERATOR_NAMES } from "../signatures.js";

export type ConstantValue = string | number | boolean;

const operators = { ...arithmetic, ...logic, like };

function plain(work: () => Variant): ConstantValue | undefined {
  try {
    const value = work();
    if (value instanceof TypedNumber) return value.value;
    return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? value : undefined;
  } catch (error) {
    if (error instanceof VbError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Longer text is left to be joined at run time, so that constants which double one another cost nothing here. */
const LONGEST_TEXT = 65_536;

/** The value of a constant expression, if it has one. */
export function evaluate(
  node: Expression,
  named: (node: Expression) => ConstantValue | undefined,
): ConstantValue | undefined {
  switch (node.kind) {
    case "Number":
    case "String":
    case "Boolean":
      return node.value;
    case "Parentheses":
      return evaluate(node.operand, named);
    case "Unary": {
      const operand = evaluate(node.operand, named);
      if (operand === undefined || node.operator === "+") return operand;
      return plain(() => (node.operator === "-" ? arithmetic.negate : logic.not)(operand));
    }
    case "Binary": {
      const [left, right] = [evaluate(node.left, named), evaluate(node.right, named)];
      if (left === undefined || right === undefined || `${left}${right}`.length > LONGEST_TEXT) return undefined;
      const operator: (left: Variant, right: Variant) => Variant = operators[OPERATOR_NAMES[node.operator]];
      return plain(() => operator(left, right));
    }
    default:
      return named(node);
  }
}

/** What `Chr(34)` and its like stand for. */
export function characterOf(name: string, code: ConstantValue | undefined): ConstantValue | undefined {
  if (code === undefined || (name !== "Chr" && name !== "ChrW")) return undefined;
  return plain(() => (name === "Chr" ? Chr : ChrW)(code));
}

export interface Predefined {
  name: string;
  from: string;
  value: string | number;
}

function predefined(from: string, exports: object): [string, Predefined][] {
  return Object.entries(exports)
    .filter(([, value]) => typeof value === "string" || typeof value === "number")
    .map(([name, value]) => [name.toLowerCase(), { name, from, value }]);
}

export const SCRIPT_CONSTANTS = new Map([...predefined("mqoa", msmq), ...predefined("mqoa/vb", vbConstants)]);
export const VB6_CONSTANTS = new Map([...SCRIPT_CONSTANTS, ...predefined("mqoa/vb", vb6Constants)]);

/** MSMQ's enumerations, which VB6 code may use as types and as qualifiers. */
export const LIBRARY_ENUMS = new Set(
  Object.entries(msmq).flatMap(([name, value]) => (typeof value === "object" ? [name.toLowerCase()] : [])),
);
