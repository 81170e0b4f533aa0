import { currentManager } from "../../com/home.js";
import { messageData } from "../../com/tools/message-data.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import type { Delivery } from "../../manager/reading.js";
import { BATCH_MESSAGES, type ReadOptions, requestFor, wantedBy } from "../amounts.js";
import { EXIT } from "../exit.js";
import { type FormOptions, render } from "../message-forms.js";
import { write } from "../output.js";

export function printPeeked(queue: OpenQueue, batch: readonly Delivery[], options: FormOptions): Promise<void> {
  const messages = batch.map((delivery) => messageData(queue.readable(delivery)));
  return write(render(messages, options));
}

export async function peek(name: string, options: ReadOptions): Promise<void> {
  const queue = new OpenQueue(currentManager(), name, "peek");
  const request = { ...requestFor("peek", options), wantBody: !queue.local };
  let shown = 0;
  for (let { key } = request; shown < wantedBy(options); ) {
    const limit = Math.min(BATCH_MESSAGES, wantedBy(options) - shown);
    const ready = request.position === "after" ? queue.after(key, limit) : [];
    const batch =
      ready.length > 0
        ? ready
        : [await queue.reader.readAsync({ ...request, key }, null)].filter((each) => each !== null);
    const last = batch.at(-1);
    if (!last) break;
    await printPeeked(queue, batch, options);
    shown += batch.length;
    key = last.key;
  }
  queue.close();
  if (shown === 0) process.exitCode = EXIT.noMessage;
}
