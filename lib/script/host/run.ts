import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as msmqConstants from "../../model/constants.js";
import { messageOf, printable, quote } from "../../model/errors.js";
import { VbScriptEngine } from "../compiler/engine.js";
import { useCodePage } from "../runtime/code-page.js";
import { toHresult, toVbError } from "../runtime/errors.js";
import { retain } from "../runtime/lifetime.js";
import type { Variant } from "../runtime/values.js";
import { readSource } from "../source.js";
import { CreateObject, GetObject, registerProgId } from "./create-object.js";
import { InputBox, MsgBox } from "./dialogs.js";
import { lazily } from "./lazy.js";
import { stdErr } from "./standard-streams.js";
import { script, WScript } from "./wscript.js";
import type { Job } from "./wsf.js";

const wsf = lazily<typeof import("./wsf.js")>("./wsf.js");
const jscriptEngine = lazily<typeof import("./jscript.js")>("./jscript.js");

/** cscript keeps these from the script, and acts on them. */
const OTHER_HOST_OPTIONS = /^\/\/([bdisux]|logo|[eht]:.*)$/i;

export interface RunOptions {
  encoding?: string;
  /** Modules whose default export maps ProgIDs to the functions that make their objects. */
  objects?: string[];
}

function report(thrown: unknown): void {
  const { place, source, message, number } = toVbError(thrown);
  const where = place ? `${place.file}(${place.line}, ${place.column})` : script.path;
  const hresult = (toHresult(number) >>> 0).toString(16).toUpperCase().padStart(8, "0");
  stdErr.WriteLine(printable(`${where} ${source}: ${message} (error ${number}, 0x${hresult})`));
  process.exitCode = 1;
}

/** An error that the script does not handle ends it. */
function orExit<Result>(work: () => Result, explain: (thrown: unknown) => void = report): Result {
  try {
    return work();
  } catch (thrown) {
    explain(thrown);
    return process.exit();
  }
}

function cannotStart(error: unknown): never {
  stdErr.WriteLine(`mqoa: ${printable(messageOf(error))}`);
  return process.exit(1);
}

function loadJob(file: string, jobId: string | undefined, encoding: string | undefined): Job {
  const extension = extname(file).toLowerCase();
  if (![".vbs", ".js", ".wsf"].includes(extension)) {
    throw new Error(`There is no script engine for ${quote(file)}: its name must end in .vbs, .js or .wsf.`);
  }
  if (!existsSync(file)) throw new Error(`Can not find script file ${quote(file)}.`);
  if (extension === ".wsf") return wsf().readJob(file, jobId, encoding);
  const language = extension === ".js" ? "jscript" : "vbscript";
  return { scripts: [{ language, file, source: readSource(file, encoding) }], objects: [], resources: new Map() };
}

async function registerObjects(module: string): Promise<void> {
  const factories: Record<string, () => object> = (await import(pathToFileURL(module).href)).default ?? {};
  for (const [progId, create] of Object.entries(factories)) registerProgId(progId, create);
}

/** Runs a script as cscript does, and ends the process. */
export async function runScript(file: string, args: string[], options: RunOptions): Promise<never> {
  const jobId = args.map((argument) => /^\/\/job:(.*)/i.exec(argument)?.[1]).find(Boolean);
  const job = orExit(() => {
    const unsupported = args.find((argument) => OTHER_HOST_OPTIONS.test(argument));
    if (unsupported) throw new Error(`cscript's option ${quote(unsupported)} is not supported.`);
    if (options.encoding) useCodePage(options.encoding);
    return loadJob(file, jobId, options.encoding);
  }, cannotStart);
  Object.assign(script, {
    path: resolve(file),
    usage: job.usage,
    args: args.filter((argument) => !/^\/\/(nologo$|job:)/i.test(argument)),
  });
  for (const module of options.objects ?? []) await registerObjects(module).catch(cannotStart);

  const vbscript = new VbScriptEngine({ CreateObject, GetObject, InputBox, MsgBox });
  const needsJScript = job.scripts.some(({ language }) => language === "jscript");
  const jscript = needsJScript ? new (jscriptEngine().JScriptEngine)(vbscript) : undefined;
  // VBScript knows its own place, and a loop under Resume Next may fail on every round.
  if (!jscript) Error.stackTraceLimit = 0;
  const predefine = (name: string, value: Variant) => {
    vbscript.predefine(name, value);
    jscript?.predefine(name, value);
  };
  script.findHandler = (name) => {
    const handler = vbscript.procedure(name) ?? jscript?.procedure(name);
    return handler && ((...values: Variant[]) => orExit(() => handler(...values)));
  };
  process.on("exit", () => {
    try {
      vbscript.shutDown();
    } catch (thrown) {
      report(thrown);
    }
  });

  orExit(() => {
    const steps = job.scripts.map(({ language, source, file }) =>
      (language === "jscript" && jscript ? jscript : vbscript).compile(source, file),
    );
    for (const [name, value] of Object.entries(msmqConstants)) if (typeof value !== "object") predefine(name, value);
    predefine("WScript", WScript);
    predefine("WSH", WScript);
    if (job.resources.size > 0) predefine("getResource", (id: string) => job.resources.get(id));
    for (const { id, progId, events } of job.objects)
      predefine(id, retain(WScript.CreateObject(progId, events ? `${id}_` : "")));
    for (const step of steps) step();
  });
  // An armed notification does not keep a script alive.
  return process.exit();
}
