import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { useCodePage } from "../runtime/code-page.js";
import { type PortedFile, port } from "./port.js";
import { PortError, readSources } from "./sources.js";
import { printable } from "./text.js";
import type { Finding } from "./unit.js";

export interface PortOptions {
  out: string;
  force?: boolean;
  encoding?: string;
}

const REPORT_NAME = "port-report.txt";

const headings: Record<Finding["severity"], string> = {
  untranslated: "Not translated; each throws if it is reached",
  review: "To review; each runs, but not in every case as it did",
  assumed: "Assumed throughout a file, with the first line that may depend on it",
};

function report(files: readonly PortedFile[]): string {
  const findings = files.flatMap((file) => file.findings);
  const sections = Object.entries(headings).flatMap(([severity, heading]) => {
    const listed = findings.filter((finding) => finding.severity === severity);
    const items = listed.map(({ file, line, message }) => printable(`  ${file}:${line}: ${message}`));
    return listed.length > 0 ? [[`${heading} (${listed.length}):`, ...items].join("\n")] : [];
  });
  const isComplete = findings.every(({ severity }) => severity === "assumed");
  return [...(isComplete ? ["Everything was translated."] : []), ...sections].join("\n\n");
}

/** Writes the translations and the report, or nothing at all, and gives the text to show. */
export async function portFiles(paths: readonly string[], { out, force, encoding }: PortOptions): Promise<string> {
  // Chr(n) becomes a literal, so the translator needs the code page too.
  if (encoding) useCodePage(encoding);
  const sources = readSources(paths, encoding);
  const existing = sources
    .map(({ outputName }) => join(out, `${outputName}.ts`))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (existing.length > 0 && !force)
    throw new PortError(`${existing.join(", ")} would be overwritten: give --force, or another --out`);

  const files = await port(sources);
  const text = report(files);
  mkdirSync(out, { recursive: true });
  for (const { name, code } of files) writeFileSync(join(out, name), code, { flag: force ? "w" : "wx" });
  // Scripts are often ported one by one into one folder, so the report grows rather than replaces an earlier one.
  const title = `Ported ${files.map(({ name }) => printable(name)).join(", ")}`;
  writeFileSync(join(out, REPORT_NAME), `${title}\n\n${text}\n\n`, { flag: "a" });
  return `${title} into ${printable(out)}\n\n${text}`;
}
