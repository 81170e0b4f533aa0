import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import { begin, contents, create, labels, open, RECEIVE, send } from "../support/queues.js";

/** MSMQ's rules for two journalling queues, a plain one and a transactional one, written as simply as they can be. */
class Model {
  queues = [[], []];
  journals = [[], []];
  cursors = [
    { after: null, on: false },
    { after: null, on: false },
  ];
  transactions = [{ sends: [] }, { sends: [] }];
  arrivals = 0;

  static order = (a, b) => b.priority - a.priority || a.arrival - b.arrival;

  put(list, label, priority) {
    list.push({ label, priority, arrival: ++this.arrivals, lock: null, purged: false });
    list.sort(Model.order);
  }

  free(queue) {
    return this.queues[queue].filter((each) => !each.lock);
  }

  drop(queue, entry) {
    this.queues[queue] = this.queues[queue].filter((each) => each !== entry);
  }

  receive(queue, entry, transaction) {
    if (entry && transaction) {
      entry.lock = transaction;
      transaction.held = [...(transaction.held ?? []), entry];
    } else if (entry) {
      this.drop(queue, entry);
      this.put(this.journals[queue], entry.label, entry.priority);
    }
    return entry?.label;
  }

  end(index, commits) {
    const { sends, held = [] } = this.transactions[index];
    for (const entry of held) {
      entry.lock = null;
      if (commits) this.receive(1, entry, null);
      else if (entry.purged) this.drop(1, entry);
    }
    if (commits) for (const label of sends) this.put(this.queues[1], label, 0);
    this.transactions[index] = { sends: [] };
  }
}

const step = fc.record({
  kind: fc.constantFrom(
    "send",
    "send",
    "send",
    "send",
    "receive",
    "lookup",
    "lookup",
    "cursor",
    "cursor",
    "commit",
    "abort",
    "purge",
    "restart",
  ),
  queue: fc.nat(1),
  priority: fc.nat(7),
  transaction: fc.nat(2),
  pick: fc.nat(1000),
  removes: fc.boolean(),
});

const outcome = (call) => {
  try {
    return call()?.Label;
  } catch (error) {
    return error.code ?? error;
  }
};

class Run {
  model = new Model();
  /** Messages that were ever seen in each queue, with their lookup ids: anchors, gone or not. */
  seen = [new Map(), new Map()];

  constructor(infos) {
    this.infos = infos;
    this.connect();
  }

  connect() {
    this.readers = this.infos.map((each) => open(each, RECEIVE));
    this.transactions = [begin(), begin()];
  }

  /** The product's transaction and the model's, or none. */
  chosen({ queue, transaction }) {
    return queue === 1 && transaction < 2
      ? [this.transactions[transaction], this.model.transactions[transaction]]
      : [0, null];
  }

  send(given, Label) {
    const { queue, priority } = given;
    const [real, modelled] = this.chosen(given);
    send(this.infos[queue], { Label, Priority: priority }, real || (queue === 1 ? 3 : 0));
    if (modelled) modelled.sends.push(Label);
    else this.model.put(this.model.queues[queue], Label, queue === 1 ? 0 : priority);
  }

  receive(given) {
    const [Transaction, modelled] = this.chosen(given);
    const actual = this.readers[given.queue].Receive({ Transaction, ReceiveTimeout: 0 });
    expect(actual?.Label).to.equal(this.model.receive(given.queue, this.model.free(given.queue)[0], modelled));
  }

