// Clients for the test under load. Each runs in a process of its own until a row tells it to stop.
import { setTimeout } from "node:timers/promises";
import { batch, put, Q, release, remove, set, takeFirst, text } from "../contract/support.js";

export async function produce(store, name, inFlight) {
  const sent = [];
  while (!store.row("t", "stop sending")) {
    // A long backlog would only make the test slow.
    if (store.usage(Q).count > 200) {
      await setTimeout(20);
      continue;
    }
    const bodies = Array.from({ length: inFlight }, (_, i) => `${name}${sent.length + i}`);
    await Promise.all(
      bodies.map((body) => store.commitAsync(batch([put(body, { durable: true })], { durable: true }))),
    );
    store.commit(batch([set(name, String(sent.push(...bodies)))]));
  }
  return sent;
}

export async function consume(store, inFlight) {
  const received = [];
  while (!store.row("t", "stop receiving")) {
    const token = store.token(Q);
    const takes = Array.from({ length: inFlight }, () => store.takeAsync(Q, "after", 0, "remove", null));
    const taken = (await Promise.all(takes)).filter((entry) => entry && entry !== "conflict");
    received.push(...taken.map(text));
    if (taken.length === 0) store.wait(Q, token, 50);
  }
  return received;
}

/** Moves entries to another queue as a transaction would, and frees what dead owners held. */
export function move(store, queue) {
  while (!store.row("t", "stop receiving")) {
    for (const orphan of store.adoptOrphans(100)) store.commit(batch([release(orphan, true)]));
    const token = store.token(Q);
    const entry = takeFirst(store, "claim");
    if (entry === "conflict") continue;
    if (entry) store.commit(batch([remove(entry, true), put(entry.bytes, { queue })], { durable: true }));
    else store.wait(Q, token, 50);
  }
  return [];
}
