import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import {
  apply,
  batch,
  entries,
  eventually,
  guard,
  peekFirst,
  put,
  Q,
  release,
  remove,
  set,
  takeFirst,
  text,
  texts,
  unset,
} from "../contract/support.js";
import { succeeds, thrownBy, usePostgres } from "./site.js";

const UNAVAILABLE = "MQ_ERROR_SERVICE_NOT_AVAILABLE";
const durably = (...operations) => batch(operations, { durable: true });

describe("the PostgreSQL store in an outage", () => {
  // A slow log writer makes sure that a crash loses what was not synced.
  const site = usePostgres({ wal_writer_delay: "10s" });
  const impatient = () => site.open(`${site.proxied}&reconnect_timeout=0`);

  for (const lose of ["request", "reply"]) {
    it(`does each write once when its ${lose} is lost`, async () => {
      const store = site.open(site.proxied);
      const trap = (text) => site.proxy.command("trap", { text, lose });
      await trap('"put"');
      expect(store.commit(durably(put("a"), put("b"), put("c")))).to.equal("committed");
      await trap('"seek"');
      expect(takeFirst(store, "remove")).to.include({ state: "removed", aborts: 0 });
      await trap('"remove"');
      expect(text(takeFirst(store, "remove"))).to.equal("b");
      await trap('"counter"');
      expect([store.reserve("c", 5), store.reserve("c", 5)]).to.eql([1, 6]);
      await trap('"set"');
      expect(store.commit(batch([set("k", "1")], { guards: [guard("k", 0)] }))).to.equal("committed");

      const other = site.open();
      takeFirst(other, "claim");
      other.close();
      await trap("adopt");
      apply(store, release(await eventually(() => store.adoptOrphans(10)[0])));
      expect(entries(store).map((entry) => [text(entry), entry.state])).to.eql([["c", "free"]]);
      expect(await site.proxy.command("sprung")).to.equal(6);
    });
  }

  it("ignores a request that arrives after it was sent again", async () => {
    const store = site.open(site.proxied);
    await site.proxy.command("trap", { text: '"put"', lose: "late" });
    apply(store, put("a"));
    expect(await site.proxy.command("deliverLate")).to.equal("delivered");
    expect(texts(store)).to.eql(["a"]);
  });

  it("reports an outcome that it cannot learn as unknown, and never repeats the commit", async () => {
    const store = impatient();
    await site.proxy.command("trap", { text: '"put"', lose: "reply", next: "refuse" });
    const error = thrownBy(() => store.commit(durably(put("a"))));
    expect(error.code).to.equal(UNAVAILABLE);
    expect(error.message).to.contain("unknown whether");
    expect(thrownBy(() => apply(store, put("b"))).message).not.to.contain("unknown");
    await site.proxy.command("heal");
    await eventually(() => succeeds(() => store.usage()));
    expect(texts(store)).to.eql(["a"]);
  });

  for (const lose of ["request", "reply"]) {
    it(`hands out an entry whose removal's ${lose} is lost for good, and removes it later`, async () => {
      const store = impatient();
      apply(store, put("a"), put("b"));
      await site.proxy.command("trap", { text: '"remove"', lose, next: "refuse" });
      const warned = once(process, "warning");
      expect(text(takeFirst(store, "remove"))).to.equal("a");
      expect((await warned)[0].message).to.contain("may be delivered again");
      await site.proxy.command("heal");
      await eventually(() => succeeds(() => store.usage()));
      expect(texts(store)).to.eql(["b"]);
    });
  }

  describe("with entries that were read ahead", () => {
    const letters = [..."abcdefgh"];
    /** Takes a, b and c. The next take names d, which has been read ahead. */
    function begin(store, mode = "remove") {
      apply(store, ...letters.map((letter) => put(letter, { durable: true, band: 1 })));
      return [0, 1, 2].map(() => takeFirst(store, mode));
    }
    const trap = (settings) => site.proxy.command("trap", { text: "take known", ...settings });
    const sprung = async () => expect(await site.proxy.command("sprung")).to.equal(1);

    for (const lose of ["request", "reply"]) {
      for (const mode of ["remove", "claim"]) {
        it(`does a take that would ${mode} once when its ${lose} is lost`, async () => {
          const store = site.open(site.proxied);
          begin(store, mode);
          await trap({ lose });
          expect([0, 1].map(() => text(takeFirst(store, mode)))).to.eql(["d", "e"]);
          await sprung();
          expect(
            entries(store)
              .filter(({ state }) => state === "free")
              .map(text),
          ).to.eql(["f", "g", "h"]);
        });
      }

      it(`hands one out when its ${lose} is lost for good, and removes it later`, async () => {
        const store = impatient();
        begin(store);
        await trap({ lose, next: "refuse" });
        expect(text(takeFirst(store, "remove"))).to.equal("d");
        await sprung();
        expect(thrownBy(() => takeFirst(store, "remove")).code).to.equal(UNAVAILABLE);
        await site.proxy.command("heal");
        await eventually(() => succeeds(() => store.usage()));
        expect(texts(store)).to.eql(letters.slice(4));
      });
    }

    for (const [change, make, expected] of [
      ["has been taken", (other) => takeFirst(other, "remove"), ["e", 0]],
      ["has been overtaken", (other) => apply(other, put("urgent", { band: 0 })), ["urgent", 0]],
      ["has been aborted", (other) => apply(other, release(takeFirst(other, "claim"), true)), ["d", 1]],
      ["is behind one that came back", (_, store, taken) => apply(store, release(taken[1], false)), ["b", 0]],
    ]) {
      it(`takes the right entry when the one it has read ${change}`, () => {
        const [store, other] = [site.open(), site.open()];
        other.usage();
        make(other, store, begin(store, "claim"));
        const next = takeFirst(store, "claim");
        expect([text(next), next.aborts]).to.eql(expected);
      });
    }
  });

  it("frees an entry whose taker dies before removing it", async () => {
    const [store, taker] = [site.open(), await site.start(site.proxied)];
    apply(store, put("a"), put("b"));
    await site.proxy.command("trap", { text: '"remove"', lose: "request", next: "refuse" });
    taker.call("take", Q, "after", 0, "remove", null).catch(() => {});
    await eventually(() => site.proxy.command("sprung"));
    expect(text(takeFirst(store, "remove"))).to.equal("b");
    const changed = store.changed(Q, store.token(Q), new AbortController().signal);
    await taker.kill();
    await changed;
    expect(text(await eventually(() => takeFirst(store, "remove")))).to.equal("a");
  });

  it("gives an entry to one taker only, when another gets to it between listing and removal", async () => {
    const [store, taker] = [site.open(), await site.start(site.proxied)];
    apply(store, put("a"), put("b"));
    await site.proxy.command("trap", { text: '"remove"', lose: "request", next: "refuse" });
    const taking = taker.call("take", Q, "after", 0, "remove", null);
    await eventually(() => site.proxy.command("sprung"));
    expect(text(store.take(Q, "at", entries(store)[0].key, "remove", null))).to.equal("a");
    await site.proxy.command("heal");
    expect(text(await taking)).to.equal("b");
  });

  it("takes back what a dead owner held while a snapshot that has seen its rows is open", async () => {
    const [store, owner] = [site.open(), await site.start()];
    await owner.call("commit", batch([put("a"), set("handle", "1", true)]));
    await owner.call("take", Q, "after", 0, "claim", null);
    await store.snapshot(async (view) => {
      await owner.kill();
      await setTimeout(100);
      view.rows("t");
      expect(text(await eventually(() => store.adoptOrphans(10)[0]))).to.equal("a");
    });
  });

  it("gives up its claims once a caller has been told of the outage", async () => {
    const store = impatient();
    apply(store, put("a"), put("b"));
    const held = takeFirst(store, "claim");
    await site.proxy.command("trap", { text: '"seek"', lose: "reply", next: "refuse" });
    expect(thrownBy(() => takeFirst(store, "remove")).code).to.equal(UNAVAILABLE);
    await site.proxy.command("heal");
    await eventually(() => succeeds(() => store.usage()));
    expect(store.commit(batch([remove(held, true)]))).to.equal("conflict");
    expect([store.adoptOrphans(10).map(text), text(peekFirst(store))]).to.eql([["a"], "b"]);
  });

  for (const [fault, begin, end] of [
    ["cut off", () => site.proxy.command("silence"), () => site.proxy.command("heal")],
    ["suspended", ({ pid }) => process.kill(pid, "SIGSTOP"), ({ pid }) => process.kill(pid, "SIGCONT")],
  ]) {
    it(`takes back what an owner held when it is ${fault}, and fences it`, async () => {
      const [store, owner] = [site.open(), await site.start(site.proxied)];
      await owner.call("commit", batch([put("a"), set("lease", "1", true)]));
      const held = await owner.call("take", Q, "after", 0, "claim", null);
      const lease = guard("lease", store.row("t", "lease").version);
      await begin(owner);
      expect(text(await eventually(() => store.adoptOrphans(10)[0], 20_000))).to.equal("a");
      expect(store.row("t", "lease")).to.equal(null);
      await end(owner);
      expect(await owner.call("commit", batch([remove(held, true)]))).to.equal("conflict");
      expect(await owner.call("commit", batch([put("b")], { guards: [lease] }))).to.equal("conflict");
      expect(await owner.call("commit", batch([put("c")]))).to.equal("committed");
      expect(await owner.call("take", 8, "after", 0, "remove", null)).to.equal("conflict");
      expect(await owner.call("take", 8, "after", 0, "remove", null)).to.equal(null);
      expect(texts(store)).to.eql(["a", "c"]);
    });
  }

  it("keeps claims, rows and waiters through a cut connection and a restart of the server", async () => {
    const [store, other] = [site.open(site.proxied), site.open()];
    apply(store, put("a"), set("handle", "1", true));
    const held = takeFirst(store, "claim");
    await site.proxy.command("cut");
    expect(other.row("t", "handle")).not.to.equal(null);
    const waiting = (async () => {
      while (!peekFirst(store, 8)) await store.changed(8, store.token(8), new AbortController().signal);
    })();
    await site.cluster.stop("fast");
    await site.cluster.start();
    expect(other.row("t", "handle")).not.to.equal(null);
    apply(other, put("b", { queue: 8 }));
    await waiting;
    expect(store.commit(batch([remove(held, true)]))).to.equal("committed");
  });

  it("keeps what was synced through a crash, and reuses no number that was not", async () => {
    const store = site.open();
    store.commit(durably(put("kept"), put("taken", { durable: true })));
    store.take(Q, "at", entries(store)[1].key, "remove", null);
    const reserved = store.reserve("c", 1);
    apply(store, put("express"), set("k", "1"));
    const [lostKey, lostVersion] = [entries(store)[1].key, store.row("t", "k").version];
    await site.cluster.stop("immediate");
    await site.cluster.start();
    apply(store, put("new"), set("k", "2"));
    expect(texts(store).filter((name) => name !== "express")).to.eql(["kept", "new"]);
    expect(entries(store).at(-1).key).to.be.above(lostKey);
    expect(store.row("t", "k").version).to.be.above(lostVersion);
    expect(store.reserve("c", 1)).to.be.above(reserved);
  });

  it("leaves an owner no claim and no row that it gave up just before a crash", async () => {
    const store = site.open();
    apply(store, put("a"), set("handle", "1", true));
    const held = takeFirst(store, "claim");
    await store.flush();
    apply(store, unset("handle"));
    apply(store, release(held));
    await site.cluster.stop("immediate");
    await site.cluster.start();
    expect(store.row("t", "handle")).to.equal(null);
    const other = site.open();
    expect(text(other.adoptOrphans(1)[0] ?? takeFirst(other, "claim"))).to.equal("a");
  });

  it("strands no express entry whose removal a crash undoes", async () => {
    const store = site.open(site.proxied);
    apply(store, put("a"));
    // Reconnecting syncs the first step of the take, and leaves the second unsynced.
    await site.proxy.command("trap", { text: '"remove"', lose: "request" });
    takeFirst(store, "remove");
    await site.cluster.stop("immediate");
    await site.cluster.start();
    const other = site.open();
    expect(texts(other)[0] ?? null).to.equal(text(takeFirst(other, "remove")));
  });

  it("loses and doubles nothing under load, while connections are cut, clients killed and the server crashes", async () => {
    const DONE = 8;
    const load = new URL("load.js", import.meta.url).href;
    const begin = async (job, ...args) => {
      const owner = await site.start(site.proxied);
      return { owner, result: owner.call("run", load, job, ...args) };
    };
    const store = site.open();
    const producers = await Promise.all([begin("produce", "a", 1), begin("produce", "b", 16)]);
    const consumers = await Promise.all([begin("consume", 1), begin("consume", 8)]);
    const mover = await begin("move", DONE);
    const progress = async () => {
      const key = () => Number(store.row("t", "a")?.value ?? 0);
      const before = key();
      await eventually(() => key() > before + 5);
    };

    for (const mode of ["immediate", "fast"]) {
      const victim = await begin("move", DONE);
      victim.result.catch(() => {});
      await site.proxy.command("cutEvery", 150);
      await setTimeout(1000);
      await site.proxy.command("heal");
      await progress();
      await victim.owner.kill();
      await site.cluster.stop(mode);
      await site.cluster.start();
      await progress();
    }
    store.commit(durably(set("stop sending", "1")));
    const sent = (await Promise.all(producers.map(({ result }) => result))).flat();
    await eventually(() => store.usage(Q).count === 0);
    store.commit(durably(set("stop receiving", "1")));
    const received = (await Promise.all([...consumers, mover].map(({ result }) => result))).flat();
    expect(Math.min(received.length, store.usage(DONE).count)).to.be.above(0);
    expect([...received, ...texts(store, DONE)].sort().join()).to.equal(sent.sort().join());
  }).timeout(180_000);
});
