import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import { create, filled, labels, open, PEEK, REMOTE, raises, SEND, SYSTEM, send } from "../support/queues.js";

function managing(named, Management = mq.MSMQManagement) {
  const management = new Management();
  management.Init(named);
  return management;
}

describe("management", () => {
  useFreshHome();

  it("MGMT-1 needs Init, with exactly one name", () => {
    const { queue } = filled(["a"]);
    const management = new mq.MSMQManagement();
    for (const name of ["MessageCount", "Machine", "ForeignStatus", "State"])
      raises(() => management[name], "UNINITIALIZED_OBJECT");
    raises(() => management.Init(), "INVALID_PARAMETER");
    raises(() => management.Init(null, queue.PathName, queue.FormatName), "INVALID_PARAMETER");
    management.Init(undefined, queue.PathName);
    expect(management).to.include({ Machine: COMPUTER, FormatName: queue.FormatName });
  });

  it("MGMT-2 knows only active queues", () => {
    const queue = create();
    for (const Pathname of [queue.PathName, ".\\private$\\missing"])
      raises(() => managing({ Pathname }), "QUEUE_NOT_ACTIVE");
    raises(() => managing({ FormatName: REMOTE }), "QUEUE_NOT_ACTIVE");
    const writer = open(queue, SEND);
    const management = managing({ Machine: "localhost", Pathname: queue.PathName });
    writer.Close();
    expect(management.MessageCount).to.equal(0);
  });

  it("MGMT-3 reads a local queue live", () => {
    const { queue, reader } = filled([{ Body: Buffer.alloc(1000) }, "b"], { Journal: 1 });
    const management = managing({ FormatName: "DIRECT=OS:.\\private$\\q" }, mq.MSMQQueueManagement);
    const { BytesInQueue } = management;
    expect(management).to.include({
      IsLocal: true,
      MessageCount: 2,
      JournalMessageCount: 0,
      QueueType: mq.MQ_TYPE_PRIVATE,
    });
    reader.Receive();
    send(queue, { MaxTimeToReceive: 0 });
    expect(management).to.include({
      MessageCount: 1,
      JournalMessageCount: 1,
      BytesInJournal: BytesInQueue - management.BytesInQueue,
    });
    expect(management.BytesInJournal).to.be.above(1000);
    expect(managing({ FormatName: `${queue.FormatName};JOURNAL` }).MessageCount).to.equal(1);
    expect(managing({ FormatName: `${SYSTEM};REFUSED` })).to.include({
      MessageCount: 1,
      QueueType: mq.MQ_TYPE_MACHINE,
    });
    raises(() => management.Pause(), "UNSUPPORTED_OPERATION", "outgoing");
  });

  it("MGMT-4 has zero mean yes", () => {
    send(create(".\\tx", { transactional: true }), "", 3);
    send(create(), "");
    send(REMOTE, "");
    expect(managing({ Pathname: ".\\tx" })).to.include({
      TransactionalStatus: 0,
      ForeignStatus: 1,
      QueueType: mq.MQ_TYPE_PUBLIC,
    });
    expect(
      [{ Pathname: ".\\private$\\q" }, { FormatName: REMOTE }].map((each) => managing(each).TransactionalStatus),
    ).to.eql([1, 2]);
  });

  it("MGMT-5 pauses an outgoing queue for good, while sends pile up", () => {
    send(REMOTE, "a");
    managing({ FormatName: REMOTE }, mq.MSMQOutgoingQueueManagement).Pause();
    mq.shutdown();
    send(REMOTE, "b");
    const management = managing({ FormatName: REMOTE });
    expect(management).to.deep.include({
      IsLocal: false,
      State: mq.MQ_QUEUE_STATE_ONHOLD,
      MessageCount: 2,
      NextHops: [],
    });
    management.Resume();
    management.EodResend();
    expect(management.State).to.equal(mq.MQ_QUEUE_STATE_NONACTIVE);
    raises(() => management.BytesInJournal, "UNSUPPORTED_OPERATION");
  });

  it("MGMT-6 MGMT-7 gives exactly-once information as collections", () => {
    send(REMOTE, "a", 3);
    const sending = managing({ FormatName: REMOTE }).EodGetSendInfo();
    const counters = [
      "LastAckCount",
      "LastAckTime",
      "NoAckCount",
      "NoReadCount",
      "ResendCount",
      "ResendInterval",
      "ResendTime",
    ];
    expect([...sending]).to.eql(
      [...counters, "FirstNonAck", "LastAck", "LastNonAck", "NextSeq"].map((key) => `Eod${key}`),
    );
    expect([sending.Count, [...sending.Item("eodnextseq")._NewEnum()]]).to.eql([11, ["SeqID", "SeqNo", "PrevNo"]]);
    raises(() => sending.Item("Other"), "INVALID_PARAMETER", "EodLastAck");
    expect(managing({ Pathname: filled(["a"]).queue.PathName }).EodGetReceiveInfo()).to.eql([]);
  });

  it("MGMT-8 lists active queues by format name and private ones by path", () => {
    const [holding, opened] = [create(".\\holding"), create("Opened")];
    create("idle");
    send(holding, "");
    send(REMOTE, "");
    open(opened, PEEK);
    const application = new mq.MSMQApplication();
    expect(application.ActiveQueues).to.have.members([holding.FormatName, opened.FormatName, REMOTE]);
    expect(application.PrivateQueues).to.eql([`${COMPUTER}\\private$\\idle`, `${COMPUTER}\\private$\\opened`]);
    expect(application.BytesInAllQueues).to.equal(
      managing({ Pathname: ".\\holding" }).BytesInQueue + managing({ FormatName: REMOTE }).BytesInQueue,
    );
  });

  it("MGMT-9 disconnects and tidies, while local traffic carries on", () => {
    const application = new mq.MSMQApplication();
    const queue = create();
    application.Disconnect();
    send(queue, "a");
    send(REMOTE, "b");
    application.Tidy();
    expect([application.IsConnected, labels(queue), managing({ FormatName: REMOTE }).State]).to.eql([
      false,
      ["a"],
      mq.MQ_QUEUE_STATE_DISCONNECTED,
    ]);
    application.Connect();
    expect(application.IsConnected).to.equal(true);
  });

  it("MGMT-10 is about this computer until Machine is set", () => {
    const application = new mq.MSMQApplication();
    expect(application).to.include({ Machine: COMPUTER, IsDsEnabled: true, MSMQVersionMajor: 4, MSMQVersionMinor: 1 });
    raises(() => application.MachineIdOfMachineName("unknown"), "MACHINE_NOT_FOUND");
    raises(() => application.MachineNameOfMachineId("0a1b2c3d-0000-4000-8000-00000000abcd"), "MACHINE_NOT_FOUND");
    application.Machine = COMPUTER;
    for (const name of ["IsDsEnabled", "MSMQVersionMajor", "MSMQVersionMinor", "MSMQVersionBuild"])
      raises(() => application[name], "INVALID_PARAMETER");
    expect(application.PrivateQueues).to.eql([]);
  });

  it("keeps the computer's name and GUID, until the setting renames it", () => {
    const guid = new mq.MSMQApplication().MachineIdOfMachineName(".");
    create(".\\q");
    delete process.env.MQOA_COMPUTER_NAME;
    expect(new mq.MSMQApplication().Machine).to.equal(COMPUTER);
    process.env.MQOA_COMPUTER_NAME = "Renamed";
    expect(new mq.MSMQApplication().MachineNameOfMachineId(guid)).to.equal("renamed");
    expect(new mq.MSMQQuery().LookupQueue().Next().PathName).to.equal("renamed\\q");
  });
});
