// "mqoa/vb": what translated code imports. It loads neither the parser nor the compiler.
export { copy, dim, each, element, redim, setElement } from "./runtime/arrays.js";
export * from "./runtime/constants.js";
export { isTrue } from "./runtime/convert.js";
export { callDefault, getMember, scalar, setDefault, setMember } from "./runtime/dispatch.js";
export { Err, resumeNext } from "./runtime/err.js";
export { VbError } from "./runtime/errors.js";
export { fromBody, toBody } from "./runtime/foreign.js";
export * from "./runtime/functions.js";
export * from "./runtime/logic.js";
export { add, concat, divide, intDivide, mod, multiply, negate, power, subtract } from "./runtime/operators.js";
export { Match, VbRegExp } from "./runtime/regexp.js";
export {
  asByte,
  asCurrency,
  asDouble,
  asLong,
  asSingle,
  Null,
  TypedNumber,
  type Variant,
  VbArray,
  VbDate,
} from "./runtime/values.js";
