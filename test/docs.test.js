import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { useFreshHome } from "./support/home.js";

const ROOT = join(import.meta.dirname, "..");
const MQOA = join(ROOT, "dist/cli/bin.js");
const SAMPLES = [...readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)];

describe("the README's samples", () => {
  const home = useFreshHome();
  const run = (file, ...args) => execFileSync(file, args, { cwd: home.path, encoding: "utf8" });

  const CHECKS = {
    vb(code) {
      writeFileSync(join(home.path, "sample.vbs"), code);
      expect(run(process.execPath, MQOA, "run", "sample.vbs")).to.equal("12 pencils\n");
    },
    ts(code) {
      mkdirSync(join(home.path, "node_modules"));
      symlinkSync(ROOT, join(home.path, "node_modules/mqoa"));
      writeFileSync(join(home.path, "sample.mts"), code);
      const options = `--strict --module nodenext --types node --typeRoots ${join(ROOT, "node_modules/@types")}`;
      run(join(ROOT, "node_modules/.bin/tsc"), ...options.split(" "), "sample.mts");
      expect(run(process.execPath, "sample.mjs")).to.equal("12 pencils\n");
    },
    sh(code) {
      symlinkSync(join(ROOT, "examples"), join(home.path, "examples"));
      const output = run("bash", "-ec", `mqoa() { "$0" "$mqoa" "$@"; }; mqoa=$1\n${code}`, process.execPath, MQOA);
      expect(output).to.match(/jobs\s+1\s/);
      expect(existsSync(join(home.path, "ported/drain.ts"))).to.equal(true);
    },
  };

  for (const [, language, code] of SAMPLES) it(`run: ${language}`, () => CHECKS[language](code));
});

describe("the manual", () => {
  it("has no broken link", () => {
    const pages = ["README.md", "CONTRIBUTING.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)];
    const anchorsOf = (path) =>
      (readFileSync(path, "utf8").match(/^#+ .*/gm) ?? []).map((line) =>
        line
          .replace(/^#+ |[^\w -]/g, "")
          .replaceAll(" ", "-")
          .toLowerCase(),
      );
    const broken = pages
      .filter((page) => page.endsWith(".md"))
      .flatMap((page) =>
        [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].flatMap(
          ([link, file, anchor]) => {
            const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
            return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page} ${link}`];
          },
        ),
      );
    expect(broken).to.eql([]);
  });
});
