import type { Command } from "commander";

export function registerPort(program: Command): void {
  program
    .command("port")
    .description("translate VBScript and VB6 (.vbs, .bas, .cls, .frm or a whole .vbp) to TypeScript")
    .argument("<files...>", "the sources; VB6 files given together see one another")
    .requiredOption("--out <folder>", "where to write NAME.ts for each, and the report")
    .option("--force", "overwrite files that are already there")
    .option(
      "--encoding <name>",
      "the code page of the sources and of their text files (default: UTF-8, or else Western)",
    )
    .action(async (files, options) => {
      const { portFiles } = await import("../script/port/output.js");
      console.log(await portFiles(files, options));
    });
}
