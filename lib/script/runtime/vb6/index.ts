// What only translated code needs: VB6's own library, and helpers that stand in for VB's statements.
export * from "./app.js";
export * from "./arrays.js";
export { Collection } from "./collection.js";
export * from "./constants.js";
export * from "./files.js";
export * from "./flow.js";
export { Format } from "./format.js";
export * from "./objects.js";
export * from "./text.js";
export * from "./values.js";
