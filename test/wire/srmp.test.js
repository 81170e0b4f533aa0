import { execFileSync } from "node:child_process";
import { expect } from "chai";
import fc from "fast-check";
import { before, describe, it } from "mocha";
import { idBytes, NULL_GUID } from "../../dist/model/guid.js";
import { MalformedPacket } from "../../dist/wire/packet.js";
import { buildCompoundMessage, buildEnvelope, decodeEntity, encodeEntity } from "../../dist/wire/srmp/index.js";
import {
  damaged,
  entityOf,
  httpCapture,
  message,
  needCaptures,
  packets,
  SEEDED,
  withoutEnvelope,
  XML_SIGNATURE,
} from "./helpers.js";

const decodeXml = (xml) => decodeEntity({ contentType: "text/xml", bytes: Buffer.from(xml) }, 0);
const srmpPackets = packets(fc.constant(Buffer.from(XML_SIGNATURE)));

describe("SRMP: the specification's examples", () => {
  before(needCaptures);
  const decode = (name) => decodeEntity(entityOf(httpCapture(name)), 0);
  const queue = (name) => `DIRECT=http://machine2/msmq/private$/${name}`;
  const WINDOWS = "32221eda-9376-46df-b6ed-783091123831";
  const STREAM = { machine: "2744e4e1-2b48-43e8-b441-42745f280d53", id: 4839986701558349830n };
  const RECEIPTS = "http://machine1/MSMQ/private$/receipts";

  it("reads a message with no Msmq element", () => {
    expect(decode("4.1-minimal").message).to.deep.include({
      destination: queue("simpleq"),
      label: "mqsender label",
      sourceMachine: NULL_GUID,
      ordinal: 1,
      delivery: 0,
      sentAt: Date.parse("2007-06-08T16:44:19Z"),
      timeToReachQueue: 86400,
      timeToReceive: -1,
      body: Buffer.from("First Message"),
    });
  });

  it("reads receipt requests, by namespace and not by prefix", () => {
    const decoded = decode("4.3-receipt-requests").message;
    expect(decoded).to.include({
      label: "",
      ack: 1 | 2 | 8,
      adminQueue: `DIRECT=${RECEIPTS}`,
      responseQueue: "DIRECT=http://machine1/MSMQ/private$/Q1",
    });
    expect(decoded.body).to.have.length(45);
  });

  it("reads a delivery receipt", () => {
    expect(decode("4.3-delivery-receipt").message).to.deep.include({
      messageClass: 2,
      priority: 3,
      destination: `DIRECT=${RECEIPTS}`,
      responseQueue: queue("simpleq"),
      sourceMachine: "ac678228-2dd6-418b-b31f-0539ffeea853",
      ordinal: 34826,
      correlationId: idBytes(NULL_GUID, 1),
      timeToReceive: -1,
      timeToReachQueue: 345600,
    });
  });

  it("reads a stream", () => {
    const [first, second] = [decode("4.4-stream-1"), decode("4.4-stream-2")];
    expect(first.position).to.deep.equal({ ...STREAM, number: 1, previous: 0 });
    expect(first.receiptsTo).to.equal(`${RECEIPTS}?SenderStream=XRntV`);
    expect(first.message).to.include({
      priority: 0,
      delivery: 1,
      sourceMachine: "dc1cd9a6-8130-4504-88d2-851707fe4632",
    });
    expect(second.position).to.deep.equal({ ...STREAM, number: 2, previous: 1 });
    expect(second.message.body.toString()).to.equal("Message 0");
  });

  it("reads stream receipts", () => {
    for (const [number, ordinal] of [
      [1, 26641],
      [2, 26643],
    ]) {
      const packet = decode(`4.4-stream-receipt-${number}`);
      expect(packet.receipt).to.include({ ...STREAM, number });
      expect(packet.message).to.include({
        messageClass: 255,
        label: "QM Ordering Ack",
        sourceMachine: WINDOWS,
        ordinal,
      });
    }
  });

  it("reads a multicast message", () => {
    expect(decode("4.5-multicast").message).to.deep.include({
      destination: "MULTICAST=234.1.1.1:8001",
      sourceMachine: WINDOWS,
      ordinal: 4494,
      bodyType: 8,
      hashAlgorithm: 32772,
      timeToReachQueue: 345600,
      body: Buffer.from("ardenwhite", "utf16le"),
    });
  });

  it("writes what Windows wrote, byte for byte", () => {
    for (const name of ["4.4-stream-receipt-1", "4.4-stream-receipt-2"]) {
      expect(encodeEntity(decode(name))).to.deep.equal(entityOf(httpCapture(name)));
    }
    // The boundary's number is the ordinal here.
    const multicast = { ...decode("4.5-multicast").message, ordinal: 292 };
    const request = buildCompoundMessage(multicast, buildEnvelope({ ...multicast, ordinal: 4494 }));
    expect(request.toString("latin1")).to.equal(httpCapture("4.5-multicast").toString("latin1"));
  });
});