  lookup(given) {
    const { queue, pick, removes } = given;
    const anchors = [...this.seen[queue]];
    if (anchors.length === 0) return;
    const [anchor, LookupId] = anchors[pick % anchors.length];
    const free = this.model.free(queue);
    const [way, entry] = [
      ["", free.find((each) => each === anchor)],
      ["Next", free.find((each) => Model.order(each, anchor) > 0)],
      ["Previous", free.findLast((each) => Model.order(each, anchor) < 0)],
      ["First", free[0]],
      ["Last", free.at(-1)],
    ][given.priority % 5];
    const [Transaction, modelled] = this.chosen(given);
    const named = { ...(/First|Last/.test(way) ? {} : { LookupId }), ...(removes ? { Transaction } : {}) };
    const actual = this.readers[queue][`${removes ? "Receive" : "Peek"}${way}ByLookupId`](named);
    expect(actual?.Label).to.equal(removes ? this.model.receive(queue, entry, modelled) : entry?.label);
  }

  // On the transactional queue, where there is one priority and so no jump back from the end.
  cursor({ pick, removes, transaction }) {
    const cursor = this.model.cursors[1];
    const reader = this.readers[1];
    const isNext = !removes && pick % 2 === 0;
    const [Transaction, modelled] = this.chosen({ queue: 1, transaction });
    const actual = outcome(() =>
      removes ? reader.ReceiveCurrent(Transaction, 0, 1, 0) : reader[isNext ? "PeekNext" : "PeekCurrent"](0, 1, 0),
    );
    if (isNext && !cursor.on) return expect(actual).to.equal("MQ_ERROR_ILLEGAL_CURSOR_ACTION");
    if (isNext) cursor.on = false;
    const entry = this.model
      .free(1)
      .find((each) => (cursor.on ? each === cursor.after : !cursor.after || Model.order(each, cursor.after) > 0));
    if (!entry) return expect(actual).to.equal(cursor.on ? "MQ_ERROR_MESSAGE_ALREADY_RECEIVED" : undefined);
    Object.assign(cursor, { after: entry, on: !removes });
    expect(actual).to.equal(removes ? this.model.receive(1, entry, modelled) : entry.label);
  }

  end({ queue: index }, method) {
    this.transactions[index][method]();
    this.transactions[index] = begin();
    this.model.end(index, method === "Commit");
  }

  commit(given) {
    this.end(given, "Commit");
  }

  abort(given) {
    this.end(given, "Abort");
  }

  purge({ queue, removes }) {
    if (!removes) return;
    this.readers[queue].Purge();
    for (const entry of this.model.queues[queue]) entry.purged = true;
    this.model.queues[queue] = this.model.queues[queue].filter((each) => each.lock);
  }

  restart({ pick }) {
    if (pick % 4 !== 1) return;
    mq.shutdown();
    this.connect();
    for (const index of [0, 1]) this.model.end(index, false);
    this.model.cursors = new Model().cursors;
  }

  compare() {
    for (const [queue, each] of this.infos.entries()) {
      const [actual, expected] = [contents(each), this.model.free(queue)];
      expect(actual.map((read) => read.Label)).to.eql(expected.map((entry) => entry.label));
      for (const [index, entry] of expected.entries()) {
        expect(actual[index].LookupId).to.equal(this.seen[queue].get(entry) ?? actual[index].LookupId);
        this.seen[queue].set(entry, actual[index].LookupId);
      }
    }
  }
}

describe("random operation sequences", () => {
  useFreshHome();

  it("give what a simple model gives", function () {
    this.timeout(180_000);
    let runs = 0;
    const property = fc.property(fc.array(step, { minLength: 30, maxLength: 80 }), (steps) => {
      runs++;
      const run = new Run(
        [false, true].map((transactional) => create(`q${runs}${transactional}`, { transactional, Journal: 1 })),
      );
      for (const [index, given] of steps.entries()) {
        run[given.kind](given, String(index));
        run.compare();
      }
      expect(run.infos.map((each) => labels(`${each.FormatName};JOURNAL`))).to.eql(
        run.model.journals.map((list) => list.map((each) => each.label)),
      );
    });
    fc.assert(property, { seed: Number(process.env.MQOA_TEST_SEED ?? 1), numRuns: process.env.MQOA_STORE ? 8 : 100 });
  });
});
