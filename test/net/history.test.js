import { expect } from "chai";
import { describe, it } from "mocha";
import { NAMES } from "./computers.js";
import { FAULTS, runHistory } from "./history.js";

describe("exactly once, in order, among three computers", () => {
  for (const protocol of Object.keys(NAMES)) {
    it(`holds over the ${protocol} protocol through kills and broken connections`, async () => {
      const { delivered } = await runHistory({ protocol, messages: 4200, rounds: FAULTS.length, seed: 1801 });
      expect(delivered).to.equal(4200);
    }).timeout(360_000);
  }
});
