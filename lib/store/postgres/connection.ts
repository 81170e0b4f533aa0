import type { Socket } from "node:net";
import pg from "pg";
import { MSMQError, messageOf, printable } from "../../model/errors.js";
import { type Address, UNREACHABLE } from "./address.js";

/** The server ends a session that says nothing for this long, which is how a cut-off owner goes missing. */
export const LEASE_MS = 5000;

const OLDEST_SERVER = 14;

const SETTINGS = {
  default_transaction_isolation: "read committed",
  statement_timeout: 0,
  lock_timeout: 0,
  // From PostgreSQL 17 on.
  transaction_timeout: 0,
  idle_in_transaction_session_timeout: 0,
  idle_session_timeout: 0,
  array_nulls: "on",
  extra_float_digits: 1,
  tcp_user_timeout: 2 * LEASE_MS,
  tcp_keepalives_idle: 5,
  tcp_keepalives_interval: 1,
  // A queue swings between empty and huge faster than statistics follow, so leave the planner only the indexes.
  plan_cache_mode: "force_generic_plan",
  enable_seqscan: "off",
  enable_bitmapscan: "off",
  enable_hashjoin: "off",
  enable_mergejoin: "off",
  enable_sort: "off",
  max_parallel_workers_per_gather: 0,
  jit: "off",
};

const APPLY_SETTINGS = `
  select current_setting('server_version_num')::int / 10000 as version, current_setting('server_encoding') as encoding,
    count(set_config(key, value, false)) > 0 as unused,
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
  from json_each_text($1) where coalesce(current_setting('mqoa.schema', true), '') = ''
    and (key = 'mqoa.schema' or current_setting(key, true) is not null)`;

export class Silence extends Error {}

export function socketOf(client: pg.Client): Socket {
  return client.connection.stream as Socket;
}

/** A session set up for the store's schema. Its socket's time-out, once set, ends it with a Silence. */
export async function connect(address: Address): Promise<pg.Client> {
  const client = new pg.Client({
    connectionString: address.url,
    connectionTimeoutMillis: address.silenceMs,
    fallback_application_name: "mqoa",
  });
  // The same error fails the query in flight, and "end" follows.
  client.on("error", () => socketOf(client).destroy());
  try {
    await client.connect();
    const socket = socketOf(client);
    socket.setTimeout(address.silenceMs).on("timeout", () => socket.destroy(new Silence("the server does not answer")));
    const settings = { ...SETTINGS, search_path: `"${address.schema}", pg_temp`, "mqoa.schema": address.schema };
    const [server] = (
      await client.query<{ version: number; encoding: string; unused: boolean }>(APPLY_SETTINGS, [settings])
    ).rows;
    if (server?.encoding !== "UTF8") throw new Error(`the database's encoding is ${server?.encoding}, not UTF8`);
    if (server.version < OLDEST_SERVER) throw new Error(`it needs PostgreSQL ${OLDEST_SERVER} or later`);
    if (!server.unused) throw new Error("a pooler shares its sessions between clients; use session pooling");
    return client;
  } catch (error) {
    socketOf(client).destroy();
    throw error;
  }
}

/** Whether a new session may succeed: the connection broke, or the server is stopping or has become a standby. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || /^(08|40|57|25006)/.test(error.code ?? "");
}

/** Says why in the driver's or the server's words. The error itself is left behind, as it may hold the URL. */
function reasonOf(error: unknown): string {
  return printable(messageOf(error instanceof AggregateError ? error.errors[0] : error));
}

export function unreachable({ role, location }: Address, error: unknown, consequence = ""): MSMQError {
  return new MSMQError(
    UNREACHABLE[role],
    `The ${role} at ${location} cannot be used: ${reasonOf(error)}.${consequence}`,
  );
}

export function failure(address: Address, error: unknown): MSMQError {
  if (error instanceof MSMQError) return error;
  if (isPassing(error)) return unreachable(address, error);
  const isFull = error instanceof pg.DatabaseError && /^5[34]/.test(error.code ?? "");
  return new MSMQError(
    isFull ? "MQ_ERROR_INSUFFICIENT_RESOURCES" : "MQ_ERROR_MESSAGE_STORAGE_FAILED",
    `The ${address.role} at ${address.location} failed, and nothing was changed: ${reasonOf(error)}.`,
  );
}