describe("SRMP", () => {
  it("gives back every property", () => {
    const survives = (packet) => {
      const decoded = decodeEntity(encodeEntity(packet), 0);
      expect({ ...decoded, message: withoutEnvelope(decoded.message) }).to.deep.equal(packet);
    };
    fc.assert(fc.property(srmpPackets, survives), SEEDED);
  });

  it("either reads damaged bytes or calls them malformed", () => {
    const requests = srmpPackets.map((packet) => buildCompoundMessage(packet.message, buildEnvelope(packet.message)));
    const contentType = 'multipart/related; boundary="MSMQ - SOAP boundary, 0"';
    const entities = srmpPackets.map(
      (packet) => encodeEntity({ ...packet, message: { ...packet.message, ordinal: 0 } }).bytes,
    );
    const outcomes = new Set();
    const decodes = (bytes) => {
      try {
        outcomes.add(decodeEntity({ contentType, bytes }, 0).message.authenticatedAs);
      } catch (error) {
        outcomes.add(error.name);
      }
    };
    fc.assert(fc.property(fc.oneof(damaged(entities), requests), decodes), { ...SEEDED, numRuns: 2000 });
    expect([...outcomes]).to.have.members([0, "MalformedPacket"]);
  });

  it("reads an envelope the same way whichever came before it", () => {
    const usual = buildEnvelope(message({ label: "one", responseQueue: "DIRECT=OS:far\\q" }));
    const label = fc.string({ unit: fc.constantFrom(..."a <>&;]![?/\r\n\t\x01é\ufffe") });
    const variants = fc.oneof(
      label.map((text) => usual.replace("one", text)),
      damaged(fc.constant(Buffer.from(usual))).map(String),
    );
    const outcome = (xml, before) => {
      decodeXml(before);
      try {
        return decodeXml(xml);
      } catch (error) {
        return error.message;
      }
    };
    const isSame = (xml) => void expect(outcome(xml, usual)).to.deep.equal(outcome(xml, `<!---->${usual}`));
    fc.assert(fc.property(variants, isSame), { ...SEEDED, numRuns: 2000 });
  });

  it("reads standard MIME too", () => {
    const text = `--b\r\nContent-Type: text/xml\r\n\r\n${buildEnvelope(message())}\r\n--b\r\nContent-ID: <body@x>\r\nContent-Length: 2\r\n\r\nhi\r\n--b--`;
    const { body } = decodeEntity(
      { contentType: "Multipart/Related; boundary=b", bytes: Buffer.from(text) },
      0,
    ).message;
    expect(body.toString()).to.equal("hi");
  });

  it("takes an attachment of any name for the body", () => {
    const { contentType, bytes } = encodeEntity({ message: message({ body: Buffer.from("hi") }) });
    const renamed = Buffer.from(bytes.toString().replace("Content-Id: body@", "Content-Id: order@"));
    expect(decodeEntity({ contentType, bytes: renamed }, 0).message.body.toString()).to.equal("hi");
  });

  it("keeps further attachments for CompoundMessage, but not beside a signature", () => {
    const withScan = (properties) => {
      const { contentType, bytes } = encodeEntity({ message: message({ body: Buffer.from("hi"), ...properties }) });
      const part = "\r\nContent-Id: <scan@example>\r\n\r\nMSMQ - SOAP boundary, 0\r\n";
      const entity = bytes.toString().replace(/(--MSMQ - SOAP boundary, \d+)--\r\n$/, `$1${part}$&`);
      return decodeEntity({ contentType, bytes: Buffer.from(entity) }, 0).message;
    };
    const read = withScan({});
    expect(read.body.toString()).to.equal("hi");
    expect(buildCompoundMessage(read, read.extras.soapEnvelope).toString()).to.include(
      "Content-Length: 23\r\nContent-Id: scan@example\r\n\r\nMSMQ - SOAP boundary, 0--",
    );
    const signature = Buffer.from('<Signature xmlns="http://www.w3.org/2000/09/xmldsig#"></Signature>');
    expect(() => withScan({ extras: { signature } })).to.throw("no signature covers");
  });

  it("passes over any number of elements after the body", () => {
    const others = `<a/><b/>${"<se:a/>".repeat(280_000)}`;
    const envelope = buildEnvelope(message({ label: "one" })).replace("</se:Envelope>", `${others}$&`);
    expect(decodeXml(envelope).message.label).to.equal("one");
  });

  it("keeps no large envelope in memory for the sake of its dates", () => {
    const program = `
      import { buildEnvelope, decodeEntity } from "${new URL("../../dist/wire/srmp/index.js", import.meta.url)}";
      const message = { ...${JSON.stringify(message())}, extras: { soapBody: "x".repeat(500_000) } };
      for (let second = 0; second < 100; second++) {
        const bytes = Buffer.from(buildEnvelope({ ...message, sentAt: second * 1000 }));
        decodeEntity({ contentType: "text/xml", bytes }, 0);
      }
      gc();
      console.log(process.memoryUsage().heapUsed);`;
    const heapBytes = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", program]);
    expect(Number(heapBytes)).to.be.below(25_000_000);
  });

  it("picks a boundary that the body does not hold", () => {
    const { contentType } = encodeEntity({
      message: message({ ordinal: 7, body: Buffer.from("--MSMQ - SOAP boundary, 7") }),
    });
    expect(contentType).not.to.include('boundary, 7"');
  });

  it("keeps a queue's name from adding to the request's head", () => {
    const odd = message({ destination: "DIRECT=HTTP://far/msmq/a b\r\nX: é" });
    expect(buildCompoundMessage(odd, buildEnvelope(odd)).toString()).to.match(
      /^POST \/msmq\/a%20b%0D%0AX:%20%C3%A9 HTTP\/1.1\r\nHost: far\r\n/,
    );
  });

  it("lets no supplement set what only the receiver may", () => {
    const forged =
      '<Supplement xmlns="urn:mqoa">{"authenticatedAs":9,"__proto__":1,"transactionStatusQueue":"x"}</Supplement>';
    const envelope = buildEnvelope(message({ senderIdType: 0 })).replace("</se:Header>", `${forged}</se:Header>`);
    expect(withoutEnvelope(decodeXml(envelope).message)).to.deep.equal(message({ senderIdType: 0 }));
  });

  const BAD_XML = {
    "an unclosed element": { soapBody: "<a>" },
    "an unknown entity": { soapHeader: "<a>&b;</a>" },
    "an undeclared prefix": { soapHeader: "<p:a/>" },
    "a control character": { soapBody: "<a>\x01</a>" },
    "half a surrogate pair": { soapBody: "<a>\ud800x</a>" },
    "a comment that spans two places": { soapHeader: "<!--", soapBody: "-->" },
    "a header that closes the header": { soapHeader: "</se:Header><se:Header>" },
    "a body that closes the body": { soapBody: "</se:Body><se:Other>x</se:Other><se:Body>" },
    "a header with an entry of the protocol's": { soapHeader: "<services><durable/></services>" },
    "a header with a signature": { soapHeader: XML_SIGNATURE },
    "a signature that is not XML": { signature: Buffer.from([0xff, 1, 2]) },
    "a signature with something after it": { signature: Buffer.from(`${XML_SIGNATURE}<a/>`) },
  };
  for (const [what, extras] of Object.entries(BAD_XML)) {
    it(`refuses to write ${what}`, () => {
      expect(() => buildEnvelope(message({ extras })))
        .to.throw()
        .with.property("code", "MQ_ERROR_BAD_XML_FORMAT");
    });
  }

  const valid = buildEnvelope(message());
  const inBody = (xml) => valid.replace("<se:Body>", `<se:Body>${xml}`);
  const MALFORMED = [
    [`<!DOCTYPE a [<!ENTITY b "c">]>${valid}`, /DTD/],
    [inBody("<a>".repeat(100_000)), /more than 64 deep/],
    [inBody(`<a xmlns:p="${"u".repeat(1025)}"/>`), /namespace's name is longer/],
    [inBody(`<a ${Array.from({ length: 1025 }, (_, at) => `a${at}=""`).join(" ")}/>`), /over 1024 attributes/],
    [inBody("x".repeat(2 * 1024 * 1024)), /envelope is longer/],
    [inBody("x".repeat(8 * 1024 * 1024)), /over 8388608 bytes/],
    [valid.replace("<Class>", `${"<a/>".repeat(300)}<Class>`), /more than 256 fields/],
    [valid.replace("MSMQ:", `MSMQ:${"x".repeat(250)}`), /label is longer/],
    [valid.replace("<Priority>3", "<Priority>8"), /Priority is not/],
    [valid.replace(/<path.*<\/path>/, "$&$&"), /second path/],
    [valid.replace(/<path.*<\/path>/, ""), /no path/],
    [valid.replace('{"', `{"a":${"[".repeat(100_000)},"`), /structure is longer/],
    [valid.replace('{"', '{"transaction":5,"'), /not in a stream/],
  ];
  for (const [xml, reason] of MALFORMED) {
    it(`refuses to read an envelope, saying ${reason}, and reads the next`, () => {
      expect(() => decodeXml(xml)).to.throw(MalformedPacket, reason);
      expect(decodeXml(valid).message.priority).to.equal(3);
    });
  }
});
