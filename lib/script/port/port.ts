import { format } from "prettier";
import { declareProject } from "./declare.js";
import { typeOf } from "./inference.js";
import { unitCode } from "./modules.js";
import type { Source } from "./sources.js";
import { Usage } from "./symbols.js";
import { type Finding, Phase, Project, Unit } from "./unit.js";

export interface PortedFile {
  name: string;
  code: string;
  findings: Finding[];
}

/** Real programs settle in about ten. Past this many, a long chain of dependencies is cut short. */
const MOST_PASSES = 30;

/**
 * Inference is translation repeated: each pass learns types and flags from the code it writes, and the next one uses
 * them. The last pass is the second in a row to learn nothing, since placing a declaration needs the pass before.
 */
function translateProject(sources: Source[]): PortedFile[] {
  const project = new Project();
  const units = sources.map((source) => new Unit(project, source));
  declareProject(project);
  for (let pass = 0, quietPasses = 0; ; pass++) {
    project.changed = false;
    project.cautious = pass >= MOST_PASSES;
    project.lastUnowned = project.unowned;
    project.unowned = new Map();
    for (const variable of project.variables) {
      [variable.lastUsage, variable.usage] = [variable.usage, new Usage()];
      const isShared = variable.storage === "module" || variable.storage === "field";
      if (isShared && (project.earlyBits & variable.bit) !== 0n) variable.readEarly = true;
    }
    const files = units.map((unit) => {
      unit.startPass();
      return { name: `${unit.source.outputName}.ts`, code: unitCode(unit), findings: unit.findings };
    });
    quietPasses = project.changed ? 0 : quietPasses + 1;
    if (quietPasses === 2) return files;
    if (quietPasses === 1 && project.phase !== Phase.Final) {
      project.phase = project.variables.some((variable) => typeOf(variable).kind === "pending")
        ? project.phase + 1
        : Phase.Final;
      quietPasses = 0;
    }
  }
}

async function formatted(file: PortedFile): Promise<PortedFile> {
  const distinct = new Map<string, Finding>();
  for (const finding of file.findings.toSorted((a, b) => a.line - b.line)) {
    const key = finding.severity === "assumed" ? finding.message : `${finding.line} ${finding.message}`;
    if (!distinct.has(key)) distinct.set(key, finding);
  }
  const findings = [...distinct.values()];
  try {
    return { ...file, findings, code: await format(file.code, { parser: "babel-ts", printWidth: 120 }) };
  } catch (error) {
    // Code that is too deep for the formatter is still right.
    if (error instanceof RangeError) return { ...file, findings };
    throw error;
  }
}

/** Translates each script by itself, and all the VB6 files as one project. */
export function port(sources: readonly Source[]): Promise<PortedFile[]> {
  const scripts = sources.filter(({ dialect }) => dialect === "vbscript").map((script) => [script]);
  const groups = [...scripts, sources.filter(({ dialect }) => dialect === "vb6")];
  return Promise.all(groups.flatMap(translateProject).map(formatted));
}
