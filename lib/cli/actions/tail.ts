import { setTimeout } from "node:timers/promises";
import { currentManager } from "../../com/home.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import { bandStart, sequenceOf } from "../../manager/lookup-id.js";
import type { Delivery } from "../../manager/reading.js";
import type { Key } from "../../store/store.js";
import { EXIT } from "../exit.js";
import type { FormOptions } from "../message-forms.js";
import { stopSignal } from "../terminal.js";
import { printPeeked } from "./reading.js";

const REMOTE_POLL_MS = 500;

/** A queue is ordered by priority first, so the order of arrival is a merge of its priorities. */
function lastArrivals(queue: OpenQueue, tails: readonly Key[], count: number): Key[] {
  const keys: Key[] = [];
  const heads = [...tails];
  while (keys.length < count) {
    const newest = heads.sort((a, b) => sequenceOf(a) - sequenceOf(b)).pop();
    if (newest === undefined) break;
    keys.push(newest);
    const previous = queue.peek("before", newest);
    if (previous && bandStart(previous.key) === bandStart(newest)) heads.push(previous.key);
  }
  return keys.reverse();
}

/** The next arrivals after `seen`, which holds the last key shown of each priority, by its band's start. */
function arrivals(queue: OpenQueue, seen: Map<Key, Key>): Delivery[] {
  const found: Delivery[] = [];
  let horizon = Number.POSITIVE_INFINITY;
  for (const tail of queue.tails()) {
    const band = bandStart(tail);
    const from = seen.get(band) ?? band;
    const some = tail > from ? queue.after(from, 256).filter(({ key }) => bandStart(key) === band) : [];
    const last = some.at(-1);
    if (last && last.key < tail) horizon = Math.min(horizon, sequenceOf(last.key));
    found.push(...some);
  }
  return found.filter(({ key }) => sequenceOf(key) <= horizon).sort((a, b) => sequenceOf(a.key) - sequenceOf(b.key));
}

export async function tail(name: string, options: FormOptions & { count: number; follow?: boolean }): Promise<void> {
  const manager = currentManager();
  const queue = new OpenQueue(manager, name, "peek");
  const signal = options.follow ? stopSignal() : AbortSignal.abort();

  const tails = queue.tails();
  for (const key of lastArrivals(queue, tails, options.count)) {
    const delivery = queue.peek("at", key);
    if (delivery) await printPeeked(queue, [delivery], options);
  }
  if (tails.length === 0 && !options.follow) process.exitCode = EXIT.noMessage;

  const seen = new Map(tails.map((key) => [bandStart(key), key]));
  while (!signal.aborted) {
    const token = queue.local ? manager.store.token(queue.local.id) : 0;
    const batch = arrivals(queue, seen);
    for (const { key } of batch) seen.set(bandStart(key), key);
    await printPeeked(queue, batch, options);
    if (batch.length > 0 || !queue.local) await setTimeout(batch.length > 0 ? 0 : REMOTE_POLL_MS);
    else await manager.store.changed(queue.local.id, token, signal);
  }
  queue.close();
}
