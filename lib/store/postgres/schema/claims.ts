/**
 * Taking entries. One that is to be removed is first only listed, with the queue's floor raised past it so that other
 * takers pass over it; the client removes it once it has the bytes. So no lost reply loses an entry, and no row is
 * rewritten on its way out. The reply holds what `undo_take` needs if the client never follows up.
 */
export const CLAIMS = `
create function list_free(queue_id bigint, low bigint, high bigint, wanted bigint, max_bytes bigint, args jsonb,
  out count bigint, out size bigint, out last_key bigint, out to_claim bigint[], out lines text)
language plpgsql as $$
declare
  removes_after float8 := coalesce((args->'removesAfter')::float8, 'infinity');
  largest int := args->'largest';
begin
  select count(*), sum(length), max(key), array_agg(key) filter (where not removable), string_agg(line, ',')
  into count, size, last_key, to_claim, lines
  from (
    select key, octet_length(bytes) as length, plain and expires_at > removes_after as removable,
      sum(octet_length(bytes)) over (order by key rows unbounded preceding) as total,
      shown(e, case when plain and expires_at > removes_after then 'removed' else 'claimed' end,
        octet_length(bytes) <= largest) as line
    from entries e where queue = queue_id and key >= low and key < high and owner is null
    order by key limit wanted) listed
  where total - length <= max_bytes;
end $$;

create function take(me bigint, request bigint, args jsonb, out reply jsonb, out listing text) language plpgsql as $$
declare
  queue_id bigint := args->'queue';
  from_key bigint := args->'key';
  wanted bigint := args->'count';
  max_bytes bigint := args->'maxBytes';
  old_floors bigint[];
  new_floors bigint[];
  claims bigint[];
  part record;
begin
  if args->>'guard' is not null and not holds(args->'guard') then
    reply := '{"refused": "conflict"}';
    return;
  end if;
  if args->>'seek' = 'after' then
    select floors into old_floors from queues where id = queue_id;
    new_floors := old_floors;
    for band in (from_key >> 50) + 1 .. 8 loop
      continue when old_floors[band] is null;
      part := list_free(queue_id, greatest(old_floors[band], from_key + 1), band::bigint << 50, wanted, max_bytes, args);
      listing := nullif(concat_ws(',', listing, part.lines), '');
      claims := claims || part.to_claim;
      wanted := wanted - part.count;
      max_bytes := max_bytes - coalesce(part.size, 0);
      if from_key < old_floors[band] then
        new_floors[band] := case when wanted = 0 or max_bytes < 0 then part.last_key + 1 end;
      end if;
      exit when wanted = 0 or max_bytes < 0;
    end loop;
    if new_floors <> old_floors then
      update queues set floors = new_floors where id = queue_id;
    end if;
  else
    if args->>'seek' = 'before' then
      select key into from_key from entries
      where queue = queue_id and key < from_key and owner is null order by key desc limit 1;
    end if;
    part := list_free(queue_id, from_key, from_key + 1, 1, max_bytes, args);
    listing := part.lines;
    claims := part.to_claim;
  end if;
  if claims is not null then
    update entries set owner = me, claimed_in = request, peekable = (args->'peekable')::boolean
    where queue = queue_id and key = any (claims);
  end if;
  reply := case when listing is null then '{}' else jsonb_build_object('took', queue_id, 'floors', old_floors::text) end;
end $$;

-- Removes or claims entries of one band whose bytes the client has, if they are the first that are free, as it saw them.
create function take_known(inout s state, me bigint, request bigint, args jsonb, out reply jsonb) language plpgsql as $$
declare
  queue_id bigint := args->'queue';
  keys bigint[] := coalesce(args->>'remove', args->>'claim');
  last_key bigint := keys[cardinality(keys)];
  band int := (last_key >> 50) + 1;
  old_floors bigint[];
  took record;
begin
  reply := '{"refused": "conflict"}';
  if args->>'guard' is not null and not holds(args->'guard') then return; end if;
  select floors into old_floors from queues where id = queue_id and array_remove(floors[:band - 1], null) = '{}';
  if args ? 'remove' then
    with gone as (
      delete from entries where queue = queue_id and key between old_floors[band] and last_key and owner is null
      returning key, aborts, octet_length(bytes) as length)
    select array_agg(key) as keys, sum(aborts) as aborts, count(*), sum(length) as size into took from gone;
  else
    with claimed as (
      update entries set owner = me, claimed_in = request, peekable = (args->'peekable')::boolean
      where queue = queue_id and key between old_floors[band] and last_key and owner is null returning key, aborts)
    select array_agg(key) as keys, sum(aborts) as aborts, 0::bigint as count, 0::bigint as size into took from claimed;
  end if;
  if took.keys is distinct from keys or took.aborts <> (args->'aborts')::bigint then return; end if;
  update queues set floors[band] = last_key + 1, count = count - took.count, bytes = bytes - took.size
  where id = queue_id;
  s.bytes := s.bytes - took.size;
  reply := case when args ? 'remove' then '{}' else jsonb_build_object('took', queue_id, 'floors', old_floors::text) end;
end $$;

create function adopt(inout s state, me bigint, request bigint, args jsonb, out listing text) language plpgsql as $$
begin
  with chosen as (
    select queue, key, sum(length) over (rows unbounded preceding) - length as bytes_before
    from (select queue, key, octet_length(bytes) as length from entries where owner = 0 limit (args->'count')::bigint) o),
  adopted as (
    update entries e set owner = me, claimed_in = request from chosen c
    where e.queue = c.queue and e.key = c.key and c.bytes_before <= (args->'maxBytes')::bigint
    returning shown(e, 'claimed') as line)
  select string_agg(line, ',') into listing from adopted;
  s.orphans := exists (select from entries where owner = 0);
end $$;

create function lower_floors(inout s state, reply jsonb) language plpgsql as $$
declare
  old_floor bigint;
begin
  foreach old_floor in array coalesce((reply->>'floors')::bigint[], '{}') loop
    continue when old_floor is null;
    s := stir(s, (reply->'took')::bigint, old_floor, 0, 0);
  end loop;
end $$;

-- Undoes the owner's last request if it took or adopted anything.
create function undo_take(inout s state, who owners) language plpgsql as $$
declare
  released record;
begin
  s := lower_floors(s, who.reply);
  if who.reply ? 'took' then
    released := release_claims(s, who.id, (who.reply->'took')::bigint,
      array(select key from entries where owner = who.id and claimed_in = who.request), 0);
    s := released.s;
  end if;
  -- What was adopted, or has been doomed since, cannot simply be freed.
  update entries set owner = 0 where owner = who.id and claimed_in = who.request;
  s.orphans := s.orphans or found;
end $$;
`;
