/**
 * An owner is present while a session holds the shared advisory lock of its id. One that stays missing past a short
 * grace is declared dead: its rows go and its claims become orphans. It may attach again, but holds nothing, so every
 * batch that relies on what it held conflicts.
 */
export const OWNERS = `
create function is_missing(owner bigint, me bigint) returns boolean language sql as $$
  select case when owner <> me then pg_try_advisory_xact_lock(owner) else false end
$$;

create function orphan_claims(inout s state, who bigint) language plpgsql as $$
begin
  s.clock := s.clock + 1;
  s := lower_floors(s, (select reply from owners where id = who));
  update entries set owner = 0 where owner = who;
  s.orphans := s.orphans or found;
end $$;

create function bury(inout s state, who bigint) language plpgsql as $$
begin
  s := orphan_claims(s, who);
  delete from keyed_rows where owner = who;
  update owners set dead_since = now(), tenure = s.clock where id = who;
  delete from owners where dead_since < now() - interval '1 day';
end $$;

create function reap(inout s state, me bigint) language plpgsql as $$
declare
  started timestamptz := greatest(pg_postmaster_start_time(), (select max(at) from boot));
  suspect owners;
begin
  for suspect in select * from owners where dead_since is null and is_missing(id, me) loop
    if suspect.missing_since is null then
      update owners set missing_since = clock_timestamp() where id = suspect.id;
    -- After a restart of the server everyone is missing, and needs longer to come back.
    elsif clock_timestamp() - suspect.missing_since
        > (case when suspect.attached_at < started then interval '5 s' else interval '750 ms' end) then
      s := bury(s, suspect.id);
    end if;
  end loop;
end $$;

-- Makes this session the only one that may write for the owner, and tells what became of its last write.
create function attach(inout s state, me bigint, answered bigint, out reply jsonb) language plpgsql as $$
declare
  known owners;
begin
  execute format('listen %I', current_schema());
  s.clock := s.clock + 1;
  -- A crash can lose the last commits that were not synced. Leap over any numbers that they gave out,
  -- and uncover any entries that they removed.
  if not exists (select from boot) then
    insert into boot values (now());
    update queues set floors = array(select band::bigint << 50 from generate_series(0, 7) band);
    s.sequence := s.sequence + (1 << 28);
    s.clock := s.clock + (1 << 28);
    -- Reservations are synced, but a standby that lagged may not have had them.
    update counters set used = used + 1024 * largest;
    update owners set tenure = s.clock;
    -- A claim that is still here may be one that its owner has given up, and will never think of again.
    update entries set owner = 0 where owner > 0;
    s.orphans := s.orphans or found;
  end if;
  select * into known from owners where id = me;
  insert into owners (id, backend, tenure, attached_at) values (me, pg_backend_pid(), s.clock, clock_timestamp())
  on conflict (id) do update
    set backend = excluded.backend, attached_at = excluded.attached_at, missing_since = null, dead_since = null;
  if known.request > answered and known.reply ?| '{took, adopted}' then
    s := undo_take(s, known);
    update owners set request = answered, reply = null where id = me;
    known.request := answered;
  end if;
  reply := jsonb_build_object('request', known.request, 'reply', known.reply, 'tenure', coalesce(known.tenure, s.clock));
end $$;
`;
