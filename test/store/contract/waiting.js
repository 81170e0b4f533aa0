import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import { ANY_QUEUE } from "../../../dist/store/store.js";
import { apply, batch, entries, put, Q, release, takeFirst } from "./support.js";

const wake = { kind: "wake", queue: Q };
const never = () => new AbortController().signal;

function elapsedMs(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

export function waitingContract(site) {
  describe("waiting", () => {
    for (const [name, change] of Object.entries({
      put: () => put("new"),
      release: (held) => release(held),
      wake: () => wake,
    })) {
      for (const who of ["this", "another"]) {
        it(`ends at a ${name} by ${who} owner, made before or after the wait began`, async () => {
          const { store } = site;
          const writer = who === "this" ? store : site.open();
          apply(writer, put("a"), put("b"));
          const held = [takeFirst(writer, "claim"), takeFirst(writer, "claim")];

          const token = store.token(Q);
          apply(writer, change(held[0]));
          expect(elapsedMs(() => store.wait(Q, token, 1000))).to.be.below(900);
          await store.changed(Q, token, never());

          const changed = store.changed(Q, store.token(Q), never());
          await writer.commitAsync(batch([change(held[1])]));
          await changed;
        });
      }
    }

    for (const where of ["process", "thread"]) {
      it(`is woken from another ${where}`, async () => {
        const owner = await site.start(where);
        const waits = [];
        for (let i = 0; i < 5; i++) {
          const token = site.store.token(Q);
          const putting = owner.call("commit", batch([put("a")]));
          waits.push(elapsedMs(() => site.store.wait(Q, token, 1000)));
          await putting;
        }
        expect(waits.sort((a, b) => a - b)[2]).to.be.below(500);
        const changed = site.store.changed(Q, site.store.token(Q), never());
        await owner.call("commit", batch([wake]));
        await changed;
      });
    }

    it("sleeps while nothing happens, until the time is up", () => {
      let returns = 0;
      for (const end = performance.now() + 200; performance.now() < end; returns++) {
        site.store.wait(Q, site.store.token(Q), 50);
      }
      expect(returns).to.be.below(20);
      expect(entries(site.store)).to.eql([]);
    });

    it("stays pending while nothing happens, and resolves on abort", async () => {
      const controller = new AbortController();
      const changed = site.store.changed(Q, site.store.token(Q), controller.signal);
      expect(await Promise.race([changed, setTimeout(50, "pending")])).to.equal("pending");
      controller.abort();
      await changed;
      await site.store.changed(Q, site.store.token(Q), controller.signal);
    });

    it("serves many waiters on many queues", async () => {
      const queues = [1, 1, 2, 4097, 65_537, 2 ** 32 - 1];
      const waiting = queues.map((queue) => site.store.changed(queue, site.store.token(queue), never()));
      const other = site.open();
      for (const queue of new Set(queues)) apply(other, put("a", { queue }));
      expect(await Promise.all(waiting)).to.have.length(queues.length);
    });

    it("ends for ANY_QUEUE at a put, a release or a wake on any queue", async () => {
      const other = site.open();
      apply(other, put("a"));
      const held = takeFirst(other, "claim");
      for (const operation of [put("b", { queue: 99 }), release(held), wake]) {
        const token = site.store.token(ANY_QUEUE);
        apply(other, operation);
        expect(elapsedMs(() => site.store.wait(ANY_QUEUE, token, 1000))).to.be.below(900);
      }
      const owner = await site.start("thread");
      const token = site.store.token(ANY_QUEUE);
      const putting = owner.call("putAfter", 50);
      expect(elapsedMs(() => site.store.wait(ANY_QUEUE, token, 1000))).to.be.below(900);
      await putting;
    });

    it("resolves on close", async () => {
      const changed = site.store.changed(Q, site.store.token(Q), never());
      site.store.close();
      expect(await changed).to.equal(undefined);
    });

    it("keeps the process alive while pending, and no longer", async () => {
      const owner = await site.start("process");
      await owner.call("exitWhenChanged");
      expect(await Promise.race([owner.exited, setTimeout(300, "alive")])).to.equal("alive");
      apply(site.store, wake);
      expect(await owner.exited).to.equal(42);
    });
  });
}
