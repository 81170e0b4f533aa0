import { Err } from "../err.js";
import { vbError } from "../errors.js";

/** Reached code that the translator had to leave out. No On Error handler can swallow it. */
export class NotPortedError extends Error {
  override readonly name = "NotPortedError";
}

export function notPorted<Expected = undefined>(what: string): Expected {
  throw new NotPortedError(`Not translated from VB: ${what}`);
}

/** Stands where the original, too, raises this error whenever it runs. */
export function fail(number: number, subject?: string): undefined {
  throw vbError(number, subject);
}

/** A value under On Error Resume Next. */
export function attempt<Value, Fallback>(work: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return work();
  } catch (thrown) {
    Err.capture(thrown);
    return fallback;
  }
}

/** Under On Error Resume Next, a loop whose first line fails runs its body once and then fails at Next. */
export function* unstartedLoop(errorNumber = 92): Generator<undefined> {
  yield undefined;
  Err.capture(vbError(errorNumber));
}

/** The first line of a For loop that can fail under On Error Resume Next. */
export class LoopRange {
  #unstarted: Generator<undefined> | undefined;

  /** The start, the limit or the step, which is undefined if it failed. */
  part<Value>(value: Value | undefined): Value | number {
    if (value === undefined) this.#unstarted = unstartedLoop();
    return value ?? 0;
  }

  get isValid(): boolean {
    return this.#unstarted === undefined;
  }

  /** Stands for the test of a loop that is not valid. */
  runsOnce(): boolean {
    return this.#unstarted?.next().done === false;
  }
}

const EXIT = Symbol("Exit");
const RETRY = Symbol("Resume");
const NEXT = Symbol("Resume Next");
const RETURN = Symbol("Return");

/** The label of the section to go on with, or one of Flow's own outcomes. */
export type Jump = string | symbol;

/** Carries a jump out of a handler or a GoSub, to the loop in `run`. */
class Unwinding {
  constructor(readonly jump: Jump) {}
}

/** One call of a procedure whose On Error, GoTo, GoSub and Resume statements fit no try/catch or loop. */
export class Flow {
  #sections: Readonly<Record<string, () => unknown>> = {};
  #handler: string | typeof NEXT | undefined;
  #isHandling = false;

  /** Runs the sections in order. One that returns a jump goes there instead of to the next. */
  run(sections: Readonly<Record<string, () => unknown>>): void {
    this.#sections = sections;
    for (let jump: Jump = Object.keys(sections)[0] ?? EXIT; jump !== EXIT; ) {
      try {
        if (typeof jump === "symbol") throw vbError(jump === RETURN ? 3 : 20);
        jump = this.#runFrom(jump);
      } catch (thrown) {
        jump = thrown instanceof Unwinding ? thrown.jump : this.#trap(thrown);
        if (jump === NEXT) jump = EXIT;
      }
    }
    if (this.#isHandling) Err.Clear();
  }

  /** A statement that Resume can try again, and Resume Next can skip. */
  step(statement: () => unknown): void {
    this.attempt(statement, undefined);
  }

  attempt<Value, Fallback>(work: () => Value, fallback: Fallback): Value | Fallback {
    for (;;) {
      try {
        return work();
      } catch (thrown) {
        let jump = this.#trap(thrown);
        while (typeof jump === "string" && this.#isHandling) jump = this.#runFrom(jump);
        if (jump === NEXT) return fallback;
        if (jump !== RETRY) throw new Unwinding(jump);
      }
    }
  }

  onErrorGoTo(label: string): void {
    this.#setHandler(label);
  }

  onErrorResumeNext(): void {
    this.#setHandler(NEXT);
  }

  onErrorGoTo0(): void {
    this.#setHandler(undefined);
  }

  /** On Error GoTo -1 */
  leaveHandler(): void {
    this.#isHandling = false;
    Err.Clear();
  }

  resume(label?: string): Jump {
    if (!this.#isHandling) throw vbError(20);
    this.leaveHandler();
    return label ?? RETRY;
  }

  resumeNext(): Jump {
    this.resume();
    return NEXT;
  }

  exit(): Jump {
    return EXIT;
  }

  goSub(label: string): void {
    let jump: Jump = label;
    while (typeof jump === "string") jump = this.#runFrom(jump);
    if (jump !== RETURN) throw new Unwinding(jump);
  }

  returnFromGoSub(): Jump {
    return RETURN;
  }

  #setHandler(handler: string | typeof NEXT | undefined): void {
    this.#handler = handler;
    Err.Clear();
  }

  /** Where an error goes. One that is not for this procedure to handle is thrown on. */
  #trap(thrown: unknown): Jump {
    if (thrown instanceof Unwinding || this.#isHandling || this.#handler === undefined) throw thrown;
    Err.capture(thrown);
    this.#isHandling = this.#handler !== NEXT;
    return this.#handler;
  }

  #runFrom(label: string): Jump {
    const labels = Object.keys(this.#sections);
    const jump = this.#sections[label]?.();
    return typeof jump === "string" || typeof jump === "symbol" ? jump : (labels[labels.indexOf(label) + 1] ?? EXIT);
  }
}
