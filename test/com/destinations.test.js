import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { useFreshHome } from "../support/home.js";
import {
  begin,
  contents,
  create,
  info,
  labels,
  message,
  open,
  REMOTE,
  raises,
  SEND,
  SYSTEM,
  send,
} from "../support/queues.js";

const ADDRESS = "234.1.1.1:8001";
const GROUP = `MULTICAST=${ADDRESS}`;
const destination = (properties) => Object.assign(new mq.MSMQDestination(), properties);

describe("several destinations", () => {
  useFreshHome();

  it("FMT-11 FMT-19 gives each queue a copy with one Id, whatever another refuses", () => {
    const [first, refusing, second] = [create("first"), create("tx", { transactional: true }), create(".\\second")];
    const FormatName = [first.FormatName, refusing.FormatName, second.FormatName, REMOTE].join();
    const sent = message("a");
    sent.Send(destination({ FormatName }));
    const copies = [...contents(first), ...contents(second), ...contents(REMOTE, 160)];
    expect(copies.map((each) => each.DestinationQueueInfo.FormatName)).to.eql([
      first.FormatName,
      second.FormatName,
      REMOTE,
    ]);
    for (const copy of copies) expect([copy.Id, copy.Destination.FormatName]).to.eql([sent.Id, FormatName]);
    expect(labels(refusing)).to.eql([]);
  });

  it("FMT-9 FMT-17 expands nested and circular lists, and drops repeats but not other names", () => {
    const [a, b] = [create("a"), create("b")];
    const inner = mq.createDistributionList("inner", [".\\private$\\a", b.FormatName]);
    const outer = mq.createDistributionList("outer", [inner.FormatName, a.FormatName.toUpperCase()]);
    mq.updateDistributionList("INNER", { add: [outer.FormatName] });
    send(`${outer.FormatName}@example.invalid,DIRECT=OS:.\\private$\\b,direct=os:.\\PRIVATE$\\B`, "x");
    expect([labels(a), labels(b)]).to.eql([["x"], ["x", "x"]]);
    b.Delete();
    raises(() => open(outer.FormatName, SEND), "QUEUE_NOT_FOUND");
    expect(new mq.MSMQApplication().ActiveQueues).to.eql([a.FormatName]);
  });

  it("FMT-18 has no journal or dead-letter queue in a list", () => {
    const { FormatName } = create();
    for (const bad of [`${FormatName};JOURNAL`, `${SYSTEM};DEADLETTER`]) {
      raises(() => open(`${FormatName},${bad}`, SEND), "UNSUPPORTED_FORMATNAME_OPERATION");
      raises(() => mq.createDistributionList("list", [bad]), "UNSUPPORTED_FORMATNAME_OPERATION");
    }
  });

  it("creates, finds, edits and deletes lists", () => {
    const [a, b] = [create("a"), create("b")];
    const list = mq.createDistributionList("All", [a.PathName]);
    raises(() => mq.createDistributionList("all"), "QUEUE_EXISTS");
    raises(() => mq.createDistributionList("a,b"), "ILLEGAL_PROPERTY_VALUE");
    raises(() => mq.createDistributionList("x", a.PathName), "E_INVALIDARG");
    for (const name of ["all", list.FormatName, list.ADsPath]) expect(mq.getDistributionList(name)).to.eql(list);
    expect(mq.updateDistributionList("all", { add: [b.PathName], remove: [a.FormatName] }).Members).to.eql([
      b.FormatName,
    ]);
    expect(mq.updateDistributionList("all", { members: [REMOTE] }).Members).to.eql([REMOTE]);
    expect(mq.getDistributionLists().map((each) => each.Name)).to.eql(["All"]);
    mq.deleteDistributionList(list.FormatName);
    raises(() => open(list.FormatName, SEND), "QUEUE_NOT_FOUND");
    expect(mq.getDistributionLists()).to.eql([]);
  });

  it("sends to many queues in a transaction, all or none", () => {
    const queues = Array.from({ length: 100 }, (_, index) => create(`q${index}`, { transactional: true }));
    const all = destination({ FormatName: queues.map((each) => each.FormatName).join() });
    Object.assign(queues[99], { Quota: 0 }).Update();
    const transaction = begin();
    message("dropped").Send(all, transaction);
    transaction.Abort();
    message("kept").Send(all, mq.MQ_SINGLE_MESSAGE);
    expect(queues.flatMap((each) => labels(each))).to.eql(Array(99).fill("kept"));
  });

  it("OPEN-11 has MSMQDestination take one of three names, and open itself", () => {
    const [own, shared] = [create(), create(".\\q")];
    const target = destination({ PathName: own.PathName });
    expect(target).to.include({ FormatName: own.FormatName, IsOpen: false });
    message("first").Send(target);
    target.Open();
    target.ADsPath = shared.ADsPath;
    expect(target).to.include({ FormatName: shared.FormatName, PathName: "", IsOpen: true });
    message("second").Send(target);
    target.ADsPath = mq.createDistributionList("list", [own.FormatName]).ADsPath;
    message("third").Send(target);
    raises(() => Object.assign(target, { PathName: ".\\missing" }), "QUEUE_NOT_FOUND");
    target.Close();
    target.Close();
    expect([target.IsOpen, labels(own), labels(shared)]).to.eql([false, ["first", "third"], ["second"]]);
    expect(destination({ ADsPath: `LDAP://<GUID=${shared.QueueGuid.slice(1, -1)}>` }).FormatName).to.equal(
      shared.FormatName,
    );
    raises(() => destination({}).Open(), "ILLEGAL_FORMATNAME");
  });

  it("replies to a ResponseDestination of one queue or several", () => {
    const [queue, a, b] = [create(), create("a"), create("b")];
    for (const FormatName of [a.FormatName, `${a.FormatName},${b.FormatName}`])
      send(queue, { ResponseDestination: destination({ FormatName }) });
    const requests = contents(queue);
    for (const request of requests) message("reply").Send(request.ResponseDestination);
    expect([labels(a).length, labels(b).length]).to.eql([2, 1]);
    expect(requests.map((each) => each.ResponseQueueInfo?.FormatName)).to.eql([a.FormatName, undefined]);
  });
});

