/** Claiming entries. The reply names what was claimed, so that `attach` can undo a claim whose reply was lost. */
export const CLAIMS = `
create function first_free(queue_id bigint, after bigint, wanted int, max_bytes bigint, out keys bigint[])
language plpgsql as $$
declare
  old_floors bigint[];
  new_floors bigint[];
  from_floor boolean;
  entry record;
begin
  keys := '{}';
  select floors into old_floors from queues where id = queue_id;
  new_floors := old_floors;
  <<bands>>
  for band in (after >> 50) + 1 .. 8 loop
    continue when old_floors[band] is null;
    from_floor := after < old_floors[band];
    for entry in
      select key, octet_length(bytes) as length from entries
      where queue = queue_id and key >= greatest(old_floors[band], after + 1) and key < band::bigint << 50
        and owner is null
      order by key limit wanted - cardinality(keys)
    loop
      keys := keys || entry.key;
      max_bytes := max_bytes - entry.length;
      if from_floor then new_floors[band] := entry.key + 1; end if;
      exit bands when cardinality(keys) = wanted or max_bytes < 0;
    end loop;
    if from_floor then new_floors[band] := null; end if;
  end loop;
  if new_floors <> old_floors then
    update queues set floors = new_floors where id = queue_id;
  end if;
end $$;

create function claim(me bigint, args jsonb, out reply jsonb, out listing text) language plpgsql as $$
declare
  queue_id bigint := args->'queue';
  from_key bigint := args->'key';
  keys bigint[];
begin
  if args->>'guard' is not null and not holds(args->'guard') then
    reply := '{"refused": "conflict"}';
    return;
  end if;
  case args->>'seek'
  when 'after' then
    keys := first_free(queue_id, from_key, (args->'count')::int, (args->'maxBytes')::bigint);
  when 'before' then
    keys := array(
      select key from entries where queue = queue_id and key < from_key and owner is null order by key desc limit 1);
  when 'at' then
    keys := array(select key from entries where queue = queue_id and key = from_key and owner is null);
  end case;
  if keys <> '{}' then
    with claimed as (
      update entries e set owner = me, peekable = (args->'peekable')::boolean
      where queue = queue_id and key = any (keys) returning shown(e) as line)
    select string_agg(line, ',') into listing from claimed;
  end if;
  reply := jsonb_build_object('queue', queue_id, 'claimed', keys::text);
end $$;

create function adopt(inout s state, me bigint, args jsonb, out reply jsonb, out listing text) language plpgsql as $$
begin
  with chosen as (
    select queue, key, sum(length) over (rows unbounded preceding) - length as bytes_before
    from (select queue, key, octet_length(bytes) as length from entries where owner = 0 limit (args->'count')::bigint) o),
  adopted as (
    update entries e set owner = me from chosen c
    where e.queue = c.queue and e.key = c.key and c.bytes_before <= (args->'maxBytes')::bigint
    returning e.queue, e.key, shown(e) as line)
  select jsonb_build_object('adopted', coalesce(jsonb_agg(jsonb_build_object('queue', queue, 'key', key)), '[]')),
    string_agg(line, ',')
  into reply, listing from adopted;
  s.orphans := exists (select from entries where owner = 0);
end $$;

create function undo_claims(inout s state, me bigint, reply jsonb) language plpgsql as $$
declare
  queue_id bigint := reply->'queue';
  keys bigint[] := reply->>'claimed';
  released record;
begin
  released := release_claims(s, me, queue_id, keys, 0);
  s := released.s;
  -- What was adopted, or has been doomed since, cannot simply be freed.
  update entries e set owner = 0
  from (select * from jsonb_to_recordset(reply->'adopted') as (queue bigint, key bigint)
    union all select queue_id, unnest(keys)) lost
  where e.queue = lost.queue and e.key = lost.key and e.owner is not distinct from me;
  s.orphans := s.orphans or found;
end $$;
`;
