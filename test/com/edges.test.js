import { getEventListeners, once } from "node:events";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import {
  begin,
  contents,
  create,
  filled,
  labels,
  message,
  open,
  RECEIVE,
  raises,
  rejects,
  SEND,
  send,
} from "../support/queues.js";

const TX = { transactional: true };
const NOW = { ReceiveTimeout: 0 };

describe("a cursor at the end", () => {
  useFreshHome();

  it("CURSOR-8 gives a waiting cursor an urgent message though an ordinary one has come too", () => {
    const { queue, reader } = filled(["a"]);
    reader.ReceiveCurrent();
    send(queue, { Label: "urgent", Priority: 7 });
    send(queue, "ordinary");
    expect([reader.ReceiveCurrent(NOW)?.Label, reader.ReceiveCurrent(NOW)?.Label]).to.eql(["urgent", "ordinary"]);
  });
});

describe("a body that waits in a transaction", () => {
  useFreshHome();

  for (const [member, bytesOf] of Object.entries({
    Body: (each) => each.Body,
    TypedBody: (each) => each.TypedBody.value,
  })) {
    it(`is not changed through the Buffer that ${member} gives after Send`, () => {
      const queue = create("q", TX);
      const [writer, transaction, sent] = [open(queue, SEND), begin(), message({ Body: Buffer.of(1) })];
      for (let round = 0; round < 3; round++) {
        sent.Send(writer, transaction);
        bytesOf(sent)[0]++;
      }
      transaction.Commit();
      expect(contents(queue).map((each) => each.Body[0])).to.eql([1, 2, 3]);
    });
  }
});

describe("the end of a transaction", () => {
  useFreshHome();

  it("waits for work that gives another library's promise", async () => {
    const { queue, reader } = filled(["a"], TX);
    const failure = new Error("the database said no");
    // biome-ignore lint/suspicious/noThenProperty: query builders are such objects
    const query = { then: (_resolve, reject) => setImmediate(reject, failure) };
    const outcome = mq.withTransaction(() => reader.Receive() && query);
    expect(await Promise.resolve(outcome).catch((error) => error)).to.equal(failure);
    expect(labels(queue)).to.eql(["a"]);
  });

  it("does not reach the handler of a notification that was armed inside it", async () => {
    const { reader } = filled(["a", "b"], TX);
    const event = new mq.MSMQEvent();
    const received = [];
    event.on("Arrived", (queue) => {
      try {
        received.push(queue.Receive(NOW).Label);
      } catch (error) {
        received.push(error.code);
      }
    });
    mq.withTransaction(() => {
      received.push(reader.Receive().Label);
      reader.EnableNotification(event);
    });
    await once(event, "Arrived");
    expect(received).to.eql(["a", "b"]);
  });

  it("is no failure when the work has committed it", async () => {
    const { queue, reader } = filled(["a", "b", "c"], TX);
    const work = (transaction) => {
      reader.Receive();
      transaction.Commit();
    };
    mq.withTransaction(work);
    await mq.withTransaction(async (transaction) => work(transaction));
    const errors = [];
    const handler = (_message, transaction) => {
      transaction.Commit();
      reader.Close();
    };
    await mq.consume(reader, handler, { onError: (error) => errors.push(error) });
    expect([errors, labels(queue)]).to.eql([[], []]);
  });

  it("comes at once when the queue is closed in consume's back-off", async () => {
    const { queue, reader } = filled(["a"], TX);
    const onError = () => setImmediate(() => reader.Close());
    const consumer = mq.consume(reader, () => Promise.reject(new Error("no")), { backOffMs: 60_000, onError });
    await consumer;
    expect(labels(queue)).to.eql(["a"]);
  }).timeout(30_000);

  it("moves messages that it received earlier and later, and none of another queue", () => {
    const { queue, reader } = filled(["a", "b", "c"], TX);
    const transaction = begin();
    const [a, b] = [reader.Receive(transaction), reader.Receive(transaction)];
    expect(reader.MoveByLookupId(a.LookupId, "aside", transaction)).to.equal(true);
    expect(open(create("other", TX), RECEIVE).MoveByLookupId(b.LookupId, "aside", transaction)).to.equal(false);
    expect(reader.MoveByLookupId(reader.Receive(transaction).LookupId, "aside", transaction)).to.equal(true);
    transaction.Commit();
    expect([labels(queue), labels(`${queue.FormatName};aside`)]).to.eql([[], ["a", "c"]]);
  });

  it("says that it was aborted when a shutdown kept it from committing", () => {
    const transaction = begin();
    send(create("q", TX), "a", transaction);
    mq.shutdown();
    raises(() => transaction.Commit(), "STALE_HANDLE");
    raises(() => transaction.Abort(), "TRANSACTION_SEQUENCE", "aborted");
  });
});

