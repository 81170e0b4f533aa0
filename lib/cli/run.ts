import type { Command } from "commander";

export function registerRun(program: Command): void {
  program
    .command("run")
    .description("run a Windows Script Host file (.vbs, .js or .wsf), as cscript //nologo does")
    .argument("<file>", "the script")
    .argument("[arguments...]", "passed to the script, /name:value included")
    .passThroughOptions();
}
