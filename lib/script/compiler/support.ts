// Everything that compiled code can name.
import { isTrue } from "../runtime/convert.js";
import { applyTo, assignMember, assignTo, given, invoke, scalar } from "../runtime/dispatch.js";
import { Err } from "../runtime/err.js";
import { toVbError, type VbError, vbError } from "../runtime/errors.js";
import { release, retain, sweep, unreferenced } from "../runtime/lifetime.js";
import * as logic from "../runtime/logic.js";
import * as operators from "../runtime/operators.js";
import { asLong, isInteger, Null, numberType, TypedNumber, typed, type Variant } from "../runtime/values.js";
import { defineClass } from "./instances.js";
import * as loops from "./loops.js";
import * as names from "./names.js";
import * as variables from "./variables.js";

/** A statement's line and column are one small integer, which costs nothing to keep up to date. */
export const COLUMNS = 2048;

function located(thrown: unknown, file: string, at: number): VbError {
  const error = toVbError(thrown);
  error.place ??= { file, line: Math.floor(at / COLUMNS), column: at % COLUMNS };
  return error;
}

function fail(number: number, subject?: string): never {
  throw vbError(number, subject);
}

/** Boxes a number for Abs, Int, Fix and Round, so that their result keeps its subtype. */
function exact(value: Variant): Variant {
  return typeof value === "number" && !isInteger(value) ? new TypedNumber(numberType(value), value) : value;
}

/** The result of a function that may give Null. */
function typedResult(type: number, value: Variant): Variant {
  return typeof value === "number" ? typed(type, value) : value;
}

export const SUPPORT = {
  ...logic,
  ...loops,
  ...names,
  ...operators,
  ...variables,
  ...{ applyTo, asLong, assignMember, assignTo, defineClass, Err, exact, fail, invoke, isTrue, located, Null },
  ...{ given, release, retain, scalar, sweep, typedResult, unreferenced },
};
