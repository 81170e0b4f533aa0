// Shows that the other tests can fail: each case takes one safeguard out of a copy of the product, and must be caught.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { freshFolder, LONG } from "./support.js";

const ROOT = join(import.meta.dirname, "../../..");
const SOURCES = [
  "lib/store/store.ts",
  "lib/store/unconfirmed.ts",
  "lib/store/local",
  "lib/model",
  "lib/platform",
  "typings",
  "native",
];
const PARTS = [...SOURCES, "package.json", "tsconfig.json", "binding.gyp", "test/store", "build/Release/mqoa.node"];
const CUTS = { test: "power-cuts", caught: /After a cut|The store holds|is damaged/ };
const KILLS = { test: "kills", grep: "tiny segments loses" };

const MUTATIONS = [
  {
    ...CUTS,
    without: "the sync of a durable commit",
    change: ["lib/store/local/local-store.ts", "if (batch.durable) this.#writer.sync();", ""],
    quick: true,
  },
  {
    ...CUTS,
    without: "the sync of a durable removal",
    change: ["lib/store/local/local-store.ts", '=== "removed") this.#writer.sync();', '=== "removed") {}'],
  },
  {
    ...CUTS,
    without: "the sync of a reservation",
    change: ["lib/store/local/counters.ts", "(limit), !isReserved)", "(limit), false)"],
    caught: /number was given again/,
  },
  {
    ...CUTS,
    without: "waiting for a reservation that was made ahead",
    change: ["lib/store/local/counters.ts", "counter.raisedAt) writer.sync();", "counter.raisedAt) {}"],
    caught: /number was given again/,
  },
  {
    without: "zeroing a torn tail",
    change: ["lib/store/local/recovery.ts", "folder.write(head.path, offset, Buffer.alloc(length))", "{}"],
    test: "damage",
    grep: "torn tail",
    caught: /to not include 'later;'/,
  },
  {
    ...CUTS,
    without: "checking the entries in the unsynced tail",
    change: ["lib/store/local/recovery.ts", "engine.walk(known, synced)", "engine.walk(known, Infinity)"],
  },
  {
    ...CUTS,
    without: "writing again after a failed sync",
    change: ["lib/store/local/recovery.ts", "rewriteUnsynced(log);", "{}"],
    grep: "after failed",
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
    change: ["lib/store/local/local-store.ts", "this.#engine.hasOrphans()", "false"],
    caught: /Lost in a transaction/,
  },
  {
    without: "telling damage from a torn tail",
    change: ["lib/store/local/recovery.ts", "Math.max(from, shared[Field.Synced])", "from"],
    also: ["lib/store/local/recovery.ts", "Math.max(log.applied, shared[Field.Synced])", "log.applied"],
    test: "damage",
    caught: /AssertionError/,
  },
  {
    without: "the checksum of an entry",
    change: ["native/store/log.h", "return Checksum(target, frame.length) == frame.payloadSum;", "return true;"],
    test: "damage",
    caught: /A damaged body was delivered/,
  },
  {
    without: "the reserve",
    change: ["lib/store/local/space.ts", "size >= asked ||", "true ||"],
    test: "full-disk",
    caught: /the disk is full/,
  },
];

function mutant(changes) {
  const cwd = freshFolder();
  for (const part of PARTS) cpSync(join(ROOT, part), join(cwd, part), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  for (const [file, from, to] of changes) {
    const text = readFileSync(join(cwd, file), "utf8");
    expect(text, `${file} has changed`).to.include(from);
    writeFileSync(join(cwd, file), text.replace(from, to));
  }
  const run = (command, ...args) => {
    const build = spawnSync(command, args, { cwd, env: { ...process.env, CXXFLAGS: "-O0" } });
    expect(build.status, `${build.stdout}${build.stderr}`).to.equal(0);
  };
  run("node_modules/.bin/tsc", "--noCheck", "--declaration", "false", "--stripInternal", "false");
  if (changes.some(([file]) => file.startsWith("native/"))) run("npm", "run", "install");
  return cwd;
}

describe("the local store's proof", function () {
  this.timeout(LONG ? 0 : 180_000);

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
