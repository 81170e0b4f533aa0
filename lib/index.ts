export * from "./model/constants.js";
export { type ErrorCode, MSMQError } from "./model/errors.js";
export { type BodyValue, VARENUM, Variant } from "./model/variant.js";
