import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { openLocalStore } from "../../../dist/store/local/open.js";
import { apply, batch, put, takeFirst, texts } from "../contract/support.js";
import { failure, freshFolder, LONG } from "./support.js";

const SKIP = 77;
const HUNG_SECONDS = 900;
const FAILED = "MQ_ERROR_MESSAGE_STORAGE_FAILED";

/** Runs shell commands in a mount namespace of their own. Skips the test if `mount` fails. */
function mounted(test, mount, commands) {
  const cwd = freshFolder();
  for (const name of ["disk", "backing"]) mkdirSync(join(cwd, name));
  const unshare = [...(process.getuid() === 0 ? [] : ["--map-root-user"]), "--mount"];
  if (spawnSync("unshare", [...unshare, "true"]).status !== 0) test.skip();
  const script = `{ ${mount}; } >/dev/null || exit ${SKIP}; scenario() { timeout -s KILL ${HUNG_SECONDS} "$NODE" "$SCENARIOS" "$@"; }; ${commands}`;
  const env = { ...process.env, NODE: process.execPath, SCENARIOS: join(import.meta.dirname, "proof/full-disk.js") };
  const { status, stdout, stderr } = spawnSync("unshare", [...unshare, "sh", "-c", script], { cwd, env });
  if (status === SKIP) test.skip();
  expect(status, String(stderr)).to.equal(0);
  return String(stdout);
}

const image = (path, size, type) => `truncate -s ${size} ${path} && mkfs.${type} -q ${path} && mount ${path} disk`;

describe("the local store on a full disk", function () {
  this.timeout(LONG ? 0 : 180_000);
  const disks = {
    "a tmpfs of 6 MB": "mount -t tmpfs -o size=6m none disk",
    "an ext4 of 24 MB": image("image", "24M", "ext4"),
    ...(LONG && {
      "a tmpfs of 150 MB": "mount -t tmpfs -o size=150m none disk",
      "an XFS of 320 MB": image("image", "320M", "xfs"),
      "a Btrfs of 200 MB": image("image", "200M", "btrfs"),
    }),
  };

  for (const [name, mount] of Object.entries(disks)) {
    it(`refuses more with a clear error, and can be drained: ${name}`, function () {
      // A full Btrfs flushes at every write, so it gets fewer and larger messages.
      mounted(this, mount, `scenario drain disk ${name.includes("Btrfs") ? 20_000 : 200}`);
    });
  }
});

describe("the local store on a failing disk", () => {
  it("stops writing while a real device fails, and then has on disk all that it acknowledged", function () {
    const mount = `mount -t tmpfs -o size=32m none backing && truncate -s 64M backing/image &&
      mkfs.ext4 -q -O ^has_journal -E lazy_itable_init=0 backing/image && mount -o errors=continue backing/image disk`;
    const commands =
      "scenario failingDevice disk backing && umount disk && mount backing/image disk && scenario list disk";
    const [acknowledged, ...found] = mounted(this, mount, commands).split(" ");
    const expected = Array.from({ length: Number(acknowledged) + 1 }, (_, number) => `m${number}`);
    expect(found).to.eql([...expected, "after"]);
  });

  function failing() {
    const folder = freshFolder();
    const broken = new Set();
    const open = () => openLocalStore(folder, { intercept: (call) => (broken.has(call) ? constants.errno.EIO : 0) });
    const [store, other] = [open(), open()];
    store.commit(batch([put("before")], { durable: true }));
    return { broken, store, other };
  }

  it("reports a failed write, which changes nothing", () => {
    const { broken, store, other } = failing();
    broken.add("write");
    const error = failure(FAILED, () => store.commit(batch([put("refused")], { durable: true })));
    expect(error.message).to.include(".v1.log").and.include("Input/output error");
    broken.clear();
    apply(other, put("after"));
    expect(texts(store)).to.eql(["before", "after"]);
  });

  it("says that the outcome of a failed sync is unknown, and stops every writer until a sync succeeds", async () => {
    const { broken, store, other } = failing();
    broken.add("sync");
    const error = await store.commitAsync(batch([put("unknown")], { durable: true })).catch((thrown) => thrown);
    expect(error).to.include({ code: FAILED });
    expect(error.message).to.include("outcome of this call is unknown");
    failure(FAILED, () => apply(other, put("refused")));
    failure(FAILED, () => takeFirst(other, "remove"));
    expect(texts(other)).to.eql(["before", "unknown"]);
    broken.clear();
    apply(other, put("after"));
    expect(texts(store)).to.eql(["before", "unknown", "after"]);
  });
});
