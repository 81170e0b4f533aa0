// copy, move, remove, resend and refused.
import { currentManager } from "../../com/home.js";
import type { SendOptions } from "../../com/tools/errands.js";
import { type Action, Job } from "../../com/tools/handling.js";
import { familiarNames } from "../../com/tools/places.js";
import { quote } from "../../model/errors.js";
import { EXIT, tell } from "../exit.js";
import { counted, say } from "../output.js";
import { type FilterOptions, filterOf } from "../selection.js";
import { confirm, withAccount, withProgress } from "../terminal.js";
import { listMessages, MESSAGE_COLUMNS } from "./search.js";

interface Options extends FilterOptions, SendOptions {
  readonly all?: boolean;
  readonly to?: string;
  readonly resend?: boolean;
}

const DONE = { copy: "Copied", move: "Moved", resend: "Resent", remove: "Removed" } as const;
const SHOWN_FAILURES = 10;

async function handle(action: Action, from: string, to: string | null, ids: string[], options: Options) {
  const filter = filterOf(options);
  // An empty variable in a script must not come to mean every message.
  const empty = Object.entries(filter).find(([, value]) => value === "");
  if (empty) throw new Error(`--${empty[0]} is empty. Give it some text, or choose every message with --all.`);
  const isChosen = ids.length > 0 || options.count || Object.values(filter).some((value) => value !== undefined);
  if (!isChosen && !options.all)
    throw new Error("Choose the messages: by lookup ids, by options such as --label, or with --all.");
  if (action === "remove") {
    const which = ids.length > 0 ? counted(ids.length, "message") : isChosen ? "the chosen messages" : "all messages";
    await confirm(options, `discard ${which} in ${quote(from)}`);
  }
  const { transactional, sign, timeToReceive, count } = options;
  const handling = {
    lookupIds: ids.length > 0 ? ids : undefined,
    filter,
    limit: count,
    transactional,
    sign,
    timeToReceive,
  };
  const job = new Job(currentManager(), action, from, to, handling);
  const howFar = (): string => `Stopped, having ${DONE[action].toLowerCase()} ${counted(job.report.done, "message")}`;
  const { done, failed, failures, missing } = await withAccount(options, howFar, () =>
    withProgress((progress) => job.run(progress)),
  );
  if (!options.json) {
    for (const { LookupId, Reason } of failures.slice(0, SHOWN_FAILURES))
      tell(`Message ${LookupId} stays where it is: ${Reason}`);
    for (const id of missing) tell(`Message ${id} is not in the queue, or is locked.`);
  }
  if (failed > 0) process.exitCode = EXIT.failure;
  else if (done === 0 || missing.length > 0) process.exitCode = EXIT.noMessage;
  const sentence = `${DONE[action]} ${counted(done, "message")}${failed > 0 ? `; ${failed} failed` : ""}.`;
  await say(options, { [DONE[action]]: done, Failed: failed, Failures: failures, Missing: missing }, sentence);
}

export function copy(from: string, to: string, ids: string[], options: Options): Promise<void> {
  return handle("copy", from, to, ids, options);
}

export function move(from: string, to: string, ids: string[], options: Options): Promise<void> {
  return handle("move", from, to, ids, options);
}

export function remove(from: string, ids: string[], options: Options): Promise<void> {
  return handle("remove", from, null, ids, options);
}

export function resend(from: string, ids: string[], options: Options): Promise<void> {
  return handle("resend", from, options.to ?? null, ids, options);
}

export async function refused(ids: string[], options: Options): Promise<void> {
  const name = "system/refused";
  if (options.resend) return resend(name, ids, options);
  if (ids.length > 0 || options.to)
    throw new Error(`Add --resend, or look at one with "mqoa peek ${name} --lookup-id".`);
  const manager = currentManager();
  manager.chores.expireAll();
  const nameOf = familiarNames(manager);
  const found = await listMessages(name, options, {
    ...MESSAGE_COLUMNS,
    QUEUE: ({ DestinationQueueInfo }) => nameOf(DestinationQueueInfo),
    REASON: ({ RefusalReason = "" }) => RefusalReason,
  });
  if (found === 0 && !options.json) tell("There are no refused messages.");
}
