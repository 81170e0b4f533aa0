import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import { AFTER_LAST, BAND_SPAN, BEFORE_FIRST } from "../../../dist/store/store.js";
import { batch, doom, entries, guard, put, release, remove, set, unset } from "./support.js";

const QUEUES = [1, 2, 3];
const PAST = 1000;
const FUTURE = 4_102_444_800_000;

const queue = fc.constantFrom(...QUEUES);
const rowKey = fc.constantFrom("a", "ab", "b");
const pick = fc.nat(1000);
const kind = (name, fields) => fc.record({ kind: fc.constant(name), ...fields });
const weighted = (weight, arbitrary) => ({ weight, arbitrary });
const guardPlan = fc.record({ key: rowKey, holds: fc.nat(5).map(Boolean) });
const seeking = { queue, seek: fc.constantFrom("at", "after", "before"), pick, fromEnd: fc.boolean() };

const operationPlan = fc.oneof(
  weighted(
    5,
    kind("put", {
      queue,
      band: fc.constantFrom(0, 3, 7),
      body: fc.uint8Array({ maxLength: 20 }),
      expiresAt: fc.constantFrom(Infinity, PAST, FUTURE),
      durable: fc.boolean(),
      plain: fc.boolean(),
    }),
  ),
  kind("remove", { pick }),
  kind("release", { pick, countAbort: fc.boolean() }),
  kind("doom", { pick }),
  kind("set", { key: rowKey, value: fc.nat().map(String), owned: fc.boolean() }),
  kind("delete", { key: rowKey }),
);

const stepPlan = fc.oneof(
  weighted(
    8,
    kind("commit", {
      plans: fc.array(operationPlan, { maxLength: 3 }),
      guards: fc.array(guardPlan, { maxLength: 1 }),
      limits: fc.array(fc.record({ queues: fc.option(fc.subarray(QUEUES, { minLength: 1 })), maxBytes: fc.nat(200) }), {
        maxLength: 1,
      }),
    }),
  ),
  weighted(
    6,
    kind("take", {
      ...seeking,
      mode: fc.constantFrom("remove", "claim", "claimPeekable"),
      guarded: fc.option(guardPlan),
    }),
  ),
  weighted(2, kind("peek", seeking)),
  kind("reopen", {}),
  kind("tidy", {}),
);

const shown = ({ queue, key, bytes, expiresAt, durable, aborts, state, doomed }) => ({
  queue,
  key,
  bytes,
  expiresAt,
  durable,
  aborts,
  state,
  doomed,
});
const byKey = (a, b) => (a.key < b.key ? -1 : 1);
const bytesOf = (list) => list.reduce((sum, entry) => sum + entry.bytes.length, 0);
const freed = { state: "free", holder: null, peekable: false };

/** The contract in its plainest form. Each step acts on the store and on the model, and compares them. */
class Model {
  entries = [];
  rows = new Map();
  sequence = 0;

  constructor(site) {
    this.site = site;
    this.owners = [site.store, site.open()];
  }

  guardFor({ key, holds }) {
    return guard(key, (this.rows.get(key)?.version ?? 0) + (holds ? 0 : 1));
  }

  /** Where a step seeks from, and what it should find there. */
  find({ queue, seek, pick, fromEnd }, visible) {
    const end = seek === "before" ? AFTER_LAST : BEFORE_FIRST;
    const key = fromEnd ? end : (this.entries[pick % this.entries.length]?.key ?? end);
    const list = this.entries.filter((entry) => entry.queue === queue && visible(entry));
    if (seek === "before") return [key, list.findLast((entry) => entry.key < key)];
    return [key, list.find((entry) => (seek === "at" ? entry.key === key : entry.key > key))];
  }

  async peek(store, step, suffix) {
    const [key, found] = this.find(step, (entry) => !entry.holder || entry.peekable);
    const got = await store[`peek${suffix}`](step.queue, step.seek, key);
    expect(got && shown(got)).to.eql(found ? shown(found) : null);
  }

  async take(store, step, suffix) {
    const [key, found] = this.find(step, (entry) => !entry.holder);
    const rowGuard = step.guarded && this.guardFor(step.guarded);
    const got = await store[`take${suffix}`](step.queue, step.seek, key, step.mode, rowGuard);
    if (step.guarded?.holds === false) return expect(got).to.equal("conflict");
    if (!found) return expect(got).to.equal(null);
    const removes = step.mode === "remove" && found.plain && found.expiresAt !== PAST;
    Object.assign(found, {
      state: removes ? "removed" : "claimed",
      holder: store,
      peekable: step.mode === "claimPeekable",
    });
    if (removes) this.entries.splice(this.entries.indexOf(found), 1);
    expect(shown(got)).to.eql(shown(found));
  }

