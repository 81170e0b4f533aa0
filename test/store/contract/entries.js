import { expect } from "chai";
import { describe, it } from "mocha";
import { AFTER_LAST, BAND_SPAN, BEFORE_FIRST, LIST_BYTES } from "../../../dist/store/store.js";
import {
  apply,
  batch,
  entries,
  guard,
  MIB,
  peekFirst,
  peekLast,
  put,
  Q,
  release,
  remove,
  set,
  takeFirst,
  text,
  texts,
} from "./support.js";

export function entryContract(site) {
  describe("entries", () => {
    it("starts empty, and says where it is", () => {
      const { store } = site;
      expect(store.location).to.be.a("string").and.not.equal("");
      expect([peekFirst(store), peekLast(store), takeFirst(store, "remove")]).to.eql([null, null, null]);
      expect([entries(store), store.due(Date.now(), 10), store.adoptOrphans(10)]).to.eql([[], [], []]);
      expect(store.usage()).to.eql({ count: 0, bytes: 0 });
      expect(store.usageByQueue()).to.eql(new Map());
      expect(store.nextExpiry()).to.equal(Infinity);
    });

    it("gives back what was put, with the sequence starting at 1", () => {
      const fields = { queue: 2 ** 32 - 1, expiresAt: 4_102_444_800_123, durable: true, aborts: 5 };
      apply(site.store, put([0, 255, 92], { ...fields, band: 7, head: Uint8Array.of(9, 1, 2, 9).subarray(1, 3) }));
      const entry = peekFirst(site.store, fields.queue);
      expect(entry).to.include({ ...fields, key: 7 * BAND_SPAN + 1, state: "free", doomed: false });
      expect(entry.bytes)
        .to.be.instanceOf(Buffer)
        .and.eql(Buffer.of(1, 2, 0, 255, 92));
    });

    it("holds entries of no bytes and of 16 MiB", () => {
      const large = Buffer.alloc(16 * MIB - 1, "0123456789\0\xff");
      apply(site.store, put(""), put(large, { head: Buffer.of(1) }));
      expect(takeFirst(site.store, "remove").bytes).to.have.length(0);
      expect(takeFirst(site.store, "remove").bytes.equals(Buffer.concat([Buffer.of(1), large]))).to.equal(true);
    });

    it("shares no bytes with its caller", () => {
      const operation = put("first");
      apply(site.store, operation, put("other"));
      operation.body.fill(0);
      peekFirst(site.store).bytes.fill(0);
      entries(site.store)[0].bytes.fill(0);
      const kept = takeFirst(site.store, "remove");
      takeFirst(site.store, "remove");
      apply(site.store, put("later"));
      site.store.tidy();
      expect(text(kept)).to.equal("first");
    });

    it("orders by band, then by a store-wide sequence that rises in commit order", () => {
      apply(site.store, put("a", { band: 7 }), put("b", { band: 0 }), put("c", { queue: 8 }));
      apply(site.open(), put("d", { band: 0 }));
      apply(site.store, put("e"));
      expect(texts(site.store)).to.eql(["b", "d", "e", "a"]);
      const all = [...entries(site.store), ...entries(site.store, 8)];
      expect(all.sort((a, b) => (a.key % BAND_SPAN) - (b.key % BAND_SPAN)).map(text)).to.eql([..."abcde"]);
    });

    it("never reuses a sequence, though the store is emptied, tidied and closed", () => {
      apply(site.store, put("a"));
      const { key } = takeFirst(site.store, "remove");
      site.store.tidy();
      site.store.close();
      const next = site.open();
      apply(next, put("b"));
      expect(peekFirst(next).key).to.be.above(key);
    });

    for (const [method, find] of Object.entries({
      peek: (store, seek, key) => store.peek(Q, seek, key),
      peekAsync: (store, seek, key) => store.peekAsync(Q, seek, key),
      take: (store, seek, key) => store.take(Q, seek, key, "claim", null),
      takeAsync: (store, seek, key) => store.takeAsync(Q, seek, key, "claim", null),
    })) {
      it(`${method} seeks at, after and before keys that are there or not`, async () => {
        const { store } = site;
        apply(store, put("a", { band: 1 }), put("gone"), put("b"), put("c", { band: 5 }), put("x", { queue: 8 }));
        const [a, gone, b, c] = entries(store);
        apply(store, remove(gone, false));
        for (const [seek, key, expected] of [
          ["at", b.key, "b"],
          ["at", gone.key, null],
          ["at", BEFORE_FIRST, null],
          ["at", AFTER_LAST, null],
          ["at", b.key + BAND_SPAN, null],
          ["at", peekFirst(store, 8).key, null],
          ["after", BEFORE_FIRST, "a"],
          ["after", a.key, "b"],
          ["after", gone.key, "b"],
          ["after", b.key, "c"],
          ["after", c.key, null],
          ["after", AFTER_LAST, null],
          ["before", AFTER_LAST, "c"],
          ["before", c.key, "b"],
          ["before", gone.key, "a"],
          ["before", a.key, null],
          ["before", BEFORE_FIRST, null],
        ]) {
          const entry = await find(store, seek, key);
          expect(text(entry), `${seek} ${key}`).to.equal(expected);
          if (entry?.state === "claimed") apply(store, release(entry));
        }
      });
    }

    it("removes on take only what is plain and not yet due, and claims the rest", () => {
      const later = { expiresAt: Date.now() + 3_600_000, durable: true };
      apply(site.store, put("a"), put("b", later), put("c", { plain: false }), put("d", { expiresAt: 1000 }));
      const states = [1, 2, 3, 4].map(() => takeFirst(site.store, "remove").state);
      expect(states).to.eql(["removed", "removed", "claimed", "claimed"]);
      expect(texts(site.store)).to.eql(["c", "d"]);
      expect(peekFirst(site.store)).to.equal(null);
    });

    it("hides a claim from peek and take, and a peekable claim from take, for every owner", () => {
      apply(site.store, put("a"), put("b"), put("c"));
      const hidden = takeFirst(site.store, "claim");
      const shown = takeFirst(site.store, "claimPeekable");
      for (const store of [site.store, site.open()]) {
        expect(store.peek(Q, "at", hidden.key)).to.equal(null);
        expect(peekFirst(store)).to.include({ key: shown.key, state: "claimed" });
        expect(store.take(Q, "at", shown.key, "remove", null)).to.equal(null);
        expect(entries(store).map((entry) => entry.state)).to.eql(["claimed", "claimed", "free"]);
      }
      expect(text(takeFirst(site.store, "remove"))).to.equal("c");
    });

    it("takes nothing when the guard fails, and says so even if the queue is empty", async () => {
      const { store } = site;
      apply(store, put("a"), set("k", "1"));
      const { version } = store.row("t", "k");
      expect(store.take(Q, "after", 0, "remove", guard("k", 0))).to.equal("conflict");
      expect(await store.takeAsync(Q, "after", 0, "claim", guard("k", version + 1))).to.equal("conflict");
      expect(store.take(8, "after", 0, "remove", guard("none", version))).to.equal("conflict");
      expect(text(store.take(Q, "after", 0, "remove", guard("k", version)))).to.equal("a");
      expect(store.take(Q, "after", 0, "remove", guard("none", 0))).to.equal(null);
    });

    it("gives takes in flight an entry each, in order", async () => {
      const names = Array.from({ length: 50 }, (_, i) => String(i));
      apply(site.store, ...names.map((name) => put(name, { durable: true, plain: name !== "7" })));
      const taken = await Promise.all([...names, ""].map(() => site.store.takeAsync(Q, "after", 0, "remove", null)));
      expect(taken.map(text)).to.eql([...names, null]);
      expect(texts(site.store)).to.eql(["7"]);
    });

    it("gives entries in the order of the calls to a reader that keeps several takes in flight", async () => {
      const { store } = site;
      const names = Array.from({ length: 60 }, (_, i) => String(i));
      apply(store, ...names.map((name) => put(name, { plain: Number(name) % 10 !== 7 })));
      const taken = [];
      for (const [index] of names.entries()) {
        taken.push(store.takeAsync(Q, "after", 0, "remove", null));
        // Another call parts the takes before it from those after.
        if (index % 3 === 2) store.usage(Q);
      }
      expect((await Promise.all(taken)).map(text)).to.eql(names);
    });

    it("scans from after a key, up to a limit", () => {
      apply(site.store, ...[..."abcd"].map((name) => put(name)));
      expect(site.store.scan(Q, peekFirst(site.store).key, 2).map(text)).to.eql(["b", "c"]);
    });

    it("ends each list after the entry that passes LIST_BYTES", () => {
      const large = put(Buffer.alloc(Math.floor(LIST_BYTES * 0.4)), { expiresAt: 1000 });
      apply(site.store, large, large, large, large);
      expect(entries(site.store).length).to.equal(3);
      expect(site.store.due(1000, 10).length).to.equal(3);
      while (takeFirst(site.store, "claim"));
      site.store.close();
      const heir = site.open();
      expect([heir.adoptOrphans(10).length, heir.adoptOrphans(10).length]).to.eql([3, 1]);
    });

    it("lists the free entries of any queue that are due", () => {
      const { store } = site;
      apply(store, put("held", { expiresAt: 10 }), put("a", { expiresAt: 2000 }), put("never"));
      apply(store, put("b", { queue: 8, expiresAt: 1000 }), put("c", { expiresAt: 2001 }));
      takeFirst(store, "claimPeekable");
      expect(store.due(999, 10)).to.eql([]);
      expect(store.due(2000, 10).map(text)).to.have.members(["a", "b"]);
      expect(store.due(2000, 1)).to.have.length(1);
      expect(store.due(1000, 10)[0]).to.include({ queue: 8, state: "free" });
    });

    it("never gives the next expiry too late", () => {
      const { store } = site;
      apply(store, put("a", { expiresAt: 5000 }), put("b", { expiresAt: 9000 }));
      expect(store.nextExpiry()).to.be.at.most(5000);
      const held = takeFirst(store, "claim");
      expect(store.due(6000, 10)).to.eql([]);
      expect(store.nextExpiry()).to.be.at.most(9000);
      apply(store, release(held));
      expect(store.nextExpiry()).to.be.at.most(5000);
      expect(site.open().nextExpiry()).to.be.at.most(5000);
    });

    it("counts free and claimed entries", () => {
      const { store } = site;
      apply(store, put("abc", { head: Buffer.of(1) }), put("de"), put("f", { queue: 8 }), put("g", { queue: 9 }));
      takeFirst(store, "claim");
      takeFirst(store, "remove", 9);
      expect(store.usage(Q)).to.eql({ count: 2, bytes: 6 });
      expect(store.usage(9)).to.eql({ count: 0, bytes: 0 });
      expect(store.usage()).to.eql({ count: 3, bytes: 7 });
      expect(Object.fromEntries(store.usageByQueue())).to.eql({ [Q]: store.usage(Q), 8: { count: 1, bytes: 1 } });
    });

    it("keeps everything through a tidy, a flush and a reopening", async () => {
      const { store } = site;
      store.commit(batch([put("a"), put("b", { expiresAt: 77, aborts: 2 }), set("k", "1")], { durable: true }));
      apply(store, put("c"));
      takeFirst(store, "remove");
      const state = (owner) => [entries(owner), owner.rows("t"), owner.usageByQueue()];
      const before = state(store);
      store.tidy();
      await store.flush();
      store.close();
      expect(state(site.open())).to.eql(before);
    });

    it("shows a snapshot one state while other owners carry on", async () => {
      const other = site.open();
      apply(other, put("a"), put("b"), set("k", "1"));
      const state = (view) => [texts(view), view.row("t", "k"), view.rows("t"), view.usageByQueue()];
      const before = state(other);
      const seen = await site.store.snapshot(async (view) => {
        takeFirst(other, "remove");
        await other.commitAsync(batch([put("c"), put("d"), set("k", "2"), set("new", "3")]));
        other.tidy();
        return state(view);
      });
      expect(seen).to.eql(before);
      expect(texts(site.store)).to.eql(["b", "c", "d"]);
    });

    it("passes on a snapshot reader's failure, and carries on", async () => {
      const failure = new Error("reader");
      expect(await site.store.snapshot(() => Promise.reject(failure)).catch((error) => error)).to.equal(failure);
      apply(site.store, put("a"));
      expect(await site.store.snapshot(async (view) => texts(view))).to.eql(["a"]);
    });
  });
}
