import { setTimeout } from "node:timers/promises";
import { currentManager } from "../../com/home.js";
import { OpenQueue } from "../../com/tools/open-queue.js";
import { bandStart, sequenceOf } from "../../manager/lookup-id.js";
import type { Delivery } from "../../manager/reading.js";
import type { Key } from "../../store/store.js";
import { EXIT } from "../exit.js";
import type { FormOptions } from "../message-forms.js";
import { stopSignal } from "../terminal.js";
import { printPeeked } from "./peek.js";

const REMOTE_POLL_MS = 500;

/**
 * For each priority, the key just before its part of the last `count` arrivals. A queue is ordered by priority first,
 * so the order of arrival is a merge of its priorities.
 */
function beforeLastArrivals(queue: OpenQueue, tails: readonly Key[], count: number): Map<Key, Key> {
  const seen = new Map(tails.map((key) => [bandStart(key), key]));
  const heads = [...tails];
  for (let left = count; left > 0; left--) {
    const newest = heads.sort((a, b) => sequenceOf(a) - sequenceOf(b)).pop();
    if (newest === undefined) break;
    seen.set(bandStart(newest), newest - 1);
    const previous = queue.peek("before", newest);
    if (previous && bandStart(previous.key) === bandStart(newest)) heads.push(previous.key);
  }
  return seen;
}

/** The next arrivals after `seen`, which holds the last key shown of each priority, by its band's start. */
function arrivals(queue: OpenQueue, seen: Map<Key, Key>, tails: readonly Key[]): Delivery[] {
  const found: Delivery[] = [];
  let horizon = Number.POSITIVE_INFINITY;
  for (const tail of tails) {
    const band = bandStart(tail);
    const from = seen.get(band) ?? band;
    const some = tail > from ? queue.after(from, 256).filter(({ key }) => key <= tail) : [];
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
  const seen = beforeLastArrivals(queue, tails, options.count);
  const printUpTo = async (ends: readonly Key[]): Promise<boolean> => {
    const batch = arrivals(queue, seen, ends);
    for (const { key } of batch) seen.set(bandStart(key), key);
    await printPeeked(queue, batch, options);
    return batch.length > 0;
  };

  for (let hasMore = true; hasMore; ) hasMore = await printUpTo(tails);
  if (tails.length === 0 && !options.follow) process.exitCode = EXIT.noMessage;
  while (!signal.aborted) {
    const token = queue.local ? manager.store.token(queue.local.id) : 0;
    const found = await printUpTo(queue.tails());
    if (found || !queue.local) await setTimeout(found ? 0 : REMOTE_POLL_MS);
    else await manager.store.changed(queue.local.id, token, signal);
  }
  queue.close();
}
