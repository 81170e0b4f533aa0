import { createRequire } from "node:module";
import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import { begin, contents, create, filled, labels, message, open, raises, SEND, send } from "../support/queues.js";

describe("general rules", () => {
  const home = useFreshHome();

  it("GEN-1 gives the HRESULTs from outside the type library as signed numbers", () => {
    expect(raises(() => message().Send(null), "E_INVALIDARG").number).to.equal(-2147024809);
    expect(raises(() => message().Properties, "E_NOTIMPL").number).to.equal(-2147467263);
    expect(raises(() => new mq.MSMQQueue().Peek(), "OLE_E_BLANK").number).to.equal(-2147221497);
    expect(raises(() => begin().Commit(true), "XACT_E_NOTSUPPORTED").number).to.equal(-2147168241);
  });

  it("GEN-2 has the values from outside the type library", () => {
    expect(mq).to.include({ INFINITE: -1, LONG_LIVED: -2, XACTTC_SYNC: 2, MQMSG_CLASS_NACK_RECEIVE_REJECTED: 0xc004 });
    expect(mq).to.include({ MQMSG_PRIV_LEVEL_BODY_AES: 5, MQMSG_CALG_SHA_256: 0x800c, MQMSG_CALG_AES_256: 0x6610 });
    expect(mq.MQ_ERROR_RESOLVE_ADDRESS >>> 0).to.equal(0xc00e0099);
    expect(mq.MQ_ERROR_MESSAGE_LOCKED_UNDER_TRANSACTION >>> 0).to.equal(0xc00e009c);
  });

  it("GEN-3 has the right MESSAGE_NOT_FOUND, and the SDK's spellings too", () => {
    expect(mq.MQ_ERROR_MESSAGE_NOT_FOUND >>> 0).to.equal(0xc00e0088);
    expect(mq.MQMSG_CLASS_BAD_ENCRYPTION).to.equal(0x8007).and.equal(mq.MQMSG_CLASS_NACK_BAD_ENCRYPTION);
    expect(mq.MQMSG_CLASS_BAD_SIGNATURE).to.equal(0x8006).and.equal(mq.MQMSG_CLASS_NACK_BAD_SIGNATURE);
  });

  it("GEN-4 cuts strings at a NUL, but not byte arrays", () => {
    const queue = create("q\0ignored", { Label: "a\0b" });
    send(queue, { Label: "c\0d", Body: "e\0f" });
    send(".\\private$\\q", { Body: Buffer.from([1, 0, 2]) });
    const [text, bytes] = contents(queue);
    expect([queue.Label, text.Label, text.Body, [...bytes.Body]]).to.eql(["a", "c", "e", [1, 0, 2]]);
  });

  it("GEN-5 has Integer flags and their Boolean twins", () => {
    const { queue, reader } = filled(["a"], { transactional: true });
    const read = reader.Peek();
    expect([reader.IsOpen, queue.IsTransactional, queue.IsWorldReadable]).to.eql([1, 1, 0]);
    expect([read.IsAuthenticated, read.IsFirstInTransaction, read.IsLastInTransaction]).to.eql([0, 1, 1]);
    expect([reader.IsOpen2, queue.IsTransactional2, queue.IsWorldReadable2]).to.eql([true, true, false]);
    expect([read.IsAuthenticated2, read.IsFirstInTransaction2, new mq.MSMQDestination().IsOpen]).to.eql([
      false,
      true,
      false,
    ]);
  });

  it("GEN-6 raises E_NOTIMPL where Windows does", () => {
    raises(() => new mq.MSMQQueueInfo().Security, "E_NOTIMPL");
    raises(() => new mq.MSMQDestination().IADs, "E_NOTIMPL");
    raises(() => Object.assign(new mq.MSMQDestination(), { Destinations: {} }), "E_NOTIMPL");
    raises(() => new mq.MSMQEvent().Properties, "E_NOTIMPL");
  });

  it("GEN-7 has the _v1 and _v2 members act as the plain ones", () => {
    const { queue, reader } = filled(["a", "b", "c"]);
    const peeked = [reader.Peek_v1(), reader.PeekCurrent_v1(), reader.PeekNext_v1(false, true, 0)];
    const received = [reader.ReceiveCurrent_v1(), reader.Receive_v1({ ReceiveTimeout: 0 })];
    expect([...peeked, ...received].map((each) => each.Label)).to.eql(["a", "a", "b", "b", "a"]);
    const sent = message({ ResponseQueueInfo_v1: queue, AdminQueueInfo_v2: queue });
    for (const name of ["ResponseQueueInfo", "ResponseQueueInfo_v2", "AdminQueueInfo", "AdminQueueInfo_v1"]) {
      expect(sent[name]).to.equal(queue);
    }
  });

  it("GEN-8 gives times as instants, to the second", () => {
    const start = Math.floor(Date.now() / 1000) * 1000;
    const { queue, reader } = filled(["a"]);
    const read = reader.Receive();
    for (const time of [queue.CreateTime, queue.ModifyTime, read.SentTime, read.ArrivedTime]) {
      expect(time.getTime()).to.be.within(start, Date.now());
      expect(time.getMilliseconds()).to.equal(0);
    }
  });

  it("GEN-9 spells each GUID as MSMQ does", () => {
    const guid = "0a1b2c3d-0000-4000-8000-00000000abcd";
    const queue = create(".\\public", { ServiceTypeGuid: `{${guid}}` });
    const application = new mq.MSMQApplication();
    const machine = application.MachineIdOfMachineName(COMPUTER);
    expect(queue.ServiceTypeGuid).to.equal(`{${guid.toUpperCase()}}`);
    expect(queue.QueueGuid).to.match(/^\{[0-9A-F-]{36}\}$/);
    expect(send(queue, "a").SourceMachineGuid)
      .to.equal(machine)
      .and.match(/^[0-9a-f-]{36}$/);
    expect(message({ ConnectorTypeGuid: `{${guid}}` }).ConnectorTypeGuid).to.equal(`{${guid.toUpperCase()}}`);
    expect([machine, `{${machine}}`].map((id) => application.MachineNameOfMachineId(id))).to.eql([COMPUTER, COMPUTER]);
  });

  it("GEN-10 has stale handles after a restart, and no service where the store cannot be opened", () => {
    const { queue, reader } = filled(["a"]);
    const writer = open(queue, SEND);
    mq.shutdown();
    raises(() => reader.Receive(), "STALE_HANDLE");
    raises(() => message().Send(writer), "STALE_HANDLE");
    reader.Close();
    expect(labels(queue)).to.eql(["a"]);
    Object.assign(process.env, { MQOA_HOME: "/dev/null/home", MQOA_STORE: "local" });
    raises(() => create(), "SERVICE_NOT_AVAILABLE", "/dev/null/home");
  });

  it("names the queue and the home when a queue is not found", () => {
    const error = raises(() => open(".\\private$\\lost", SEND), "QUEUE_NOT_FOUND", ".\\private$\\lost");
    expect(error).to.include({ number: -1072824317, code: "MQ_ERROR_QUEUE_NOT_FOUND", name: "MSMQError" });
    expect(error.message).to.include(process.env.MQOA_STORE ? "postgres" : home.path);
  });

  it("keeps control characters in names out of error messages", () => {
    const error = raises(() => open(".\\private$\\\u001b[2J", SEND), "QUEUE_NOT_FOUND");
    expect(error.message).to.not.include("\u001b");
  });

  it("loads through require too", () => {
    expect(createRequire(import.meta.url)("mqoa").MSMQMessage).to.equal(mq.MSMQMessage);
  });
});

