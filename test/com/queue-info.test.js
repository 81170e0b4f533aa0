import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import {
  create,
  filled,
  info,
  labels,
  message,
  open,
  PEEK,
  RECEIVE,
  REMOTE,
  raises,
  rejects,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const NULL_GUID = "{00000000-0000-0000-0000-000000000000}";
const DEFAULTS = {
  Label: "",
  ServiceTypeGuid: NULL_GUID,
  Journal: 0,
  Authenticate: 0,
  PrivLevel: 1,
  BasePriority: 0,
  Quota: -1,
  JournalQuota: -1,
  MulticastAddress: "",
};
const OTHERS = {
  Label: "orders",
  ServiceTypeGuid: "{0A1B2C3D-0000-4000-8000-00000000ABCD}",
  Journal: 1,
  Authenticate: 1,
  PrivLevel: 2,
  BasePriority: -7,
  Quota: 10,
  JournalQuota: 20,
  MulticastAddress: "234.1.1.1:8001",
};
const Q = ".\\private$\\q";

describe("MSMQQueueInfo", () => {
  useFreshHome();

  it("QINFO-1 has MSMQ's defaults, and stores nothing until asked", () => {
    expect(new mq.MSMQQueueInfo()).to.include(DEFAULTS);
    Object.assign(create(".\\q"), OTHERS);
    expect(info(".\\q")).to.include(DEFAULTS);
    create(".\\other", OTHERS);
    expect(info(".\\other")).to.include(OTHERS);
  });

  it("QINFO-2 names another queue when either name is set", () => {
    const first = create("first", { Label: "1" });
    const second = create("second", { Label: "2" });
    const queue = info(first.PathName);
    expect(queue.Label).to.equal("1");
    queue.FormatName = second.FormatName;
    expect(queue).to.include({ Label: "2", PathName: `${COMPUTER}\\private$\\second` });
    queue.PathName = ".\\private$\\none";
    expect(queue).to.include({ Label: "", FormatName: "" });
    queue.FormatName = "DIRECT=OS:.\\private$\\none";
    expect(queue.PathName).to.equal("");
  });

  it("QINFO-3 loads once and quietly, keeping what was set", () => {
    const original = create("q", { transactional: true, Label: "stored", Quota: 5 });
    const queue = info(Q, { Label: "mine" });
    expect(queue).to.include({ IsTransactional2: true, Label: "mine", Quota: 5 });
    Object.assign(original, { Quota: 6 }).Update();
    expect(queue.Quota).to.equal(5);
    expect(info(".\\missing")).to.include({ ...DEFAULTS, QueueGuid: NULL_GUID, FormatName: "" });
  });

  it("QINFO-4 has the format name after Create, Open or Refresh", () => {
    const { FormatName } = create();
    const [opened, refreshed] = [info(Q), info(Q)];
    opened.Open(SEND, 0);
    refreshed.Refresh();
    info(Q).Delete();
    expect([opened.FormatName, refreshed.FormatName]).to.eql([FormatName, FormatName]);
  });

  it("QINFO-5 needs PathName to create", () => {
    raises(() => info(`DIRECT=OS:${Q}`).Create(), "ILLEGAL_QUEUE_PATHNAME", "PathName");
    raises(() => new mq.MSMQQueueInfo().Create(), "ILLEGAL_QUEUE_PATHNAME", "PathName");
  });

  it("QINFO-6 leaves an existing queue alone", () => {
    for (const path of [Q, ".\\q"]) {
      send(create(path, { Label: "first" }), "a");
      raises(() => create(path, { Label: "second" }), "QUEUE_EXISTS");
      expect([info(path).Label, labels(path)]).to.eql(["first", ["a"]]);
    }
    raises(() => create("unknown\\q"), "MACHINE_NOT_FOUND", "unknown");
  });

  it("QINFO-7 gives a new queue its times, a journal and, if public, a GUID, all for good", () => {
    const [own, shared] = [create(), create(".\\q", { transactional: true })];
    mq.shutdown();
    expect(info(Q)).to.deep.include({ QueueGuid: NULL_GUID, CreateTime: own.CreateTime, ModifyTime: own.CreateTime });
    expect(info(".\\q")).to.include({ QueueGuid: shared.QueueGuid, IsTransactional2: true });
    expect(shared.QueueGuid).to.not.equal(NULL_GUID);
    expect(labels(`${own.FormatName};JOURNAL`)).to.eql([]);
  });

  it("QINFO-8 updates nine properties and ModifyTime", async () => {
    const queue = create(".\\q");
    const { CreateTime, QueueGuid } = queue;
    await sleep(1050);
    Object.assign(queue, OTHERS).Update();
    expect(info(".\\q")).to.deep.include({ ...OTHERS, CreateTime, QueueGuid });
    expect(info(".\\q").ModifyTime).to.be.above(CreateTime);
    expect(() => Object.assign(queue, { IsTransactional2: true })).to.throw(TypeError);
  });

  it("QINFO-9 updates only what was set on the object", () => {
    const creator = create("q", { Authenticate: 1, Label: "first" });
    info(Q, { Label: "second" }).Update();
    Object.assign(creator, { Quota: 9 }).Update();
    expect(info(Q)).to.include({ Authenticate: 1, Label: "second", Quota: 9 });
  });

  it("serves many queues with one object", () => {
    const queue = info(".\\private$\\a", { Journal: 1 });
    queue.Create();
    Object.assign(queue, { PathName: ".\\private$\\b" }).Create();
    queue.Label = "both";
    for (const name of ["a", "b"]) Object.assign(queue, { PathName: `.\\private$\\${name}` }).Update();
    for (const name of ["a", "b"]) expect(info(`.\\private$\\${name}`)).to.include({ Journal: 1, Label: "both" });
  });

  it("QINFO-10 applies changes to later sends on open handles only", () => {
    for (const path of [Q, ".\\q"]) {
      const writer = open(create(path), SEND);
      message("before").Send(writer);
      info(path, { Authenticate: 1 }).Update();
      message("unsigned").Send(writer);
      info(path, { Authenticate: 0, Quota: 0 }).Update();
      raises(() => message("over").Send(writer), "INSUFFICIENT_RESOURCES");
      info(path, { Quota: -1 }).Update();
      message("after").Send(writer);
      expect(labels(path)).to.eql(["before", "after"]);
    }
  });

  it("QINFO-11 drops unsaved changes at Refresh, and needs the queue to exist", () => {
    const queue = Object.assign(create("q", { Label: "stored" }), { Label: "unsaved" });
    queue.Refresh();
    queue.Update();
    expect(queue.Label).to.equal("stored");
    for (const method of ["Refresh", "Update", "Delete"])
      raises(() => info(".\\private$\\none")[method](), "QUEUE_NOT_FOUND");
  });

  it("QINFO-12 works by direct name here, and not on other kinds of name", () => {
    const { FormatName } = create("q", { Label: "stored" });
    const direct = info(`DIRECT=OS:${Q}`);
    direct.Refresh();
    expect(direct.Label).to.equal("stored");
    for (const name of [
      REMOTE,
      "DIRECT=HTTP://localhost/msmq/private$/q",
      "MULTICAST=234.1.1.1:1",
      `${FormatName},${FormatName}`,
    ]) {
      for (const method of ["Refresh", "Update", "Delete"])
        raises(() => info(name)[method](), "UNSUPPORTED_FORMATNAME_OPERATION");
    }
    for (const name of [`${FormatName};JOURNAL`, `${SYSTEM};DEADLETTER`]) {
      info(name).Refresh();
      for (const method of ["Update", "Delete"]) raises(() => info(name)[method](), "UNSUPPORTED_FORMATNAME_OPERATION");
    }
  });

  it("QINFO-13 deletes an open queue with its messages, and can create it again", () => {
    const admin = create("admin");
    for (const path of [Q, ".\\q"]) {
      const queue = create(path, { Label: "old", Journal: 1 });
      send(queue, "journalled");
      open(queue, RECEIVE).Receive();
      send(queue, { Ack: mq.MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE, AdminQueueInfo: admin });
      queue.Delete();
      expect(open(admin, RECEIVE).Receive({ ReceiveTimeout: 0 }).MsgClass).to.equal(mq.MQMSG_CLASS_NACK_Q_DELETED);
      expect(new mq.MSMQApplication().BytesInAllQueues).to.equal(0);
      expect(queue).to.include({ Label: "", PathName: path });
      queue.Create();
      expect(labels(queue)).to.eql([]);
    }
  });

  it("QINFO-14 has old handles and pending reads raise QUEUE_DELETED", async () => {
    const { queue, reader } = filled([]);
    const writer = open(queue, SEND);
    const pending = open(queue, RECEIVE).ReceiveAsync();
    await sleep(20);
    queue.Delete();
    queue.Create();
    send(queue, "new");
    await rejects(pending, "QUEUE_DELETED", "private$\\q");
    raises(() => reader.Peek(), "QUEUE_DELETED");
    raises(() => message().Send(writer), "QUEUE_DELETED");
    expect(labels(`${SYSTEM};REFUSED`)).to.eql([]);
  });

  it("QINFO-15 refuses bad values, and changes nothing", () => {
    const queue = create("q", { Label: "l".repeat(124) });
    for (const bad of [
      { Label: "l".repeat(125) },
      { PrivLevel: 3 },
      { PrivLevel: -1 },
      { ServiceTypeGuid: "nonsense" },
    ]) {
      raises(() => create("other", bad), "ILLEGAL_PROPERTY_VALUE", Object.keys(bad)[0], "other");
      raises(() => info(Q, { Quota: 1, ...bad }).Update(), "ILLEGAL_PROPERTY_VALUE");
    }
    expect(new mq.MSMQApplication().PrivateQueues).to.have.length(1);
    expect(info(Q)).to.include({ Quota: -1, Label: queue.Label });
  });

  it("QINFO-16 takes any non-zero Journal or Authenticate as 1", () => {
    create("q", { Journal: -1, Authenticate: 7 });
    expect(info(Q)).to.include({ Journal: 1, Authenticate: 1 });
  });

  it("QINFO-17 checks BasePriority when set, and keeps it only for a public queue", () => {
    for (const BasePriority of [-32769, 32768])
      raises(() => info(Q, { BasePriority }), "ILLEGAL_PROPERTY_VALUE", "BasePriority");
    expect([Q, ".\\q"].map((path) => create(path, { BasePriority: 5 }).BasePriority)).to.eql([0, 5]);
  });

  it("QINFO-18 has PathNameDNS and ADsPath for public queues only", () => {
    expect(create(".\\q")).to.include({
      PathNameDNS: `${COMPUTER}\\q`,
      ADsPath: `LDAP://CN=q,CN=msmq,CN=${COMPUTER},CN=Computers,DC=mqoa`,
    });
    const queue = create();
    raises(() => queue.PathNameDNS, "Q_DNS_PROPERTY_NOT_SUPPORTED");
    raises(() => queue.ADsPath, "Q_ADS_PROPERTY_NOT_SUPPORTED");
  });
});

describe("opening a queue", () => {
  useFreshHome();

  it("OPEN-1 takes five access modes", () => {
    const queue = create();
    for (const access of [0, 3, 33, 34, 128, 130, 161, -1])
      raises(() => open(queue, access), "UNSUPPORTED_ACCESS_MODE", `not ${access}`);
    send(REMOTE, "waiting");
    expect(open(REMOTE, 160).Peek().Label).to.equal("waiting");
    raises(() => open(REMOTE, 160).Receive(), "ACCESS_DENIED");
    expect(open(REMOTE, 129).Receive().Label).to.equal("waiting");
    raises(() => open(queue, 129), "UNSUPPORTED_FORMATNAME_OPERATION");
  });

  it("OPEN-2 checks the share mode", () => {
    const queue = create();
    raises(() => open(queue, SEND, 1), "UNSUPPORTED_ACCESS_MODE");
    raises(() => open(queue, RECEIVE, 2), "UNSUPPORTED_ACCESS_MODE", "ShareMode");
  });

  it("OPEN-3 needs a local queue to exist, and keeps a message for a remote one in a lasting outgoing queue", () => {
    for (const access of [SEND, PEEK, RECEIVE]) raises(() => open(`DIRECT=OS:${Q}`, access), "QUEUE_NOT_FOUND");
    send(REMOTE, { Label: "waiting", Delivery: 1 });
    mq.shutdown();
    expect(labels(REMOTE.toUpperCase(), 160)).to.eql(["waiting"]);
  });

  it("OPEN-5 keeps receivers and other exclusive handles from an exclusive receiver", () => {
    const queue = create();
    open(queue, RECEIVE, 1);
    for (const [access, share] of [
      [RECEIVE, 0],
      [RECEIVE, 1],
      [PEEK, 1],
    ])
      raises(() => open(queue, access, share), "SHARING_VIOLATION", Q);
    for (const access of [SEND, PEEK]) expect(open(queue, access).IsOpen2).to.equal(true);
    expect(open(`${queue.FormatName};JOURNAL`, RECEIVE, 1).IsOpen2).to.equal(true);
  });

  it("OPEN-6 cannot be exclusive until every receiver has closed", () => {
    const queue = create();
    const handles = [open(queue, SEND), open(queue, PEEK)];
    for (const receiver of [open(queue, RECEIVE), open(queue, RECEIVE)]) {
      raises(() => open(queue, RECEIVE, 1), "SHARING_VIOLATION");
      receiver.Close();
    }
    open(queue, RECEIVE, 1).Close();
    expect([...handles, open(queue, RECEIVE)].map((each) => each.IsOpen)).to.eql([1, 1, 1]);
  });

  it("OPEN-7 lets an exclusive peeker keep receivers out", () => {
    const queue = create();
    const peeker = open(queue, PEEK, 1);
    raises(() => open(queue, RECEIVE), "SHARING_VIOLATION");
    peeker[Symbol.dispose]();
    peeker[Symbol.dispose]();
    expect(open(queue, RECEIVE).IsOpen2).to.equal(true);
  });

  it("OPEN-8 gives each handle its own cursor, and keeps its facts after Close", () => {
    const { queue, reader } = filled(["a", "b"]);
    const other = queue.Open({ Access: PEEK, ShareMode: 0 });
    reader.PeekCurrent();
    expect([reader.PeekNext().Label, other.PeekCurrent().Label]).to.eql(["b", "a"]);
    expect(other.Handle).to.equal(other.Handle2).and.not.equal(reader.Handle);
    other.Close();
    expect(other).to.include({ Access: PEEK, ShareMode: 0, QueueInfo: queue, IsOpen: 0, IsOpen2: false, Handle: -1 });
  });

  it("OPEN-10 cancels pending reads at Close, and refuses a second Close", async () => {
    const { reader } = filled([]);
    const pending = [reader.ReceiveAsync(), reader.PeekAsync()];
    await sleep(20);
    reader.Close();
    await Promise.all(pending.map((each) => rejects(each, "OPERATION_CANCELLED")));
    raises(() => reader.Close(), "INVALID_HANDLE");
  });
});
