import { expect } from "chai";
import { describe, it } from "mocha";
import { hasPidNamespaces, killHistory } from "./proof/kills.js";
import { LONG, replayable, SEED } from "./support.js";

const KILLS_PER_STORE = 100;

async function survive(kills, plan) {
  let acknowledged = 0;
  for (let done = 0; done < kills; done += KILLS_PER_STORE) {
    const run = (seed) => killHistory({ ...plan, seed, kills: Math.min(kills, KILLS_PER_STORE) });
    acknowledged += await replayable(SEED + done, run);
  }
  expect(acknowledged).to.be.above(kills);
}

for (const via of ["classes", "store"]) {
  const title = via === "store" ? "with tiny segments" : "through the public classes";

  describe(`a store whose users die, ${title}`, function () {
    this.timeout(LONG ? 0 : 180_000);
    const [many, some] = LONG ? [1000, 100] : [16, 6];

    it(`loses, doubles and reorders nothing in ${many} SIGKILLs`, () => survive(many, { via, where: "process" }));

    it(`does so with each in a pid namespace of its own (${some} kills)`, function () {
      if (!hasPidNamespaces()) this.skip();
      return survive(some, { via, where: "namespace" });
    });

    it(`does so with worker threads that are terminated (${some} kills)`, () =>
      survive(some, { via, where: "thread" }));

    it("does so while one after another is stopped", () =>
      survive(LONG ? 10 : 2, { via, where: "process", stopMs: LONG ? 3000 : 300 }));
  });
}
