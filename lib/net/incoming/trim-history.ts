import type { RowGuard, Store } from "../../store/store.js";
import { unsynced } from "../unsynced.js";
import { HISTORY, type Stored } from "./history.js";

/** A clock that is set back by less than this lets no replay in. */
const CLOCK_MARGIN_MS = 3_600_000;
/** For rows with authenticated messages, and as much again for the others. */
const MAX_BYTES = 8 * 1024 * 1024;
const ROW_OVERHEAD_BYTES = 256;

interface Listed extends Stored, RowGuard {
  readonly channel: string;
  readonly bytes: number;
}

/** Those that do not fit. Every channel keeps its newest row before any keeps its second, so none crowds out another. */
function surplusOf(rows: readonly Listed[], maxBytes: number): Listed[] {
  const counts = new Map<string, number>();
  const ranked = rows
    .toSorted((a, b) => b.changedAt - a.changedAt)
    .map((row) => {
      const rank = counts.get(row.channel) ?? 0;
      counts.set(row.channel, rank + 1);
      return { row, rank };
    });
  let bytes = 0;
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .flatMap(({ row }) => {
      bytes += row.bytes;
      return bytes > maxBytes ? row : [];
    });
}

export async function trimHistory(store: Store, now: number, maxBytes = MAX_BYTES): Promise<void> {
  const table = HISTORY.name;
  const rows = store.rows(table).map(({ key, value, version }): Listed => {
    const [channel = key] = key.split("/");
    return { ...JSON.parse(value), table, key, version, channel, bytes: value.length + ROW_OVERHEAD_BYTES };
  });
  const isOver = ({ until }: Stored) => until + CLOCK_MARGIN_MS < now;
  const live = rows.filter((row) => row.key !== row.channel && !isOver(row));
  const [authenticated, others] = [
    live.filter((row) => row.lastAuthenticated),
    live.filter((row) => !row.lastAuthenticated),
  ];
  const forgotten = surplusOf(authenticated, maxBytes);
  const stale = [...rows.filter(isOver), ...surplusOf(others, maxBytes), ...forgotten];
  if (stale.length === 0) return;

  const marks = new Map<string, Stored>();
  const guards = stale.map(({ key, version }) => ({ table, key, version }));
  for (const row of forgotten) {
    if (!marks.has(row.channel)) {
      const { value, guard } = HISTORY.guarded(store, row.channel);
      marks.set(row.channel, value ?? row);
      guards.push(guard);
    }
    const mark = marks.get(row.channel) ?? row;
    const lastAuthenticated = Math.max(mark.lastAuthenticated, row.lastAuthenticated);
    marks.set(row.channel, { steps: [], lastAuthenticated, changedAt: now, until: Math.max(mark.until, row.until) });
  }
  const operations = [
    ...stale.flatMap(({ key }) => (marks.has(key) ? [] : HISTORY.delete(key))),
    ...[...marks].map(([channel, mark]) => HISTORY.set(channel, mark)),
  ];
  await store.commitAsync(unsynced(operations, guards));
}
