import { readdirSync } from "node:fs";
import { expect } from "chai";
import { describe, it } from "mocha";
import { LEGACY, STEPS } from "./legacy-scenario.js";
import { folderWith, mqoaRun } from "./support.js";

describe("examples/legacy under mqoa run", () => {
  const folder = folderWith();

  for (const [index, { script, args, input, stdout, status }] of STEPS.entries()) {
    it(`step ${index + 1}: ${script}`, () => {
      expect(mqoaRun(folder, [LEGACY + script, ...args], { input })).to.deep.equal({ stdout, stderr: "", status });
    });
  }

  it("runs every script", () => {
    const scripts = readdirSync(LEGACY).filter((name) => /\.(vbs|js|wsf)$/.test(name));
    expect([...new Set(STEPS.map((step) => step.script))]).to.have.members(scripts);
  });
});
