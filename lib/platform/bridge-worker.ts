// The thread behind a Bridge: loads the back end, and starts each call in the order it was made.
import { workerData } from "node:worker_threads";
import {
  BEAT_MS,
  BEATS,
  type Call,
  ENDED,
  REPLIES,
  type Reply,
  toFailure,
  type WorkerSetup,
} from "./bridge-protocol.js";

const { module, data, port, syncPort, signals }: WorkerSetup = workerData;
let outbox: Reply[] = [];

function flush(): void {
  if (outbox.length > 0) post(outbox);
  outbox = [];
}

/** A result that cannot be cloned fails its own call alone. */
function post(replies: Reply[]): void {
  try {
    port.postMessage(replies);
  } catch (error) {
    for (const reply of replies) post([replies.length > 1 ? reply : [reply[0], undefined, toFailure(error)]]);
  }
}

function wakeCaller(): void {
  Atomics.add(signals, REPLIES, 1);
  Atomics.notify(signals, REPLIES);
}

function send(reply: Reply): void {
  if (reply[0] > 0) {
    if (outbox.push(reply) === 1) process.nextTick(flush);
    return;
  }
  flush();
  syncPort.postMessage(reply);
  wakeCaller();
}

setInterval(() => Atomics.add(signals, BEATS, 1), BEAT_MS);
process.on("exit", () => {
  Atomics.store(signals, ENDED, 1);
  wakeCaller();
});

// A back end that cannot start fails each call with the reason, since a blocked caller hears no events.
const invoke: (method: string, args: readonly unknown[]) => unknown = await import(module)
  .then((loaded) => loaded.default(data))
  .then(
    (backend) => (method: string, args: readonly unknown[]) => backend[method](...args),
    (error) => () => Promise.reject(error),
  );

async function answer([id, method, args]: Call): Promise<void> {
  try {
    send([id, await invoke(method, args)]);
  } catch (error) {
    send([id, undefined, toFailure(error)]);
  }
}

port.on("message", (calls: Call[]) => {
  for (const call of calls) void answer(call);
});
