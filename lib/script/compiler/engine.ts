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
import { builtins, LANGUAGE } from "./predefined.js";
import { type Binding, type Builtin, Scope, Unit } from "./scope.js";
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

/** Code that a procedure executes sees the procedure's variables, then its class's members, then the globals. */
function scopesOf(unit: Unit, frame: Namespace): { scope: Scope; globalScope: Scope } {
  const globalScope = new Scope(unit, null, unit.globals);
  if (!(frame instanceof Frame)) return { scope: globalScope, globalScope };
  const classScope = new Scope(unit, globalScope, null);
  for (const [key, binding] of frame.members ?? []) classScope.bindings.set(key, binding);
  return { scope: new Scope(unit, classScope, frame), globalScope };
}

const SUPPORT_NAMES = new RegExp(`\\b(?:${Object.keys(SUPPORT).join("|")})\\b`, "g");
const MOST_KEPT = 500;
const compiledCode = new Map<string, ReturnType<typeof compileFunction>>();

/** Eval and Execute are often given the same text again. */
function compileOnce(code: string): ReturnType<typeof compileFunction> {
  if (compiledCode.size > MOST_KEPT) compiledCode.clear();
  let compiled = compiledCode.get(code);
  if (!compiled) {
    const used = new Set(code.match(SUPPORT_NAMES));
    compiled = compileFunction(`"use strict"; const { ${[...used]} } = support; ${code}`, [
      "support",
      "externals",
      "engine",
      "frame",
    ]);
    compiledCode.set(code, compiled);
  }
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

  /** Compiles a file and makes its declarations. Gives the function that runs it. */
  compile(source: string, file: string): () => unknown {
    startCounting();
    return this.program(source, file, this.globals, this.me);
  }

  execute(source: Variant, frame: Namespace, me: unknown): void {
    this.program(CStr(source), null, frame, me)();
  }

  evaluate(source: Variant, frame: Namespace, me: unknown): Variant {
    if (typeof source !== "string") return source;
    const expression = parsed(parseExpression, source, null);
    const unit = new Unit(this.globals, this.predefined, false, null);
    const { scope } = scopesOf(unit, frame);
    return this.link(unit, `return () => ${new ExpressionCompiler(scope).value(expression)};`, frame, me)();
  }

  /** Runs each Class_Terminate that is still due: owners before what they own. Queues and files stay open for them. */
  shutDown(): void {
    for (const { value } of this.globals.values()) {
      if (value instanceof Instance) release(value);
      sweep(0);
    }
    for (const instance of living) instance.terminate();
  }

  private program(source: string, file: string | null, frame: Namespace, me: unknown): () => Variant {
    const { body, explicit } = parsed(parse, source, file);
    const unit = new Unit(this.globals, this.predefined, explicit, file);
    const { scope, globalScope } = scopesOf(unit, frame);
    return this.link(unit, programCode(scope, globalScope, body), frame, me);
  }

  /** Gives generated code what it names, and runs it as far as the function that it returns. */
  private link(unit: Unit, code: string, frame: Namespace, me: unknown): () => Variant {
    const externals = [...unit.externals.values()].map((name, index) => `const ${name} = externals[${index}];`);
    const compiled = compileOnce(`${externals.join(" ")}\n${code}`);
    return compiled.call(me, SUPPORT, [...unit.externals.keys()], this, frame);
  }
}
