import type { Command } from "commander";
import { QUEUE_SETTINGS } from "../queue-settings.js";
import type { Parser } from "../values.js";
import { command, lazily, YES } from "./define.js";

const queues = () => import("../actions/queues.js");
const transfer = () => import("../actions/outgoing.js");
const listing = () => import("../actions/listing.js");

function withSettings(target: Command, canTurnOff: boolean): Command {
  for (const { flags, help, parse } of Object.values(QUEUE_SETTINGS)) {
    if (flags.includes("<")) target.option(flags, help, parse as Parser<unknown>);
    else if (canTurnOff) target.option(flags, help).option(flags.replace("--", "--no-"), "turn that off");
    else target.option(flags, help);
  }
  return target;
}

export function registerQueues(program: Command): void {
  program.commandsGroup("Queues:");
  command(program, "list [pattern]", "list queues with their depth, bytes and oldest age", "mqoa list 'order*'").action(
    lazily(listing, "list"),
  );
  command(
    program,
    "show <queue>",
    "print a queue's settings and counts, or a list's members",
    "mqoa show orders",
  ).action(lazily(listing, "show"));
  withSettings(
    command(program, "create <queue>", "create a queue", "mqoa create orders --transactional --if-missing"),
    false,
  )
    .option("--transactional", "take only transactional messages; this cannot be changed later")
    .option("--world-readable", "let everyone receive from it")
    .option("--if-missing", "succeed, and change nothing, if the queue is there")
    .action(lazily(queues, "create"));
  withSettings(
    command(program, "update <queue>", "change a queue's settings", "mqoa update orders --journal"),
    true,
  ).action(lazily(queues, "update"));
  command(program, "delete <queue>", "delete a queue with its messages, or a list", "mqoa delete orders --yes")
    .option("--if-exists", "succeed if the queue is not there")
    .option(...YES)
    .action(lazily(queues, "deleteQueue"));
  command(program, "purge <queue>", "discard all of a queue's messages", "mqoa purge orders+journal --yes")
    .option(...YES)
    .action(lazily(queues, "purge"));
  command(
    program,
    "apply <file>",
    "bring queues, lists and permissions to the state in a file",
    "mqoa apply queues.yaml -n",
  )
    .option("-n, --dry-run", "print the changes, and make none")
    .option("--encoding <name>", "of a file without a byte order mark (default: UTF-8)")
    .option(...YES)
    .action(lazily(() => import("../actions/apply.js"), "apply"));

  const outgoing = program
    .command("outgoing")
    .description("list, pause or resume the queues of messages for other computers")
    .addHelpText("after", "\nExample:\n  mqoa outgoing pause //billing/invoices");
  command(outgoing, "list", "list the outgoing queues", "mqoa outgoing list").action(lazily(listing, "listOutgoing"));
  command(outgoing, "pause <destination>", "hold its messages back", "mqoa outgoing pause //billing/invoices").action(
    lazily(transfer, "pause"),
  );
  command(outgoing, "resume <destination>", "let them go again", "mqoa outgoing resume //billing/invoices").action(
    lazily(transfer, "resume"),
  );
  command(
    outgoing,
    "retry <destination>",
    "send its unacknowledged transactional messages again now",
    "mqoa outgoing retry //billing/invoices",
  ).action(lazily(transfer, "retry"));
}
