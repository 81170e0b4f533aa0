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

/** By heading. A heading that starts with > stands over numbers, which line up on the right. */
export type Columns<Row> = Readonly<Record<string, (row: Row) => string | number>>;

const PLAIN = /^[ -~]*$/;

export async function table<Row>(rows: readonly Row[], columns: Columns<Row>, hasHeadings = true): Promise<string> {
  const padded: string[][] = [];
  for (const [heading, cellOf] of Object.entries(columns)) {
    const given = [heading.replace(">", "")].concat(rows.map((row) => String(cellOf(row))));
    const measure = PLAIN.test(given.join("")) ? null : (await import("string-width")).default;
    const cells = measure ? given.map(printable) : given;
    const widthOf = (cell: string): number => (measure && !PLAIN.test(cell) ? measure(cell) : cell.length);
    const widest = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0);
    const isNumeric = heading.startsWith(">");
    padded.push(
      cells.map((cell) => (isNumeric ? cell.padStart(widest) : cell.padEnd(widest + cell.length - widthOf(cell)))),
    );
  }
  let text = "";
  for (let line = hasHeadings ? 0 : 1; line <= rows.length; line++) {
    const cells = padded.map((column) => column[line]);
    text += `${cells.join("  ").trimEnd()}\n`;
  }
  return text;
}

export async function printRows<Row extends object>({ json }: Common, rows: readonly Row[], columns: Columns<Row>) {
  await write(json ? jsonLines(rows) : await table(rows, columns));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
