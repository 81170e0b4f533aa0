import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import { checkStore, salvageStore } from "../../../dist/store/local/check.js";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { apply, batch, entries, peekFirst, peekLast, put, Q, set, takeFirst } from "../contract/support.js";
import { bodyOf, failure, idOf, LONG, logFiles, memoryFolder, replayable, SEED, seeded } from "./support.js";

const DAMAGED = "MQ_ERROR_MESSAGE_STORAGE_FAILED";
const OPTIONS = { segmentBytes: 8192 };
const COUNT = 120;
const REMOVED = 10;
const ids = (from, to) => Array.from({ length: to - from }, (_, index) => `m${from + index}`);

function using(folder, work) {
  const store = openLocalStore(folder, OPTIONS);
  try {
    return work(store);
  } finally {
    store.close();
  }
}

function copyOf(folder) {
  const copy = memoryFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

function flip(file, offset, bit = 0) {
  const bytes = readFileSync(file);
  bytes[offset] ^= 1 << bit;
  writeFileSync(file, bytes, { flag: "r+" });
}

function placeOf(folder, text) {
  const file = logFiles(folder).find((each) => readFileSync(each).includes(text));
  return { file, offset: readFileSync(file).indexOf(text) };
}

/** The ids in the store, or the error that reading them gives. */
function tryToRead(folder) {
  try {
    return using(folder, (store) => entries(store).map(({ bytes }) => idOf(bytes)));
  } catch (error) {
    if (error.code !== DAMAGED) throw error;
    return error;
  }
}

describe("a damaged local store", function () {
  if (LONG) this.timeout(0);
  const live = ids(REMOVED, COUNT);
  let pristine;
  let lastKey;

  before(() => {
    pristine = memoryFolder();
    using(pristine, (store) => {
      apply(store, set("definition", "1"));
      for (let from = 0; from < COUNT; from += 4) {
        const puts = ids(from, from + 4).map((id) => put(bodyOf(id, 300)));
        store.commit(batch(puts, { durable: true }));
      }
      for (let taken = 0; taken < REMOVED; taken++) takeFirst(store, "remove");
      store.commit(batch([], { durable: true }));
      lastKey = peekLast(store).key;
    });
  });

  function damagedCopy(random) {
    const folder = copyOf(pristine);
    for (const hint of ["checkpoint", "control"]) if (random.chance(0.3)) rmSync(join(folder, hint));
    // With no control file, nothing says that the last batches were synced, and harm to them passes for a torn tail.
    const files = logFiles(folder).slice(0, existsSync(join(folder, "control")) ? undefined : -2);
    return { folder, file: random.pick(files) };
  }

  /** Either all is delivered as it was, or an error names the file and salvage keeps `kept` at least. */
  function expectNoticed(folder, names, kept) {
    const read = tryToRead(folder);
    if (Array.isArray(read)) expect(read).to.eql(live);
    else {
      expect(
        names.some((name) => read.message.includes(basename(name))),
        read.message,
      ).to.equal(true);
      expect(checkStore(folder).damage).to.not.be.empty;
    }
    const report = salvageStore(folder, OPTIONS);
    const after = tryToRead(folder);
    expect(after).to.include.members(kept).and.have.length(report.entries);
    expect(after).to.eql(ids(0, COUNT).filter((id) => after.includes(id)));
    expect(checkStore(folder)).to.eql({ entries: after.length, damage: [] });
    using(folder, (store) => {
      apply(store, put("new;"));
      expect(peekLast(store).key).to.be.above(lastKey);
    });
    rmSync(folder, { recursive: true });
    return { noticed: !Array.isArray(read), after };
  }

  const rounds = LONG ? 3000 : 100;

  it(`never delivers a flipped bit, and salvage loses at most the one entry (${rounds} flips)`, async () => {
    let noticed = 0;
    for (let seed = SEED; seed < SEED + rounds; seed++) {
      await replayable(seed, () => {
        const random = seeded(seed);
        const { folder, file } = damagedCopy(random);
        flip(file, random.below(statSync(file).size), random.below(8));
        const outcome = expectNoticed(folder, [file], []);
        expect(live.filter((id) => !outcome.after.includes(id)).length).to.be.at.most(1);
        expect(outcome.after.length).to.be.at.most(live.length + 1);
        noticed += outcome.noticed;
      });
    }
    expect(noticed).to.be.above(rounds / 2);
  });

  it("makes no store in order to check it", () => {
    const error = failure("MQ_ERROR_SERVICE_NOT_AVAILABLE", () => checkStore(join(memoryFolder(), "none")));
    expect(error.message).to.include("no such folder");
  });

  it(`reports a file that is cut short or missing, and salvage keeps all the rest (${rounds / 2} files)`, async () => {
    for (let seed = SEED; seed < SEED + rounds / 2; seed++) {
      await replayable(seed, () => {
        const random = seeded(seed);
        const { folder, file } = damagedCopy(random);
        const files = logFiles(folder);
        if (random.chance(0.3)) rmSync(file);
        else truncateSync(file, random.below(statSync(file).size));
        const rest = Buffer.concat(logFiles(folder).map((each) => readFileSync(each)));
        const whole = live.filter((id) => rest.includes(Buffer.concat([bodyOf(id, 300), Buffer.alloc(4)])));
        const neighbours = files.slice(Math.max(0, files.indexOf(file) - 1), files.indexOf(file) + 2);
        expectNoticed(folder, existsSync(file) ? [file] : neighbours, whole);
      });
    }
  });

  it("salvages a file that is cut short of a checkpoint which more log followed", () => {
    const folder = memoryFolder();
    using(folder, (store) => apply(store, ...ids(0, 8).map((id) => put(bodyOf(id, 300)))));
    const checkpoint = readFileSync(join(folder, "checkpoint"));
    using(folder, (store) => store.commit(batch([put("late;")], { durable: true })));
    writeFileSync(join(folder, "checkpoint"), checkpoint);
    const { file, offset } = placeOf(folder, "m4;");
    truncateSync(file, offset);
    salvageStore(folder, OPTIONS);
    expect(tryToRead(folder)).to.eql(ids(0, 4));
  });

  it("is not what a check finds while another process begins new files", async () => {
    const folder = memoryFolder();
    const program = `
      import { openLocalStore } from "${new URL("../../../dist/store/local/open.js", import.meta.url)}";
      import { apply, put, takeFirst } from "${new URL("../contract/support.js", import.meta.url)}";
      const store = openLocalStore(process.argv[1], { segmentBytes: 262_144 });
      for (let sent = 0; ; sent++) {
        apply(store, put(Buffer.alloc(100_000)));
        if (sent === 50) console.log("going");
        if (sent > 50) takeFirst(store, "remove");
      }`;
    const writer = spawn(process.execPath, ["--input-type=module", "-e", program, folder]);
    try {
      await once(writer.stdout, "data");
      for (let round = 0; round < 200; round++) expect(checkStore(folder).damage).to.eql([]);
    } finally {
      writer.kill("SIGKILL");
      await once(writer, "close");
    }
  });

  it("does without a damaged checkpoint or control file", () => {
    const random = seeded(SEED);
    for (let round = 0; round < rounds / 2; round++) {
      const folder = copyOf(pristine);
      const file = join(folder, random.pick(["checkpoint", "control"]));
      const offset = random.below(file.endsWith("control") ? 400 : statSync(file).size);
      if (random.chance(0.3)) truncateSync(file, offset);
      else flip(file, offset, random.below(8));
      expect(tryToRead(folder), `${file} at ${offset}`).to.eql(live);
    }
  });

  it("reports harm to the very last batch that was acknowledged", () => {
    const folder = memoryFolder();
    using(folder, (store) => store.commit(batch([put(bodyOf("last", 100))], { durable: true })));
    const { file, offset } = placeOf(folder, "last;");
    flip(file, offset);
    expect(tryToRead(folder).message).to.include(basename(file)).and.include("mqoa check --salvage");
  });

  it("sets a torn tail aside, and goes on from the last whole batch", () => {
    const folder = memoryFolder();
    using(folder, (store) => {
      apply(store, put("whole;"));
      apply(store, put("first;"), put("torn;"));
      apply(store, put("later;"));
    });
    const { file, offset } = placeOf(folder, "torn;");
    flip(file, offset);
    expect(tryToRead(folder)).to.eql(["whole"]);
    expect(readFileSync(join(folder, "torn"), "latin1"))
      .to.include("first;")
      .and.include("later;");
    expect(readFileSync(file, "latin1")).to.not.include("later;");
  });

  it("leaves a damaged entry in place, serves the others, and still knows it after compaction", () => {
    const folder = memoryFolder();
    using(folder, (store) => {
      store.commit(batch([put("victim;"), put("second;")], { durable: true }));
      const { key } = peekFirst(store);
      const { file, offset } = placeOf(folder, "victim;");
      flip(file, offset);
      expect(failure(DAMAGED, () => takeFirst(store, "remove")).message).to.include(basename(file));
      for (let round = 0; round < 100; round++) {
        apply(store, put(bodyOf("traffic", 500), { queue: 2 }));
        takeFirst(store, "remove", 2);
      }
      expect(existsSync(file)).to.equal(false);
      failure(DAMAGED, () => peekFirst(store));
      expect(idOf(store.peek(Q, "after", key).bytes)).to.equal("second");
      expect(checkStore(folder).damage.map(({ entry }) => entry)).to.eql([{ queue: Q, key }]);
      expect(failure("MQ_ERROR_SERVICE_NOT_AVAILABLE", () => salvageStore(folder)).message).to.include("in use");
    });
    const { entries: kept, damage } = salvageStore(folder);
    expect([kept, tryToRead(folder)]).to.eql([1, ["second"]]);
    expect(existsSync(`${damage[0].file}.damaged`)).to.equal(true);
  });

  it("gives an error, not a signal, when a file is cut short while it is mapped", () => {
    for (const name of ["log", "control"]) {
      for (const use of [peekFirst, (store) => apply(store, put("x"))]) {
        const folder = memoryFolder();
        using(folder, (store) => {
          for (let count = 0; count < 20; count++) apply(store, put("express;"));
          truncateSync(name === "log" ? logFiles(folder).at(-1) : join(folder, name), 0);
          expect(failure(DAMAGED, () => use(store)).message).to.include(name === "log" ? ".v1.log" : name);
        });
      }
    }
  });

  it("is told from a new one when all its log files are gone", () => {
    const folder = copyOf(pristine);
    for (const file of logFiles(folder)) rmSync(file);
    expect(tryToRead(folder).message).to.include("has lost its log files");
    expect(salvageStore(folder).damage).to.have.length(1);
    expect(tryToRead(folder)).to.eql([]);
  });
});
