import { CLng, CStr } from "./convert.js";
import { describeError, fromHresult, RUNTIME_SOURCE, toVbError, VbError, vbError } from "./errors.js";
import { DEFAULT_MEMBER, HostObject } from "./objects.js";
import type { Variant } from "./values.js";

const blank = () => ({ number: 0, description: "", source: "", helpFile: "", helpContext: 0 });

export class ErrObject extends HostObject {
  static override readonly typeName = "Object";
  static override readonly [DEFAULT_MEMBER] = "Number";
  #state = blank();

  get Number(): number {
    return this.#state.number;
  }
  set Number(value: Variant) {
    this.#state.number = CLng(value);
  }
  get Description(): string {
    return this.#state.description;
  }
  set Description(value: Variant) {
    this.#state.description = CStr(value);
  }
  get Source(): string {
    return this.#state.source;
  }
  set Source(value: Variant) {
    this.#state.source = CStr(value);
  }
  get HelpFile(): string {
    return this.#state.helpFile;
  }
  set HelpFile(value: Variant) {
    this.#state.helpFile = CStr(value);
  }
  get HelpContext(): number {
    return this.#state.helpContext;
  }
  set HelpContext(value: Variant) {
    this.#state.helpContext = CLng(value);
  }

  /** Source as a VB6 project reads it, where VB's own errors bear the project's name. */
  sourceIn(project: string): string {
    return this.Source === RUNTIME_SOURCE ? project : this.Source;
  }

  Clear(): void {
    this.#state = blank();
  }

  /** What is left out keeps the value it has from the last error. */
  Raise(
    number: Variant,
    source: Variant = this.Source || RUNTIME_SOURCE,
    description: Variant = this.Description || describeError(fromHresult(CLng(number))),
    helpFile: Variant = this.HelpFile,
    helpContext: Variant = this.HelpContext,
  ): never {
    const code = CLng(number);
    if (code === 0 || code > 0xffff) throw vbError(5);
    const error = new VbError(fromHresult(code), CStr(description), CStr(source));
    throw Object.assign(error, { helpFile: CStr(helpFile), helpContext: CLng(helpContext) });
  }

  /** Records what a `catch` caught. Code that the translator had to leave out must never pass unnoticed. */
  capture(thrown: unknown): void {
    if (thrown instanceof Error && thrown.name === "NotPortedError") throw thrown;
    const { number, description, source, helpFile, helpContext } = toVbError(thrown);
    this.#state = { number, description, source, helpFile, helpContext };
  }
}

export const Err = new ErrObject();

/** One statement under On Error Resume Next. */
export function resumeNext(statement: () => unknown): void {
  try {
    statement();
  } catch (thrown) {
    Err.capture(thrown);
  }
}
