import { setTimeout as sleep } from "node:timers/promises";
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
  PEEK,
  RECEIVE,
  raises,
  SEND,
  send,
} from "../support/queues.js";

const NOW = { ReceiveTimeout: 0 };
const NACK_RECEIVE = mq.MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE;

describe("Receive, Peek and Purge", () => {
  useFreshHome();

  it("READ-1 goes by priority and then arrival, and leaves the cursor alone", () => {
    const { queue, reader } = filled([]);
    for (const [Label, Priority] of [
      ["d", 0],
      ["b", 3],
      ["c", 3],
      ["a", 7],
    ])
      send(queue, { Label, Priority });
    reader.PeekCurrent();
    reader.PeekNext();
    reader.PeekNext();
    expect([reader.Peek(), reader.Receive(), reader.Receive(), reader.PeekCurrent()].map((each) => each.Label)).to.eql([
      "a",
      "a",
      "b",
      "c",
    ]);
  });

  it("READ-2 takes the time-out in milliseconds, as argument 4 or 3", () => {
    const { reader } = filled([]);
    for (const read of [() => reader.Receive(undefined, false, true, 60), () => reader.Peek(false, true, 60)]) {
      const start = Date.now();
      expect(read()).to.equal(null);
      expect(Date.now() - start).to.be.at.least(60);
    }
    raises(() => reader.Receive(1000), "E_INVALIDARG", "ReceiveTimeout");
  });

  it("READ-3 gives Nothing on time-out", () => {
    const { queue, reader } = filled([]);
    for (const method of ["Receive", "Peek", "ReceiveCurrent", "PeekCurrent"])
      expect(reader[method](NOW)).to.equal(null);
    send(queue, "a");
    reader.PeekCurrent();
    expect(reader.PeekNext({ ReceiveTimeout: 5 })).to.equal(null);
  });

  it("READ-4 gives only the parts that are wanted", () => {
    const { queue, reader } = filled([]);
    const ConnectorTypeGuid = "{0A1B2C3D-0000-4000-8000-00000000ABCD}";
    send(queue, { Body: "text", ConnectorTypeGuid });
    const whole = reader.Peek(true, true, 0, true);
    expect([whole.Body, whole.DestinationQueueInfo.FormatName, whole.ConnectorTypeGuid]).to.eql([
      "text",
      queue.FormatName,
      ConnectorTypeGuid,
    ]);
    expect(reader.Receive({ WantBody: false })).to.include({
      Body: undefined,
      DestinationQueueInfo: null,
      ConnectorTypeGuid: message().ConnectorTypeGuid,
    });
    expect(reader.Peek(NOW)).to.equal(null);
  });

  it("READ-5 gives one arrival to exactly one waiting receiver", async () => {
    const { queue } = filled([]);
    const waiting = [1, 2, 3].map(() => open(queue, RECEIVE).ReceiveAsync({ ReceiveTimeout: 500 }));
    await sleep(20);
    send(queue, "only");
    expect((await Promise.all(waiting)).filter(Boolean).map((each) => each.Label)).to.eql(["only"]);
  });

  it("READ-6 purges, and a locked message goes when its transaction ends", () => {
    const admin = create("admin");
    const { queue, reader } = filled([], { transactional: true });
    for (const Label of ["aborted", "committed", "free"])
      send(queue, { Label, Ack: NACK_RECEIVE, AdminQueueInfo: admin }, 3);
    const [aborted, committed] = [begin(), begin()];
    reader.Receive(aborted);
    reader.Receive(committed);
    reader.Purge();
    expect(labels(admin)).to.eql(["free"]);
    aborted.Abort();
    committed.Commit();
    expect([labels(queue), labels(admin)]).to.eql([[], ["free", "aborted"]]);
    expect(classes(admin)).to.eql([mq.MQMSG_CLASS_NACK_Q_PURGED, mq.MQMSG_CLASS_NACK_Q_PURGED]);
  });

  it("purges more than one batch, of every priority", () => {
    const { queue, reader } = filled([]);
    const writer = open(queue, SEND);
    for (let i = 0; i < 5000; i++) message({ Priority: i % 8 }).Send(writer);
    reader.Purge();
    expect(new mq.MSMQApplication().BytesInAllQueues).to.equal(0);
  });
});

