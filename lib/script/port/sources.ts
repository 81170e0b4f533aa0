import { statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { inAnyCase, withSlashes } from "../host/paths.js";
import type { Dialect, Program } from "../parser/ast.js";
import { parse } from "../parser/parse.js";
import { VBSyntaxError } from "../parser/syntax-error.js";
import { parseVb6 } from "../parser/vb6.js";
import { readSource } from "../source.js";
import { resolveConditionals } from "./conditionals.js";
import type { ConstantValue } from "./constants.js";

/** A fault in what the user gave, with a message that names the file and the cause. */
export class PortError extends Error {
  override readonly name = "PortError";
}

export function sourceError(path: string, { line, column, number, message }: VBSyntaxError): PortError {
  return new PortError(`${path}(${line}, ${column}): error ${number}: ${message}`);
}

export interface Source {
  path: string;
  /** Without extension. */
  outputName: string;
  /** What other modules call it. */
  name: string;
  /** The name of its .vbp project, with which its ProgID starts. */
  library: string;
  dialect: Dialect;
  isClass: boolean;
  /** A form or the like: a class with a designer's part. */
  isForm: boolean;
  /** Its Sub Main may start the program. */
  mayStart: boolean;
  controls: { name: string; type: string; line: number }[];
  lines: string[];
  program: Program;
}

interface Settings {
  encoding: string | undefined;
  constants: ReadonlyMap<string, ConstantValue>;
  mayStart: boolean;
  library: string;
}

/** Room for the 65,534 lines that VB6 allows a module. */
const MOST_MEGABYTES = 8;
const formExtensions = [".frm", ".ctl", ".dob", ".pag", ".dsr"];

function readLines(path: string, encoding: string | undefined): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new PortError(`${path}: there is no such file`);
  if (stats.size > MOST_MEGABYTES * 2 ** 20)
    throw new PortError(`${path}: the file is larger than ${MOST_MEGABYTES} MB`);
  return readSource(path, encoding).split(/\r\n?|\n/);
}

/** Blanks the designer's part, which keeps the line numbers, and gives the controls that it held. */
function takeHeader(lines: string[]): Source["controls"] {
  const controls: Source["controls"] = [];
  let depth = 0;
  for (const [index, line] of lines.entries()) {
    const [word = "", type = "", name = ""] = line.trim().split(/\s+/);
    if (/^begin$/i.test(word)) {
      if (depth++ > 0) controls.push({ name, type, line: index + 1 });
    } else if (depth > 0) {
      if (/^end$/i.test(word)) depth--;
    } else if (word && !/^(version|object)\b/i.test(word)) {
      break;
    }
    lines[index] = "";
  }
  return controls;
}

function readModule(path: string, { encoding, constants, mayStart, library }: Settings): Source {
  const extension = extname(path).toLowerCase();
  const isForm = formExtensions.includes(extension);
  if (!isForm && ![".vbs", ".bas", ".cls"].includes(extension)) {
    throw new PortError(`${path}: only .vbs, .bas, .cls, .frm and .vbp files can be ported`);
  }
  const lines = readLines(path, encoding);
  const outputName = basename(path, extname(path));
  const shared = { path, outputName, isForm, mayStart, library, lines, isClass: isForm || extension === ".cls" };
  try {
    if (extension === ".vbs") {
      return { ...shared, name: outputName, dialect: "vbscript", controls: [], program: parse(lines.join("\n")) };
    }
    const controls = takeHeader(lines);
    const code = resolveConditionals(lines, constants).join("\n");
    const name = /^[ \t]*Attribute VB_Name = "(.+)"/im.exec(code)?.[1] ?? outputName;
    return { ...shared, name, dialect: "vb6", controls, program: parseVb6(code) };
  } catch (error) {
    if (!(error instanceof VBSyntaxError)) throw error;
    throw sourceError(path, error);
  }
}

function readProject(path: string, encoding: string | undefined): Source[] {
  const entries = readLines(path, encoding).map((line) => {
    const [key = "", ...rest] = line.split("=");
    return { key: key.trim().toLowerCase(), value: rest.join("=").trim().replaceAll('"', "") };
  });
  const setting = (wanted: string): string => entries.find(({ key }) => key === wanted)?.value ?? "";
  const constants = new Map(
    setting("condcomp")
      .split(":")
      .map((pair) => pair.split("="))
      .map(([name = "", value]) => [name.trim().toLowerCase(), Number(value)]),
  );
  const mayStart = /^(exe)?$/i.test(setting("type")) && /^(sub main)?$/i.test(setting("startup"));
  const files = entries
    .filter(({ key }) => /^(module|class|form|usercontrol|userdocument|propertypage|designer)$/.test(key))
    .map(({ value }) => inAnyCase(join(dirname(path), withSlashes(value.slice(value.indexOf(";") + 1).trim()))));
  if (files.length === 0) throw new PortError(`${path}: the project lists no module, class or form`);
  return files.map((file) => readModule(file, { encoding, constants, mayStart, library: setting("name") }));
}

/** Reads and parses the files, and those that any .vbp among them lists. */
export function readSources(paths: readonly string[], encoding?: string): Source[] {
  const all = paths.flatMap((path) =>
    extname(path).toLowerCase() === ".vbp"
      ? readProject(path, encoding)
      : [readModule(path, { encoding, constants: new Map(), mayStart: true, library: "" })],
  );
  const byOutput = new Map<string, Source>();
  for (const source of all) {
    const other = byOutput.get(source.outputName.toLowerCase()) ?? source;
    if (resolve(other.path) !== resolve(source.path)) {
      throw new PortError(`${other.path} and ${source.path} would both become ${source.outputName}.ts: rename one`);
    }
    byOutput.set(source.outputName.toLowerCase(), other);
  }
  return [...byOutput.values()];
}
