import type { Command } from "commander";
import { command, lazily, YES } from "./define.js";

const store = () => import("../actions/store.js");

export function registerStore(program: Command): void {
  program.commandsGroup("The store:");
  command(
    program,
    "export <file>",
    "copy the whole queue manager to a file, or to - while it runs",
    "mqoa export backup.mqoa",
  )
    .option(...YES)
    .action(lazily(store, "exportFile"));
  command(
    program,
    "import <file>",
    "make an empty store the queue manager in an export",
    "mqoa export - | MQOA_STORE=postgres://localhost/queues mqoa import -",
  ).action(lazily(store, "importFile"));
  command(program, "check", "read the whole store, and report damage", "mqoa check")
    .option("--salvage", "give up what is damaged, and keep the rest")
    .option(...YES)
    .action(lazily(() => import("../actions/check.js"), "check"));
  program.commandsGroup("Commands:");
}
