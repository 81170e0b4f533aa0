import type { Command } from "commander";

const append = (value: string, values: string[] = []) => [...values, value];

export function registerRun(program: Command): void {
  program
    .command("run")
    .description("run a Windows Script Host file (.vbs, .js or .wsf), as cscript //nologo does")
    .argument("<file>", "the script")
    .argument("[arguments...]", "passed to the script, /name:value included")
    .option("--encoding <name>", "the code page of the script and of its text files (default: UTF-8, or else Western)")
    .option("--objects <module>", "a JavaScript module that supplies objects for ProgIDs; may be repeated", append)
    .passThroughOptions()
    .action(async (file, args, options) => {
      const { runScript } = await import("../script/host/run.js");
      await runScript(file, args, options);
    });
}
