import { expect } from "chai";
import { describe, it } from "mocha";
import {
  apply,
  batch,
  doom,
  entries,
  guard,
  peekFirst,
  put,
  Q,
  release,
  remove,
  set,
  takeFirst,
  texts,
  unset,
} from "./support.js";

export function batchContract(site) {
  for (const method of ["commit", "commitAsync"]) {
    describe(method, () => {
      const commit = async (operations, options) => site.store[method](batch(operations, options));

      it("applies a whole batch, which other owners see at once", async () => {
        const other = site.open();
        apply(other, put("old"), set("gone", "1"));
        expect(other.row("t", "k")).to.equal(null);
        expect(other.rows("t")).to.have.length(1);
        const operations = [remove(peekFirst(other), false), put("new"), set("k", "2"), unset("gone"), unset("none")];
        expect(await commit(operations, { durable: true })).to.equal("committed");
        expect(other.row("t", "k").value).to.equal("2");
        expect(other.rows("t").map((row) => row.key)).to.eql(["k"]);
        expect(texts(other)).to.eql(["new"]);
        expect(await commit([])).to.equal("committed");
      });

      it("applies none of a batch in which one operation conflicts", async () => {
        const { store } = site;
        apply(store, ...["mine", "doomed", "theirs", "gone", "free", "spare"].map((name) => put(name)));
        const [mine, doomed] = [takeFirst(store, "claim"), takeFirst(store, "claim")];
        const theirs = takeFirst(site.open(), "claim");
        const gone = takeFirst(store, "remove");
        apply(store, doom(doomed));
        const before = entries(store);
        const [free, spare] = before.slice(-2);
        for (const operation of [
          remove(mine, false),
          remove(free, true),
          remove(theirs, true),
          remove(theirs, false),
          remove(gone, false),
          remove(gone, true),
          remove({ queue: 8, key: free.key }, false),
          release(free),
          release(theirs),
          release(gone),
          release(doomed),
          doom(free),
        ]) {
          const outcome = await commit([put("x"), set("k", "1"), remove(spare, false), operation]);
          expect(outcome, JSON.stringify(operation)).to.equal("conflict");
        }
        expect([entries(store), store.rows("t"), store.usage().count]).to.eql([before, [], 5]);
      });

      it("releases a claim into its old place, counting aborts up to 65,535", async () => {
        apply(site.store, put("a", { aborts: 65_533 }), put("b"));
        const counts = [];
        for (const countAbort of [false, true, true, true]) {
          await commit([release(takeFirst(site.store, "claim"), countAbort)]);
          counts.push(peekFirst(site.store).aborts);
        }
        expect(counts).to.eql([65_533, 65_534, 65_535, 65_535]);
      });

      it("dooms anyone's claim, which can then only be removed", async () => {
        const other = site.open();
        apply(other, put("a"));
        const held = takeFirst(other, "claim");
        expect([await commit([doom(held)]), await commit([doom(held)])]).to.eql(["committed", "committed"]);
        expect(entries(other)[0]).to.include({ doomed: true, state: "claimed" });
        expect(other.commit(batch([release(held)]))).to.equal("conflict");
        apply(other, remove(held, true));
        expect(await commit([doom(held)])).to.equal("committed");
        expect(entries(other)).to.eql([]);
      });

      it("checks every guard", async () => {
        apply(site.store, set("k", "1"));
        const { version } = site.store.row("t", "k");
        const holding = [guard("k", version), guard("none", 0), guard("k", 0, "other")];
        for (const failing of [guard("k", 0), guard("k", version + 1), guard("none", version)]) {
          expect(await commit([put("x")], { guards: [...holding, failing] })).to.equal("conflict");
          expect(await commit([], { guards: [failing] })).to.equal("conflict");
        }
        expect(await commit([put("a"), set("k", "2")], { guards: holding })).to.equal("committed");
        expect(await commit([put("x")], { guards: holding })).to.equal("conflict");
        expect(texts(site.store)).to.eql(["a"]);
      });

      it("judges byte limits by the state after the batch, and returns the broken one", async () => {
        apply(site.store, put("1234"), put("12", { queue: 8 }), put("1", { queue: 9 }));
        const held = takeFirst(site.store, "claim");
        const limits = [
          { queues: [Q, 8], maxBytes: 8 },
          { queues: null, maxBytes: 10 },
        ];
        expect(await commit([put("123")], { limits })).to.equal(limits[0]);
        expect(await commit([put("1234", { queue: 9 })], { limits })).to.equal(limits[1]);
        expect(await commit([put("123")], { limits, guards: [guard("k", 1)] })).to.equal("conflict");
        expect(await commit([put("123"), remove(held, false)], { limits })).to.equal("conflict");
        expect(await commit([put("12")], { limits })).to.equal("committed");
        expect(await commit([put("1234"), remove(held, true)], { limits })).to.equal("committed");
        expect(site.store.usage()).to.eql({ count: 4, bytes: 9 });
      });
    });
  }

  describe("batches in flight", () => {
    it("apply in the order of the calls, each with its own outcome", async () => {
      const limit = { queues: [Q], maxBytes: 300 };
      const names = Array.from({ length: 120 }, (_, i) => String(100 + i));
      const outcomes = await Promise.all(
        names.map((name, i) => {
          const options = { limits: [limit], guards: i === 5 ? [guard("k", 1)] : [], durable: i % 3 === 0 };
          return site.store.commitAsync(batch([put(name)], options));
        }),
      );
      expect(outcomes).to.eql(names.map((_, i) => (i === 5 ? "conflict" : i <= 100 ? "committed" : limit)));
      expect(texts(site.store)).to.eql(names.slice(0, 101).toSpliced(5, 1));
    });

    it("see the rows that earlier ones set", async () => {
      const absent = { guards: [guard("k", 0)] };
      const batches = [batch([put("a")], absent), batch([set("k", "1")], absent), batch([put("b")], absent)];
      const outcomes = await Promise.all(batches.map((each) => site.store.commitAsync(each)));
      expect(outcomes).to.eql(["committed", "committed", "conflict"]);
    });

    it("come before a later synchronous commit", async () => {
      const pending = ["a", "b"].map((name) => site.store.commitAsync(batch([put(name)], { durable: true })));
      apply(site.store, put("c"));
      await Promise.all(pending);
      expect(texts(site.store)).to.eql(["a", "b", "c"]);
    });
  });

  describe("rows", () => {
    it("keeps keys and values to the letter, table by table", () => {
      const keys = ["", "a", "A", "a ", "é😀", `'";--\\{,}`, "NULL", "k".repeat(5000)];
      const value = (key) => `{ "z": 1.0,  "a": ${JSON.stringify(`${key}\0`)} }`;
      apply(site.store, ...keys.map((key) => set(key, value(key))), set("", "2", false, "ta"));
      for (const key of keys) expect(site.store.row("t", key)).to.include({ key, value: value(key) });
      expect(site.store.rows("t").map((row) => row.key)).to.have.members(keys);
      expect(site.store.row("ta", "").value).to.equal("2");
    });

    it("lists by a prefix that is plain text", () => {
      apply(site.store, ...["a", "ab", "a%", "a_c", "a😀", "Ab", "b"].map((key) => set(key, "1")));
      const keys = (prefix) => site.store.rows("t", prefix).map((row) => row.key);
      expect(keys("a")).to.have.members(["a", "ab", "a%", "a_c", "a😀"]);
      expect([keys("a%"), keys("a_"), keys("abc")]).to.eql([["a%"], ["a_c"], []]);
    });

    it("gives a row a new version at each set, across deletes and reopenings", () => {
      const versions = [];
      for (let i = 0; i < 2; i++) {
        const store = site.open();
        for (let j = 0; j < 2; j++) {
          apply(store, set("k", "1"));
          versions.push(store.row("t", "k").version);
        }
        apply(store, unset("k"));
        expect(store.row("t", "k")).to.equal(null);
        store.tidy();
        store.close();
      }
      expect(new Set(versions).size).to.equal(4);
      expect(Math.min(...versions)).to.be.above(0);
    });
  });

  describe("reserve", () => {
    it("counts from 1 for each counter, and rises across owners and reopenings", () => {
      expect([site.store.reserve("a", 10), site.store.reserve("b", 1)]).to.eql([1, 1]);
      const second = site.open().reserve("a", 2 ** 32);
      expect(second).to.be.above(10);
      const third = site.store.reserve("a", 1);
      expect(third).to.be.at.least(second + 2 ** 32);
      site.store.close();
      expect(site.open().reserve("a", 1)).to.be.above(third);
    });
  });
}
