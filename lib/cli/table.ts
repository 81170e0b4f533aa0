// Rows of text in columns.
import { printable } from "../model/errors.js";
import type { Common } from "./commands/define.js";
import { jsonLines, write } from "./output.js";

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
