import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach } from "mocha";
import { shutdown } from "mqoa";

export const COMPUTER = "testbox";

/** With MQOA_TEST_STORE=postgres, each home keeps its store in a throwaway PostgreSQL cluster. */
export const ON_POSTGRES = process.env.MQOA_TEST_STORE === "postgres";
let cluster;

async function freshPostgresStore() {
  cluster ??= import("./postgres.js").then(({ startCluster }) => startCluster());
  return (await cluster).fresh();
}

/**
 * Gives each test of the surrounding `describe` a new, empty queue manager, for this process and those it starts.
 * `settings` are further environment variables. The result's `path` is the current test's home.
 */
export function useFreshHome(settings = {}) {
  const home = { path: "" };
  let before;
  beforeEach(async () => {
    const store = ON_POSTGRES ? { MQOA_STORE: await freshPostgresStore() } : {};
    home.path = mkdtempSync(join(tmpdir(), "mqoa-test-"));
    before = { ...process.env };
    for (const name of Object.keys(process.env)) if (/^MQOA_(?!TEST_)/.test(name)) delete process.env[name];
    Object.assign(process.env, { MQOA_HOME: home.path, MQOA_COMPUTER_NAME: COMPUTER }, store, settings);
  });
  afterEach(function () {
    shutdown();
    for (const name of Object.keys(process.env)) if (name.startsWith("MQOA_")) delete process.env[name];
    Object.assign(process.env, before);
    if (this.currentTest.state !== "failed") rmSync(home.path, { recursive: true, force: true });
  });
  return home;
}
