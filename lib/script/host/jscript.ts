import { constants, createContext, runInContext, Script } from "node:vm";
import type { VbScriptEngine } from "../compiler/engine.js";
import { type Procedure, Slot } from "../compiler/names.js";
import { fromHresult, RUNTIME_SOURCE as VB_SOURCE, VbError } from "../runtime/errors.js";
import { dereference } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { CreateObject, GetObject } from "./create-object.js";
import { $mention, crossing, Enumerator, fromJScript, toJScript, VBArray } from "./jscript-objects.js";
import { toJavaScript } from "./jscript-syntax.js";

const RUNTIME_SOURCE = "Microsoft JScript runtime error";
const NOT_CAUGHT = 5022;
const ERROR_NUMBERS = new Map<unknown, number>(Object.entries({ ReferenceError: 5009, TypeError: 5007 }));

/** JScript's Error takes a number first, and has `description`. COM's errors are instances of it too. */
const PRELUDE = `(function (HostError) {
  var Native = Error;
  Object.defineProperty(Native.prototype, "description", {
    get: function () { return this.message; },
    set: function (text) { this.message = text; },
  });
  Error = function Error(number, description) {
    var isNumbered = typeof number === "number" || arguments.length > 1;
    var error = new Native(isNumbered ? description : number);
    error.number = isNumbered ? number : 0;
    return error;
  };
  Error.prototype = Native.prototype;
  Object.defineProperty(Error, Symbol.hasInstance, {
    value: function (value) { return value instanceof Native || value instanceof HostError; },
  });
  Object.defineProperty(Date.prototype, "getVarDate", { value: function () { return this; } });
})`;

/** Runs JScript in a realm of its own. In a .wsf file it shares its global names with the VBScript. */
export class JScriptEngine {
  private readonly files = new Set<string>();
  // A contextified global object would put a call into C++ behind every use of a global variable.
  private readonly globals: Record<string, unknown> = Object.assign(createContext(constants.DONT_CONTEXTIFY), {
    $mention,
    ActiveXObject: function ActiveXObject(...args: unknown[]) {
      return crossing(CreateObject)(...args);
    },
    CollectGarbage() {},
    CreateObject: crossing(CreateObject),
    Enumerator,
    GetObject: crossing(GetObject),
    ScriptEngine: () => "JScript",
    ScriptEngineMajorVersion: () => 5,
    ScriptEngineMinorVersion: () => 8,
    VBArray,
  });
  private readonly ownNames: Set<string>;

  constructor(private readonly vbscript: VbScriptEngine) {
    runInContext(PRELUDE, this.globals)(Error);
    this.ownNames = new Set(Object.keys(this.globals));
  }

  predefine(name: string, value: Variant): void {
    this.globals[name] = toJScript(value);
    this.ownNames.add(name);
  }

  procedure(name: string): Procedure | undefined {
    const found =
      name in this.globals ? name : Object.keys(this.globals).find((key) => key.toLowerCase() === name.toLowerCase());
    const code = found && this.globals[found];
    if (typeof code !== "function") return undefined;
    return (...args) => fromJScript(this.guarded(() => code(...args.map(dereference).map(toJScript))));
  }

  compile(source: string, file: string): () => void {
    this.files.add(file);
    let code: Script;
    try {
      code = new Script(toJavaScript(source), { filename: file });
    } catch (thrown) {
      const { message, loc = { line: 1, column: 0 } } = Object(thrown);
      const error = new VbError(1002, message.replace(/ \(\d+:\d+\)$/, ""), "Microsoft JScript compilation error");
      error.place = { file, line: loc.line, column: loc.column + 1 };
      throw error;
    }
    return () => {
      this.importNames(source);
      this.guarded(() => code.runInContext(this.globals, { displayErrors: false }));
      this.exportNames();
    };
  }

  /** VBScript's names have no one spelling, so each word of the source is looked up. */
  private importNames(source: string): void {
    for (const name of new Set(source.match(/[a-z]\w*/gi))) {
      const slot = this.vbscript.globals.get(name.toLowerCase());
      if (!(slot instanceof Slot) || ["none", "predefined", "class"].includes(slot.meaning)) continue;
      if (name in this.globals) continue;
      const get = () => (slot.procedure ? crossing(slot.procedure) : toJScript(slot.value));
      const set = (value: unknown) => {
        slot.value = fromJScript(value);
      };
      Object.defineProperty(this.globals, name, { get, set, configurable: true });
    }
  }

  private exportNames(): void {
    for (const [name, value] of Object.entries(this.globals)) {
      const slot = this.vbscript.globals.slot(name.toLowerCase());
      if (this.ownNames.has(name) || slot.meaning !== "none") continue;
      const procedure = fromJScript(value) === value && this.procedure(name);
      if (procedure) slot.declareCode("procedure", procedure, name);
      else this.vbscript.predefine(name, fromJScript(value));
    }
  }

  private guarded(work: () => unknown): unknown {
    try {
      return work();
    } catch (thrown) {
      const { cause, message = String(thrown), name, number, stack } = Object(thrown);
      const code = number ? fromHresult(number) : (ERROR_NUMBERS.get(name) ?? NOT_CAUGHT);
      const known = cause instanceof VbError ? cause : undefined;
      const keepsSource = known && (known.place || known.source !== VB_SOURCE);
      const error = keepsSource ? known : new VbError(code, known?.message ?? message, RUNTIME_SOURCE);
      for (const [, file = "", line, column] of String(stack).matchAll(/^ +at (?:.*? \()?(.*):(\d+):(\d+)\)?$/gm)) {
        if (this.files.has(file)) error.place ??= { file, line: Number(line), column: Number(column) };
      }
      throw error;
    }
  }
}
