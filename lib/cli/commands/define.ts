// What all the commands have in common. Nothing here or beside it may import the code that does their work.
import type { Command } from "commander";
import { endWith, tell } from "../exit.js";

export interface Common {
  readonly json?: boolean;
  readonly yes?: boolean;
}

export const YES = ["-y, --yes", "do not ask first"] as const;

export function command(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print one JSON object a line")
    .addHelpText("after", `\nExample:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** An action that loads its module when it runs. The function gets the command's arguments, then its options. */
export function lazily<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => unknown>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    const options = this.opts<Common>();
    const module = await load();
    process.removeAllListeners("warning").on("warning", ({ message }) => tell(message));
    try {
      await Reflect.apply(module[name], undefined, [...this.processedArgs, options]);
    } catch (error) {
      endWith(error, options.json === true);
    }
  };
}
