export * from "./constants/errors.js";
export * from "./constants/message.js";
export * from "./constants/queue.js";
