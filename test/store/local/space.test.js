import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { apply, entries, peekFirst, put, release, set, startOwner, takeFirst, texts } from "../contract/support.js";
import { bodyOf, bytesOnDisk, freshFolder, idOf, logFiles } from "./support.js";

const SEGMENT_BYTES = 2 * 1024 * 1024;
const TRAFFIC = 2;

function churn(store, bytes, each = () => {}) {
  for (let round = 0; round < bytes / 4000; round++) {
    apply(store, put(bodyOf("traffic", 4000), { queue: TRAFFIC }));
    takeFirst(store, "remove", TRAFFIC);
    if (round % 50 === 0) each();
  }
}

describe("the local store's use of the disk", () => {
  for (const backlog of [1, 2000]) {
    it(`stays within three times what is live and two segments, with ${backlog} old entries never read`, () => {
      const folder = freshFolder();
      const store = openLocalStore(folder, { segmentBytes: SEGMENT_BYTES });
      for (let count = 0; count < backlog; count++) apply(store, put(bodyOf(`m${count}`, 2000)));
      const before = entries(store);
      churn(store, 20 * SEGMENT_BYTES, () => {
        expect(bytesOnDisk(folder)).to.be.at.most(3 * store.usage().bytes + 2 * SEGMENT_BYTES + 256 * 1024);
      });
      expect(entries(store)).to.eql(before);
      store.close();
    });
  }

  it("carries claims, abort counts and row versions through compaction", () => {
    const folder = freshFolder();
    const store = openLocalStore(folder, { segmentBytes: 16384 });
    apply(store, put("a", { expiresAt: 2e12 }), put("b"), set("k", "1"), set("mine", "2", true));
    apply(store, release(takeFirst(store, "claim"), true));
    takeFirst(store, "claimPeekable");
    const [first] = logFiles(folder);
    const state = (owner) => [entries(owner), owner.row("t", "k"), owner.row("t", "mine"), peekFirst(owner)];
    const before = state(store);
    churn(store, 200_000);
    store.tidy();
    expect(existsSync(first)).to.equal(false);
    rmSync(join(folder, "checkpoint"), { force: true });
    const other = openLocalStore(folder);
    expect(state(other)).to.eql(before);
    store.close();
    expect(other.adoptOrphans(10).map(({ key }) => key)).to.eql([before[0][0].key]);
    other.close();
  });

  it("is not held by a process that is stopped, which then catches up", async () => {
    const folder = freshFolder();
    const store = openLocalStore(folder, { segmentBytes: 65536 });
    apply(store, put("old"));
    const sleeper = await startOwner("process", new URL("opener.js", import.meta.url), folder);
    try {
      process.kill(sleeper.pid, "SIGSTOP");
      churn(store, 2_000_000);
      apply(store, put("new"));
      store.tidy();
      const deleted = readFileSync(`/proc/${sleeper.pid}/maps`, "latin1").match(/\.log \(deleted\)/g);
      expect(deleted).to.have.length(1);
      const fds = Array.from({ length: 64 }, (_, fd) =>
        statSync(`/proc/${sleeper.pid}/fd/${fd}`, { throwIfNoEntry: false }),
      );
      expect(fds.filter((file) => file?.isFile() && file.nlink === 0).map(({ size }) => size)).to.eql([0]);
      process.kill(sleeper.pid, "SIGCONT");
      expect((await sleeper.call("scan", 7, 0, 10)).map(({ bytes }) => String(bytes))).to.eql(["old", "new"]);
    } finally {
      await sleeper.kill();
      store.close();
    }
  });

  it("keeps for a snapshot the segments that retire under it", async () => {
    const store = openLocalStore(freshFolder(), { segmentBytes: 16384 });
    apply(store, put("kept"));
    await store.snapshot(async (view) => {
      takeFirst(store, "remove");
      churn(store, 200_000);
      store.tidy();
      expect(texts(view)).to.eql(["kept"]);
    });
    store.close();
  });

  it("saves a checkpoint when a process that wrote much exits without closing", () => {
    const folder = freshFolder();
    const script = `const store = (await import(process.argv[1])).default(process.argv[2]);
      const { apply, put } = await import(process.argv[3]);
      for (let count = 0; count < 3000; count++) apply(store, put(Buffer.alloc(1000)));
      process.on("exit", () => apply(store, put("last")));
      process.exit();`;
    const urls = ["./opener.js", "../contract/support.js"].map((path) => import.meta.resolve(path));
    execFileSync(process.execPath, ["--input-type=module", "-e", script, urls[0], folder, urls[1]]);
    expect(existsSync(join(folder, "checkpoint"))).to.equal(true);
    expect(openLocalStore(folder).usage().count).to.equal(3001);
  });

  it("counts every owner's puts as arrivals, and no copies", () => {
    const folder = freshFolder();
    const [store, other] = [0, 1].map(() => openLocalStore(folder));
    apply(store, put("a"), put("b"));
    churn(store, 2_000_000);
    store.tidy();
    expect([...other.arrivals()].sort()).to.eql([
      [TRAFFIC, 500],
      [7, 2],
    ]);
    for (const owner of [store, other]) owner.close();
  });

  it("opens from the checkpoint without reading the log before it", () => {
    const folder = freshFolder();
    const store = openLocalStore(folder, { segmentBytes: 16384 });
    for (let count = 0; count < 1000; count++) apply(store, put(bodyOf(`m${count}`, 100)));
    store.close();
    blank(logFiles(folder)[1]);
    const again = openLocalStore(folder);
    expect([again.usage().count, idOf(peekFirst(again).bytes)]).to.eql([1000, "m0"]);
    again.close();
  });
});

function blank(file) {
  writeFileSync(file, Buffer.alloc(statSync(file).size));
}