describe("late binding", () => {
  useFreshHome();

  it("ignores case in ProgIDs and members, also on the objects that calls give back", () => {
    const queue = mq.CreateObject("msmq.MSMQQUEUEINFO");
    queue.pathname = ".\\private$\\q";
    queue.CREATE();
    const sent = new mq.ActiveXObject("MSMQ.MSMQMessage.1");
    sent.body = "hello";
    sent.send(queue.open(2, 0));
    const read = queue.open(1, 0).receive({ receivetimeout: 0 });
    expect([read.BODY, read.bodylength]).to.eql(["hello", 10]);
    expect(read).to.be.instanceOf(mq.MSMQMessage);
  });

  it("refuses an unknown ProgID, property or argument name", () => {
    raises(() => mq.CreateObject("ADODB.Recordset"), "CO_E_CLASSSTRING", "ADODB.Recordset");
    raises(() => message({ Lable: "x" }), "DISP_E_UNKNOWNNAME", "Lable");
    raises(() => filled([]).reader.Receive({ Timeout: 0 }), "DISP_E_PARAMNOTFOUND", "ReceiveTimeout");
  });

  it("converts loose values as COM does", () => {
    const { reader } = filled(["a"]);
    expect(message({ Label: 42, Priority: "5", AppSpecific: 2.5 })).to.include({
      Label: "42",
      Priority: 5,
      AppSpecific: 2,
    });
    expect(message({ AppSpecific: 0xffffffff }).AppSpecific).to.equal(-1);
    expect(reader.Receive(null, 0, 0, 0.4).Body).to.equal(undefined);
    raises(() => message({ Priority: "high" }), "DISP_E_TYPEMISMATCH", "Priority");
    raises(() => message({ AppSpecific: 2 ** 32 }), "DISP_E_OVERFLOW", "AppSpecific");
  });
});
