// Shows that the other tests can fail: each case takes one safeguard out of a copy of the product, and must be caught.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { freshFolder, LONG } from "./support.js";

const ROOT = join(import.meta.dirname, "../../..");
const CUTS = { test: "power-cuts", caught: /After a cut|The store holds|is damaged/ };
const KILLS = { test: "kills", grep: "tiny segments loses" };

const MUTATIONS = [
  {
    ...CUTS,
    without: "the sync of a durable commit",
    change: ["dist/store/local/local-store.js", "if (batch.durable)", "if (false)"],
    quick: true,
  },
  {
    ...CUTS,
    without: "the sync of a durable removal",
    change: ["dist/store/local/local-store.js", 'if (taken.durable && taken.state === "removed")', "if (false)"],
  },
  {
    ...CUTS,
    without: "the sync of a reservation",
    change: ["dist/store/local/writer.js", "block, life }, true)", "block, life }, false)"],
    caught: /number was given again/,
  },
  {
    ...CUTS,
    without: "zeroing a torn tail",
    change: ["dist/store/local/recovery.js", "engine.writtenEnd(tail)", "tail"],
  },
  {
    ...CUTS,
    without: "checking the entries in the unsynced tail",
    change: ["dist/store/local/recovery.js", "engine.walk(known, synced)", "engine.walk(known, Infinity)"],
  },
  {
    ...CUTS,
    without: "writing again after a failed sync",
    change: ["dist/store/local/recovery.js", "rewriteUnsynced(log);", ";"],
  },
  {
    ...CUTS,
    without: "the sync of the folder for a new segment",
    change: ["native/store/chore.h", "SyncFiles(shared.synced <= head)", "SyncFiles(false)"],
  },
  {
    ...CUTS,
    without: "the sync before a segment is removed",
    change: ["native/store/chore.h", "    Sync();", "    if (retired.empty()) Sync();"],
  },
  {
    ...CUTS,
    without: "the sync between removing a segment and emptying it",
    change: ["native/store/chore.h", "Remove(path);\n    control->disk.SyncFolder(control->folder);", "Remove(path);"],
  },
  {
    ...CUTS,
    without: "the mark that ends a batch",
    change: ["native/store/log.h", "if (frame.flags & kLast) walked.end", "walked.end"],
  },
  {
    ...KILLS,
    without: "the lock",
    change: ["native/store/control.h", "if (depth_ == 0 &&", "if (false &&"],
    caught: /twice|Lost|out of order|ended with/,
  },
  {
    ...KILLS,
    without: "taking the lock from the dead",
    change: ["native/store/control.h", "if (!Alive(held & ~kContended) &&", "if (false &&"],
    caught: /Left blocked/,
  },
  {
    ...KILLS,
    without: "adopting dead owners' claims",
    change: ["dist/store/local/local-store.js", "this.#engine.hasOrphans()", "false"],
    caught: /Lost in a transaction/,
  },
  {
    without: "telling damage from a torn tail",
    change: ["dist/store/local/recovery.js", "Math.max(from, shared[Field.Synced])", "from"],
    also: ["dist/store/local/recovery.js", "Math.max(log.applied, shared[Field.Synced])", "log.applied"],
    test: "damage",
    caught: /AssertionError/,
    quick: true,
  },
  {
    without: "the checksum of an entry",
    change: ["native/store/log.h", "return Checksum(target, frame.length) == frame.payloadSum;", "return true;"],
    test: "damage",
    caught: /A damaged body was delivered/,
  },
  {
    without: "the reserve",
    change: ["dist/store/local/space.js", "size >= asked ||", "true ||"],
    test: "full-disk",
    caught: /the disk is full/,
  },
];

function mutant(changes) {
  const cwd = freshFolder();
  for (const part of ["package.json", "binding.gyp", "native", "dist", "test/store", "build/Release/mqoa.node"]) {
    cpSync(join(ROOT, part), join(cwd, part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  for (const [file, from, to] of changes) {
    const text = readFileSync(join(cwd, file), "utf8");
    expect(text, `${file} has changed`).to.include(from);
    writeFileSync(join(cwd, file), text.replace(from, to));
  }
  if (changes.some(([file]) => file.startsWith("native/"))) {
    const build = spawnSync("npm", ["run", "install"], { cwd, env: { ...process.env, CXXFLAGS: "-O0" } });
    expect(build.status, String(build.stderr)).to.equal(0);
  }
  return cwd;
}

describe("the local store's proof", function () {
  if (LONG) this.timeout(0);

  for (const { without, change, also, test, grep = "", caught } of MUTATIONS.filter(({ quick }) => quick || LONG)) {
    it(`fails without ${without}`, () => {
      const cwd = mutant(also ? [change, also] : [change]);
      const mocha = ["node_modules/mocha/bin/mocha.js", "--no-config", "--bail", "--exit", "--timeout", "180000"];
      const args = [...mocha, "--grep", grep || ".", `test/store/local/${test}.test.js`];
      const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
      expect(status, stdout).to.not.equal(0);
      expect(stdout.slice(stdout.indexOf("1 failing"))).to.match(caught);
    });
  }
});
