import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { IDENTITY, SELF } from "../../manager/computer.js";
import { QUEUES } from "../../manager/definitions.js";
import { isEncrypted } from "../../model/record.js";
import { BEFORE_FIRST, type Entry, type Row, type Store, type StoreView } from "../../store/store.js";
import type { Progress } from "../terminal.js";
import { FrameWriter, Kind, preamble, type Rows, type Summary } from "./format.js";
import { CARRIED_TABLES, COUNTER_GAPS, DIRECTORY_TABLES } from "./tables.js";

const FRAME_BYTES = 1024 * 1024;
const MOST_PER_SCAN = 4096;

/** Every entry, in runs of about FRAME_BYTES. A locked one counts as not received, unless it has been purged. */
function* entryRuns(view: StoreView): Generator<Entry[]> {
  let run: Entry[] = [];
  let bytes = 0;
  for (const [queue, usage] of view.usageByQueue()) {
    const limit = Math.min(MOST_PER_SCAN, Math.ceil((FRAME_BYTES * usage.count) / usage.bytes));
    for (let key = BEFORE_FIRST, left = usage.count; left > 0; ) {
      const entries = view.scan(queue, key, limit);
      if (entries.length === 0)
        throw new Error(`The store gave ${left} messages fewer than it counts. Run "mqoa check".`);
      left -= entries.length;
      for (const entry of entries) {
        key = entry.key;
        if (entry.doomed) continue;
        run.push(entry);
        bytes += entry.bytes.length;
        if (bytes < FRAME_BYTES) continue;
        yield run;
        run = [];
        bytes = 0;
      }
    }
  }
  if (run.length > 0) yield run;
}

function* rowRuns(table: string, all: readonly Row[]): Generator<Rows> {
  let rows: [string, string][] = [];
  let size = 0;
  for (const [index, { key, value }] of all.entries()) {
    rows.push([key, value]);
    size += key.length + value.length;
    if (size < FRAME_BYTES && index < all.length - 1) continue;
    yield { table, rows };
    rows = [];
    size = 0;
  }
}

/** Writes one moment of the store, while other programs go on using it. */
export function exportStore(store: Store, append: (bytes: Buffer) => unknown, progress: Progress): Promise<Summary> {
  return store.snapshot(async (view) => {
    // After the snapshot has begun, so that these are above every number in it.
    const counters = Object.fromEntries(Object.keys(COUNTER_GAPS).map((name) => [name, store.reserve(name, 1)]));
    const total = [...view.usageByQueue().values()].reduce((sum, { count }) => sum + count, 0);
    const frames = new FrameWriter();
    await append(preamble());
    await append(
      frames.json(Kind.Header, { id: randomUUID(), exportedAt: new Date().toJSON(), entries: total, counters }),
    );

    let MessageCount = 0;
    let PrivateMessageCount = 0;
    for (const run of entryRuns(view)) {
      await append(frames.entries(run));
      MessageCount += run.length;
      for (const { bytes } of run) if (isEncrypted(bytes)) PrivateMessageCount++;
      await setImmediate();
      progress(MessageCount, total);
    }

    const rowCounts = new Map<string, number>();
    for (const table of CARRIED_TABLES) {
      const rows = view.rows(table);
      rowCounts.set(table, rows.length);
      for (const run of rowRuns(table, rows)) await append(frames.json(Kind.Rows, run));
    }
    const identity = IDENTITY.get(view, SELF);
    const summary: Summary = {
      Computer: identity?.name ?? "",
      MachineGuid: identity?.guid ?? "",
      QueueCount: rowCounts.get(QUEUES.name) ?? 0,
      MessageCount,
      PrivateMessageCount,
      HasDirectory: DIRECTORY_TABLES.some((table) => rowCounts.get(table)),
    };
    await append(frames.json(Kind.End, summary));
    return summary;
  });
}
