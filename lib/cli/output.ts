// Standard output. Whatever goes through here as text has no character left that a terminal would act on.
import { fdatasyncSync, fstatSync, writeFileSync } from "node:fs";
import { printable } from "../model/errors.js";
import type { Common } from "./commands/define.js";

const STDOUT = 1;
const isFile = fstatSync(STDOUT).isFile();
// Each write reports its own failure.
if (!isFile) process.stdout.on("error", () => {});

/** Resolves once the system has taken all of it. */
export async function write(data: string | Uint8Array): Promise<void> {
  if (data.length === 0) return;
  // process.stdout does not notice when a file takes only a part.
  if (isFile) writeFileSync(STDOUT, data);
  else await new Promise<void>((done, fail) => process.stdout.write(data, (error) => (error ? fail(error) : done())));
}

export function syncIfFile(): void {
  if (isFile) fdatasyncSync(STDOUT);
}

// The control and text-direction characters that JSON.stringify leaves as they are.
const UNESCAPED = /[\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const NEEDS_ESCAPE = /[^ !#-[\]-~]/;

export function toJson(value: unknown): string {
  if (typeof value === "string" && !NEEDS_ESCAPE.test(value)) return `"${value}"`;
  return JSON.stringify(value).replace(UNESCAPED, printable);
}

export function jsonLines(objects: readonly object[]): string {
  return objects.map((object) => `${toJson(object)}\n`).join("");
}

const CONTROLS_IN_LINES = new RegExp(`[^\\t\\n -\\uffff]|${UNESCAPED.source}`, "g");

/** Text that keeps its lines and tabs. */
export function printableLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS_IN_LINES, printable);
}

/** A command's result: the object with --json, and otherwise the sentence. */
export function say({ json }: Common, result: object, sentence: string): Promise<void> {
  return write(json ? jsonLines([result]) : `${printable(sentence)}\n`);
}

export function propertyLines(data: object): string {
  const entries = Object.entries(data);
  const width = entries.reduce((most, [name]) => Math.max(most, name.length), 0);
  let lines = "";
  for (const [name, value] of entries) {
    const text = Array.isArray(value) ? value.join(", ") : (value ?? "");
    const shown = typeof text === "string" ? printable(text).trimEnd() : text;
    lines += shown === "" ? `${name}\n` : `${name.padEnd(width)}  ${shown}\n`;
  }
  return lines;
}

export function printProperties({ json }: Common, data: object): Promise<void> {
  return write(json ? jsonLines([data]) : propertyLines(data));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
