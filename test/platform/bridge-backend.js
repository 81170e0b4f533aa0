import { setTimeout } from "node:timers/promises";
import { MSMQError } from "../../dist/model/errors.js";

export default async function makeBackend(data) {
  if (data === "refuse") throw new MSMQError("MQ_ERROR_NO_DS", "cannot start");
  const started = [];
  return {
    data: () => data,
    echo: (value, delayMs = 0) => setTimeout(delayMs, value),
    note: (name) => started.push(name),
    started: () => started,
    failWithCode: () => Promise.reject(new MSMQError("MQ_ERROR_QUEUE_NOT_FOUND", "no such queue")),
    failPlainly: () => JSON.parse("{"),
    uncloneable: () => () => {},
    never: () => new Promise(() => {}),
    crash: () => new Promise(() => setImmediate(() => JSON.parse("{"))),
    freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  };
}
