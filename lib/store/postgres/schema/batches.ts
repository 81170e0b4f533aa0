/** Applies a batch, whose operations come in groups that take a statement or two each: see encodeBatch. */
export const BATCHES = `
create function holds(guard jsonb) returns boolean language plpgsql as $$
declare
  found_version bigint;
begin
  select version into found_version from keyed_rows
  where name = guard->>'table' and slot = slot_of(guard->>'key');
  return coalesce(found_version, 0) = (guard->>'version')::bigint;
end $$;

-- Records that a queue may have something new from a key on, and tells those who asked. They must then ask again,
-- so a busy queue costs no notifications.
create function stir(inout s state, queue_id bigint, from_key bigint, more bigint, more_bytes bigint)
language plpgsql as $$
declare
  band int := coalesce(from_key >> 50, 0) + 1;
  tell boolean;
begin
  loop
    update queues set count = count + more, bytes = bytes + more_bytes, floors[band] = least(floors[band], from_key),
      changed = s.clock, was_watched = watched, watched = false
    where id = queue_id returning was_watched into tell;
    exit when found;
    insert into queues (id, changed) values (queue_id, s.clock);
  end loop;
  if tell then
    perform pg_notify(current_schema(), concat_ws(' ', 'queue', queue_id, s.clock));
  end if;
  if s.watched then
    perform pg_notify(current_schema(), concat_ws(' ', 'queue', 0, s.clock));
  end if;
  s.watched := false;
  s.changed := s.clock;
  s.bytes := s.bytes + more_bytes;
end $$;

create function release_claims(inout s state, me bigint, queue_id bigint, keys bigint[], more_aborts int, out freed int)
language plpgsql as $$
declare
  band record;
begin
  freed := 0;
  for band in
    with released as (
      update entries set owner = null, peekable = false, aborts = least(aborts + more_aborts, 65535)
      where queue = queue_id and key = any (keys) and owner is not distinct from me and not doomed
      returning key, expires_at)
    select count(*) as count, min(key) as key, min(expires_at) as expires_at from released group by key >> 50
  loop
    freed := freed + band.count;
    s.next_expiry := least(s.next_expiry, band.expires_at);
    s := stir(s, queue_id, band.key, 0, 0);
  end loop;
end $$;

-- Removes those of the entries that are the holder's, or with no holder free. Lists them only if they were not all.
create function remove_entries(inout s state, holder bigint, queue_id bigint, keys bigint[], out removed bigint[])
language plpgsql as $$
declare
  size bigint;
begin
  with gone as (
    delete from entries where queue = queue_id and key = any (keys) and owner is not distinct from holder
    returning key, octet_length(bytes) as length)
  select coalesce(array_agg(key), '{}'), coalesce(sum(length), 0) into removed, size from gone;
  update queues set count = count - cardinality(removed), bytes = bytes - size where id = queue_id;
  s.bytes := s.bytes - size;
  if cardinality(removed) = cardinality(keys) then removed := null; end if;
end $$;

-- A reply with "refused" makes the caller roll back what was done so far.
create function apply_batch(inout s state, me bigint, batch jsonb, blob bytea, out reply jsonb)
language plpgsql as $$
declare
  step jsonb;
  queue_id bigint;
  keys bigint[];
  first_key bigint;
  done bigint;
  size bigint;
  put_aborts int;
  is_durable boolean;
  is_plain boolean;
  result record;
begin
  reply := '{"refused": "conflict"}';
  s.clock := s.clock + 1;
  for i in 0 .. jsonb_array_length(batch) - 1 loop
    step := batch->i;
    queue_id := step->'queue';
    case step->>'kind'
    when 'guard' then
      if not holds(step) then return; end if;
    when 'put' then
      first_key := ((step->'band')::bigint << 50) + s.sequence + 1;
      keys := step->>'places';
      size := step->'size';
      put_aborts := step->'aborts';
      is_durable := step->'durable';
      is_plain := step->'plain';
      insert into entries (queue, key, expires_at, aborts, durable, plain, bytes)
      select queue_id, first_key + place, coalesce(expiry, 'infinity'), put_aborts, is_durable, is_plain,
        substring(blob from start + 1 for length)
      from (select unnest(keys) as place, unnest((step->>'expiries')::float8[]) as expiry,
        unnest((step->>'starts')::int[]) as start, unnest((step->>'lengths')::int[]) as length) as puts;
      s := stir(s, queue_id, first_key + keys[1], cardinality(keys), size);
      s.next_expiry := least(s.next_expiry, (step->>'earliest')::float8);
    when 'advance' then
      s.sequence := s.sequence + (step->'count')::bigint;
    when 'remove' then
      keys := step->>'keys';
      result := remove_entries(s, case when (step->'flag')::boolean then me end, queue_id, keys);
      if result.removed is not null then return; end if;
      s := result.s;
    when 'release' then
      keys := step->>'keys';
      result := release_claims(s, me, queue_id, keys, (step->'flag')::boolean::int);
      if result.freed < cardinality(keys) then return; end if;
      s := result.s;
    when 'doom' then
      keys := step->>'keys';
      with marked as (update entries set doomed = true where queue = queue_id and key = any (keys) returning owner)
      select count(*) into done from marked where owner is null;
      if done > 0 then return; end if;
    when 'set' then
      insert into keyed_rows values (step->>'table', slot_of(step->>'key'), step->>'key', step->>'value', s.clock,
        case when (step->'owned')::boolean then me end)
      on conflict (name, slot) do update set value = excluded.value, version = excluded.version, owner = excluded.owner;
      if step->>'table' = any (s.watched_tables) then
        s.watched_tables := '{}';
        perform pg_notify(current_schema(), 'tables');
      end if;
    when 'delete' then
      delete from keyed_rows where name = step->>'table' and slot = slot_of(step->>'key');
    when 'wake' then
      s := stir(s, queue_id, null, 0, 0);
    when 'limit' then
      keys := step->>'queues';
      size := s.bytes;
      if keys is not null then
        select coalesce(sum(bytes), 0) into size from queues where id = any (keys);
      end if;
      if size > (step->>'maxBytes')::float8 then
        reply := jsonb_build_object('refused', step->'index');
        return;
      end if;
    end case;
  end loop;
  reply := '{}';
end $$;
`;
