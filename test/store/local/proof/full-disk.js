// node full-disk.js SCENARIO FOLDER [ARGUMENT]: runs on a small file system that the test has mounted for it.
import { strict as assert } from "node:assert";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openLocalStore } from "../../../../dist/store/local/open.js";
import { batch, put, release, remove, set, takeFirst, unset } from "../../contract/support.js";
import { bodyOf, idOf } from "../support.js";

const [scenario, disk, argument] = process.argv.slice(2);
const folder = join(disk, "store");
const FULL = { code: "MQ_ERROR_INSUFFICIENT_RESOURCES", message: /the disk is full/ };
let store = openLocalStore(folder);
const commit = (operations, durable) => assert.equal(store.commit(batch(operations, { durable })), "committed");

/** Takes all free room, as another program might. */
function hog(where) {
  for (const size of [1 << 20, 4096]) {
    assert.throws(() => {
      for (;;) appendFileSync(join(where, "hog"), Buffer.alloc(size, 1));
    }, /ENOSPC/);
  }
}

/** Sends to queues 1 and 2 in turn until the disk is full, and gives the number sent. */
function fill(size) {
  let sent = 0;
  assert.throws(() => {
    for (; ; sent++) commit([put(bodyOf(`m${sent}`, size), { queue: 1 + (sent % 2) })], sent % 5000 === 0);
  }, FULL);
  assert.equal(store.usage().count, sent);
  return sent;
}

function drain(queue, sent, receive) {
  for (let number = queue - 1; number < sent; number += 2) assert.equal(idOf(receive(queue).bytes), `m${number}`);
  assert.equal(store.usage(queue).count, 0);
}

const plainly = (queue) => takeFirst(store, "remove", queue);

/** Makes far more log than the reserve was sized for. */
function afterAborts(queue) {
  for (let round = 0; round < 2; round++) commit([release(takeFirst(store, "claim", queue), true)], false);
  const entry = takeFirst(store, "claim", queue);
  commit([remove(entry, true), set("progress", String(entry.key))], false);
  return entry;
}

const scenarios = {
  drain(smallest) {
    for (const size of [Number(smallest), 300_000]) {
      const sent = fill(size);
      hog(disk);
      assert.throws(() => commit([put(Buffer.alloc(size + 300_000))], true), FULL);
      store.close();
      store = openLocalStore(folder);
      commit([set("handle", "1", true), set("definition", "1")], false);
      commit([unset("definition"), set("deleted", "1")], true);
      store.reserve("ordinal", 1024);
      // The second queue first, which leaves every segment half live.
      drain(2, sent, afterAborts);
      drain(1, sent, plainly);
      commit([put(bodyOf("again", size))], true);
      assert.equal(idOf(takeFirst(store, "remove").bytes), "again");
      rmSync(join(disk, "hog"));
    }
  },

  /** The file system believes that it has room, but the device under it cannot take the writes. */
  failingDevice(backing) {
    let acknowledged = 0;
    const send = () => {
      commit([put(bodyOf(`m${acknowledged}`, 20_000))], true);
      acknowledged++;
    };
    send();
    hog(backing);
    assert.throws(() => {
      for (;;) send();
    }, /outcome of this call is unknown/);
    assert.throws(() => commit([put("express;")], false), { code: "MQ_ERROR_MESSAGE_STORAGE_FAILED" });
    assert.equal(idOf(store.peek(7, "after", 0).bytes), "m0");
    rmSync(join(backing, "hog"));
    commit([put("after;")], true);
    process.stdout.write(String(acknowledged));
  },

  /** After the file system has been mounted again, so that all comes from the device. */
  list() {
    const ids = [];
    for (let entry = takeFirst(store, "remove"); entry; entry = takeFirst(store, "remove")) ids.push(idOf(entry.bytes));
    process.stdout.write(` ${ids.join(" ")}`);
  },
};

scenarios[scenario](argument);
store.close();
