import type { Command } from "commander";
import { lazily } from "./define.js";

const EXAMPLE = `
Example:
  billing$ mqoa remote add-user reports --receive orders > reports.ticket
  billing$ mqoa serve --listen 0.0.0.0 --remote-port 1882
  here$    mqoa remote login reports.ticket
  here$    mqoa peek //billing/orders`;

const load = () => import("../actions/remote.js");

export function registerRemote(program: Command): void {
  const remote = program
    .command("remote")
    .description("let other computers read this one's queues, and log in to theirs")
    .addHelpText("after", EXAMPLE);
  const command = (usage: string, description: string) =>
    remote.command(usage).description(description).addHelpText("after", EXAMPLE);

  command("add-user <name>", "print a ticket with which another computer can log in here; it ends the user's old one")
    .option("--receive <queue...>", "let the user receive from these queues and their journals")
    .option("--peek <queue...>", "let the user peek at these queues")
    .option("--administrator", "let the user read system and outgoing queues, and pause, resume and disconnect")
    .option("--sid <sid>", "the identity that permissions know the user by (default: a new one)")
    .option("--address <host:port>", "where the other computer finds this one, if not by its name")
    .action(lazily(load, "add"));
  command("remove-user <name>", "end a user's ticket, and cut off its connections").action(lazily(load, "remove"));
  command("users", "list who may log in here").option("--json", "one object a line").action(lazily(load, "users"));
  command("login [file]", "keep a ticket, from a file or standard input, after trying it")
    .option("--address <host:port>", "where the computer listens (default: the directory's entry, or its name)")
    .option("--alias <name...>", "other names that programs call the computer by")
    .option("--offline", "keep the ticket without trying it")
    .action(lazily(load, "login"));
  command("logout <computer>", "forget the ticket for a computer").action(lazily(load, "logout"));
  command("logins", "list the computers that this one has tickets for")
    .option("--json", "one object a line")
    .action(lazily(load, "logins"));
}
