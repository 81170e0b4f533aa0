// What the benchmarks of the local store share. Everything goes through the public classes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { MSMQMessage, MSMQQueueInfo, shutdown } from "../../dist/index.js";
import { scratch } from "./harness.js";

export const SEND = 2;
export const RECEIVE = 1;
export const NOW = Object.freeze({ ReceiveTimeout: 0 });

let root;

/** Runs `work` with a new folder, which is also the mqoa home meanwhile. */
export async function inNewFolder(work) {
  root ??= scratch();
  const folder = mkdtempSync(join(root, "run-"));
  Object.assign(process.env, { MQOA_HOME: folder, MQOA_STORE: "local", MQOA_DIRECTORY: "local" });
  try {
    return await work(folder);
  } finally {
    shutdown();
    rmSync(folder, { recursive: true });
  }
}

export function queueInfo(name = "q", properties = {}) {
  return Object.assign(
    new MSMQQueueInfo(),
    { PathName: name.includes("\\") ? name : `.\\private$\\${name}` },
    properties,
  );
}

export function newQueue(name = "q", { transactional = false, ...properties } = {}) {
  const info = queueInfo(name, properties);
  info.Create(transactional);
  return { info, writer: info.Open(SEND, 0), reader: info.Open(RECEIVE, 0) };
}

/** A new message object for each send, as most programs do. */
export function sendMany(writer, count, body, delivery = 0, transaction = undefined) {
  for (let i = 0; i < count; i++) {
    const message = new MSMQMessage();
    message.Body = body;
    message.Delivery = delivery;
    message.Send(writer, transaction);
  }
}

export function receiveMany(reader, count, size, named = NOW) {
  for (let i = 0; i < count; i++) check(reader.Receive(named).Body, size);
}

export function check(body, size) {
  if (body.length !== size) throw new Error(`A body of ${size} bytes came back with ${body.length}.`);
}

/** Runs a function of this module's and the package's exports in a new process. `next` gives its next line, parsed. */
export function child(work, data = null) {
  const source = `const tools = { ...(await import("${import.meta.resolve("../../dist/index.js")}")), ...(await import("${import.meta.url}")) };
    await (${work})(tools, ${JSON.stringify(data)});`;
  const running = spawn(process.execPath, ["--expose-gc", "--input-type=module", "-e", source], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: running.stdout })[Symbol.asyncIterator]();
  return {
    next: async () => JSON.parse((await lines.next()).value),
    go: () => running.stdin.end(),
    done: once(running, "close"),
  };
}

/** For a child: says that it is ready, and waits for `go`. */
export async function ready() {
  console.log("0");
  await once(process.stdin.resume(), "end");
}
