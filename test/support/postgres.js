// Throwaway PostgreSQL clusters, made from the installed binaries.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

export const PASSWORD = "s3cret-of-the-tests";

const DEBIAN = "/usr/lib/postgresql";
const installed = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];

const initdbPath = [...installed.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH.split(delimiter)]
  .map((folder) => join(folder, "initdb"))
  .find(existsSync);

/** The folder of the server's programs, if there is one. */
export const binaries = initdbPath && dirname(realpathSync(initdbPath));

export const NOT_INSTALLED = "PostgreSQL is not installed (Debian: apt-get install postgresql)";

/** PostgreSQL refuses to run as root. */
const account = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a cluster on loopback that asks for a password, or a standby of `primary`. It is removed by exit. */
export async function startCluster(settings = {}, primary = null) {
  const folder = mkdtempSync(join(tmpdir(), "mqoa-pg-"));
  const data = join(folder, "data");
  const options = { ...account, cwd: folder };
  const run = (program, ...args) => promisify(execFile)(join(binaries, program), ["-D", data, ...args], options);
  if (account.uid) chownSync(folder, account.uid, account.gid);
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  const initdb = ["-U", "mqoa", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"];
  if (primary) await run("pg_basebackup", "-d", primary.base(), "-R", "--checkpoint=fast", "--no-sync");
  else await run("initdb", ...initdb);

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  appendFileSync(join(data, "postgresql.conf"), lines.join(""));
  const base = (at = port) => `postgres://mqoa:${PASSWORD}@127.0.0.1:${at}/postgres`;
  let schemas = 0;

  const cluster = {
    port,
    folder,
    base,
    /** The URL of a new, empty store; through another port if a proxy stands between. */
    fresh: (at) => `${base(at)}?schema=store_${++schemas}`,
    promote: () => run("pg_ctl", "-w", "promote"),
    start: () => run("pg_ctl", "-w", "-l", join(folder, "log"), "start"),
    /** "fast" is an orderly stop, "immediate" a crash. */
    stop: (mode) => run("pg_ctl", "-w", "-m", mode, "stop"),
    async query(text, values) {
      const client = new pg.Client(base());
      await client.connect();
      return (await client.query(text, values).finally(() => client.end())).rows;
    },
    remove() {
      process.off("exit", cluster.remove);
      if (existsSync(join(data, "postmaster.pid"))) {
        execFileSync(join(binaries, "pg_ctl"), ["-D", data, "-s", "-w", "-m", "immediate", "stop"], options);
      }
      rmSync(folder, { recursive: true, force: true });
    },
  };
  process.on("exit", cluster.remove);
  await cluster.start();
  return cluster;
}

/** For a mocha `before` hook: starts a cluster, or skips the suite if there is no PostgreSQL. In CI that fails. */
export function clusterOrSkip(hook, settings) {
  if (binaries) return startCluster(settings);
  if (process.env.CI === "true") throw new Error(NOT_INSTALLED);
  console.log(`    skipped: ${NOT_INSTALLED}`);
  return hook.skip();
}
