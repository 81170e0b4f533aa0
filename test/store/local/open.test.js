import { spawn } from "node:child_process";
import { once } from "node:events";
import fs, { chownSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import { expect } from "chai";
import { describe, it } from "mocha";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { apply, batch, eventually, peekFirst, put, Q, startOwner, texts } from "../contract/support.js";
import { failure, freshFolder, logFiles } from "./support.js";

const UNAVAILABLE = "MQ_ERROR_SERVICE_NOT_AVAILABLE";
const OPENER = new URL("opener.js", import.meta.url);

describe("opening the local store", () => {
  it("makes the folder and its files for their owner alone", () => {
    const folder = join(freshFolder(), "home", "store");
    const store = openLocalStore(folder);
    apply(store, put("a"));
    store.close();
    expect(statSync(folder).mode & 0o777).to.equal(0o700);
    expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).to.eql([0o600, 0o600, 0o600]);
  });

  it("gives one store to many who make it at once", async () => {
    const folder = join(freshFolder(), "store");
    const places = ["process", "thread", "process", "thread", "process", "process"];
    const owners = await Promise.all(places.map((where) => startOwner(where, OPENER, folder)));
    const numbers = await Promise.all(owners.map((owner) => owner.call("reserve", "n", 1)));
    await Promise.all(owners.map((owner) => owner.kill()));
    expect(new Set(numbers).size).to.equal(places.length);
    expect(logFiles(folder)).to.have.length(1);
  });

  it("keeps root from making files that the store's owner could not read", function () {
    if (process.geteuid() !== 0) this.skip();
    const folder = freshFolder();
    chownSync(folder, 4321, 4321);
    expect(failure(UNAVAILABLE, () => openLocalStore(folder)).message).to.include("sudo -u '#4321'");
    expect(readdirSync(folder)).to.eql([]);
  });

  it("refuses a newer format by name, and leaves it alone", () => {
    const folder = freshFolder();
    openLocalStore(folder).close();
    const [file] = logFiles(folder);
    renameSync(file, file.replace(".v1.", ".v2."));
    const names = readdirSync(folder);
    expect(failure(UNAVAILABLE, () => openLocalStore(folder)).message).to.include("format version 2");
    expect(readdirSync(folder)).to.eql(names);
  });

  it("refuses a file system on which its locks cannot hold", () => {
    const statfs = mock.method(fs, "statfsSync", () => ({ type: 0x6969n }));
    try {
      const { message } = failure(UNAVAILABLE, () => openLocalStore(freshFolder()));
      expect(message).to.include("NFS").and.include("MQOA_HOME");
    } finally {
      statfs.mock.restore();
    }
  });

  it("names a path that is no folder", () => {
    const file = join(freshFolder(), "file");
    writeFileSync(file, "");
    expect(failure(UNAVAILABLE, () => openLocalStore(file)).message).to.include(file);
  });

  it("refuses to begin a second lock when the control file of a store in use was deleted", () => {
    const folder = freshFolder();
    const store = openLocalStore(folder);
    apply(store, put("a"));
    rmSync(join(folder, "control"));
    expect(failure(UNAVAILABLE, () => openLocalStore(folder)).message).to.include("control file was deleted");
    store.close();
    expect(texts(openLocalStore(folder))).to.eql(["a"]);
  });

  it("never touches a new store that is made where its own was deleted or moved from", () => {
    for (const takeAway of [(path) => rmSync(path, { recursive: true }), (path) => renameSync(path, `${path}.old`)]) {
      const folder = freshFolder();
      const stale = openLocalStore(folder, { segmentBytes: 4096 });
      apply(stale, put("old"));
      takeAway(folder);
      const fresh = openLocalStore(folder);
      apply(fresh, put("new"));
      for (const refused of [batch([put(Buffer.alloc(10_000))]), batch([put("a")], { durable: true })]) {
        expect(failure(UNAVAILABLE, () => stale.commit(refused)).message).to.include("deleted or moved");
      }
      for (const store of [stale, fresh]) store.close();
      expect(texts(openLocalStore(folder))).to.eql(["new"]);
    }
  });

  it("answers every call after closing with an error", () => {
    const store = openLocalStore(freshFolder());
    store.row("t", "k");
    store.close();
    const calls = [peekFirst, texts, (closed) => apply(closed, put("a")), (closed) => closed.row("t", "k")];
    for (const call of calls) expect(failure(UNAVAILABLE, () => call(store)).message).to.include("closed");
  });
});

describe("the local store's lock", () => {
  async function withStoppedHolder(test) {
    const folder = freshFolder();
    const store = openLocalStore(folder, { patienceMs: 200 });
    apply(store, put("before"));
    const holder = spawn(process.execPath, [join(import.meta.dirname, "proof/lock-holder.js"), folder]);
    try {
      await once(holder.stdout, "data");
      await eventually(() => / T /.test(fs.readFileSync(`/proc/${holder.pid}/stat`, "latin1")));
      await test(store, holder);
    } finally {
      holder.kill("SIGKILL");
      store.close();
    }
  }

  it("is never taken from a holder that is only stopped: reads go on, and writes fail in time with the reason", () =>
    withStoppedHolder(async (store, holder) => {
      expect(texts(store)).to.eql(["before"]);
      expect(failure(UNAVAILABLE, () => apply(store, put("refused"))).message).to.include("stopped");
      holder.kill("SIGCONT");
      await once(holder, "exit");
      apply(store, put("after"));
      expect(texts(store)).to.eql(["before", "holder's", "after"]);
    }));

  it("is taken from a holder that died by one who blocks, whose token then moves", () =>
    withStoppedHolder(async (store, holder) => {
      const token = store.token(Q);
      holder.kill("SIGKILL");
      await once(holder, "exit");
      store.wait(Q, token, 1);
      expect(store.token(Q)).to.not.equal(token);
    }));

  it("is taken from a holder that died, and those who wait are woken with no further write", () =>
    withStoppedHolder(async (store, holder) => {
      const changed = store.changed(Q, store.token(Q), new AbortController().signal);
      holder.kill("SIGKILL");
      await changed;
      apply(store, put("after"));
      expect(texts(store)).to.eql(["before", "after"]);
    }));
});
