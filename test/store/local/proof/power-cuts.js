import { strict as assert } from "node:assert";
import { rmSync } from "node:fs";
import { constants } from "node:os";
import { basename } from "node:path";
import { openLocalStore } from "../../../../dist/store/local/open.js";
import { BAND_SPAN } from "../../../../dist/store/store.js";
import { batch, entries, peekLast, put, release, remove, set, takeFirst, unset } from "../../contract/support.js";
import { bodyOf, idOf, memoryFolder, seeded } from "../support.js";
import { SimulatedDisk } from "./simulated-disk.js";

const QUEUES = [1, 2, 3];
const SPARE_QUEUE = 9;
const STORE_ERRORS = ["MQ_ERROR_MESSAGE_STORAGE_FAILED", "MQ_ERROR_INSUFFICIENT_RESOURCES"];

/** A take that warns of a failed sync promises no more than one that fails. */
function confirmed(take) {
  const { emitWarning } = process;
  process.emitWarning = (message) => {
    throw Object.assign(new Error(message), { code: "MQ_ERROR_MESSAGE_STORAGE_FAILED" });
  };
  try {
    return take();
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** What the store should hold. It is worked out apart from the store, before each call. */
class State {
  constructor(from) {
    this.entries = from?.entries.map((entry) => ({ ...entry })) ?? [];
    this.rows = new Map(from?.rows);
  }

  inQueue(queue) {
    return this.entries.filter((entry) => entry.queue === queue).sort((a, b) => a.band - b.band);
  }

  drop(id) {
    this.entries = this.entries.filter((entry) => entry.id !== id);
  }

  get text() {
    this.cached ??= describe(
      QUEUES.map((queue) => this.inQueue(queue)),
      [...this.rows],
    );
    return this.cached;
  }
}

function describe(queues, rows) {
  const entry = ({ id, length, aborts, claimed }) => `${id}:${length}:${aborts}${claimed ? "c" : ""}`;
  return `${queues.map((queue) => queue.map(entry)).join(" | ")} | ${rows.map(String).sort().join(" ")}`;
}

function read(store) {
  const entry = ({ bytes, aborts, state }) => ({
    id: idOf(bytes),
    length: bytes.length,
    aborts,
    claimed: state !== "free",
  });
  return describe(
    QUEUES.map((queue) => entries(store, queue).map(entry)),
    store.rows("t").map(({ key, value }) => [key, value]),
  );
}

/**
 * Works a store at random, and cuts the power before changes to its files. Each cut must recover to the state after
 * some whole call, no earlier than the last that was acknowledged as durable, and must give out no number again.
 * Every so often the work goes on from a cut, so that recovery is cut too. `faultOdds` makes changes fail as well.
 */
export class PowerCuts {
  /** How many cuts fell before each kind of change. */
  cuts = new Map();
  count = 0;
  #possible = [new State()];
  #highest = { sequence: 0, ordinal: 0 };
  #nextId = 0;
  #owners = [];
  #recovering = false;

  constructor(seed, faultOdds = 0) {
    this.random = seeded(seed);
    this.faultOdds = faultOdds;
    this.segmentBytes = this.random.pick([4096, 8192, 32768]);
    this.backlog = this.random.pick([3, 20, 60]);
    this.durableOdds = this.random.pick([0.1, 0.5, 0.9]);
  }

  async run(cuts) {
    let folder = memoryFolder();
    while (this.count < cuts) {
      this.disk = new SimulatedDisk(folder);
      this.#openOwners();
      for (let steps = this.random.pick([1, 5, 80]); steps > 0 && !this.violation; steps--) await this.#step();
      if (this.violation) throw this.violation;
      const survivor = memoryFolder();
      this.disk.cut(this.random, survivor);
      this.disk = undefined;
      for (const { store } of this.#owners) store.close();
      rmSync(folder, { recursive: true });
      folder = survivor;
    }
    rmSync(folder, { recursive: true });
    return this;
  }

  #openOwners() {
    const options = { segmentBytes: this.segmentBytes, intercept: (call, path) => this.#intercept(call, path) };
    this.#recovering = true;
    this.#owners = [0, 1].map(() => ({ store: openLocalStore(this.disk.folder, options), claims: [] }));
    this.#recovering = false;
    this.#possible = [this.#match(this.#owners[0].store, this.#possible)];
    // Whoever held these is gone, and they are given back as the queue manager would.
    const [owner] = this.#owners;
    this.#attempt(() => {
      owner.claims = owner.store.adoptOrphans(1000);
    });
  }

  #intercept(call, path) {
    const { disk, random } = this;
    if (!disk) return 0;
    disk.before();
    if (call !== "write" || this.#recovering || random.chance(0.2)) {
      const file = /^(checkpoint|reserve|control|torn)/.exec(basename(path))?.[1] ?? "log";
      this.#cut(this.#recovering ? `${call} in recovery` : `${call} ${file}`);
    }
    if (!this.#recovering && random.chance(this.faultOdds * (this.justFailed ? 8 : 1))) {
      this.justFailed = true;
      disk.fails(call, path);
      return call === "allocate" ? constants.errno.ENOSPC : constants.errno.EIO;
    }
    this.justFailed = false;
    disk.succeeds(call, path);
    return 0;
  }

  #cut(where) {
    this.count++;
    this.cuts.set(where, (this.cuts.get(where) ?? 0) + 1);
    const folder = memoryFolder();
    this.disk.cut(this.random, folder);
    try {
      this.#verify(folder);
    } catch (error) {
      // Thrown from here, it would pass through the store that is at work, which might take it in its stride.
      this.violation ??= new Error(`After a cut before ${where}: ${error.stack}`);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  #verify(folder) {
    const store = openLocalStore(folder, { segmentBytes: this.segmentBytes });
    try {
      this.#match(store, this.#possible);
      store.commit(batch([put("new;", { queue: SPARE_QUEUE, band: 0 })]));
      assert.ok(peekLast(store, SPARE_QUEUE).key > this.#highest.sequence, "A sequence number was given again");
      assert.ok(store.reserve("ordinal", 1) > this.#highest.ordinal, "A reserved number was given again");
    } finally {
      store.close();
    }
  }

  #match(store, states) {
    const found = read(store);
    const state = states.findLast(({ text }) => text === found);
    assert.ok(state, `The store holds\n${found}\nbut should hold one of\n${states.map(({ text }) => text).join("\n")}`);
    return state;
  }

  /** Says whether the call went without an error of the store's. */
  #attempt(call) {
    try {
      call();
      return true;
    } catch (error) {
      if (this.faultOdds === 0 || !STORE_ERRORS.includes(error.code)) throw error;
      return false;
    }
  }

  /** Makes a call that leads to the state `next`, and says whether it took effect. */
  #advance(next, durable, call) {
    const before = this.#possible.at(-1);
    this.#possible.push(next);
    const acknowledged = this.#attempt(call);
    const { store } = this.random.pick(this.#owners);
    const reached = this.#match(store, acknowledged ? [next] : [before, next]);
    if (reached !== next) this.#possible.pop();
    if (acknowledged && durable) this.#possible = [next];
    for (const queue of QUEUES) {
      for (const { key } of entries(store, queue))
        this.#highest.sequence = Math.max(this.#highest.sequence, key % BAND_SPAN);
    }
    return reached === next;
  }

  async #step() {
    const { random } = this;
    const owner = random.pick(this.#owners);
    const next = new State(this.#possible.at(-1));
    const roll = random.next();
    if (roll < 0.05) this.#reserve(owner);
    else if (roll < 0.06) this.#attempt(() => owner.store.tidy());
    else if (roll < 0.08) await this.#flush(owner);
    else if (roll < 0.09) this.#restart();
    else if (random.chance(next.entries.length / this.backlog / 1.5) && roll < 0.8) this.#take(owner, next);
    else this.#commit(owner, next);
  }

  /** A run of growing blocks, so that one which was reserved ahead is reached with no other sync between. */
  #reserve({ store }) {
    const longest = this.random.chance(0.3) ? 2 ** 24 : 100;
    for (let count = 1 + this.random.below(100); count <= longest; count *= 4) {
      this.#attempt(() => {
        const first = store.reserve("ordinal", count);
        assert.ok(first > this.#highest.ordinal, "A reserved number was given again");
        this.#highest.ordinal = first + count - 1;
      });
    }
  }

  async #flush({ store }) {
    try {
      await store.flush();
      this.#possible = this.#possible.slice(-1);
    } catch (error) {
      this.#attempt(() => assert.fail(error));
    }
  }

  #restart() {
    for (const { store } of this.#owners) store.close();
    const last = this.#possible.at(-1);
    this.#openOwners();
    assert.equal(this.#possible[0].text, last.text, "A restart with the power on lost something");
  }

  #take(owner, next) {
    const queue = this.random.pick(QUEUES.slice(0, this.random.chance(0.9) ? 2 : 3));
    const entry = next.inQueue(queue).find(({ claimed }) => !claimed);
    if (!entry) return;
    const mode = this.random.pick(["remove", "claim"]);
    if (mode === "remove") next.drop(entry.id);
    else entry.claimed = true;
    this.#advance(next, mode === "remove" && entry.durable, () => {
      const taken = confirmed(() => takeFirst(owner.store, mode, queue));
      assert.equal(idOf(taken.bytes), entry.id);
      if (mode === "claim") owner.claims.push(taken);
    });
  }

  /** A transaction: settles this owner's claims, sends, and changes a row. */
  #commit(owner, next) {
    const { random } = this;
    const durable = random.chance(this.durableOdds);
    const operations = owner.claims.map((claim) => {
      const entry = next.entries.find(({ id }) => id === idOf(claim.bytes));
      entry.claimed = false;
      const aborts = random.chance(0.3);
      if (aborts) entry.aborts++;
      else next.drop(entry.id);
      return aborts ? release(claim, true) : remove(claim, true);
    });
    for (let puts = next.entries.length > this.backlog ? 0 : random.pick([1, 1, 1, 4]); puts > 0; puts--) {
      const id = `m${this.#nextId++}`;
      // A few lengths come again and again, so that new frames often fall just where stale ones lay.
      const body = bodyOf(id, random.pick([464, 464, 464, 976, random.below(100), random.below(3000)]));
      const placed = { queue: random.pick([1, 1, 2, 2, 2, 3]), band: random.pick([3, 3, 1]), durable };
      next.entries.push({ ...placed, id, length: body.length, aborts: 0, claimed: false });
      operations.push(put(body, placed));
    }
    if (operations.length === 0 || random.chance(0.15)) {
      const [key, value] = [`k${random.below(5)}`, String(this.#nextId++)];
      const deletes = random.chance(0.3);
      if (deletes) next.rows.delete(key);
      else next.rows.set(key, value);
      operations.push(deletes ? unset(key) : set(key, value));
    }
    const commit = () => assert.equal(owner.store.commit(batch(operations, { durable })), "committed");
    if (this.#advance(next, durable, commit)) owner.claims = [];
  }
}
