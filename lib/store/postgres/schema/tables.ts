/** Names are unqualified throughout: each session's search path is the store's schema alone. */
export const TABLES = `
-- One row. The clock counts changes; it gives rows their versions and waiters their tokens.
-- next_expiry is never later than any free entry's. orphans is true while some claim may have no owner.
-- changed and watched are as in the queues table, for those who wait on any queue.
-- The next set of a row in one of watched_tables is announced.
create table state (
  id int primary key,
  clock bigint not null,
  sequence bigint not null,
  bytes bigint not null,
  next_expiry float8 not null,
  orphans boolean not null,
  changed bigint not null,
  watched boolean not null,
  watched_tables text[] not null
);
insert into state values (1, 0, 0, 0, 'infinity', false, 0, false, '{}');

-- PostgreSQL empties an unlogged table after a crash or a failover, which is how we learn of one.
create unlogged table boot (at timestamptz not null);
insert into boot values (now());

-- Setting this is the cheapest write that makes a commit wait for the write-ahead log.
create sequence sync_point;

-- An owner keeps the reply to its last write, in case that reply is lost on the way.
-- Its tenure is the clock when it began, or last lost what it held.
create table owners (
  id bigint primary key,
  backend int not null,
  tenure bigint not null,
  attached_at timestamptz not null,
  missing_since timestamptz,
  dead_since timestamptz,
  request bigint not null default 0,
  reply jsonb
) with (fillfactor = 20);
create index on owners (dead_since);

-- floors[band + 1] is no higher than the band's first free key that nobody is taking,
-- or null if it has none. Seeking from there passes over the dead index entries that pile up until the next vacuum.
create table queues (
  id bigint primary key,
  count bigint not null default 0,
  bytes bigint not null default 0,
  floors bigint[] not null default array_fill(null::bigint, array[8]),
  changed bigint not null,
  watched boolean not null default false,
  was_watched boolean not null default false
) with (fillfactor = 50);

-- owner is null while the entry is free, and 0 while it is an orphan. claimed_in is the owner's request.
create table entries (
  queue bigint not null,
  key bigint not null,
  expires_at float8 not null,
  owner bigint,
  claimed_in bigint,
  aborts int not null,
  durable boolean not null,
  plain boolean not null,
  peekable boolean not null default false,
  doomed boolean not null default false,
  bytes bytea not null,
  primary key (queue, key)
) with (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false, toast.vacuum_truncate = false);
alter table entries alter bytes set storage external;
create index on entries (owner) where owner is not null;
create index on entries (queue, key) where peekable;
create index on entries (expires_at) where owner is null and expires_at < 'infinity';

create table keyed_rows (
  name text collate "C" not null,
  slot bytea not null,
  key text not null,
  value text not null,
  version bigint not null,
  owner bigint,
  primary key (name, slot)
);
create index on keyed_rows (owner) where owner is not null;

-- largest is the most that was reserved at once.
create table counters (name text primary key, used bigint not null, largest bigint not null);

-- A key in a form that fits an index, and keeps its first 1000 bytes for searches by prefix.
create function slot_of(key text) returns bytea language sql stable as $$
  select case when octet_length(key) <= 1000 then convert_to(key, 'UTF8')
    else substring(convert_to(key, 'UTF8') for 1000) || sha256(convert_to(key, 'UTF8')) end
$$;

-- The form in which entries travel to the client.
create function shown(e entries, state text, with_bytes boolean default true) returns text language sql stable as $$
  select concat_ws(' ', state, e.key, e.durable, e.queue, e.expires_at, e.aborts, e.doomed,
    case when with_bytes then encode(e.bytes, 'hex') end)
$$;

create function news_of(s state) returns text language sql stable as $$
  select concat_ws(' ', s.clock, s.next_expiry, s.orphans)
$$;
`;
