import { expect } from "chai";
import { after, afterEach, before, beforeEach } from "mocha";
import { openPostgresStore } from "../../../dist/store/postgres/open.js";
import { clusterOrSkip } from "../../support/postgres.js";
import { startOwner } from "../contract/support.js";
import { startProxy } from "./proxy.js";

/** Gives the enclosing suite a cluster, and each test an empty store, at `url` and through a proxy at `proxied`. */
export function usePostgres(settings) {
  const cleanUps = [];
  const site = {
    /** Runs `end` after this test. */
    defer: (end) => cleanUps.push(end),
    open(url = site.url, role = "store") {
      const store = openPostgresStore(url, role);
      site.defer(() => store.close());
      return store;
    },
    async start(url = site.url) {
      const owner = await startOwner("process", new URL("opener.js", import.meta.url), url);
      site.defer(() => owner.kill());
      return owner;
    },
  };
  before(async function () {
    site.cluster = await clusterOrSkip(this, settings);
  });
  after(() => site.cluster?.remove());
  beforeEach(async () => {
    site.proxy = await startProxy(site.cluster.port);
    site.url = site.cluster.fresh();
    site.schema = new URL(site.url).searchParams.get("schema");
    site.proxied = `${site.cluster.base(site.proxy.port)}?schema=${site.schema}`;
  });
  afterEach(async () => {
    for (const end of cleanUps.splice(0).reverse()) await end();
    await site.proxy?.stop();
  });
  return site;
}

export function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  return expect.fail("nothing was thrown");
}

/** Whether `work` has stopped throwing. */
export function succeeds(work) {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
