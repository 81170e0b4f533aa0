import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import { LEGACY, STEPS } from "../legacy-scenario.js";
import { folderWith, mqoaRun } from "../support.js";
import { randomScript } from "./random-script.js";
import { FIXTURES, ported } from "./support.js";

const named = (folder, extension) => readdirSync(folder).filter((name) => name.endsWith(extension));
const stem = (name) => name.replace(/\.\w+$/, "");

describe("the example scripts, ported", () => {
  let result;
  before(() => {
    result = ported(named(LEGACY, ".vbs").map((name) => join(LEGACY, name)));
  });

  for (const { script, args, input, stdout, status } of STEPS) {
    it(`${script} ${args.map((arg) => arg.replace(LEGACY, "")).join(" ")}`, () => {
      const outcome = script.endsWith(".vbs")
        ? result.run(stem(script), args, { input })
        : mqoaRun(result.folder, [join(LEGACY, script), ...args], { input });
      expect(outcome).to.deep.equal({ stdout, stderr: "", status });
    });
  }

  it("leaves nothing untranslated, and one place to review", () => {
    expect(result.report)
      .to.match(/as it did \(1\):\n.*copy-journal.vbs:26: no one variable holds this queue/)
      .and.not.include("Not translated");
  });

  it("infers types and binds early", () => {
    expect(result.code("copy-journal")).to.include(
      "function OpenQueue(name: string, suffix: string, access: number): MSMQQueue {",
    );
    expect(result.code("peek")).to.include(
      "let message = queue.PeekCurrent({ ReceiveTimeout: 0 });\nwhile (message !== null) {",
    );
    for (const name of named(LEGACY, ".vbs")) expect(result.code(stem(name))).not.to.match(/getMember|Variant|\bany\b/);
  });

  it("keeps every comment", () => {
    for (const name of named(LEGACY, ".vbs")) {
      const comments = readFileSync(join(LEGACY, name), "utf8").match(/(?<=^\s*').*\S/gm);
      for (const comment of comments ?? []) expect(result.code(stem(name))).to.include(`//${comment}`);
    }
  });
});

describe("a ported script does what the script does", () => {
  const files = Object.fromEntries([
    ...named(FIXTURES, ".vbs").map((name) => [name, readFileSync(join(FIXTURES, name))]),
    ...Array.from({ length: 20 }, (_, seed) => [`random${seed}.vbs`, randomScript(seed)]),
  ]);
  let result;
  before(() => {
    result = ported(Object.keys(files), files);
  });

  for (const name of Object.keys(files)) {
    it(name, () => {
      const original = mqoaRun(folderWith(), [join(result.folder, name)]);
      const translation = result.run(stem(name), [], { cwd: folderWith() });
      expect(translation.stdout).to.equal(original.stdout);
      if (name.startsWith("random")) {
        expect(/^VbError: (.*)/m.exec(translation.stderr) !== null).to.equal(original.stderr !== "");
      } else {
        expect(original.stderr).to.equal("");
        expect(translation).to.deep.equal(original);
      }
    });
  }
});
