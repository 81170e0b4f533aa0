import { expect } from "chai";
import { describe, it } from "mocha";
import { startCluster } from "../../support/postgres.js";
import { batch, entries, eventually, put, takeFirst, text, texts } from "../contract/support.js";
import { thrownBy, usePostgres } from "./site.js";

describe("the PostgreSQL store in a failover", () => {
  const site = usePostgres();

  async function waitForStandbys(names) {
    await site.cluster.query(`alter system set synchronous_standby_names = '${names}'`);
    await site.cluster.query("select pg_reload_conf()");
  }

  it("reserves no number again that a standby which lagged never heard of", async () => {
    const store = site.open(site.proxied);
    store.reserve("c", 10);
    const standby = await startCluster({}, site.cluster);
    site.defer(standby.remove);
    await standby.promote();
    const unheard = [store.reserve("c", 10), store.reserve("c", 10)];
    await site.proxy.command("redirect", standby.port);
    expect(store.reserve("c", 10)).to.be.above(unheard[1] + 9);
  });

  it("goes on waiting for a standby when an administrator cancels the wait", async () => {
    const store = site.open();
    const waiters = "from pg_stat_activity where wait_event = 'SyncRep'";
    const nextWaiter = (last) =>
      eventually(async () => (await site.cluster.query(`select pid ${waiters}`)).find(({ pid }) => pid !== last)?.pid);
    await waitForStandbys("absent");
    site.defer(() => waitForStandbys(""));
    let unanswered = 0;
    const commits = [];
    // The server takes a moment to act on its new setting.
    await eventually(async () => {
      if (unanswered === 0) {
        unanswered++;
        commits.push(store.commitAsync(batch([put("a")], { durable: true })).finally(() => unanswered--));
      }
      return (await site.cluster.query(`select ${waiters}`)).length;
    });
    const pid = await nextWaiter();
    await site.cluster.query("select pg_cancel_backend($1)", [pid]);
    await nextWaiter(pid);
    expect(unanswered).to.equal(1);
    await waitForStandbys("");
    expect([await commits.at(-1), texts(store).length]).to.eql(["committed", commits.length]);
  });

  it("carries on with a promoted standby, which has every durable change", async () => {
    const standby = await startCluster({}, site.cluster);
    site.defer(standby.remove);
    await waitForStandbys("*");
    await eventually(
      async () => (await site.cluster.query("select from pg_stat_replication where sync_state = 'sync'")).length,
    );

    const store = site.open(site.proxied);
    const send = (body) => store.commit(batch([put(body, { durable: true })], { durable: true }));
    expect(thrownBy(() => site.open(`${standby.base()}?schema=unborn`)).message).to.contain("read-only");
    for (const body of "abc") send(body);
    expect(text(takeFirst(store, "remove"))).to.equal("a");
    await site.cluster.stop("immediate");
    await site.proxy.command("redirect", standby.port);
    const sending = store.commitAsync(batch([put("d")], { durable: true }));
    await standby.promote();

    expect(await sending).to.equal("committed");
    expect(texts(store)).to.eql(["b", "c", "d"]);
    const [, c, d] = entries(store);
    expect(d.key - c.key, "the leap over numbers that the old primary may have given").to.be.above(1_000_000);
  });
});
