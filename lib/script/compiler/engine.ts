import { compileFunction } from "node:vm";
import { parse, parseExpression } from "../parser/parse.js";
import { VBSyntaxError } from "../parser/syntax-error.js";
import { CStr } from "../runtime/convert.js";
import { VbError } from "../runtime/errors.js";
import { release, startCounting, sweep } from "../runtime/lifetime.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { programCode } from "./declarations.js";
import { ExpressionCompiler } from "./expressions.js";
import { Instance, living, ProcedureReference } from "./instances.js";
import { Frame, Namespace, type Procedure, Slot } from "./names.js";
import { type Binding, type Builtin, builtins, LANGUAGE, Scope, Unit } from "./scope.js";
import { SUPPORT } from "./support.js";
import { erase } from "./variables.js";

/** Me, outside any class. */
class GlobalObject extends HostObject {
  static override readonly typeName = "VBScriptTypeInfo";
}

function parsed<Tree>(parser: (source: string) => Tree, source: string, file: string | null): Tree {
  try {
    return parser(source);
  } catch (thrown) {
    if (!(thrown instanceof VBSyntaxError)) throw thrown;
    const error = new VbError(thrown.number, thrown.message, "Microsoft VBScript compilation error");
    if (file !== null) error.place = { file, line: thrown.line, column: thrown.column };
    throw error;
  }
}

const MOST_KEPT = 500;
const compiledCode = new Map<string, ReturnType<typeof compileFunction>>();

/** Eval and Execute are often given the same text again. */
function compileOnce(code: string): ReturnType<typeof compileFunction> {
  if (compiledCode.size > MOST_KEPT) compiledCode.clear();
  const compiled = compiledCode.get(code) ?? compileFunction(code, ["support", "externals", "engine", "frame"]);
  compiledCode.set(code, compiled);
  return compiled;
}

/** One VBScript program: its global names, and the compiler that adds code to it. */
export class VbScriptEngine {
  readonly globals = new Namespace();
  private readonly predefined: ReadonlyMap<string, Binding>;
  private readonly me = new GlobalObject();

  constructor(hostFunctions: Record<string, Builtin> = {}) {
    const ownFunctions = {
      Erase: erase,
      ExecuteGlobal: (source: Variant) => this.execute(source, this.globals, this.me),
      GetRef: (name: Variant) => new ProcedureReference(this.procedure(CStr(name)) ?? SUPPORT.fail(5, "GetRef")),
    };
    this.predefined = new Map([...LANGUAGE, ...builtins({ ...ownFunctions, ...hostFunctions })]);
  }

  /** Gives a global name a value, unless the script has its own use for the name. */
  predefine(name: string, value: Variant): void {
    const slot = this.globals.slot(name.toLowerCase());
    if (slot.meaning !== "none" && slot.meaning !== "predefined") return;
    slot.meaning = "predefined";
    slot.value = value;
  }

  procedure(name: string): Procedure | undefined {
    const slot = this.globals.get(name.toLowerCase());
    return slot instanceof Slot && slot.meaning === "procedure" ? slot.procedure : undefined;
  }

  /** Checks and compiles a file, and gives the function that runs it. */
  compile(source: string, file: string): () => void {
    startCounting();
    const { body, explicit } = parsed(parse, source, file);
    return () =>
      this.run(this.globals, this.me, explicit, file, (scope, globalScope) => programCode(scope, globalScope, body));
  }

  execute(source: Variant, frame: Namespace, me: unknown): void {
    const { body, explicit } = parsed(parse, CStr(source), null);
    this.run(frame, me, explicit, null, (scope, globalScope) => programCode(scope, globalScope, body));
  }

  evaluate(source: Variant, frame: Namespace, me: unknown): Variant {
    if (typeof source !== "string") return source;
    const expression = parsed(parseExpression, source, null);
    return this.run(frame, me, false, null, (scope) => `return ${new ExpressionCompiler(scope).value(expression)};`);
  }

  /** Runs each Class_Terminate that is still due: owners before what they own. Queues and files stay open for them. */
  shutDown(): void {
    for (const { value } of this.globals.values()) {
      if (value instanceof Instance) release(value);
      sweep(0);
    }
    for (const instance of living) instance.terminate();
  }

  private run(
    frame: Namespace,
    me: unknown,
    explicit: boolean,
    file: string | null,
    generate: (scope: Scope, globalScope: Scope) => string,
  ): Variant {
    const unit = new Unit(this.globals, this.predefined, explicit, file);
    const globalScope = new Scope(unit, null, this.globals);
    let scope = globalScope;
    if (frame instanceof Frame) {
      const classScope = new Scope(unit, globalScope, null);
      for (const [key, binding] of frame.members ?? []) classScope.bindings.set(key, binding);
      scope = new Scope(unit, classScope, frame);
    }
    const code = generate(scope, globalScope);
    const externals = [...unit.externals.values()].map((name, index) => `const ${name} = externals[${index}];`);
    const used = Object.keys(SUPPORT).filter((name) => code.includes(name));
    const header = `"use strict"; const { ${used} } = support; ${externals.join(" ")}`;
    const compiled = compileOnce(`${header} return function () {\n${code}\n};`);
    return compiled(SUPPORT, [...unit.externals.keys()], this, frame).call(me);
  }
}
