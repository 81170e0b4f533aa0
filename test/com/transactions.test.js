import { setImmediate as turn } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import {
  begin,
  classes,
  contents,
  create,
  filled,
  labels,
  message,
  open,
  REMOTE,
  raises,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const NOW = { ReceiveTimeout: 0 };
const TX = { transactional: true };
const REFUSED = `${SYSTEM};REFUSED`;

describe("transactions", () => {
  useFreshHome();

  it("TX-1 uses the ambient transaction by default, and otherwise none", () => {
    const plain = create("plain");
    const { queue, reader } = filled(["a"], TX);
    send(plain, "outside");
    mq.withTransaction(() => {
      send(queue, `after ${reader.Receive().Label}`);
      send(plain, "opted out", mq.MQ_NO_TRANSACTION);
      expect(labels(queue)).to.eql([]);
    });
    expect([labels(queue), labels(plain)]).to.eql([["after a"], ["outside", "opted out"]]);
  });

  it("TX-2 delivers matching sends, with either dispenser", () => {
    const queue = create("q", TX);
    send(queue, "single", mq.MQ_SINGLE_MESSAGE);
    for (const Dispenser of [mq.MSMQTransactionDispenser, mq.MSMQCoordinatedTransactionDispenser]) {
      const transaction = new Dispenser().BeginTransaction();
      send(queue, "dispensed", transaction);
      send(REMOTE, "remote", transaction);
      transaction.Commit();
    }
    expect([labels(queue), labels(REMOTE, 160)]).to.eql([
      ["single", "dispensed", "dispensed"],
      ["remote", "remote"],
    ]);
  });

  it("TX-3 TX-4 TX-5 rejects a mismatch without failing the Send", () => {
    const [transactional, plain, admin] = [create("tx", TX), create("plain"), create("admin")];
    const asking = { Ack: mq.MQMSG_ACKNOWLEDGMENT_NACK_REACH_QUEUE, AdminQueueInfo: admin };
    const transaction = begin();
    send(transactional, asking);
    send(plain, asking, transaction);
    transaction.Commit();
    expect([labels(transactional), labels(plain)]).to.eql([[], []]);
    for (const told of [admin, REFUSED]) {
      expect(classes(told)).to.have.members([
        mq.MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
        mq.MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
      ]);
    }
  });

  it("TX-6 sends in order at Commit, as recoverable, with priority 0 and the first message's timers", () => {
    const queue = create("q", TX);
    const [kept, dropped] = [begin(), begin()];
    send(queue, { Label: "a", Priority: 1, MaxTimeToReceive: 1000, MaxTimeToReachQueue: 500 }, kept);
    send(queue, "dropped", dropped);
    send(queue, { Label: "b", Priority: 7, MaxTimeToReceive: 5 }, kept);
    expect(labels(queue)).to.eql([]);
    dropped.Abort();
    kept.Commit();
    expect(labels(queue)).to.eql(["a", "b"]);
    for (const each of contents(queue)) {
      expect(each).to.include({ Priority: 0, Delivery: 1 });
      expect(each.MaxTimeToReceive).to.be.within(940, 1000);
      expect(each.MaxTimeToReachQueue).to.be.within(440, 500);
    }
  });

  it("TX-7 TX-10 receives from any queue with no transaction or MQ_SINGLE_MESSAGE", () => {
    for (const transactional of [true, false]) {
      const { queue, reader } = filled(["a", "b", "c"], { transactional });
      expect([undefined, 0, 3].map((choice) => reader.Receive(choice).Label)).to.eql(["a", "b", "c"]);
      mq.shutdown();
      expect(labels(queue)).to.eql([]);
      queue.Delete();
    }
  });

  it("TX-8 cannot receive in a transaction from a plain queue", () => {
    const { queue, reader } = filled(["a"]);
    raises(() => reader.Receive(begin()), "TRANSACTION_USAGE", "not transactional");
    expect(labels(queue)).to.eql(["a"]);
  });

  it("TX-11 locks a received message, and journals and acknowledges it only at Commit", () => {
    const admin = create("admin");
    const { queue, reader } = filled([], { ...TX, Journal: 1 });
    const journal = `${queue.FormatName};JOURNAL`;
    for (const Label of ["a", "b"]) send(queue, { Label, Body: Buffer.from("kept"), Ack: 2, AdminQueueInfo: admin }, 3);
    const [aborted, committed] = [begin(), begin()];
    reader.Receive(aborted);
    expect(labels(queue)).to.eql(["b"]);
    aborted.Abort();
    reader.Receive(committed).Body.fill(0);
    expect([labels(journal), labels(admin)]).to.eql([[], []]);
    committed.Commit();
    expect([labels(queue), labels(journal), labels(admin)]).to.eql([["b"], ["a"], ["a"]]);
    expect(String(contents(journal)[0].Body)).to.equal("kept");
  });

  it("TX-12 aborts a transaction that is disposed of, and refuses one that has ended", () => {
    const { queue, reader } = filled(["a"], TX);
    const transaction = begin();
    reader.Receive(transaction);
    transaction[Symbol.dispose]();
    transaction[Symbol.dispose]();
    expect(labels(queue)).to.eql(["a"]);
    raises(() => transaction.Commit(), "TRANSACTION_SEQUENCE", "aborted");
  });

  it("TX-13 refuses the options that MSMQ lacks, and stays open", () => {
    const queue = create("q", TX);
    const transaction = begin();
    send(queue, "a", transaction);
    for (const args of [[true], [false, 1], [false, 2, 1]])
      raises(() => transaction.Commit(...args), "XACT_E_NOTSUPPORTED");
    for (const args of [[true], [{ fAsync: true }]]) raises(() => transaction.Abort(...args), "XACT_E_NOTSUPPORTED");
    transaction.Commit(false, mq.XACTTC_SYNC, 0);
    expect(labels(queue)).to.eql(["a"]);
  });

  it("TX-14 needs InitNew on a new MSMQTransaction, once", () => {
    const queue = create("q", TX);
    for (const method of ["Commit", "Abort"]) raises(() => new mq.MSMQTransaction()[method](), "E_INVALIDARG");
    raises(() => new mq.MSMQTransaction().InitNew("text"), "E_INVALIDARG");
    for (const reference of [(each) => each, (each) => each.ITransaction, (each) => each.Transaction]) {
      const [original, twin] = [begin(), new mq.MSMQTransaction()];
      twin.InitNew(reference(original));
      raises(() => twin.InitNew(original), "TRANSACTION_USAGE");
      send(queue, "a", twin);
      original.Commit();
    }
    expect(labels(queue)).to.have.length(3);
  });

  it("TX-15 refuses other Transaction arguments", () => {
    const { queue, reader } = filled(["a"]);
    for (const bad of [4, -1, "1", true, queue]) {
      raises(() => send(queue, "b", bad), "E_INVALIDARG", "Transaction");
      raises(() => reader.Receive(bad), "E_INVALIDARG", "Transaction");
    }
    raises(() => send(queue, "b", mq.MQ_XA_TRANSACTION), "TRANSACTION_USAGE");
  });

  it("TX-16 marks the transaction, and its ends in each queue", () => {
    const [first, second] = [create("first", TX), create("second", TX)];
    const transaction = begin();
    for (const queue of [first, second, first, first]) send(queue, "", transaction);
    transaction.Commit();
    send(second, "", mq.MQ_SINGLE_MESSAGE);
    const all = [...contents(first), ...contents(second)];
    expect(all.map((each) => `${each.IsFirstInTransaction}${each.IsLastInTransaction}`)).to.eql([
      "10",
      "00",
      "01",
      "11",
      "11",
    ]);
    const ids = all.map((each) => each.TransactionId.toString("hex"));
    expect(ids.map((id) => id === ids[0])).to.eql([true, true, true, true, false]);
    expect(ids[0])
      .to.have.length(40)
      .and.include(all[0].Id.toString("hex", 0, 16));
  });

  it("commits nothing and aborts if any part cannot be done", () => {
    const { queue, reader } = filled(["a"], TX);
    const [roomy, full] = [create("roomy", TX), create("full", { ...TX, Quota: 0 })];
    const transaction = begin();
    reader.Receive(transaction);
    send(roomy, "b", transaction);
    send(full, "c", transaction);
    raises(() => transaction.Commit(), "INSUFFICIENT_RESOURCES", "Quota");
    expect([labels(queue), labels(roomy)]).to.eql([["a"], []]);
  });

  it("keeps a message whose queue is deleted before Commit, and drops one locked in it", () => {
    const admin = create("admin");
    const { queue, reader } = filled([], TX);
    send(queue, { Ack: 8, AdminQueueInfo: admin }, 3);
    const [sending, receiving] = [begin(), begin()];
    send(queue, "late", sending);
    reader.Receive(receiving);
    queue.Delete();
    sending.Commit();
    receiving.Abort();
    expect([classes(REFUSED), classes(admin)]).to.eql([
      [mq.MQMSG_CLASS_NACK_BAD_DST_Q],
      [mq.MQMSG_CLASS_NACK_Q_DELETED],
    ]);
  });

  it("sends the message as it was at Send, though the handle closes and the object changes", () => {
    const queue = create("q", TX);
    const transaction = begin();
    const sent = message({ Body: Buffer.from("as sent") });
    const body = sent.Body;
    const writer = open(queue, SEND);
    sent.Send(writer, transaction);
    writer.Close();
    body.fill(0);
    sent.Label = "changed";
    transaction.Commit();
    expect(contents(queue).map((each) => [String(each.Body), each.Label])).to.eql([["as sent", ""]]);
  });
});

describe("withTransaction", () => {
  useFreshHome();

  it("aborts when the work throws, and gives its result when it does not", () => {
    const { queue, reader } = filled(["a"], TX);
    expect(() => mq.withTransaction(() => JSON.parse(reader.Receive().Label))).to.throw(SyntaxError);
    expect(mq.withTransaction(() => reader.Receive(NOW).Label)).to.equal("a");
    expect(labels(queue)).to.eql([]);
  });

  it("keeps concurrent asynchronous scopes apart", async () => {
    const queue = create("q", TX);
    const scope = (label) =>
      mq.withTransaction(async () => {
        await turn();
        send(queue, label);
        await turn();
        if (label === "fails") throw new Error(label);
      });
    const results = await Promise.allSettled([scope("fails"), scope("works")]);
    expect([results.map((each) => each.status), labels(queue)]).to.eql([["rejected", "fulfilled"], ["works"]]);
  });

  it("joins an outer scope, which cannot commit once an inner one has failed", () => {
    const queue = create("q", TX);
    const outer = () => {
      mq.withTransaction(() => send(queue, "inner"));
      expect(labels(queue)).to.eql([]);
      expect(() => mq.withTransaction(() => JSON.parse("{"))).to.throw(SyntaxError);
    };
    raises(() => mq.withTransaction(outer), "TRANSACTION_SEQUENCE");
    expect(labels(queue)).to.eql([]);
  });
});
