import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import { usePrograms } from "../support/programs.js";
import {
  begin,
  contents,
  create,
  filled,
  labels,
  message,
  open,
  PEEK,
  RECEIVE,
  raises,
  rejects,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const TX = { transactional: true };
const POISON = "DIRECT=OS:.\\private$\\q;poison";
const reasonOf = (promise) =>
  promise.then(
    () => "resolved",
    (error) => error,
  );

describe("asynchronous calls", () => {
  useFreshHome();

  it("sends many at once in the order of the calls, with one reused object", async () => {
    const { queue, reader } = filled([]);
    const writer = open(queue, SEND);
    const sent = message({ Delivery: 1 });
    const expected = Array.from({ length: 300 }, (_, index) => String(index));
    await Promise.all(expected.map((Label) => Object.assign(sent, { Label }).SendAsync(writer)));
    expect((await reader.PeekAsync()).Label).to.equal("0");
    const received = await Promise.all(expected.map(() => reader.ReceiveAsync()));
    expect(received.map((each) => each.Label)).to.eql(expected);
  });

  it("follows the same rules as the blocking calls", async () => {
    const admin = create("admin");
    const { queue, reader } = filled([], { ...TX, Journal: 1 });
    const writer = open(queue, SEND);
    await message({ Label: "a", Ack: 2, AdminQueueInfo: admin }).SendAsync(writer, mq.MQ_SINGLE_MESSAGE);
    const transaction = begin();
    await message(`after ${(await reader.ReceiveAsync(transaction)).Label}`).SendAsync({
      DestinationQueue: writer,
      Transaction: transaction,
    });
    expect(await reader.PeekAsync({ ReceiveTimeout: 10 })).to.equal(null);
    await transaction.CommitAsync();
    await reader.ReceiveAsync();
    expect([labels(`${queue.FormatName};JOURNAL`), labels(admin)]).to.eql([["a", "after a"], ["a"]]);
    await rejects(transaction.CommitAsync(), "TRANSACTION_SEQUENCE");
    await rejects(writer.ReceiveAsync(), "ACCESS_DENIED");
    await rejects(message({ Body: Buffer.alloc(5e6) }).SendAsync(writer), "INSUFFICIENT_RESOURCES");
  });

  it("does nothing once the signal has aborted", async () => {
    const { queue, reader } = filled(["a"], TX);
    const Signal = AbortSignal.abort("stop");
    const transaction = begin();
    send(queue, "b", transaction);
    const calls = [
      reader.ReceiveAsync({ Signal }),
      reader.PeekAsync({ signal: Signal }),
      transaction.CommitAsync(Signal),
      message().SendAsync(open(queue, SEND), 3, Signal),
    ];
    expect(await Promise.all(calls.map(reasonOf))).to.eql(Array(4).fill("stop"));
    transaction.Commit();
    expect(labels(queue)).to.eql(["a", "b"]);
  });

  it("loses no message when a cancel races an arrival", async () => {
    const { queue, reader } = filled([], { Journal: 1 });
    const writer = open(queue, SEND);
    let received = 0;
    for (let round = 0; round < 100; round++) {
      const control = new AbortController();
      const pending = reasonOf(reader.ReceiveAsync({ Signal: control.signal }));
      await sleep(round % 2);
      message({ Delivery: 1 }).Send(writer);
      for (let turn = 0; turn < round % 10; turn++) await (turn < 7 ? null : new Promise(setImmediate));
      control.abort();
      if ((await pending) === "resolved") received++;
    }
    expect(received).to.be.within(1, 99);
    expect(received + labels(queue).length).to.equal(100);
  });

  it("leaves the message when the transaction of a pending receive has ended", async () => {
    const { queue, reader } = filled([], TX);
    const transaction = begin();
    const pending = reader.ReceiveAsync(transaction);
    await sleep(20);
    transaction.Abort();
    send(queue, "a", 3);
    await rejects(pending, "TRANSACTION_SEQUENCE");
    expect(labels(queue)).to.eql(["a"]);
  });

  it("iterates without reading ahead, until a break, a time-out or Close", async () => {
    const { queue, reader } = filled(["a", "b", "c"]);
    const seen = [];
    for await (const each of reader) if (seen.push(each.Label) === 1) break;
    expect(labels(queue)).to.eql(["b", "c"]);
    for await (const each of reader.Messages({ ReceiveTimeout: 10 })) seen.push(each.Label);
    setTimeout(() => send(queue, "d"), 10);
    for await (const each of reader) {
      seen.push(each.Label);
      setTimeout(() => reader.Close(), 10);
    }
    expect(seen.join("")).to.equal("abcd");
  });

  it("lets timers run during a loop of calls that never have to wait", async () => {
    const { queue, reader } = filled([]);
    const writer = open(queue, SEND);
    for (const call of [() => message().SendAsync(writer), () => reader.PeekAsync()]) {
      let timerRan = false;
      setTimeout(() => {
        timerRan = true;
      }, 1);
      for (const end = Date.now() + 10_000; !timerRan && Date.now() < end; ) await call();
      expect(timerRan).to.equal(true);
    }
  });
});

describe("poison messages", () => {
  useFreshHome();
  const programs = usePrograms();

  it("FMT-12 moves a message to a subqueue and back, as it is", () => {
    const { queue, reader } = filled(["a", "b"], { Journal: 1 });
    const { Id, LookupId } = reader.Peek();
    expect([reader.MoveByLookupId(LookupId, "Poison"), reader.MoveByLookupId(LookupId, "poison")]).to.eql([
      true,
      false,
    ]);
    expect([labels(queue), labels(POISON), labels(`${queue.FormatName};JOURNAL`)]).to.eql([["b"], ["a"], []]);
    const subqueue = open("DIRECT=TCP:127.0.0.1\\private$\\q;POISON", RECEIVE);
    subqueue.MoveByLookupId({ LookupId: subqueue.Peek().LookupId, Subqueue: "" });
    expect([labels(queue), contents(queue)[1].Id]).to.eql([["b", "a"], Id]);
    raises(() => open(`${POISON}${"x".repeat(27)}`, PEEK), "ILLEGAL_FORMATNAME", "32");
    for (const bad of ["journal", "a;b"])
      raises(() => reader.MoveByLookupId(reader.Peek().LookupId, bad), "ILLEGAL_FORMATNAME");
    expect(labels(queue)).to.have.length(2);
  });

  it("FMT-20 has a subqueue share its parent's quota, journal and fate", () => {
    const large = { Label: "a", Body: Buffer.alloc(500) };
    const { queue, reader } = filled([large], { Quota: 1, Journal: 1 });
    const subqueue = open(POISON, RECEIVE);
    reader.MoveByLookupId(reader.Peek().LookupId, "poison");
    raises(() => send(queue, large), "INSUFFICIENT_RESOURCES");
    subqueue.Receive();
    expect(labels(`${queue.FormatName};JOURNAL`)).to.eql(["a"]);
    for (const name of [`${POISON};deeper`, `${queue.FormatName};JOURNAL;sub`, `${SYSTEM};DEADLETTER;sub`])
      raises(() => open(name, PEEK), "ILLEGAL_FORMATNAME");
    raises(() => create(".\\private$\\q;other"), "ILLEGAL_QUEUE_PATHNAME");
    send(queue, "b");
    reader.MoveByLookupId(reader.Peek().LookupId, "poison");
    queue.Delete();
    raises(() => subqueue.Peek(), "QUEUE_DELETED");
    expect(new mq.MSMQApplication().BytesInAllQueues).to.equal(0);
  });

  it("moves within a transaction, or not at all", () => {
    const { queue, reader } = filled(["a", "b"], TX);
    for (const end of ["Abort", "Commit"]) {
      expect([labels(queue), labels(POISON)]).to.eql([["a", "b"], []]);
      const transaction = begin();
      reader.MoveByLookupId(reader.Receive(transaction).LookupId, "poison", transaction);
      reader.MoveByLookupId(reader.Peek().LookupId, "other", transaction);
      transaction[end]();
    }
    expect([labels(queue), labels(POISON), labels("DIRECT=OS:.\\private$\\q;other")]).to.eql([[], ["a"], ["b"]]);
  });

  it("counts aborts and readers' deaths, for good", async () => {
    const { queue, reader } = filled(["a"], TX);
    const transaction = begin();
    expect(reader.Receive(transaction).AbortCount).to.equal(0);
    transaction.Abort();
    await programs.process(({ open, begin }) => {
      open(".\\private$\\q", 1).Receive(begin());
      process.kill(process.pid, "SIGKILL");
    }).exited;
    expect(reader.Peek({ ReceiveTimeout: 20_000 }).AbortCount).to.equal(2);
    mq.shutdown();
    expect(contents(queue)[0].AbortCount).to.equal(2);
  });

  it("has consume retry with back-off, undo a failed try's sends, and move poison aside", async () => {
    const { reader } = filled(["flaky", "poison", "last"], TX);
    const done = create("done", TX);
    const [tries, errors] = [[], []];
    const control = new AbortController();
    const start = Date.now();
    const handler = async (each) => {
      tries.push(`${each.Label}${each.AbortCount}`);
      await sleep(1);
      send(done, each.Label);
      if (each.Label === "poison" || tries.length === 1) throw new Error(each.Label);
      if (each.Label === "last") control.abort();
    };
    await mq.consume(reader, handler, {
      maxAttempts: 3,
      backOffMs: 40,
      signal: control.signal,
      onError: (error) => errors.push(error.message),
    });
    expect(tries).to.eql(["flaky0", "flaky1", "poison0", "poison1", "poison2", "last0"]);
    expect([labels(done), labels(POISON), errors.length]).to.eql([["flaky", "last"], ["poison"], 4]);
    expect(Date.now() - start).to.be.at.least(40 + 40 + 80);
  });

  it("has consume stop at Close or in a back-off, and keep the message", async () => {
    const { queue, reader } = filled([], TX);
    const idle = mq.consume(reader, () => {});
    await sleep(20);
    reader.Close();
    await idle;
    send(queue, "a", 3);
    const control = new AbortController();
    const onError = () => setTimeout(() => control.abort(), 10);
    await mq.consume(open(queue, RECEIVE), () => JSON.parse("{"), {
      backOffMs: 60_000,
      signal: control.signal,
      onError,
    });
    expect(labels(queue)).to.eql(["a"]);
    await rejects(
      mq.consume(open(create("plain"), RECEIVE), () => {}),
      "TRANSACTION_USAGE",
    );
  });
});
