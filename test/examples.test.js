import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { describe, it } from "mocha";

const EXAMPLES = join(import.meta.dirname, "../examples");

/** In an expected output, * stands for any text on that line. */
function patternOf(expected) {
  return new RegExp(`^${expected.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replaceAll("*", ".*")}$`);
}

describe("examples", () => {
  for (const file of readdirSync(EXAMPLES).filter((each) => each.endsWith(".js") && each !== "scratch-home.js")) {
    it(`${file} prints what it should`, async () => {
      const { stdout } = await promisify(execFile)(process.execPath, [join(EXAMPLES, file)]);
      const expected = readFileSync(join(import.meta.dirname, "fixtures/examples", file.replace(/js$/, "txt")), "utf8");
      expect(stdout).to.match(patternOf(expected));
    });
  }
});
