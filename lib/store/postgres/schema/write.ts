/**
 * Every change goes through this procedure, under one lock for the store, so sequences rise in commit order. It commits
 * by itself, so a client that stalls never holds the lock, and it syncs after letting go, so writers share syncs.
 */
export const WRITE = `
create procedure write(me bigint, request_number bigint, action text, args jsonb, blob bytea, synced boolean,
  inout answer jsonb default null, inout listing text default null, inout news text default null)
language plpgsql as $$
declare
  before state;
  s state;
  result record;
  ignored text;
begin
  if action = 'attach' then
    perform pg_advisory_lock_shared(me);
  end if;
  ignored := set_config('synchronous_commit', 'off', true);
  ignored := pg_advisory_xact_lock(x'6d716f61'::int, 'state'::regclass::oid::int);
  select * into before from state where id = 1;
  s := before;
  answer := '{}';

  case action
  when 'batch' then
    result := apply_batch(s, me, args, blob);
    s := result.s;
    answer := result.reply;
  when 'take known' then
    result := take_known(s, me, request_number, args);
    s := result.s;
    answer := result.reply;
  when 'take' then
    result := take(me, request_number, args);
    answer := result.reply;
    listing := result.listing;
  when 'finish take' then
    result := remove_entries(s, null, (args->'queue')::bigint, (args->>'remove')::bigint[]);
    s := result.s;
    answer := jsonb_build_object('onlyRemoved', result.removed);
  when 'undo take' then
    s.clock := s.clock + 1;
    s := undo_take(s, (select o from owners o where id = me));
  when 'watch' then
    insert into queues (id, changed, watched) values ((args->'queue')::bigint, s.clock, true)
    on conflict (id) do update set watched = true returning jsonb_build_object('changed', changed) into answer;
  when 'watch all' then
    s.watched := true;
    answer := jsonb_build_object('changed', s.changed);
  when 'watch table' then
    s.watched_tables := array_remove(s.watched_tables, args->>'table') || (args->>'table');
  when 'reserve' then
    insert into counters values (args->>'counter', (args->'count')::bigint, (args->'count')::bigint)
    on conflict (name) do update
      set used = counters.used + excluded.used, largest = greatest(counters.largest, excluded.largest)
    returning jsonb_build_object('last', used) into answer;
  when 'adopt' then
    result := adopt(s, me, request_number, args);
    s := result.s;
    answer := '{"adopted": true}';
    listing := result.listing;
  when 'attach' then
    result := attach(s, me, request_number);
    s := result.s;
    answer := result.reply;
  when 'find expiry' then
    s.next_expiry := coalesce((select expires_at from entries
      where owner is null and expires_at < 'infinity' and expires_at >= s.next_expiry order by expires_at limit 1), 'infinity');
  when 'reap' then
    s := reap(s, me);
  when 'forfeit' then
    s := orphan_claims(s, me);
  when 'leave' then
    s := bury(s, me);
    delete from owners where id = me;
  when 'tidy' then
    delete from queues where count = 0 and not watched;
  end case;

  if answer ? 'refused' then
    rollback;
    news := news_of(before);
    return;
  end if;
  if action not in ('attach', 'leave') then
    update owners set request = request_number, reply = answer where id = me and backend = pg_backend_pid();
    if not found then
      raise 'this session no longer speaks for its owner' using errcode = 'connection_failure';
    end if;
  end if;
  if s <> before then
    s.clock := greatest(s.clock, before.clock + 1);
    update state set clock = s.clock, sequence = s.sequence, bytes = s.bytes, next_expiry = s.next_expiry,
      orphans = s.orphans, changed = s.changed, watched = s.watched, watched_tables = s.watched_tables
    where id = 1;
    if s.next_expiry < before.next_expiry or s.orphans > before.orphans then
      perform pg_notify(current_schema(), 'news ' || news_of(s));
    end if;
  end if;
  news := news_of(s);
  commit;
  if synced then
    ignored := setval('sync_point', 1);
  end if;
end $$;
`;
