import { expect } from "chai";
import { describe, it } from "mocha";
import { startCluster } from "../../support/postgres.js";
import { batch, entries, eventually, put, takeFirst, text, texts } from "../contract/support.js";
import { thrownBy, usePostgres } from "./site.js";

describe("the PostgreSQL store in a failover", () => {
  const site = usePostgres();

  it("carries on with a promoted standby, which has every durable change", async () => {
    const standby = await startCluster({}, site.cluster);
    site.defer(standby.remove);
    await site.cluster.query("alter system set synchronous_standby_names = '*'");
    await site.cluster.query("select pg_reload_conf()");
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
