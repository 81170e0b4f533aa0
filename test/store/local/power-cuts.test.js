import { expect } from "chai";
import { describe, it } from "mocha";
import { PowerCuts } from "./proof/power-cuts.js";
import { LONG, replayable, SEED } from "./support.js";

const CUTS_PER_SEED = 250;

async function cutPower(seeds, faultOdds) {
  const places = new Set();
  for (let seed = SEED; seed < SEED + seeds; seed++) {
    const { cuts } = await replayable(seed, () => new PowerCuts(seed, faultOdds).run(CUTS_PER_SEED));
    for (const place of cuts.keys()) places.add(place);
  }
  return [...places];
}

describe("the local store in a power cut", function () {
  if (LONG) this.timeout(0);
  const seeds = LONG ? 40 : 4;

  it(`keeps what it acknowledged, whole, and reuses no number (${seeds * CUTS_PER_SEED} cuts)`, async () => {
    expect(await cutPower(seeds, 0)).to.include.members([
      "write log",
      "sync log",
      "syncFolder log",
      "allocate log",
      "remove log",
      "truncate log",
      "rename checkpoint",
      "write in recovery",
      "sync in recovery",
    ]);
  });

  it(`does so after failed writes, syncs and allocations too (${seeds * CUTS_PER_SEED} cuts)`, async () => {
    await cutPower(seeds, 0.05);
  });
});
