import { type Command, Option } from "commander";
import { count, duration, long, messageId, oneOf, timer, wholeNumber } from "../values.js";
import { command, lazily, YES } from "./define.js";

const handling = () => import("../actions/handling.js");

const ACKS = { none: 0, "pos-arrival": 1, "pos-receive": 2, "neg-arrival": 4, "full-reach-queue": 5, "neg-receive": 8 };
const ack = oneOf({ ...ACKS, "nack-receive": 12, "full-receive": 14 });

function exclusive(target: Command, options: Readonly<Record<string, string>>): Command {
  const made = Object.entries(options).map(([flags, help]) => new Option(flags, help));
  for (const option of made) {
    target.addOption(option.conflicts(made.filter((other) => other !== option).map((other) => other.attributeName())));
  }
  return target;
}

function registerSend(program: Command): void {
  const send = command(
    program,
    "send <queue>",
    "send a message, or many; the body comes from an option, a file or standard input",
    "mqoa send orders --label 'Order 17' --body '<order id=\"17\"/>'",
    "mqoa peek orders --all --json | mqoa send archive --json-lines",
  );
  exclusive(send, { "-b, --body <text>": "the body", "-f, --file <file>": "read it from a file" });
  exclusive(send, {
    "--bytes": "send the input as a byte array, not as a string",
    "--lines": "send each line that is not empty as a message",
    "--json-lines": "each line is a message's properties, as --json prints them",
  })
    .option("--encoding <name>", "of text without a byte order mark (default: UTF-8)")
    .option("-l, --label <text>", "a description")
    .option("-p, --priority <0-7>", "higher ones are read first (default: 3)", wholeNumber(0, 7))
    .option("--recoverable", "have it survive a power cut")
    .option("--transactional", "for a transactional queue on another computer; this computer's are recognized")
    .option("--journal", "keep a copy in system/journal once it is delivered")
    .option("--dead-letter", "keep it as a dead letter if it fails")
    .option("--time-to-reach-queue <time>", "MaxTimeToReachQueue, in seconds or such as 5m", timer)
    .option("--time-to-receive <time>", "MaxTimeToReceive, in seconds or such as 5m", timer)
    .option("--ack <kind>", "the acknowledgments to send, such as full-receive", ack)
    .option("--admin-queue <queue>", "where acknowledgments go")
    .option("--response-queue <queue>", "where replies should go")
    .option("--correlation-id <hex>", "the Id of the message that it answers", messageId)
    .option("--app-specific <number>", "a number for your own use", long)
    .option("--extension <hex>", "bytes for your own use")
    .option("--sign", "sign it with your certificate")
    .option("--encrypt", "make its body private")
    .action(lazily(() => import("../actions/send.js"), "send"));
}

function withForms(target: Command): Command {
  target.option("-v, --verbose", "print every property");
  return target.addOption(new Option("--body-only", "print bodies alone; bytes go as they are").conflicts("json"));
}

function withAmounts(target: Command): Command {
  return withForms(target)
    .addOption(new Option("-n, --count <number>", "up to this many messages (default: 1)").argParser(count))
    .addOption(new Option("--all", "until no more come").conflicts("count"))
    .addOption(new Option("--lookup-id <id>", "this message").conflicts(["count", "all", "timeout"]))
    .option(
      "-t, --timeout <time>",
      "how long to wait, in milliseconds, such as 30s, or infinite (default: 0)",
      duration(1),
    );
}

function withFilters(target: Command): Command {
  return target
    .option("--label <text>", "only messages whose label has this in it")
    .option("--body <text>", "whose body has this in it")
    .option("--id <hex>", "with this Id", messageId)
    .option("--correlation-id <hex>", "with this CorrelationId", messageId)
    .option("--app-specific <number>", "with this AppSpecific", long)
    .option("--class <number>", "with this MsgClass", wholeNumber(0, 0xffff))
    .option("--older-than <time>", "that arrived longer ago than this, such as 2h", duration(null))
    .option("--min-aborts <number>", "whose receive was aborted at least this often", count)
    .option("-n, --count <number>", "at most this many", count);
}

function withSelection(target: Command): Command {
  return withFilters(target.argument("[lookup-ids...]", "the messages; or choose them by options, or take --all"))
    .option("--text <text>", "whose label, body or reason for refusal has this in it")
    .option("--all", "every message");
}

function withSending(target: Command): Command {
  return target
    .option("--time-to-receive <time>", "for a message sent anew, in place of its own", timer)
    .option("--sign", "sign a message sent anew with your certificate")
    .option("--transactional", "the target, on another computer, is transactional")
    .option("--no-transactional", "it is not");
}

export function registerMessages(program: Command): void {
  program.commandsGroup("Messages:");
  registerSend(program);
  withAmounts(
    command(
      program,
      "receive <queue>",
      "print messages, and remove each once it is written out",
      "mqoa receive orders -t 30s --json",
    ),
  )
    .addOption(new Option("-f, --follow", "keep waiting for more").conflicts(["timeout", "lookupId"]))
    .action(lazily(() => import("../actions/receive.js"), "receive"));
  withAmounts(command(program, "peek <queue>", "print messages, and leave them", "mqoa peek orders -n 5")).action(
    lazily(() => import("../actions/peek.js"), "peek"),
  );
  withForms(command(program, "tail <queue>", "print the messages that arrived last", "mqoa tail orders+journal -f"))
    .option("-n, --count <number>", "this many", wholeNumber(0, 2 ** 32), 10)
    .option("-f, --follow", "go on printing those that arrive")
    .action(lazily(() => import("../actions/tail.js"), "tail"));
  withFilters(
    command(
      program,
      "search <queue> [text]",
      "list the messages that have the text in their label or body",
      "mqoa search orders acme",
    ),
  ).action(lazily(() => import("../actions/search.js"), "search"));

  const copy = command(
    program,
    "copy <from> <to>",
    "send copies of messages to another queue",
    "mqoa copy orders test --all",
  );
  withSending(withSelection(copy)).action(lazily(handling, "copy"));
  const move = command(
    program,
    "move <from> <to>",
    "move messages to another queue or a subqueue",
    "mqoa move orders orders+poison --min-aborts 5",
  );
  withSending(withSelection(move)).action(lazily(handling, "move"));
  withSelection(
    command(program, "remove <queue>", "discard chosen messages", "mqoa remove orders 288230376151711747 --yes"),
  )
    .option(...YES)
    .action(lazily(handling, "remove"));
  const resend = command(
    program,
    "resend <queue>",
    "send messages again, with fresh timers, to where they were going",
    "mqoa resend system/deadletter --all",
  );
  withSending(withSelection(resend))
    .option("--to <queue>", "send them here instead")
    .action(lazily(handling, "resend"));
  const refused = command(
    program,
    "refused",
    "list refused and expired messages with their reasons",
    "mqoa refused --resend --all",
  );
  withSending(withSelection(refused))
    .option("--resend", "send the chosen ones again")
    .option("--to <queue>", "send them here instead")
    .action(lazily(handling, "refused"));
  command(
    program,
    "explain <code>",
    "name an HRESULT or a message class",
    "mqoa explain -1072824317",
    "mqoa explain 0x8004",
  ).action(lazily(() => import("../actions/explain.js"), "explain"));
}