describe("cursors", () => {
  useFreshHome();

  it("CURSOR-1 follows a message, and Reset goes back to the front", () => {
    const { reader } = filled(["a", "b", "c"]);
    reader.PeekCurrent();
    reader.PeekNext();
    reader.Receive();
    expect([reader.PeekCurrent().Label, reader.PeekNext().Label]).to.eql(["b", "c"]);
    reader.Reset();
    expect(reader.PeekCurrent().Label).to.equal("b");
  });

  it("CURSOR-2 lands on the next message, and stays there", () => {
    const { queue, reader } = filled([]);
    expect(reader.PeekCurrent(NOW)).to.equal(null);
    send(queue, "a");
    send(queue, "b");
    expect([reader.PeekCurrent().Label, reader.PeekCurrent().Label]).to.eql(["a", "a"]);
  });

  it("CURSOR-3 cannot begin with PeekNext", () => {
    const { reader } = filled(["a", "b"]);
    reader.Peek();
    raises(() => reader.PeekNext(NOW), "ILLEGAL_CURSOR_ACTION", "PeekCurrent");
  });

  it("CURSOR-4 waits at the end with PeekCurrent, not PeekNext", () => {
    const { queue, reader } = filled(["a"]);
    reader.PeekCurrent();
    expect(reader.PeekNext(NOW)).to.equal(null);
    raises(() => reader.PeekNext(NOW), "ILLEGAL_CURSOR_ACTION");
    send(queue, "b");
    expect(reader.PeekCurrent(NOW).Label).to.equal("b");
  });

  it("CURSOR-5 CURSOR-6 is unread behind a message that it has received", () => {
    const { reader } = filled(["a", "b", "c"]);
    expect([reader.PeekCurrent().Label, reader.ReceiveCurrent().Label]).to.eql(["a", "a"]);
    raises(() => reader.PeekNext(NOW), "ILLEGAL_CURSOR_ACTION");
    expect([reader.PeekCurrent().Label, reader.PeekNext().Label, reader.ReceiveCurrent().Label]).to.eql([
      "b",
      "c",
      "c",
    ]);
    raises(() => reader.PeekNext(NOW), "ILLEGAL_CURSOR_ACTION");
    expect(reader.ReceiveCurrent(NOW)).to.equal(null);
  });

  it("CURSOR-7 says when its message has gone, and can still move on", () => {
    const { queue, reader } = filled(["a", "b"]);
    reader.PeekCurrent();
    open(queue, RECEIVE).Receive();
    for (const method of ["PeekCurrent", "ReceiveCurrent"]) raises(() => reader[method](), "MESSAGE_ALREADY_RECEIVED");
    expect(reader.PeekNext().Label).to.equal("b");
  });

  it("CURSOR-8 misses an arrival ahead of it, unless it is waiting at the end", () => {
    const { queue, reader } = filled(["a", "b"]);
    reader.PeekCurrent();
    send(queue, { Label: "missed", Priority: 5 });
    expect([reader.PeekNext().Label, reader.PeekNext(NOW)]).to.eql(["b", null]);
    send(queue, { Label: "caught", Priority: 5 });
    expect(reader.PeekCurrent(NOW).Label).to.equal("caught");
    reader.Reset();
    expect(reader.PeekCurrent().Label).to.equal("missed");
  });

  it("CURSOR-8 gives a ReceiveCurrent loop an urgent message that comes between calls", () => {
    const { queue, reader } = filled(["a"]);
    reader.ReceiveCurrent();
    send(queue, { Label: "urgent", Priority: 7 });
    expect(reader.ReceiveCurrent(NOW).Label).to.equal("urgent");
  });

  it("CURSOR-9 skips locked messages, and keeps its place through errors", () => {
    const { queue, reader } = filled(["a", "b", "c"], { transactional: true });
    const transaction = begin();
    open(queue, RECEIVE).ReceiveByLookupId(contents(queue)[1].LookupId, transaction);
    reader.PeekCurrent();
    raises(() => reader.ReceiveCurrent(7), "E_INVALIDARG");
    expect(reader.PeekNext().Label).to.equal("c");
    transaction.Abort();
  });
});

