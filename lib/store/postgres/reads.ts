import type pg from "pg";
import { type Entry, type Key, LIST_BYTES, type QueueId, type Row, type Seek, type Usage } from "../store.js";
import { lacksBytes, parseEntry, parseListing } from "./packed-entries.js";

/** A query, ready to run on the owner's connection or on a snapshot's. */
export type Read<T> = (client: pg.Client) => Promise<T>;

async function select<R extends pg.QueryResultRow>(client: pg.Client, name: string, text: string, values: unknown[]) {
  return (await client.query<R>({ name, text, values })).rows;
}

function listEntries(name: string, text: string, values: unknown[]): Read<Entry[]> {
  return async (client) =>
    (await select<{ line: string }>(client, name, text, values)).map(({ line }) => parseEntry(line));
}

const LINE = "shown(e, case when owner is null then 'free' else 'claimed' end) as line";

/** Cuts a list after the entry that passes LIST_BYTES, without fetching the bytes of those beyond. */
function bounded(list: string): string {
  return `select ${LINE}
    from (select queue, key, sum(length) over (rows unbounded preceding) - length as bytes_before
      from (select queue, key, octet_length(bytes) as length from entries ${list}) listed) summed
    join entries e using (queue, key) where bytes_before <= ${LIST_BYTES}`;
}

const VISIBLE = "queue = $1 and (owner is null or peekable)";

const PEEKS: Readonly<Record<Seek, string>> = {
  at: `select ${LINE} from entries e where ${VISIBLE} and key = $2`,
  before: `select ${LINE} from entries e where ${VISIBLE} and key < $2 order by key desc limit 1`,
  after: `select ${LINE} from entries e where queue = $1 and key = least(
    (select key from entries where queue = $1 and key > $2 and peekable order by key limit 1),
    (select min((select key from entries where queue = $1 and owner is null
        and key >= greatest(floor, $2 + 1) and key < ((floor >> 50) + 1) << 50 order by key limit 1))
      from queues, unnest(floors) as floor where id = $1 and floor is not null))`,
};

export function peek(queue: QueueId, seek: Seek, key: Key): Read<Entry[]> {
  return listEntries(`peek ${seek}`, PEEKS[seek], [queue, key]);
}

/** A take lists larger entries without their bytes, so that copying them holds up no writer. */
export const LARGEST_LISTED_BYTES = 32 * 1024;

const FOLLOWING = `select string_agg(line, ',') as listing from (
  select shown(e, case when plain then 'removed' else 'claimed' end, octet_length(bytes) <= ${LARGEST_LISTED_BYTES}) as line
  from entries e where queue = $1 and key > $2 and key < (($2 >> 50) + 1) << 50 and owner is null
  order by key limit $3) listed`;

/** The free entries after a key in its band, each in the state that a removing take would give it. */
export function following(queue: QueueId, key: Key, limit: number): Read<Entry[]> {
  return async (client) => {
    const [found] = await select<{ listing: string | null }>(client, "following", FOLLOWING, [queue, key, limit]);
    return parseListing(found?.listing);
  };
}

const BYTES = "select key, encode(bytes, 'hex') as hex from entries where queue = $1 and key = any ($2)";

/** Fills in the bytes of entries that were listed without them, and drops those that have gone meanwhile. */
export function completed(queue: QueueId, entries: Entry[]): Read<Entry[]> {
  return async (client) => {
    const keys = entries.filter(lacksBytes).map((entry) => entry.key);
    const found = await select<{ key: string; hex: string }>(client, "bytes", BYTES, [queue, keys]);
    const hexOf = new Map(found.map(({ key, hex }) => [Number(key), hex]));
    return entries.flatMap((entry) => {
      if (!lacksBytes(entry)) return entry;
      const hex = hexOf.get(entry.key);
      return hex === undefined ? [] : { ...entry, bytes: Buffer.from(hex, "hex") };
    });
  };
}

const SCAN = `${bounded("where queue = $1 and key > $2 order by key limit $3")} order by key`;

export function scan(queue: QueueId, key: Key, limit: number): Read<Entry[]> {
  return listEntries("scan", SCAN, [queue, key, Math.min(limit, Number.MAX_SAFE_INTEGER)]);
}

const DUE = bounded(`where owner is null and expires_at < 'infinity'
  and expires_at between (select next_expiry from state where id = 1) and $1 order by expires_at limit $2`);

export function due(now: number, limit: number): Read<Entry[]> {
  return listEntries("due", DUE, [now, Math.min(limit, Number.MAX_SAFE_INTEGER)]);
}

export interface RowQuery {
  readonly table: string;
  readonly key: string;
  readonly isPrefix: boolean;
}

const ROWS = "select key, value, version, is_missing(owner, $3) as missing from keyed_rows where name = $1";
const SLOT_PREFIX = "substring(slot_of($2) for 1000)";
const BY_KEY = `${ROWS} and slot = slot_of($2)`;
const BY_PREFIX = `${ROWS} and slot >= ${SLOT_PREFIX}
  and slot <= ${SLOT_PREFIX} || decode(repeat('ff', 33), 'hex') and starts_with(key, $2)`;

/**
 * `inDoubt` says that one of the rows has an owner that is missing, and may prove to be dead. A snapshot gives null for
 * `me` and is not told, since asking locks a missing owner until the transaction ends, and it then looks present.
 */
export function rows({ table, key, isPrefix }: RowQuery, me: number | null): Read<{ found: Row[]; inDoubt: boolean }> {
  return async (client) => {
    type Stored = { key: string; value: string; version: string; missing: boolean };
    const stored = await select<Stored>(client, isPrefix ? "rows" : "row", isPrefix ? BY_PREFIX : BY_KEY, [
      table,
      key,
      me,
    ]);
    return {
      found: stored.map(({ key, value, version }) => ({ key, value, version: Number(version) })),
      inDoubt: stored.some(({ missing }) => missing),
    };
  };
}

type Counted = Record<"id" | "count" | "bytes", string | null>;

const toUsage = (row?: Counted): Usage => ({ count: Number(row?.count), bytes: Number(row?.bytes) });

const USAGE = "select sum(count) as count, sum(bytes) as bytes from queues where id between $1 and $2";

export function usage(queue: QueueId | undefined): Read<Usage> {
  return async (client) => toUsage((await select<Counted>(client, "usage", USAGE, [queue ?? 0, queue ?? 2 ** 32]))[0]);
}

const USAGE_BY_QUEUE = "select id, count, bytes from queues where id > 0 and count > 0";

export const usageByQueue: Read<Map<QueueId, Usage>> = async (client) => {
  const counted = await select<Counted>(client, "usage by queue", USAGE_BY_QUEUE, []);
  return new Map(counted.map((row) => [Number(row.id), toUsage(row)]));
};

const PULSE = `select news_of(s) as news,
  exists (select from owners where dead_since is null and is_missing(id, $1)) as missing from state s where id = 1`;

export function pulse(me: number): Read<{ news: string; missing: boolean }[]> {
  return (client) => select(client, "pulse", PULSE, [me]);
}
