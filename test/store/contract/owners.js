import { expect } from "chai";
import { describe, it } from "mocha";
import {
  apply,
  batch,
  doom,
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
} from "./support.js";

export function ownerContract(site) {
  describe("owners", () => {
    for (const [ending, where, end] of [
      ["closes", "process", (owner) => owner.call("close")],
      ["is a process that is killed", "process", (owner) => owner.kill()],
      ["is a thread that is terminated", "thread", (owner) => owner.kill()],
    ]) {
      it(`orphans the claims and owned rows of one that ${ending}`, async () => {
        const { store } = site;
        const owner = await site.start(where);
        await owner.call("commit", batch([put("a"), put("b", { aborts: 3 }), set("own", "1", true), set("kept", "2")]));
        await owner.call("take", Q, "after", 0, "claim", null);
        await owner.call("take", Q, "after", 0, "claimPeekable", null);
        apply(store, doom(entries(store)[0]));
        const { version } = store.row("t", "own");
        expect(store.adoptOrphans(10)).to.eql([]);
        expect(store.commit(batch([], { guards: [guard("own", 0)] }))).to.equal("conflict");

        await end(owner);
        await eventually(() => store.row("t", "own") === null);
        expect(store.rows("t").map((row) => row.key)).to.eql(["kept"]);
        expect(store.commit(batch([], { guards: [guard("own", version)] }))).to.equal("conflict");
        expect(store.take(Q, "after", 0, "claim", guard("own", 0))).to.equal(null);
        expect(store.commit(batch([set("own", "3", true)], { guards: [guard("own", 0)] }))).to.equal("committed");

        const first = await eventually(() => store.adoptOrphans(1)[0]);
        const [a, b, ...more] = [first, ...store.adoptOrphans(10)].sort((x, y) => x.key - y.key);
        expect([text(a), text(b), more]).to.eql(["a", "b", []]);
        expect(a).to.include({ queue: Q, state: "claimed", doomed: true });
        expect(b).to.include({ state: "claimed", doomed: false, aborts: 3 });
        expect([store.adoptOrphans(10), site.open().adoptOrphans(10)]).to.eql([[], []]);
        apply(store, remove(a, true), release(b, true));
        expect(peekFirst(store)).to.include({ key: b.key, state: "free", aborts: 4 });
        expect(store.row("t", "own").value).to.equal("3");
      });
    }

    it("orphans again what a dead heir had adopted", async () => {
      apply(site.store, put("a"));
      takeFirst(site.store, "claim");
      site.store.close();
      const heir = await site.start("process");
      expect(await heir.call("adoptOrphans", 10)).to.have.length(1);
      await heir.kill();
      const last = site.open();
      expect(text(await eventually(() => last.adoptOrphans(10)[0]))).to.equal("a");
    });

    it("ties a row to the owner that set it last", () => {
      const other = site.open();
      apply(other, set("a", "1", true), set("b", "1", true), set("c", "1"));
      apply(site.store, set("a", "2", true), set("b", "2"));
      apply(other, set("c", "2", true));
      other.close();
      site.store.adoptOrphans(10);
      expect(site.store.rows("t").map((row) => row.key)).to.have.members(["a", "b"]);
    });

    it("tells of an expiry that another owner put", async () => {
      expect(site.store.nextExpiry()).to.equal(Infinity);
      apply(site.open(), put("a", { expiresAt: 5000 }));
      await eventually(() => site.store.nextExpiry() <= 5000);
    });
  });

  describe("competing owners", () => {
    const startThree = () => Promise.all(["process", "process", "thread"].map((where) => site.start(where)));

    it("get each entry once, and in order", async () => {
      const [consumers, producers] = await Promise.all([startThree(), startThree()]);
      const consuming = Promise.all(consumers.map((owner) => owner.call("consume")));
      await Promise.all(producers.map((owner, name) => owner.call("produce", name, 200)));
      apply(site.store, ...consumers.map(() => put("stop")));
      const shares = await consuming;
      expect([shares.flat().length, new Set(shares.flat()).size]).to.eql([600, 600]);
      for (const share of shares) {
        for (const name of "012") {
          const numbers = share.filter((got) => got[0] === name).map((got) => Number(got.slice(2)));
          expect(numbers).to.eql(numbers.toSorted((a, b) => a - b));
        }
      }
      expect(site.store.usage()).to.eql({ count: 0, bytes: 0 });
    });

    it("never put an entry behind a reader that follows the keys", async () => {
      const producing = Promise.all((await startThree()).map((owner, name) => owner.call("produce", name, 200)));
      const seen = [];
      for (const deadline = Date.now() + 30_000; seen.length < 600 && Date.now() < deadline; ) {
        const token = site.store.token(Q);
        const found = site.store.scan(Q, seen.at(-1)?.key ?? 0, 1000);
        if (found.length === 0) site.store.wait(Q, token, 100);
        seen.push(...found);
      }
      await producing;
      expect(seen.map(text)).to.eql(texts(site.store));
    });

    it("lose no guarded update", async () => {
      await Promise.all((await startThree()).map((owner) => owner.call("increment", 50)));
      expect(site.store.row("t", "counter").value).to.equal("150");
    });

    it("never pass a byte limit together", async () => {
      await Promise.all((await startThree()).map((owner) => owner.call("fill", { queues: [Q], maxBytes: 3005 })));
      expect(site.store.usage(Q)).to.eql({ count: 300, bytes: 3000 });
    });

    it("never reserve the same number", async () => {
      const blocks = await Promise.all((await startThree()).map((owner) => owner.call("reserveMany", 20, 3)));
      expect(new Set(blocks.flat().flatMap((first) => [first, first + 1, first + 2])).size).to.equal(180);
    });
  });
}