describe("multicast", () => {
  useFreshHome();

  it("MCAST-1 binds a queue to one address, at Create or Update", () => {
    const queue = create("q", { MulticastAddress: "234.001.1.1:08001" });
    const group = open(GROUP, SEND);
    for (const MulticastAddress of ["234.1.1.2:8001", ADDRESS, ""]) {
      message(queue.MulticastAddress).Send(group);
      Object.assign(queue, { MulticastAddress }).Update();
    }
    message("unbound").Send(group);
    expect(labels(queue)).to.eql([ADDRESS, ADDRESS]);
  });

  it("MCAST-2 refuses a bad address, or one on a transactional queue", () => {
    for (const MulticastAddress of ["10.0.0.1:1", "234.1.1.1", GROUP])
      raises(() => create("q", { MulticastAddress }), "ILLEGAL_PROPERTY_VALUE");
    raises(
      () => create("tx", { transactional: true, MulticastAddress: ADDRESS }),
      "ILLEGAL_PROPERTY_VALUE",
      "transactional",
    );
    const queue = Object.assign(create("tx", { transactional: true }), { MulticastAddress: ADDRESS });
    raises(() => queue.Update(), "ILLEGAL_PROPERTY_VALUE", "transactional");
  });

  it("MCAST-3 gives each bound queue one copy, and nothing old", () => {
    send(GROUP, "unheard");
    const bound = [create("q", { MulticastAddress: ADDRESS }), create(".\\q", { MulticastAddress: ADDRESS })];
    const otherPort = create("other", { MulticastAddress: `${ADDRESS.slice(0, -1)}` });
    create("deleted", { MulticastAddress: ADDRESS }).Delete();
    send(GROUP, "to all");
    send(bound[0], "ordinary");
    expect([...bound, otherPort, `${SYSTEM};REFUSED`].map((each) => labels(each))).to.eql([
      ["to all", "ordinary"],
      ["to all"],
      [],
      [],
    ]);
    const [copy] = contents(bound[1]);
    expect([copy.DestinationQueueInfo.FormatName, copy.Destination.FormatName]).to.eql([bound[1].FormatName, GROUP]);
  });

  it("MCAST-4 is an SRMP packet, and waits in a multicast outgoing queue", () => {
    const queue = create("q", { MulticastAddress: ADDRESS });
    send(GROUP, { Label: "<a> & b", Body: "text" });
    expect(contents(queue)[0].SoapEnvelope).to.include(`MSMQ:${GROUP}`).and.include("&lt;a");
    const management = new mq.MSMQManagement();
    management.Init({ FormatName: GROUP });
    expect(management).to.include({ QueueType: mq.MQ_TYPE_MULTICAST, MessageCount: 1, IsLocal: false });
  });

  it("MCAST-5 signs with the XML signature, and carries no sender id", () => {
    const queue = create("q", { MulticastAddress: ADDRESS, Authenticate: 1 });
    send(GROUP, "unsigned");
    send(GROUP, { Label: "signed", Body: "text", AuthLevel: 1 });
    expect(contents(queue).map((each) => [each.Label, each.ReceivedAuthenticationLevel, each.SenderId.length])).to.eql([
      ["signed", 9, 0],
    ]);
  });

  it("MCAST-6 MCAST-7 refuses encryption of either kind, and transactions", () => {
    const queue = create("q", { MulticastAddress: ADDRESS });
    const own = {
      PrivLevel: 3,
      DestinationSymmetricKey: Buffer.alloc(8),
      ConnectorTypeGuid: "{0A1B2C3D-0000-4000-8000-00000000ABCD}",
    };
    for (const name of [GROUP, `${queue.FormatName},${GROUP}`]) {
      for (const each of [{ PrivLevel: 1 }, own]) raises(() => send(name, each), "UNSUPPORTED_FORMATNAME_OPERATION");
      raises(() => send(name, "", mq.MQ_SINGLE_MESSAGE), "INVALID_PARAMETER");
    }
    expect(labels(queue)).to.eql([]);
  });

  it("MCAST-8 can be a response destination or a list's element, but not the administration queue", () => {
    const [listener, queue] = [create("listener", { MulticastAddress: ADDRESS }), create()];
    send(`${GROUP},${queue.FormatName}`, { Label: "request", ResponseDestination: destination({ FormatName: GROUP }) });
    message("reply").Send(contents(queue)[0].ResponseDestination);
    expect(labels(listener)).to.eql(["request", "reply"]);
    raises(() => send(queue, { Ack: 1, AdminQueueInfo: info(GROUP) }), "UNSUPPORTED_FORMATNAME_OPERATION");
  });
});
