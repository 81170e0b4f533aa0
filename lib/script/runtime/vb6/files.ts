// Text files by number, and Debug.Print.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { FileSystemObject } from "../../host/file-system.js";
import { localPath, matching } from "../../host/paths.js";
import { stdOut } from "../../host/standard-streams.js";
import type { TextStream } from "../../host/text-stream.js";
import { CDate, CLng, CStr, isTrue } from "../convert.js";
import { scalar } from "../dispatch.js";
import { VbError, vbError } from "../errors.js";
import { IsNumeric } from "../information.js";
import { Null, TypedNumber, type Variant } from "../values.js";
import { Format } from "./format.js";
import { Str, Val } from "./text.js";

/** A comma between the items of a Print statement. */
export const NextZone: unique symbol = Symbol("next print zone");
const ZONE_WIDTH = 14;
const IO_MODES = { input: 1, output: 2, append: 8 };
const MOST_FILES = 511;

const isNumber = (value: Variant): boolean => typeof value === "number" || value instanceof TypedNumber;

function written(value: Variant): string {
  if (typeof value === "string") return `"${value}"`;
  if (value instanceof Date) return `#${Format(value, "yyyy-mm-dd hh:nn:ss").replace(/ 00:00:00|1899-12-30 /, "")}#`;
  if (value === Null || typeof value === "boolean") return `#${value === Null ? "NULL" : String(value).toUpperCase()}#`;
  return isNumber(value) ? Str(value).trim() : CStr(value);
}

class Printer {
  constructor(protected readonly stream: TextStream) {}

  /** A Print statement that ends in a separator, and so stays on its line. */
  PrintPart(...items: Variant[]): void {
    for (const item of items.map(scalar)) {
      if (item === NextZone) this.stream.Write(" ".repeat(ZONE_WIDTH - ((this.stream.Column - 1) % ZONE_WIDTH)));
      else if (isNumber(item)) this.stream.Write(`${Number(item) < 0 ? "" : " "}${CStr(item)} `);
      else this.stream.Write(item === Null ? "Null" : item);
    }
  }

  Print(...items: Variant[]): void {
    this.PrintPart(...items);
    this.stream.WriteLine();
  }
}

export class DebugWindow extends Printer {
  /** A compiled program does not stop here, so neither does this. */
  Assert(condition: Variant): void {
    console.assert(isTrue(condition));
  }
}

/** The Immediate window is standard output. */
export const Debug: DebugWindow = new DebugWindow(stdOut);

export class NumberedFile extends Printer {
  /** What Input has left of the current line. */
  #fields: string | undefined;

  constructor(
    stream: TextStream,
    readonly path: string,
  ) {
    super(stream);
  }

  get isAtEnd(): boolean {
    return this.#fields === undefined && this.stream.AtEndOfStream;
  }

  Write(...items: Variant[]): void {
    this.stream.WriteLine(items.map((item) => written(scalar(item))).join(","));
  }

  LineInput(): string {
    const line = this.#fields ?? this.stream.ReadLine();
    this.#fields = undefined;
    return line;
  }

  /** The next of the values that Write wrote. A String variable takes one without quotes as it stands. */
  Input(asText = false): Variant {
    const [, quoted, bare = "", rest] = /^\s*(?:"([^"]*)"?[^,]*|([^,]*))(?:,(.*))?$/s.exec(this.LineInput()) ?? [];
    this.#fields = rest;
    const field = bare.trim();
    if (quoted !== undefined || asText) return quoted ?? field;
    if (/^#(true|false|null)#$/i.test(field)) return /null/i.test(field) ? Null : /true/i.test(field);
    if (/^#.+#$/.test(field)) return CDate(field.slice(1, -1));
    return field === "" ? undefined : IsNumeric(field) ? Val(field) : field;
  }

  close(): void {
    this.stream.Close();
  }
}

const open = new Map<number, NumberedFile>();
const fileSystem = new FileSystemObject();

export function fileNumber(number: Variant): NumberedFile {
  const file = open.get(CLng(number));
  if (!file) throw vbError(52);
  return file;
}

export function FreeFile(range: Variant = 0): number {
  let number = CLng(range) === 0 ? 1 : 256;
  while (open.has(number)) number++;
  return number;
}

export function openFile(path: Variant, mode: keyof typeof IO_MODES, number: Variant): void {
  if (CLng(number) < 1 || CLng(number) > MOST_FILES) throw vbError(52);
  if (open.has(CLng(number))) throw vbError(55);
  open.set(
    CLng(number),
    new NumberedFile(fileSystem.OpenTextFile(path, IO_MODES[mode], mode !== "input"), localPath(path)),
  );
}

/** With no numbers, it closes every file. */
export function closeFiles(...numbers: Variant[]): void {
  for (const number of numbers.length > 0 ? numbers.map(CLng) : [...open.keys()]) {
    open.get(number)?.close();
    open.delete(number);
  }
}

export const EOF = (number: Variant): boolean => fileNumber(number).isAtEnd;
export const LOF = (number: Variant): number => statSync(fileNumber(number).path).size;
export const FileLen = (path: Variant): number => fileSystem.GetFile(path).Size;
export const Kill = (pattern: Variant): void => fileSystem.DeleteFile(pattern);
export const FileCopy = (source: Variant, destination: Variant): void => fileSystem.CopyFile(source, destination);
export const renameFile = (source: Variant, destination: Variant): void => fileSystem.MoveFile(source, destination);

export function MkDir(path: Variant): void {
  if (fileSystem.FolderExists(path)) throw vbError(75);
  fileSystem.CreateFolder(path);
}

let foundNames: string[] = [];

/** The first file that matches, or without a pattern the next. */
export function Dir(pattern?: Variant): string {
  if (pattern !== undefined) {
    try {
      foundNames = matching("file", pattern).map((path) => basename(path));
    } catch (error) {
      if (!(error instanceof VbError)) throw error;
      foundNames = [];
    }
  }
  return foundNames.shift() ?? "";
}
