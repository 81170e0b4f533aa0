import type { QueueId } from "../store.js";
import { FIRST_TOKEN_WORD, TOKEN_SHIFT, TOKEN_WATCHED, TOKEN_WORDS } from "./format.js";

const SLICE_MS = 1000;

/** Change tokens, and the promises that wait for them. One thread in the engine serves them all. */
export class Watch {
  readonly #engine: MqoaNative.Engine;
  readonly #words: Int32Array;
  readonly #freeAbandonedLock: () => void;
  readonly #waiting = new Map<() => void, { readonly queue: QueueId; readonly token: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(engine: MqoaNative.Engine, freeAbandonedLock: () => void) {
    this.#engine = engine;
    this.#words = new Int32Array(engine.shared);
    this.#freeAbandonedLock = freeAbandonedLock;
  }

  token(queue: QueueId): number {
    return Atomics.load(this.#words, wordOf(queue)) >>> TOKEN_SHIFT;
  }

  changed(queue: QueueId, token: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      this.#engine.watch(() => this.#check());
      if (signal.aborted || this.#hasChanged(queue, token)) return resolve();
      const finish = (): void => {
        signal.removeEventListener("abort", finish);
        this.#waiting.delete(finish);
        if (this.#waiting.size === 0) this.#timer?.unref();
        resolve();
      };
      signal.addEventListener("abort", finish);
      this.#waiting.set(finish, { queue, token });
      this.#timer ??= setInterval(() => this.#tick(), SLICE_MS);
      this.#timer.ref();
    });
  }

  close(): void {
    clearInterval(this.#timer);
    for (const finish of this.#waiting.keys()) finish();
  }

  /** Also asks the next writer to ring. */
  #hasChanged(queue: QueueId, token: number): boolean {
    // Each ring comes here for every waiter, and most have asked already.
    const word = this.#words[wordOf(queue)];
    if (word === ((token << TOKEN_SHIFT) | TOKEN_WATCHED)) return false;
    return Atomics.or(this.#words, wordOf(queue), TOKEN_WATCHED) >>> TOKEN_SHIFT !== token;
  }

  #check(): void {
    for (const [finish, { queue, token }] of this.#waiting) if (this.#hasChanged(queue, token)) finish();
  }

  /** A writer can die after it commits and before it rings. */
  #tick(): void {
    if (this.#waiting.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    this.#freeAbandonedLock();
    this.#check();
  }
}

function wordOf(queue: QueueId): number {
  return FIRST_TOKEN_WORD + (queue & (TOKEN_WORDS - 1));
}
