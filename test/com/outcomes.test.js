import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import { usePrograms } from "../support/programs.js";
import {
  begin,
  classes,
  contents,
  create,
  filled,
  info,
  labels,
  message,
  open,
  RECEIVE,
  REMOTE,
  raises,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const TX = { transactional: true };
const [DEADLETTER, DEADXACT, JOURNAL, REFUSED] = ["DEADLETTER", "DEADXACT", "JOURNAL", "REFUSED"].map(
  (each) => `${SYSTEM};${each}`,
);
const FOUR_DAYS = 345_600;
const nextIn = (queue) => open(queue, RECEIVE).Receive({ ReceiveTimeout: 20_000 });

describe("timers", () => {
  useFreshHome();

  it("TIME-1 TIME-5 expires a waiting message on time, with only a blocked reader present", () => {
    const [queue, admin] = [create(), create("admin")];
    const start = Date.now();
    send(queue, { Label: "short", MaxTimeToReceive: 1, Ack: 8, AdminQueueInfo: admin, Journal: 1 });
    send(queue, "unlimited");
    expect(nextIn(admin).MsgClass).to.equal(mq.MQMSG_CLASS_NACK_RECEIVE_TIMEOUT);
    expect(Date.now() - start).to.be.at.least(1000);
    expect([labels(queue), labels(DEADLETTER)]).to.eql([["unlimited"], ["short"]]);
  });

  it("never hands out an expired message, by any method", () => {
    const { queue, reader } = filled([]);
    for (const method of ["Receive", "Peek", "ReceiveCurrent", "PeekCurrent"]) {
      send(queue, { MaxTimeToReceive: 0 });
      expect(reader[method]({ ReceiveTimeout: 0 })).to.equal(null);
    }
    send(queue, "alive");
    send(queue, { MaxTimeToReceive: 0 });
    expect(reader.ReceiveLastByLookupId().Label).to.equal("alive");
    expect(classes(REFUSED)).to.eql(Array(5).fill(mq.MQMSG_CLASS_NACK_RECEIVE_TIMEOUT));
  });

  it("TIME-2 caps the time to reach the queue at four days", () => {
    for (const MaxTimeToReachQueue of [-1, -2, FOUR_DAYS * 2]) send(REMOTE, { MaxTimeToReachQueue });
    const left = contents(REMOTE, 160).map((each) => each.MaxTimeToReachQueue);
    expect(left.filter((each) => each > FOUR_DAYS - 60 && each <= FOUR_DAYS)).to.have.length(3);
  });

  it("TIME-3 TIME-5 expires a message in transit by whichever timer is shorter", () => {
    const admin = create("admin");
    for (const timer of ["MaxTimeToReceive", "MaxTimeToReachQueue"])
      send(REMOTE, { [timer]: 1, Ack: 4, AdminQueueInfo: admin, Journal: 1 });
    const expired = [mq.MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT, mq.MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT];
    expect([nextIn(admin).MsgClass, nextIn(admin).MsgClass]).to.eql(expired);
    expect([labels(REMOTE, 160), classes(DEADLETTER)]).to.eql([[], expired]);
  });

  it("TIME-4 TIME-6 always reaches a local queue, and tells the time that is left", async () => {
    const queue = create();
    send(queue, { MaxTimeToReachQueue: 0, MaxTimeToReceive: 100 });
    await sleep(1050);
    const [read] = contents(queue);
    expect(read.MaxTimeToReachQueue).to.equal(0);
    expect(read.MaxTimeToReceive).to.be.within(40, 99);
  });

  it("TIME-7 spares a locked message until it is aborted, and its copies for good", async () => {
    const { queue, reader } = filled([], { ...TX, Journal: 1 });
    const [committed, aborted] = [begin(), begin()];
    for (const [Label, transaction] of Object.entries({ committed, aborted })) {
      send(queue, { Label, MaxTimeToReceive: 2, Journal: 1 }, 3);
      reader.Receive(transaction);
    }
    await sleep(2300);
    expect(labels(DEADXACT)).to.eql([]);
    committed.Commit();
    aborted.Abort();
    expect([labels(queue), labels(DEADXACT), labels(`${queue.FormatName};JOURNAL`)]).to.eql([
      [],
      ["aborted"],
      ["committed"],
    ]);
  });
});

describe("acknowledgments", () => {
  useFreshHome();
  const programs = usePrograms();

  it("ACK-1 ACK-6 sends what each bit asks for, and nothing for a peek", () => {
    const [queue, transactional, admin] = [create(), create("tx", TX), create("admin")];
    const [reader, adminReader] = [open(queue, RECEIVE), open(admin, RECEIVE)];
    for (let Ack = 0; Ack < 16; Ack++) {
      const asking = { Ack, AdminQueueInfo: admin };
      send(queue, asking);
      reader.Peek();
      reader.Receive();
      send(transactional, asking);
      send(REMOTE, asking);
      open(REMOTE, 129).Purge();
      send(queue, asking);
      reader.Purge();
      const expected = [
        [1, "ACK_REACH_QUEUE"],
        [2, "ACK_RECEIVE"],
        [4, "NACK_NOT_TRANSACTIONAL_MSG"],
        [4, "NACK_PURGED"],
        [1, "ACK_REACH_QUEUE"],
        [8, "NACK_Q_PURGED"],
      ];
      expect(classes(admin)).to.eql(
        expected.filter(([bit]) => Ack & bit).map(([, name]) => mq.MQMSGCLASS[`MQMSG_CLASS_${name}`]),
      );
      adminReader.Purge();
    }
  });

  it("ACK-2 goes to one plain queue, here or elsewhere, and never holds up the message", () => {
    const queue = create();
    for (const AdminQueueInfo of [info(REMOTE), create("tx", TX), info("DIRECT=OS:.\\private$\\none")])
      send(queue, { Ack: 1, AdminQueueInfo });
    expect([labels(queue).length, labels(".\\private$\\tx")]).to.eql([3, []]);
    expect(contents(REMOTE, 160).map((each) => each.MsgClass)).to.eql([mq.MQMSG_CLASS_ACK_REACH_QUEUE]);
    expect(classes(REFUSED)).to.eql([mq.MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG, mq.MQMSG_CLASS_NACK_BAD_DST_Q]);
    raises(
      () => send(queue, { Ack: 1, AdminQueueInfo: info(`${REMOTE},${REMOTE}`) }),
      "UNSUPPORTED_FORMATNAME_OPERATION",
    );
  });

  it("follows an administration queue that is deleted and created again", () => {
    const [queue, admin] = [create(), create("admin")];
    const asking = { Ack: 1, AdminQueueInfo: info("DIRECT=OS:.\\private$\\admin") };
    send(queue, asking);
    admin.Delete();
    admin.Create();
    send(queue, asking);
    expect([classes(admin), classes(REFUSED)]).to.eql([[mq.MQMSG_CLASS_ACK_REACH_QUEUE], []]);
  });

  it("ACK-3 needs an administration queue", () => {
    raises(() => send(create(), { Ack: 1 }), "INSUFFICIENT_PROPERTIES", "AdminQueueInfo");
  });

  it("ACK-4 ACK-5 copies some properties, and the body only into a negative one", () => {
    const [queue, admin] = [create(), create("admin")];
    const copied = { Label: "a", AppSpecific: 4, Priority: 6, Delivery: 1, Extension: Buffer.from("x") };
    const { Id } = send(queue, {
      ...copied,
      Body: "text",
      Ack: 9,
      AdminQueueInfo: admin,
      Journal: 3,
      MaxTimeToReceive: 99,
    });
    open(queue, RECEIVE).Purge();
    const acks = contents(admin);
    expect(acks.map((each) => each.Body)).to.eql([undefined, "text"]);
    for (const ack of acks) {
      expect(ack).to.deep.include({
        ...copied,
        CorrelationId: Id,
        Ack: 0,
        Journal: 0,
        AdminQueueInfo: null,
        MaxTimeToReceive: -1,
      });
      expect(ack.ResponseQueueInfo.FormatName).to.equal(queue.FormatName);
      expect(ack.Id).to.not.eql(Id);
    }
  });

  it("ACK-7 keeps a refused message with its reason, and warns once for each queue and reason", async () => {
    create("a", TX);
    create("b", TX);
    const program = programs.process(({ send }) => {
      for (const name of "aaab") send(`.\\private$\\${name}`, { Label: name, Body: "kept" });
    });
    await program.output();
    expect(program.stderr().match(/MQOA_MESSAGE_REFUSED.*private\$\\[ab]/g)).to.have.length(2);
    expect(labels(REFUSED).join("")).to.equal("aaab");
    const [first] = contents(REFUSED);
    expect([first.Body, first.DestinationQueueInfo.PathName]).to.eql(["kept", `${COMPUTER}\\private$\\a`]);
    expect(first.RefusalReason).to.include("the queue is transactional");
  });

  it("keeps the list of refused messages bounded, dropping expired ones first and then the oldest", () => {
    const writer = open(create("tx", TX), SEND);
    const Body = Buffer.alloc(4_000_000);
    message({ Label: "first", Body }).Send(writer);
    send(create(), { Label: "expired", Body, MaxTimeToReceive: 0 });
    labels(".\\private$\\q");
    for (let i = 0; i < 15; i++) message({ Label: "later", Body }).Send(writer);
    expect(labels(REFUSED)).to.eql(["first", ...Array(15).fill("later")]);
    message({ Label: "later", Body }).Send(writer);
    expect(labels(REFUSED)).to.eql(Array(16).fill("later"));
  });

  it("ACK-8 ACK-9 reports the first check that fails, whatever its class", () => {
    const admin = create("admin");
    const strict = { Authenticate: 1, PrivLevel: 2, Quota: 0 };
    const queues = [
      create("a", { ...strict, ...TX }),
      create("b", strict),
      create("c", { ...strict, Authenticate: 0 }),
      create("d", { Quota: 0 }),
    ];
    const gone = create("gone");
    const writer = open([gone, ...queues].map((each) => each.FormatName).join(), SEND);
    gone.Delete();
    message({ Ack: 4, AdminQueueInfo: admin }).Send(writer);
    const expected = ["BAD_DST_Q", "NOT_TRANSACTIONAL_MSG", "BAD_SIGNATURE", "BAD_ENCRYPTION", "Q_EXCEED_QUOTA"];
    expect(classes(admin)).to.eql(expected.map((name) => mq.MQMSGCLASS[`MQMSG_CLASS_NACK_${name}`]));
  });
});

describe("journals and dead letters", () => {
  useFreshHome();

  it("JRN-1 copies only what is received", () => {
    const { queue, reader } = filled(["received", "purged"], { Journal: 1 });
    const journal = `${queue.FormatName};JOURNAL`;
    send(queue, { MaxTimeToReceive: 0, Priority: 7 });
    reader.Peek();
    expect(labels(journal)).to.eql([]);
    reader.Receive({ WantBody: false });
    reader.Purge();
    expect([nextIn(journal).Label, labels(journal)]).to.eql(["received", []]);
  });

  it("starts and stops journalling on a handle that is already open", () => {
    const { queue, reader } = filled(["a", "b", "c"]);
    for (const Journal of [0, 1, 0]) {
      Object.assign(queue, { Journal }).Update();
      reader.Receive();
    }
    expect(labels(`${queue.FormatName};JOURNAL`)).to.eql(["b"]);
  });

  it("JRN-2 JRN-3 makes one source copy, when the message leaves the computer's queues", () => {
    const queues = [create("plain"), create("journalling", { Journal: 1 })];
    for (const queue of [...queues, REMOTE]) send(queue, { Label: queue.PathName ?? "", Journal: mq.MQMSG_JOURNAL });
    expect(labels(JOURNAL)).to.eql([]);
    for (const queue of queues) nextIn(queue);
    expect([labels(JOURNAL), labels(`${queues[1].FormatName};JOURNAL`)]).to.eql(queues.map((each) => [each.PathName]));
  });

  it("JRN-4 dead-letters only on request, by the kind of message", () => {
    const [plain, transactional] = [create(), create("tx", TX)];
    send(transactional, { Label: "plain", Journal: 1 });
    send(plain, { Label: "transactional", Journal: 1 }, 3);
    send(transactional, "did not ask");
    expect([DEADLETTER, DEADXACT, REFUSED].map((each) => labels(each))).to.eql([
      ["plain"],
      ["transactional"],
      ["did not ask"],
    ]);
  });

  it("JRN-5 dead-letters after a purge or a deletion only if the message is transactional", () => {
    for (const transactional of [false, true]) {
      const { queue, reader } = filled([{ Journal: 1 }], { transactional });
      reader.Purge();
      send(queue, { Journal: 1 }, transactional ? 3 : 0);
      queue.Delete();
    }
    expect([classes(DEADLETTER), classes(REFUSED)]).to.eql([[], []]);
    expect(classes(DEADXACT)).to.eql([mq.MQMSG_CLASS_NACK_Q_PURGED, mq.MQMSG_CLASS_NACK_Q_DELETED]);
  });

  it("JRN-6 keeps the properties in a copy, and the arrival time only in the queue's journal", async () => {
    const [journalling, plain] = [create("journalling", { Journal: 1 }), create("plain")];
    for (const queue of [journalling, plain]) send(queue, { Label: "a", Body: 5, Priority: 6, Journal: 2 });
    await sleep(1050);
    const originals = [nextIn(journalling), nextIn(plain)];
    const copies = [nextIn(`${journalling.FormatName};JOURNAL`), nextIn(JOURNAL)];
    for (const [index, { Id, SentTime, LookupId }] of originals.entries()) {
      expect(copies[index])
        .to.deep.include({ Id, SentTime, Label: "a", Body: 5, Priority: 6, MsgClass: 0 })
        .and.not.include({ LookupId });
    }
    expect(copies[0].ArrivedTime).to.eql(originals[0].ArrivedTime);
    expect(copies[1].ArrivedTime).to.be.above(originals[1].ArrivedTime);
  });

  it("JRN-7 drops a copy that is over the journal's quota, even within a transaction", () => {
    const { queue, reader } = filled(
      [..."abc"].map((Label) => ({ Label, Body: Buffer.alloc(300) })),
      { ...TX, Journal: 1, JournalQuota: 1 },
    );
    mq.withTransaction(() => [1, 2, 3].map(() => reader.Receive()));
    expect([labels(queue), labels(`${queue.FormatName};JOURNAL`)]).to.eql([[], ["a", "b"]]);
  });
});

describe("quotas", () => {
  useFreshHome();

  it("QUOTA-1 QUOTA-3 counts kilobytes of 1024 with the properties, and makes a local Send fail", () => {
    const { queue, reader } = filled([""], { Quota: 1 });
    const headSize = new mq.MSMQApplication().BytesInAllQueues;
    reader.Purge();
    const failing = message({ Body: Buffer.alloc(1024 - headSize + 3) });
    raises(
      () => failing.Send(open(queue, SEND)),
      "INSUFFICIENT_RESOURCES",
      "3 bytes over the queue's Quota of 1 KB",
      queue.FormatName,
    );
    expect([failing.MsgClass, failing.Id]).to.eql([-1, Buffer.alloc(20)]);
    send(queue, { Body: Buffer.alloc(1024 - headSize) });
    expect(labels(queue)).to.have.length(1);
  });

  it("QUOTA-2 rejects a copy over the quota, and evicts nothing", () => {
    const [small, roomy] = [create("small", { Quota: 1 }), create("roomy")];
    for (const Label of ["a", "b"])
      send(`${small.FormatName},${roomy.FormatName}`, { Label, Body: Buffer.alloc(500), Journal: 1 });
    expect([labels(small), labels(roomy), classes(DEADLETTER)]).to.eql([
      ["a"],
      ["a", "b"],
      [mq.MQMSG_CLASS_NACK_Q_EXCEED_QUOTA],
    ]);
  });

  it("QUOTA-4 has a quota for the whole computer", () => {
    process.env.MQOA_QUOTA = "2";
    const [first, second] = [create("first"), create("second")];
    const large = { Body: Buffer.alloc(1200) };
    send(first, large);
    for (const queue of [second, REMOTE]) raises(() => send(queue, large), "INSUFFICIENT_RESOURCES", "MQOA_QUOTA");
    nextIn(first);
    send(second, large);
    expect(labels(second)).to.have.length(1);
  });

  it("QUOTA-5 limits a whole message to 4 MB", () => {
    const queue = create();
    const limit = 4 * 1024 * 1024;
    for (const large of [
      { Body: Buffer.alloc(limit) },
      { Body: "x".repeat(limit / 2) },
      { Extension: Buffer.alloc(limit) },
    ]) {
      raises(() => send(queue, large), "INSUFFICIENT_RESOURCES", "over the size limit of 4194304");
    }
    const Body = Buffer.alloc(limit - 1024, 7);
    send(queue, { Body });
    expect(nextIn(queue).Body.equals(Body)).to.equal(true);
  });
});
