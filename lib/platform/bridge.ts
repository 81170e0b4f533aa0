import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { type ErrorCode, MSMQError, messageOf } from "../model/errors.js";
import {
  BEAT_MS,
  BEATS,
  type Call,
  ENDED,
  fromFailure,
  REPLIES,
  type Reply,
  type WorkerSetup,
} from "./bridge-protocol.js";

export interface BridgeOptions {
  /** A module whose default export makes the back end from `data`, at once or as a promise. */
  readonly module: URL;
  readonly data: unknown;
  /** What the back end talks to, and the code to throw, for when the thread is lost or the bridge is closed. */
  readonly subject: string;
  readonly lostCode: ErrorCode;
  /** How long the thread may go without a heartbeat. A slow call is no silence. */
  readonly silenceMs?: number;
}

type Method<Backend> = keyof Backend & string;
type Args<F> = F extends (...args: infer A) => unknown ? A : never;
type Result<F> = F extends (...args: never[]) => infer R ? Awaited<R> : never;

interface Pending {
  resolve(result: never): void;
  reject(error: Error): void;
}

/**
 * Runs an asynchronous back end in a worker thread, and calls its methods with or without blocking. Calls start in
 * the order they were made. Arguments and results are cloned: a Buffer arrives as a Uint8Array, and brings a copy of
 * all the memory that it is a view of. MSMQErrors cross intact.
 */
export class Bridge<Backend> {
  readonly #options: BridgeOptions;
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #syncPort: MessagePort;
  readonly #signals = new Int32Array(new SharedArrayBuffer(12));
  readonly #pending = new Map<number, Pending>();
  /** Referenced, and so keeping the process alive, only while asynchronous calls are pending. */
  readonly #watchdog: NodeJS.Timeout;
  #outbox: Call[] = [];
  #lastId = 0;
  #lastBeat = 0;
  #missedBeats = 0;
  #endReason: string | null = null;

  constructor(options: BridgeOptions) {
    const calls = new MessageChannel();
    const sync = new MessageChannel();
    const { module, data } = options;
    const ports = { port: calls.port2, syncPort: sync.port2 };
    const workerData: WorkerSetup = { module: module.href, data, signals: this.#signals, ...ports };
    this.#options = options;
    this.#syncPort = sync.port1;
    this.#port = calls.port1.on("message", (replies: Reply[]) => this.#settle(replies));
    this.#port.unref();
    // The program's own flags, such as --input-type, can keep a worker from starting.
    const script = new URL("bridge-worker.js", import.meta.url);
    this.#worker = new Worker(script, { workerData, transferList: Object.values(ports), execArgv: [] });
    this.#worker.on("error", (error) => this.#end(`its thread failed: ${messageOf(error)}`));
    this.#worker.on("exit", () => this.#end("its thread ended"));
    this.#worker.unref();
    this.#watchdog = setInterval(() => this.#checkPulse(), BEAT_MS).unref();
  }

  /** Blocks this thread until the back end answers. */
  call<M extends Method<Backend>>(method: M, ...args: Args<Backend[M]>): Result<Backend[M]> {
    if (this.#endReason) throw this.#lost();
    this.#flush();
    const id = -++this.#lastId;
    this.#port.postMessage([[id, method, args]]);
    for (;;) {
      const seen = Atomics.load(this.#signals, REPLIES);
      const reply: Reply | undefined = receiveMessageOnPort(this.#syncPort)?.message;
      // Ctrl-C can end a call before its reply comes.
      if (reply && reply[0] !== id) continue;
      if (reply?.[2]) throw fromFailure(reply[2]);
      if (reply) return reply[1] as Result<Backend[M]>;
      if (Atomics.load(this.#signals, ENDED)) this.#end("its thread ended");
      if (this.#endReason) throw this.#lost();
      if (Atomics.wait(this.#signals, REPLIES, seen, BEAT_MS) === "timed-out") this.#checkPulse();
    }
  }

  /** Keeps the process alive while pending. The calls of one tick travel together, and are cloned as it ends. */
  callAsync<M extends Method<Backend>>(method: M, ...args: Args<Backend[M]>): Promise<Result<Backend[M]>> {
    if (this.#endReason) return Promise.reject(this.#lost());
    return new Promise((resolve, reject) => {
      if (this.#pending.size === 0) this.#watchdog.ref();
      this.#pending.set(++this.#lastId, { resolve, reject });
      if (this.#outbox.push([this.#lastId, method, args]) === 1) process.nextTick(() => this.#flush());
    });
  }

  /** Ends the thread. Calls that it has not answered are rejected. */
  close(): void {
    this.#end("it was closed");
  }

  #flush(): void {
    const calls = this.#outbox;
    if (calls.length === 0) return;
    this.#outbox = [];
    try {
      this.#port.postMessage(calls);
    } catch (error) {
      this.#end(`a call could not be passed to its thread: ${messageOf(error)}`);
    }
  }

  #settle(replies: Reply[]): void {
    for (const [id, result, failure] of replies) {
      const pending = this.#pending.get(id);
      this.#pending.delete(id);
      if (failure) pending?.reject(fromFailure(failure));
      else pending?.resolve(result as never);
    }
    if (this.#pending.size === 0) this.#watchdog.unref();
  }

  /** Counts checks, not time, so that a process that was suspended does not blame its thread. */
  #checkPulse(): void {
    const beat = Atomics.load(this.#signals, BEATS);
    this.#missedBeats = beat === this.#lastBeat ? this.#missedBeats + 1 : 0;
    this.#lastBeat = beat;
    if (this.#missedBeats * BEAT_MS > (this.#options.silenceMs ?? 60_000)) this.#end("its thread stopped answering");
  }

  #end(reason: string): void {
    if (this.#endReason) return;
    this.#endReason = reason;
    for (let late = receiveMessageOnPort(this.#port); late; late = receiveMessageOnPort(this.#port)) {
      this.#settle(late.message);
    }
    for (const pending of this.#pending.values()) pending.reject(this.#lost());
    this.#pending.clear();
    clearInterval(this.#watchdog);
    void this.#worker.terminate();
  }

  #lost(): MSMQError {
    const { lostCode, subject } = this.#options;
    return new MSMQError(lostCode, `The connection to ${subject} cannot be used: ${this.#endReason}.`);
  }
}
