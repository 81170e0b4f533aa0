import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { TYPE_LIBRARY } from "../../dist/com/type-library.js";

const ROOT = join(import.meta.dirname, "../..");

describe("the published types", () => {
  for (const file of readdirSync(join(import.meta.dirname, "fixtures"))) {
    it(`accept the right calls and refuse the wrong ones in ${file}`, () => {
      const options =
        "--ignoreConfig --noEmit --strict --target es2022 --module nodenext --lib esnext --types node".split(" ");
      const { status, stdout } = spawnSync(
        join(ROOT, "node_modules/.bin/tsc"),
        [...options, join(import.meta.dirname, "fixtures", file)],
        { cwd: ROOT, encoding: "utf8" },
      );
      expect([status, stdout]).to.eql([0, ""]);
    });
  }

  it("have a doc comment on every member of the type library", () => {
    const folder = join(ROOT, "dist/com");
    const text = readdirSync(folder)
      .flatMap((file) => (file.endsWith(".d.ts") ? readFileSync(join(folder, file), "utf8") : []))
      .join("");
    const members = Object.values(TYPE_LIBRARY).flatMap(({ properties, methods }) =>
      Object.keys({ ...properties, ...methods }),
    );
    expect(members.filter((name) => !new RegExp(`\\*/\\s+(get |set )?${name}\\(`).test(text))).to.eql([]);
  });
});
