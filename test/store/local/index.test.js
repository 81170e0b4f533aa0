import { strict as assert } from "node:assert";
import { describe, it } from "mocha";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { AFTER_LAST } from "../../../dist/store/store.js";
import { apply, entries, put, Q, release, remove } from "../contract/support.js";
import { LONG, memoryFolder, replayable, SEED, seeded } from "./support.js";

/** The contract's histories are short. These are long enough to fill, split, shrink and empty the index's pages. */
function compareWithSortedList(seed) {
  const random = seeded(seed);
  const folder = memoryFolder();
  const open = () => openLocalStore(folder, { segmentBytes: 65536 });
  const store = open();
  const brief = (entry) => entry && { key: entry.key, expiresAt: entry.expiresAt, claimed: entry.state === "claimed" };
  let model = [];

  for (let round = 0; round < 12; round++) {
    const bands = random.pick([1, 2, 8]);
    const puts = Array.from({ length: random.below(1500) }, () => {
      return put("", { band: random.below(bands), expiresAt: random.pick([Infinity, 4e12 + random.below(1000)]) });
    });
    apply(store, ...puts);
    const known = new Set(model.map(({ key }) => key));
    const added = entries(store)
      .map(brief)
      .filter(({ key }) => !known.has(key));
    assert.equal(added.length, puts.length);
    model = [...model, ...added].sort((a, b) => a.key - b.key);

    const removeOdds = random.pick([0, 0.3, 0.9]);
    for (let steps = random.below(2500); steps > 0 && model.length > 0; steps--) {
      const seek = random.pick(["at", "after", "before"]);
      const key = random.pick([0, AFTER_LAST, random.pick(model).key, random.pick(model).key + 1]);
      const matches = (each) => !each.claimed && Math.sign(each.key - key) === { at: 0, after: 1, before: -1 }[seek];
      const expected = (seek === "before" ? model.findLast(matches) : model.find(matches)) ?? null;
      assert.deepEqual(brief(store.peek(Q, seek, key)), expected);
      assert.equal(store.take(Q, seek, key, "claim", null)?.key, expected?.key);
      if (expected) expected.claimed = true;
      if (!expected || !random.chance(removeOdds)) continue;
      apply(store, remove({ queue: Q, key: expected.key }, true));
      model.splice(model.indexOf(expected), 1);
    }

    const freed = model.filter(({ claimed }) => claimed && random.chance(0.8));
    for (const entry of random.pick([freed, freed.toReversed(), freed.toSorted(() => random.next() - 0.5)])) {
      apply(store, release({ queue: Q, key: entry.key }));
      entry.claimed = false;
    }
    const now = 4e12 + random.below(1000);
    const due = model.filter(({ claimed, expiresAt }) => !claimed && expiresAt <= now);
    const other = open();
    for (const owner of [store, other]) {
      assert.deepEqual(entries(owner).map(brief), model);
      assert.deepEqual(
        owner
          .due(now, 1e5)
          .map(brief)
          .sort((a, b) => a.key - b.key),
        due,
      );
    }
    other.close();
  }
  store.close();
}

describe("the local store's index", function () {
  if (LONG) this.timeout(0);

  it("agrees with a sorted list over thousands of entries, in the writer and in a newcomer", async () => {
    for (let seed = SEED; seed < SEED + (LONG ? 15 : 1); seed++) await replayable(seed, compareWithSortedList);
  });
});