  async commit(store, { plans, guards, limits }, suffix) {
    const after = new Map(this.entries.map((entry) => [entry.key, entry]));
    const rows = new Map(this.rows);
    const [operations, added, touched] = [[], [], new Set()];
    let conflict = guards.some(({ holds }) => !holds);
    for (const plan of plans) {
      const claims = this.entries.filter((each) => each.holder);
      const choice = plan.kind === "remove" || plan.pick % 5 === 0 ? this.entries : claims;
      const entry = choice[plan.pick % choice.length];
      const target = plan.kind === "put" ? plan : (plan.key ?? entry);
      if (!target || touched.has(target)) continue;
      touched.add(target);
      if (plan.kind === "put") {
        operations.push(put("", plan));
        added.push({ ...plan, ...freed, bytes: Buffer.from(plan.body), aborts: 0, doomed: false });
      } else if (plan.kind === "remove") {
        operations.push(remove(entry, Boolean(entry.holder)));
        conflict ||= Boolean(entry.holder) && entry.holder !== store;
        after.delete(entry.key);
      } else if (plan.kind === "release") {
        operations.push(release(entry, plan.countAbort));
        conflict ||= entry.holder !== store || entry.doomed;
        after.set(entry.key, { ...entry, ...freed, aborts: entry.aborts + Number(plan.countAbort) });
      } else if (plan.kind === "doom") {
        operations.push(doom(entry));
        conflict ||= !entry.holder;
        after.set(entry.key, { ...entry, doomed: true });
      } else if (plan.kind === "set") {
        operations.push(set(plan.key, plan.value, plan.owned));
        rows.set(plan.key, { key: plan.key, value: plan.value, holder: plan.owned ? store : null });
      } else {
        operations.push(unset(plan.key));
        rows.delete(plan.key);
      }
    }
    const all = [...after.values(), ...added];
    const broken = limits.find(
      ({ queues, maxBytes }) => bytesOf(all.filter((entry) => queues?.includes(entry.queue) ?? true)) > maxBytes,
    );
    const outcome = await store[`commit${suffix}`](
      batch(operations, { guards: guards.map((plan) => this.guardFor(plan)), limits }),
    );
    expect(outcome).to.equal(conflict ? "conflict" : (broken ?? "committed"));
    if (outcome !== "committed") return;

    // The store chooses sequences and versions; the model learns them.
    const sequences = QUEUES.flatMap((id) => entries(store, id)).map((entry) => entry.key % BAND_SPAN);
    const fresh = sequences.filter((sequence) => sequence > this.sequence).sort((a, b) => a - b);
    expect(fresh).to.have.length(added.length);
    for (const [i, entry] of added.entries()) entry.key = entry.band * BAND_SPAN + fresh[i];
    this.sequence = fresh.at(-1) ?? this.sequence;
    for (const row of rows.values()) row.version ??= store.row("t", row.key).version;
    this.entries = all.sort(byKey);
    this.rows = rows;
  }

  reopen(store) {
    store.close();
    const heir = this.site.open();
    this.owners[this.owners.indexOf(store)] = heir;
    for (const row of this.rows.values()) if (row.holder === store) this.rows.delete(row.key);
    const orphans = this.entries.filter((entry) => entry.holder === store);
    expect(heir.adoptOrphans(1000).map(shown).sort(byKey)).to.eql(orphans.map(shown));
    for (const entry of orphans) entry.holder = heir;
  }

  tidy(store) {
    store.tidy();
  }

  compare(store) {
    for (const id of QUEUES) {
      const expected = this.entries.filter((entry) => entry.queue === id);
      expect(entries(store, id).map(shown)).to.eql(expected.map(shown));
      expect(store.usage(id)).to.eql({ count: expected.length, bytes: bytesOf(expected) });
    }
    const due = this.entries.filter((entry) => !entry.holder && entry.expiresAt === PAST);
    expect(store.due(PAST, 1000).map(shown).sort(byKey)).to.eql(due.map(shown));
    const plainRows = (rows) => [...rows].sort(byKey).map(({ key, value, version }) => [key, value, version]);
    expect(plainRows(store.rows("t"))).to.eql(plainRows(this.rows.values()));
  }
}

export function modelContract(site, numRuns) {
  describe("random histories", () => {
    it("match a plain model", async () => {
      const history = fc.array(fc.tuple(fc.nat(1), stepPlan, fc.constantFrom("", "Async")), {
        minLength: 40,
        maxLength: 80,
      });
      const property = fc.asyncProperty(history, async (steps) => {
        await site.renew();
        const model = new Model(site);
        for (const [who, step, suffix] of steps) {
          await model[step.kind](model.owners[who], step, suffix);
          model.compare(model.owners[1 - who]);
        }
      });
      await fc.assert(property, { seed: Number(process.env.MQOA_TEST_SEED ?? 1), numRuns });
    });
  });
}
