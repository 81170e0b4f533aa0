import { expect } from "chai";
import { describe, it } from "mocha";
import * as mq from "mqoa";
import { COMPUTER, useFreshHome } from "../support/home.js";
import {
  contents,
  create,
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

const CONNECTOR = "{0A1B2C3D-0000-4000-8000-00000000ABCD}";
const { VARENUM: VT, Variant } = mq;

function roundTrip(properties) {
  const queue = create(`q${Math.random()}`);
  send(queue, properties);
  return contents(queue)[0];
}

describe("MSMQMessage", () => {
  useFreshHome();

  it("MSG-1 has no class until it is sent", () => {
    expect(message()).to.include({
      Class: -1,
      MsgClass: -1,
      Priority: 3,
      Delivery: 0,
      BodyLength: 0,
      MaxTimeToReceive: -1,
    });
    expect(send(create(), "a")).to.include({ Class: 0, MsgClass: 0 });
  });

  it("MSG-2 checks values as they are set", () => {
    const bad = {
      Priority: [-1, 8],
      Delivery: [2],
      Journal: [4],
      PrivLevel: [2, 5],
      AuthLevel: [3, 16],
      Ack: [16],
      ConnectorTypeGuid: ["x", CONNECTOR.slice(1, -1)],
    };
    const kept = message();
    for (const [name, values] of Object.entries(bad)) {
      for (const value of values) raises(() => Object.assign(kept, { [name]: value }), "ILLEGAL_PROPERTY_VALUE", name);
      expect(kept[name]).to.equal(message()[name]);
    }
    expect(message({ Ack: 3 }).Ack).to.equal(3);
  });

  it("MSG-3 limits the label to 249 units", () => {
    for (const unit of ["x", "é", "订", "\udc00"])
      expect(roundTrip({ Label: unit.repeat(249) }).Label).to.equal(unit.repeat(249));
    raises(() => message({ Label: "😀".repeat(125) }), "LABEL_TOO_LONG", "1 over the limit of 249");
  });

  it("MSG-4 makes a new Id at each Send, from the computer's GUID and a counter", () => {
    const queue = create();
    const writer = open(queue, SEND);
    const sent = message();
    const ids = [1, 2].map(() => {
      sent.Send(writer);
      return sent.Id;
    });
    expect(contents(queue).map((each) => each.Id)).to.eql(ids);
    expect(ids[1].readUInt32LE(16)).to.equal(ids[0].readUInt32LE(16) + 1);
    const [first, second, third, ...rest] = sent.SourceMachineGuid.split("-").map((group) => Buffer.from(group, "hex"));
    expect(ids[0].subarray(0, 16)).to.eql(Buffer.concat([first.reverse(), second.reverse(), third.reverse(), ...rest]));
    mq.shutdown();
    expect(send(queue, "").Id.readUInt32LE(16)).to.be.above(ids[1].readUInt32LE(16));
  });

  it("MSG-5 carries 20 bytes of CorrelationId", () => {
    const CorrelationId = Buffer.from("01234567890123456789");
    expect([roundTrip({ CorrelationId }).CorrelationId, roundTrip({}).CorrelationId]).to.eql([
      CorrelationId,
      Buffer.alloc(20),
    ]);
    raises(() => message({ CorrelationId: Buffer.alloc(16) }), "ILLEGAL_PROPERTY_SIZE", "not 16");
  });

  it("MSG-6 fills in the sender, and carries the rest untouched", () => {
    const reply = create("reply");
    const Extension = Buffer.alloc(1000, 7);
    const read = roundTrip({
      AppSpecific: -5,
      Extension,
      Trace: 1,
      ResponseQueueInfo: info("DIRECT=OS:.\\private$\\reply"),
    });
    expect(read).to.deep.include({ AppSpecific: -5, Extension, Trace: 1, SenderVersion: 16, SenderIdType: 1 });
    expect(read.SenderId.readUInt32LE(read.SenderId.length - 4)).to.equal(process.geteuid());
    expect(read.ResponseQueueInfo.FormatName).to.equal(`DIRECT=OS:${COMPUTER}\\private$\\reply`);
    expect(labels(reply)).to.eql([]);
    expect(roundTrip({ SenderIdType: 0 }).SenderId).to.have.length(0);
  });

  it("MSG-7 keeps some properties for connector applications", () => {
    const queue = create();
    const bytes = Buffer.from([1]);
    const provider = { AuthenticationProviderName: "p", AuthenticationProviderType: 24 };
    for (const own of [
      { MsgClass: 2 },
      { SenderId: bytes },
      { DestinationSymmetricKey: bytes },
      { Signature: bytes },
      provider,
    ]) {
      raises(() => send(queue, own), "MISSING_CONNECTOR_TYPE", Object.keys(own)[0]);
    }
    for (const [name, value] of Object.entries(provider)) {
      raises(() => send(queue, { ConnectorTypeGuid: CONNECTOR, [name]: value }), "INSUFFICIENT_PROPERTIES");
    }
    raises(() => message().Send(null), "E_INVALIDARG", "DestinationQueue");
    expect(labels(queue)).to.eql([]);
    const connector = { ConnectorTypeGuid: CONNECTOR, MsgClass: 2, SenderId: bytes, ...provider };
    expect(roundTrip(connector)).to.deep.include(connector);
  });

  it("MSG-8 has delivery as a property of each message, and keeps both kinds over a restart", () => {
    const queue = create();
    for (const Delivery of [0, 1]) send(queue, { Delivery });
    mq.shutdown();
    expect(contents(queue).map((each) => each.Delivery)).to.eql([0, 1]);
  });

  it("MSG-9 succeeds once this computer has the message", () => {
    const { Id } = send(REMOTE, "a");
    expect(contents(REMOTE, 160).map((each) => each.Id)).to.eql([Id]);
  });

  it("MSG-10 adds SOAP text to HTTP messages, and takes only one kind of response address", () => {
    const queue = create();
    const url = "DIRECT=HTTP://localhost/msmq/private$/q";
    const sent = send(url, {
      SoapHeader: '<h xmlns="urn:x">1</h>',
      SoapBody: '<b xmlns="urn:x">2</b>',
      Body: Buffer.from("payload"),
    });
    send(queue, "not HTTP");
    const [http, plain] = contents(queue);
    expect(sent.SoapHeader).to.equal(undefined);
    expect(http.SoapEnvelope).to.include('<h xmlns="urn:x">1</h>').and.include('<b xmlns="urn:x">2</b>');
    expect(String(http.CompoundMessage)).to.include(http.SoapEnvelope).and.include("payload");
    expect([plain.SoapEnvelope, plain.CompoundMessage.length]).to.eql(["", 0]);
    raises(() => send(url, { SoapHeader: "</se:Header>" }), "BAD_XML_FORMAT");
    const ResponseDestination = Object.assign(new mq.MSMQDestination(), { FormatName: queue.FormatName });
    raises(() => send(queue, { ResponseQueueInfo: queue, ResponseDestination }), "PROPERTIES_CONFLICT");
  });

  it("sends a message that was read as a new one, with its properties and any changes", () => {
    const [reply, target] = [create("reply"), create("target")];
    const own = {
      Label: "a",
      Priority: 6,
      AppSpecific: 9,
      Extension: Buffer.from("x"),
      CorrelationId: Buffer.alloc(20, 1),
      Delivery: 1,
    };
    const read = roundTrip({
      ...own,
      Body: new Variant(VT.VT_I2, 5),
      ResponseQueueInfo: reply,
      MaxTimeToReceive: 1000,
    });
    const { Id } = read;
    read.Send(open(target, SEND));
    Object.assign(read, { Label: "b", ResponseQueueInfo: null }).Send(open(target, SEND));
    const [same, changed] = contents(target);
    expect(same).to.deep.include({ ...own, TypedBody: new Variant(VT.VT_I2, 5) });
    expect(same.MaxTimeToReceive).to.be.within(940, 1000);
    expect([same.ResponseQueueInfo.FormatName, changed.ResponseQueueInfo, changed.Label]).to.eql([
      reply.FormatName,
      null,
      "b",
    ]);
    expect(new Set([Id, same.Id, changed.Id].map((id) => id.toString("hex"))).size).to.equal(3);
  });

  it("sends a read message with the queue objects that were renamed in place", () => {
    const [first, second, target] = [create("first"), create("second"), create("target")];
    for (const property of ["AdminQueueInfo", "ResponseQueueInfo", "ResponseDestination"]) {
      const read = roundTrip({ AdminQueueInfo: first, ResponseQueueInfo: first });
      read[property].PathName = second.PathName;
      read.Send(open(target, SEND));
    }
    const isSecond = ({ FormatName }) => FormatName === second.FormatName;
    const renamed = contents(target).map((each) => [each.AdminQueueInfo, each.ResponseQueueInfo].map(isSecond).join());
    expect(renamed).to.eql(["true,false", "false,true", "false,true"]);
  });

  it("sends a dead letter again as a normal message", () => {
    const queue = create("q", { transactional: true });
    send(queue, { Label: "a", Journal: mq.MQMSG_DEADLETTER });
    open(`${SYSTEM};DEADLETTER`, RECEIVE).Receive().Send(open(queue, SEND), mq.MQ_SINGLE_MESSAGE);
    expect(contents(queue)[0]).to.include({ Label: "a", MsgClass: 0, RefusalReason: "" });
  });
});

describe("bodies", () => {
  useFreshHome();
  const bytesOf = (Body) => {
    const read = roundTrip({ Body });
    return String(roundTrip({ Body: read.TypedBody }).TypedBody.type === read.TypedBody.type && read.BodyLength);
  };
  const fromBytes = (type, hex) => roundTrip({ Body: new Variant(type, Buffer.from(hex, "hex")) }).Body;

  it("BODY-1 gives back the value and the subtype that were sent", () => {
    const date = new Date(2024, 1, 29, 13, 14, 15, 160);
    const natural = [
      ["é", VT.VT_BSTR],
      [Buffer.from([1]), VT.VT_BYTE_ARRAY],
      [-7, VT.VT_I4],
      [2 ** 31, VT.VT_R8],
      [0.5, VT.VT_R8],
      [true, VT.VT_BOOL],
      [date, VT.VT_DATE],
    ];
    for (const [Body, type] of natural)
      expect(roundTrip({ Body })).to.deep.include({ Body, TypedBody: new Variant(type, Body) });
  });

  it("BODY-2 sends a string as UTF-16LE with nothing added", () => {
    expect([bytesOf("Hello"), bytesOf(""), fromBytes(VT.VT_BSTR, "48006900")]).to.eql(["10", "0", "Hi"]);
    for (const Body of ["", "\ufeffmark", "lone \ud800 \udfff surrogates"])
      expect(roundTrip({ Body }).Body).to.equal(Body);
  });

  it("BODY-3 copies a byte array as it is", () => {
    const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
    const sent = message({ Body: bytes });
    const expected = Buffer.from(bytes);
    bytes.fill(0);
    expect(roundTrip({ Body: sent.Body }).Body).to.eql(expected);
  });

  it("BODY-4 sends numbers little-endian in their own sizes", () => {
    const cases = [
      [VT.VT_I1, -2, "fe"],
      [VT.VT_UI1, 254, "fe"],
      [VT.VT_I2, -2, "feff"],
      [VT.VT_UI2, 258, "0201"],
      [VT.VT_I4, -2, "feffffff"],
    ];
    cases.push([VT.VT_UI4, 2 ** 32 - 2, "feffffff"], [VT.VT_R4, 1.5, "0000c03f"], [VT.VT_R8, 1.5, "000000000000f83f"]);
    for (const [type, value, hex] of cases) {
      expect(roundTrip({ Body: new Variant(type, value) })).to.include({ Body: value, BodyLength: hex.length / 2 });
      expect(fromBytes(type, hex)).to.equal(value);
    }
    for (const value of [256, -1, 1.5])
      raises(() => message({ Body: new Variant(VT.VT_UI1, value) }), "E_INVALIDARG", "0 to 255");
  });

  it("BODY-5 has Currency, Date and Boolean in their native layouts", () => {
    expect([fromBytes(VT.VT_CY, "983a000000000000"), fromBytes(VT.VT_BOOL, "ffff"), bytesOf(false)]).to.eql([
      1.5,
      true,
      "2",
    ]);
    for (const text of ["922337203685477.5807", "-0.0001", "100", "0"]) {
      expect(roundTrip({ Body: new Variant(VT.VT_CY, text) }).TypedBody.value).to.equal(text);
    }
    raises(() => message({ Body: new Variant(VT.VT_CY, "922337203685477.5808") }), "E_INVALIDARG");
    expect(roundTrip({ Body: new Variant(VT.VT_DATE, 36526.5) }).Body).to.eql(new Date(2000, 0, 1, 12));
    expect(roundTrip({ Body: new Variant(VT.VT_DATE, -1.25) }).Body).to.eql(new Date(1899, 11, 29, 6));
    expect(roundTrip({ Body: new Date(1800, 0, 1, 6) }).Body).to.eql(new Date(1800, 0, 1, 6));
  });

  it("BODY-6 carries an object's saved state as bytes", () => {
    for (const type of [VT.VT_STREAMED_OBJECT, VT.VT_STORED_OBJECT]) {
      const Body = new Variant(type, Buffer.from("state"));
      expect(roundTrip({ Body }).TypedBody).to.eql(Body);
    }
  });

  it("BODY-7 refuses other subtypes, and keeps the old body", () => {
    const kept = message({ Body: "kept" });
    for (const Body of [
      null,
      undefined,
      5n,
      [1, 2],
      {},
      new Float32Array(1),
      new Date(Number.NaN),
      new Variant(20, 5),
    ]) {
      raises(() => Object.assign(kept, { Body }), "E_INVALIDARG", "Body");
    }
    expect(kept.Body).to.equal("kept");
  });

  it("BODY-8 reads what the C API and .NET write, and an unset body as Empty", () => {
    expect([fromBytes(0, "01"), fromBytes(0x1011, "01")]).to.eql([Buffer.from([1]), Buffer.from([1])]);
    expect([fromBytes(31, "480069000000"), roundTrip({}).Body]).to.eql(["Hi", undefined]);
    expect(fromBytes(VT.VT_I4, "01")).to.eql(Buffer.from([1]));
  });
});