describe("lookup ids", () => {
  useFreshHome();
  const ids = (queue) => contents(queue).map((each) => each.LookupId);
  const BY_ID = ["ByLookupId", "NextByLookupId", "PreviousByLookupId"].flatMap((end) => [
    `Peek${end}`,
    `Receive${end}`,
  ]);

  it("LOOKUP-1 is decimal text, is taken as a bigint too, and never as a number that has lost digits", () => {
    const { reader } = filled(["a"]);
    const { LookupId } = reader.Peek();
    expect(BigInt(LookupId) > 2n ** 53n).to.equal(true);
    expect(reader.PeekByLookupId(BigInt(LookupId)).Label).to.equal("a");
    raises(() => reader.PeekByLookupId(Number(LookupId)), "E_INVALIDARG", "lost digits");
    expect(message().LookupId).to.equal("0");
  });

  it("LOOKUP-2 is new for each copy", () => {
    const [first, second] = [create("first", { Journal: 1 }), create("second")];
    send(`${first.FormatName},${second.FormatName}`, "a");
    const all = [...ids(first), ...ids(second)];
    open(first, RECEIVE).Receive();
    expect(new Set([...all, ...ids(`${first.FormatName};JOURNAL`)]).size).to.equal(3);
    expect(open(second, PEEK).PeekByLookupId(all[0])).to.equal(null);
  });

  it("LOOKUP-3 LOOKUP-4 LOOKUP-5 has the priority in its top byte and a lasting counter below", () => {
    const queue = create();
    send(queue, { Priority: 3 });
    send(create("tx", { transactional: true }), { Priority: 3 }, mq.MQ_SINGLE_MESSAGE);
    mq.shutdown();
    send(queue, { Priority: 6 });
    const [later, earlier, transactional] = [...ids(queue), ...ids(".\\private$\\tx")].map(BigInt);
    expect([later, earlier, transactional].map((id) => id >> 56n)).to.eql([1n, 4n, 0n]);
    expect(String(earlier)).to.equal("288230376151711745");
    expect(transactional === 2n && BigInt.asUintN(56, later) > 2n).to.equal(true);
  });

  it("LOOKUP-6 has ten methods that leave the cursor alone", () => {
    const { queue, reader } = filled([..."abcdefg"]);
    const d = ids(queue)[3];
    reader.PeekCurrent();
    reader.PeekNext();
    for (const verb of ["Peek", "Receive"]) {
      const found = [`FirstByLookupId`, `LastByLookupId`].map((end) => reader[verb + end]());
      found.push(...["PreviousByLookupId", "NextByLookupId", "ByLookupId"].map((end) => reader[verb + end](d)));
      expect(found.map((each) => each.Label).join("")).to.equal("agced");
    }
    expect([labels(queue), reader.PeekCurrent().Label]).to.eql([["b", "f"], "b"]);
  });

  it("LOOKUP-7 LOOKUP-8 gives Nothing when there is no such message", () => {
    const { reader } = filled(["a"]);
    const { LookupId } = reader.Peek();
    for (const method of BY_ID.slice(2)) expect(reader[method](LookupId)).to.equal(null);
    reader.Receive();
    for (const method of BY_ID) expect(reader[method](LookupId)).to.equal(null);
    for (const method of ["PeekFirst", "PeekLast", "ReceiveFirst", "ReceiveLast"])
      expect(reader[`${method}ByLookupId`]()).to.equal(null);
  });

  it("LOOKUP-9 goes on from any id, in the queue or not", () => {
    const { queue, reader } = filled([]);
    for (const Priority of [7, 3, 0]) send(queue, { Label: String(Priority), Priority });
    const around = (id) => [
      reader.PeekPreviousByLookupId(id)?.Label,
      reader.PeekByLookupId(id)?.Label,
      reader.PeekNextByLookupId(id)?.Label,
    ];
    expect(around((5n << 56n) - 1n)).to.eql(["3", undefined, "0"]);
    expect(around((1n << 50n) + 1n)).to.eql(["7", undefined, "3"]);
    expect(around(2n ** 64n - 1n)).to.eql(["0", undefined, undefined]);
    const received = [];
    for (let each = reader.ReceiveFirstByLookupId(); each; each = reader.ReceiveNextByLookupId(each.LookupId))
      received.push(each.Label);
    expect(received).to.eql(["7", "3", "0"]);
  });

  it("LOOKUP-10 refuses 0 and non-numbers before it looks at the handle", () => {
    const blank = new mq.MSMQQueue();
    for (const method of BY_ID) {
      for (const zero of [0, "0", 0n]) raises(() => blank[method](zero), "INVALID_PARAMETER");
      for (const bad of ["abc", "", "-1", 1.5, 2n ** 64n, undefined, null])
        raises(() => blank[method](bad), "E_INVALIDARG", "LookupId");
    }
  });

  it("LOOKUP-11 LOOKUP-12 skips a locked message, which is back under its id after an abort", () => {
    const { queue, reader } = filled([..."abcde"], { transactional: true });
    const all = ids(queue);
    const transaction = begin();
    for (const at of [0, 2, 4]) reader.ReceiveByLookupId(all[at], transaction);
    const found = [
      reader.PeekFirstByLookupId(),
      reader.PeekLastByLookupId(),
      reader.PeekNextByLookupId(all[1]),
      reader.PeekPreviousByLookupId(all[2]),
    ];
    expect(found.map((each) => each.Label).join("")).to.equal("bddb");
    expect([reader.PeekByLookupId(all[2]), reader.ReceiveByLookupId(all[2])]).to.eql([null, null]);
    transaction.Abort();
    expect(ids(queue)).to.eql(all);
  });

  it("LOOKUP-13 can lock a message and leave it visible", () => {
    const { queue, reader } = filled(["a"], { transactional: true });
    const transaction = begin();
    expect(reader.ReceiveByLookupIdAllowPeek(ids(queue)[0], transaction).Label).to.equal("a");
    expect([labels(queue), reader.Receive(NOW)]).to.eql([["a"], null]);
    transaction.Commit();
    expect(labels(queue)).to.eql([]);
  });
});