describe("consume's poison subqueue", () => {
  useFreshHome();
  const options = (more) => ({ maxAttempts: 1, signal: AbortSignal.timeout(2000), ...more });

  it("cannot be the queue that is consumed, whose messages would go round for ever", async () => {
    const { queue, reader } = filled(["a"], TX);
    const transaction = begin();
    const { LookupId } = reader.Receive(transaction);
    transaction.Abort();
    reader.MoveByLookupId(LookupId, "poison");
    const poison = open(`${queue.FormatName};Poison`, RECEIVE);
    await rejects(
      mq.consume(poison, () => {}, options()),
      "INVALID_PARAMETER",
      "poisonSubqueue",
    );
    await rejects(
      mq.consume(reader, () => {}, options({ poisonSubqueue: "" })),
      "INVALID_PARAMETER",
      "poisonSubqueue",
    );
  });

  it("has its name checked before the first poison message comes", async () => {
    const { reader } = filled([], TX);
    await rejects(
      mq.consume(reader, () => {}, options({ poisonSubqueue: "a;b" })),
      "ILLEGAL_FORMATNAME",
      '";"',
    );
  });
});

describe("a nearly full quota", () => {
  useFreshHome({ MQOA_QUOTA: "4" });

  it("takes a message that fits though its acknowledgment does not", () => {
    const [queue, admin] = [create(), create("admin")];
    send(queue, { Label: "a", Extension: Buffer.alloc(2500), Ack: 1, AdminQueueInfo: admin });
    expect([labels(queue), labels(admin)]).to.eql([["a"], ["a"]]);
    raises(() => send(queue, "b"), "INSUFFICIENT_RESOURCES", "MQOA_QUOTA");
  });

  it("counts the room that the same transaction frees, also after an Update", () => {
    const queue = create("q", { ...TX, Quota: 2 });
    send(queue, { Label: "a", Body: Buffer.alloc(1500) }, mq.MQ_SINGLE_MESSAGE);
    const transaction = begin();
    const received = open(queue, RECEIVE).Receive(transaction);
    Object.assign(received, { Label: "again" }).Send(open(queue, SEND), transaction);
    Object.assign(queue, { Label: "changed" }).Update();
    transaction.Commit();
    expect(labels(queue)).to.eql(["again"]);
  });
});

describe("many receives that wait on one queue", () => {
  useFreshHome();
  const turn = () => new Promise(setImmediate);
  const many = (count, start) => Array.from({ length: count }, (_, index) => start(index));

  it("gives each one message, whether they trickle in or come at once", async () => {
    const queue = create();
    const pending = many(200, () => open(queue, RECEIVE).ReceiveAsync());
    const writer = open(queue, SEND);
    const sent = many(200, String);
    for (const [index, Label] of sent.entries()) {
      if (index < 50) await turn();
      message({ Label, Delivery: index % 2 }).Send(writer);
    }
    expect((await Promise.all(pending)).map((each) => each.Label)).to.have.members(sent);
  });

  it("keeps the rest waiting when the first ones time out, are cancelled or are closed", async () => {
    const { queue, reader } = filled([]);
    const [closing, stop] = [open(queue, RECEIVE), new AbortController()];
    const leaving = [
      reader.ReceiveAsync({ ReceiveTimeout: 50 }),
      ...many(3, () => closing.ReceiveAsync()),
      ...many(3, () => reader.ReceiveAsync({ Signal: stop.signal })),
    ];
    const staying = many(3, () => reader.ReceiveAsync());
    const left = Promise.allSettled(leaving);
    await leaving[0];
    closing.Close();
    stop.abort();
    await left;
    for (const label of "abc") send(queue, label);
    expect((await Promise.all(staying)).map((each) => each.Label)).to.have.members([..."abc"]);
  });

  it("tells all of a deletion or a shutdown", async () => {
    for (const [code, end] of Object.entries({ QUEUE_DELETED: (queue) => queue.Delete(), STALE_HANDLE: mq.shutdown })) {
      const { queue, reader } = filled([]);
      const pending = many(20, () => rejects(reader.ReceiveAsync(), code));
      await reader.PeekAsync({ ReceiveTimeout: 50 });
      end(queue);
      await Promise.all(pending);
    }
  });

  it("puts one listener on a signal that they share, so that Node warns of no leak", async () => {
    const { reader } = filled([]);
    const stop = new AbortController();
    const pending = Promise.allSettled(many(20, () => reader.ReceiveAsync({ Signal: stop.signal })));
    await reader.PeekAsync({ ReceiveTimeout: 50 });
    expect(getEventListeners(stop.signal, "abort")).to.have.length(1);
    stop.abort();
    expect((await pending).map((each) => each.reason)).to.eql(many(20, () => stop.signal.reason));
  });
});

describe("errors that name their cause", () => {
  useFreshHome();

  it("names the distribution list whose member has been deleted", () => {
    const queue = create();
    const inner = mq.createDistributionList("inner", [queue.PathName]);
    const outer = mq.createDistributionList("outer", [inner.FormatName]);
    const { FormatName } = queue;
    queue.Delete();
    raises(() => open(outer.FormatName, SEND), "QUEUE_NOT_FOUND", '"inner"', FormatName, "updateDistributionList");
    mq.deleteDistributionList("inner");
    raises(() => open(outer.FormatName, SEND), "QUEUE_NOT_FOUND", '"outer"', inner.FormatName);
  });

  it("says that arguments in order and by name cannot be mixed", () => {
    raises(() => message().Send(open(create(), SEND), { Transaction: 0 }), "E_INVALIDARG", "all by name");
  });
});
