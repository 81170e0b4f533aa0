import { expect } from "chai";
import fc from "fast-check";
import { before, describe, it } from "mocha";
import { idBytes, NULL_GUID } from "../../dist/model/guid.js";
import { encodeFrames, FrameDecoder } from "../../dist/wire/binary/index.js";
import { MalformedPacket } from "../../dist/wire/packet.js";
import { damaged, hexCapture, message, needCaptures, packets, SEEDED } from "./helpers.js";

const A = "557358d1-9150-9595-4997-b6e611ea26c6";
const B = "43cd8907-394c-8f11-4445-9078909ea0fc";

function decode(...chunks) {
  const [decoder, frames] = [new FrameDecoder(), []];
  for (const chunk of chunks) decoder.push(chunk, (frame) => frames.push(frame));
  return frames;
}

const encode = (...list) =>
  encodeFrames(list.map((packet) => ({ kind: "user", packet, destinationMachine: NULL_GUID })));

describe("binary protocol: the specification's examples", () => {
  before(needCaptures);

  it("reads the handshake", () => {
    const parameters = {
      kind: "parameters",
      refused: false,
      recoverableAckTimeoutMs: 1496,
      ackTimeoutMs: 120000,
      window: 64,
    };
    expect(
      decode(...["3-establish-request", "5-parameters-request", "6-parameters-response"].map(hexCapture)),
    ).to.deep.equal([
      { kind: "establish", refused: false, initiator: A, acceptor: B, timestamp: 501140046, system: 0x310, note: "" },
      parameters,
      parameters,
    ]);
  });

  it("reads a session acknowledgment", () => {
    expect(decode(hexCapture("8-session-ack"))).to.deep.equal([
      { kind: "ack", received: 1, storedBase: 0, storedFlags: 0, sent: 0, recoverableSent: 0, window: 64 },
    ]);
  });

  it("reads a message, and waits for the rest of a truncated one", () => {
    expect(decode(hexCapture("7-user-message-truncated"))).to.be.empty;
    const [{ packet, destinationMachine }] = decode(hexCapture("7-user-message-completed"));
    expect(destinationMachine).to.equal(NULL_GUID);
    expect(packet.message.senderId).to.have.length(28);
    expect(packet.message.senderId.readUInt32LE(24)).to.equal(1000);
    expect(packet.message).to.deep.equal(
      message({
        sourceMachine: A,
        ordinal: 2286,
        sentAt: 1380927820_000,
        timeToReachQueue: 345600,
        destination: "DIRECT=OS:a04bm02\\q",
        senderId: packet.message.senderId,
        ack: 15,
        label: "mqsender label",
        bodyType: 8,
        body: Buffer.from("a".repeat(1000), "utf16le"),
      }),
    );
  });

  it("writes what Windows wrote, but for the junk in a reserved byte", () => {
    for (const name of ["3-establish-request", "5-parameters-request", "7-user-message-completed", "8-session-ack"]) {
      const original = hexCapture(name).fill(0, 1, 2);
      expect(encodeFrames(decode(original)).toString("hex"), name).to.equal(original.toString("hex"));
    }
  });
});

describe("binary protocol", () => {
  it("gives back every property, however the bytes are cut", () => {
    const survives = (list, place) => {
      const bytes = encode(...list);
      const cut = place % bytes.length;
      const frames = decode(bytes.subarray(0, cut >> 1), bytes.subarray(cut >> 1, cut), bytes.subarray(cut));
      expect(frames.map((frame) => frame.packet)).to.deep.equal(list);
    };
    fc.assert(fc.property(fc.array(packets(), { minLength: 1, maxLength: 3 }), fc.nat(), survives), SEEDED);
  });

  it("either reads damaged bytes or calls them malformed", () => {
    const outcomes = new Set();
    const decodes = (bytes) => {
      try {
        for (const frame of decode(bytes)) outcomes.add(frame.packet?.message.authenticatedAs ?? 0);
      } catch (error) {
        outcomes.add(error.name);
      }
    };
    fc.assert(fc.property(damaged(packets().map((packet) => encode(packet))), decodes), { ...SEEDED, numRuns: 3000 });
    expect([...outcomes]).to.have.members([0, "MalformedPacket"]);
  });

  it("reads the request for a final acknowledgment where no journal flag implies it", () => {
    const packet = (journal) => ({
      message: message({ journal, transaction: 1, delivery: 1 }),
      position: { machine: message().sourceMachine, id: 1n, number: 1, previous: 0 },
    });
    const [plain, asking] = [encode(packet(0)), encode(packet(1))];
    const firstDifference = asking.findIndex((byte, at) => byte !== plain[at]);
    asking[firstDifference] = plain[firstDifference];
    expect(decode(plain, asking).map((frame) => frame.packet.asksForOutcome)).to.eql([undefined, true]);
  });

  it("carries a final receipt in a 36-byte body", () => {
    const properties = { label: "QM Ordering Ack", messageClass: 0x4000, correlationId: idBytes(A, 9) };
    const packet = {
      message: message({ ...properties, destination: `PRIVATE=${A}\\00000004`, senderIdType: 0 }),
      receipt: { machine: A, id: 0x1_0000_0002n, number: 3, previous: 2 },
    };
    const bytes = encode(packet);
    expect(bytes.subarray(-36).toString("hex")).to.equal(
      `02000000010000000300000002000000${idBytes(A, 9).toString("hex")}`,
    );
    expect(decode(bytes)[0].packet).to.deep.equal(packet);
  });

  it("reads a session header that rides on a message, outside its size", () => {
    const carrier = encode({ message: message() });
    carrier[2] |= 0x10;
    const ack = { kind: "ack", received: 5, storedBase: 2, storedFlags: 3, sent: 1, recoverableSent: 0, window: 64 };
    const frames = decode(carrier, encodeFrames([ack]).subarray(20), encode({ message: message() }));
    expect(frames.map((frame) => frame.kind)).to.deep.equal(["user", "ack", "user"]);
    expect(frames[1]).to.deep.equal(ack);
  });

  it("carries a signature too long for its header", () => {
    const packet = { message: message({ extras: { signature: Buffer.alloc(70_000, 1) } }) };
    expect(decode(encode(packet))[0].packet).to.deep.equal(packet);
  });

  it("refuses an oversized packet, or another protocol, from the first 16 bytes", () => {
    const header = encode({ message: message() }).subarray(0, 16);
    header.writeUInt32LE(8 * 1024 * 1024 + 1, 8);
    expect(() => decode(header)).to.throw(MalformedPacket, /size/);
    expect(() => decode(Buffer.from("GET / HTTP/1.1\r\n"))).to.throw(MalformedPacket, /not an MSMQ packet/);
  });
});
