import { fromOleDate } from "../../model/variant.js";
import type { Argument, Expression, ExpressionOf } from "../parser/ast.js";
import { indexed } from "./arrays.js";
import { boxed, truth } from "./convert.js";
import { namedType } from "./declare.js";
import { noteType } from "./differences.js";
import { memberPlace } from "./members.js";
import { namePlace, qualifiedPlace } from "./names.js";
import { binary, unary } from "./operators.js";
import { type Place, type Scope, Untranslatable, type Value, vbFault } from "./scope.js";
import { literalCode, quote } from "./text.js";
import { BOOLEAN, builtInType, type Class, classOf, DOUBLE, EMPTY, NOTHING, STRING, VARIANT } from "./types.js";
import { created, noteCall } from "./variables.js";

export const valuePlace = (value: Value): Place => ({ read: () => value });

function numberCode({ text, value }: ExpressionOf<"Number">): string {
  if (!/^&h/i.test(text) || (value < 0 && value >= -0x8000)) return literalCode(value);
  return value < 0 ? `(0x${(value >>> 0).toString(16)} | 0)` : `0x${value.toString(16)}`;
}

function dateCode(scope: Scope, days: number): string {
  const date = fromOleDate(days);
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(String);
  const time = new Date(Math.round(Math.abs(days % 1) * 86_400) * 1000).toISOString().slice(11, 19);
  if (Number.isInteger(days)) return scope.quiet("DateSerial", ...day);
  return scope.quiet("CDate", quote(Math.trunc(days) === 0 ? time : `${day.join("-")} ${time}`));
}

export function instance(scope: Scope, target: Class): Value {
  if (target.kind === "container") noteCall(scope, ...target.procedures.values());
  return created(scope, `(new ${scope.unit.className(target)}())`, { kind: "object", class: target });
}

function namedClass(scope: Scope, name: string): Class {
  const target = classOf(namedType(scope.unit, name) ?? VARIANT);
  if (!target) throw new Untranslatable(`the class ${name}`);
  return target;
}

function typeTest(scope: Scope, { operand, type }: ExpressionOf<"TypeOf">): Value {
  const object = boxed(scope, translate(scope, operand));
  if (type.key === "object") return { code: `(${scope.call("asObject", object)} !== null)`, type: BOOLEAN };
  const target = namedClass(scope, type.name);
  const classes = [target, ...scope.unit.implementers(target)].map((one) => scope.unit.className(one));
  return { code: scope.quiet("isInstance", object, ...classes), type: BOOLEAN };
}

/** With `exact`, the subtype of a number will show, as it does in TypeName or in a message's body. */
export function translate(scope: Scope, node: Expression, exact = false): Value {
  const value = valueOfNode(scope, node, exact);
  noteType(scope, value.type);
  return value;
}

function valueOfNode(scope: Scope, node: Expression, exact: boolean): Value {
  const literal = { isLiteral: true, isNarrowed: true, isFresh: true };
  switch (node.kind) {
    case "Number":
      return { code: numberCode(node), type: builtInType(node.type) ?? DOUBLE, constant: node.value, ...literal };
    case "String":
    case "Boolean":
      return {
        code: literalCode(node.value),
        type: node.kind === "String" ? STRING : BOOLEAN,
        constant: node.value,
        ...literal,
      };
    case "Date":
      return { code: dateCode(scope, node.value), type: { kind: "date" }, isLiteral: true };
    case "Empty":
      return { code: "undefined", type: EMPTY };
    case "Nothing":
      return { code: "null", type: NOTHING };
    case "Null":
      return { code: scope.unit.import("mqoa/vb", "Null"), type: VARIANT, isFresh: true };
    case "Me":
      if (!scope.container.isClass) throw new Untranslatable("Me outside a class");
      return { code: "this", type: { kind: "object", class: scope.container } };
    case "Parentheses":
      return translate(scope, node.operand, exact);
    case "Unary":
      return unary(scope, node, exact);
    case "Binary":
      return binary(scope, node, exact);
    case "New": {
      const target = namedClass(scope, node.name);
      if (target.kind === "library" && !target.creatable) throw new Untranslatable(`New ${node.name}`);
      return instance(scope, target);
    }
    case "TypeOf":
      return typeTest(scope, node);
    case "AddressOf":
      throw new Untranslatable("AddressOf");
    default:
      return locate(scope, node).read(exact);
  }
}

export const condition = (scope: Scope, node: Expression): Value => truth(scope, translate(scope, node));

/** `node(args)`, or `node` alone. */
export function locate(scope: Scope, node: Expression, args?: Argument[]): Place {
  if (node.kind === "Name") return namePlace(scope, node, args);
  if (node.kind === "Parentheses" && args?.length) return locate(scope, node.operand, args);
  if (node.kind === "Member") {
    const qualified = qualifiedPlace(scope, node, args);
    if (qualified) return qualified;
    const object = node.object ? locate(scope, node.object) : scope.withObjects.at(-1);
    if (!object) throw vbFault(505);
    return node.key === "" ? indexed(scope, object, args) : memberPlace(scope, object, node, args);
  }
  const place =
    node.kind === "Call"
      ? locate(scope, node.callee, node.args)
      : { read: (exact: boolean) => translate(scope, node, exact) };
  return indexed(scope, place, args);
}
