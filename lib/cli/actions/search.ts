import { currentManager } from "../../com/home.js";
import { pageOf } from "../../com/tools/browse.js";
import type { MessageData } from "../../com/tools/message-data.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import { EXIT } from "../exit.js";
import { localTime, preview } from "../message-forms.js";
import { jsonLines, write } from "../output.js";
import { type FilterOptions, filterOf } from "../selection.js";
import { type Columns, table } from "../table.js";

export const MESSAGE_COLUMNS: Columns<MessageData> = {
  "LOOKUP ID": ({ LookupId }) => LookupId,
  ARRIVED: ({ ArrivedTime }) => localTime(ArrivedTime),
  LABEL: ({ Label }) => preview(Label, 30),
};

/** Prints the messages that the options choose, and gives their number. */
export async function listMessages(
  name: string,
  options: FilterOptions,
  columns: Columns<MessageData>,
): Promise<number> {
  const queue = new OpenQueue(currentManager(), name, "peek");
  const { count = Number.POSITIVE_INFINITY } = options;
  const filter = filterOf(options);
  let found = 0;
  for (let from: string | null | undefined; from !== null && found < count; ) {
    const { messages, next } = pageOf(queue, { from, filter, limit: Math.min(1000, count - found), budgetMs: 1000 });
    if (messages.length > 0)
      await write(options.json ? jsonLines(messages) : await table(messages, columns, found === 0));
    found += messages.length;
    from = next;
  }
  queue.close();
  if (found === 0) process.exitCode = EXIT.noMessage;
  return found;
}

export async function search(name: string, text: string | undefined, options: FilterOptions): Promise<void> {
  await listMessages(name, { ...options, text }, { ...MESSAGE_COLUMNS, BODY: ({ Body }) => preview(String(Body), 60) });
}
