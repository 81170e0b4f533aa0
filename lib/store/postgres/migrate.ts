import pg from "pg";
import { BATCHES } from "./schema/batches.js";
import { CLAIMS } from "./schema/claims.js";
import { OWNERS } from "./schema/owners.js";
import { TABLES } from "./schema/tables.js";
import { WRITE } from "./schema/write.js";

/** Migration n is at index n - 1. Once released, a migration never changes: add another. */
const MIGRATIONS = [[TABLES, BATCHES, CLAIMS, OWNERS, WRITE].join("")];

async function versionOf(client: pg.Client): Promise<number> {
  // Reads the catalog as a table, because a lookup by name can miss what another session has just made.
  const found = await client.query(
    "select from pg_class c join pg_namespace n on n.oid = relnamespace where relname = 'mqoa_migrations' and nspname = current_setting('mqoa.schema')",
  );
  if (found.rowCount === 0) return 0;
  const { rows } = await client.query<{ version: number }>("select max(version) as version from mqoa_migrations");
  const version = rows[0]?.version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new Error(`its schema has version ${version}, and this mqoa knows up to ${MIGRATIONS.length}; upgrade mqoa`);
  }
  return version;
}

/** Brings the schema up to date. Hosts that start together take turns, and each migration is all or nothing. */
export async function migrate(client: pg.Client, schema: string): Promise<void> {
  if ((await versionOf(client)) === MIGRATIONS.length) return;
  const lock = "x'6d716f62'::int, hashtext($1)";
  await client.query(`select pg_advisory_lock(${lock})`, [schema]);
  await client.query("begin");
  // "If not exists" would need the right to create schemas even when an administrator has made this one.
  const existing = await client.query("select from pg_namespace where nspname = $1", [schema]);
  if (existing.rowCount === 0) await client.query(`create schema ${pg.escapeIdentifier(schema)}`);
  const version = await versionOf(client);
  if (version === 0) {
    await client.query("create table mqoa_migrations (version int primary key, at timestamptz not null default now())");
  }
  for (const [index, sql] of MIGRATIONS.entries()) {
    if (index < version) continue;
    await client.query(sql);
    await client.query("insert into mqoa_migrations (version) values ($1)", [index + 1]);
  }
  await client.query("commit");
  await client.query(`select pg_advisory_unlock(${lock})`, [schema]);
}
