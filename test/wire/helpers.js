import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { NO_EXTRAS, newMessage } from "../../dist/model/message.js";

/** Microsoft's example frames are not ours to distribute, so the tests that need them are skipped without them. */
const CAPTURES = process.env.MQOA_TEST_CAPTURES ?? join(import.meta.dirname, "../../../shared/reference/captures");

export function needCaptures() {
  if (!existsSync(CAPTURES)) this.skip();
}

export function hexCapture(name) {
  return Buffer.from(readFileSync(join(CAPTURES, `mqqb-${name}.hex`), "latin1").replace(/\s/g, ""), "hex");
}

export function httpCapture(name) {
  return readFileSync(join(CAPTURES, `srmp-${name}.http`));
}

export function entityOf(request) {
  const headEnd = request.indexOf("\r\n\r\n");
  const [, contentType] = /^Content-Type: (.*)$/m.exec(request.toString("latin1", 0, headEnd));
  return { contentType, bytes: request.subarray(headEnd + 4) };
}

export function message(properties) {
  return { ...newMessage(), destination: "DIRECT=HTTP://far/msmq/private$/q", ...properties };
}

/** The message as its sender made it. */
export function withoutEnvelope({ extras: { soapEnvelope: _, ...extras }, ...properties }) {
  return { ...properties, extras };
}

export const SEEDED = { seed: 1801, numRuns: 500 };

const awkwardUnit = fc.oneof(
  fc.constantFrom(..."<>&\"' \t\r\n\0]\\,\u0085\u2028\ufffe\uffff\u{1f600}", "\ud800", "\udfff"),
  fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit)),
);
const text = fc.string({ unit: awkwardUnit, maxLength: 30 });
const bytes = (constraints) => fc.uint8Array(constraints).map((array) => Buffer.from(array));
const guid = fc.uuid();
const uint32 = fc.integer({ min: 1, max: 0xffff_ffff });
const timer = fc.oneof(fc.constant(-1), fc.nat(400_000), fc.nat(0xffff_fffe));
const formatName = fc.oneof(
  text.map((name) => `DIRECT=OS:far\\private$\\${name}`),
  text.map((name) => `direct=https://far:8443/msmq/${name}`),
  guid.map((id) => `PUBLIC=${id}`),
  guid.map((id) => `public=${id.toUpperCase()};JOURNAL`),
  guid.map((id) => `PRIVATE=${id}\\0000002a`),
  guid.map((id) => `PRIVATE=${id}\\2A`),
  guid.map((id) => `DL=${id}@example.test`),
  fc.constantFrom("MULTICAST=234.1.1.1:8001", "DIRECT=HTTP://far/msmq/private$/acks"),
);
const nameList = fc.array(formatName, { minLength: 1, maxLength: 4 }).map(String);
const xml = fc.constantFrom(
  "",
  " ",
  "<a>1</a>",
  '<p:a xmlns:p="urn:x" b="&gt;">\r\n\u{1f600}</p:a>\r\n<!-- <c> --><![CDATA[<]]>text',
  "<Supplement>{}</Supplement>",
);

export const XML_SIGNATURE =
  '<Signature xmlns="http://www.w3.org/2000/02/xmldsig#"><SignedInfo>\r\né</SignedInfo></Signature>';

/** Any packet that a queue manager may send. */
export function packets(signature) {
  const extras = fc.record(
    {
      extension: bytes(),
      connectorType: guid,
      destinationList: nameList,
      responseDestination: nameList,
      senderCertificate: bytes(),
      signature: signature ?? bytes(),
      providerName: text,
      providerType: fc.integer(),
      symmetricKey: bytes(),
      soapHeader: xml,
      soapBody: xml,
    },
    { requiredKeys: [], noNullPrototype: true },
  );
  const properties = fc.record({
    sourceMachine: guid,
    ordinal: uint32,
    messageClass: fc.constantFrom(0, 0, 1, 2, 0x4000, 0x8000, 0xc002),
    priority: fc.nat(7),
    delivery: fc.nat(1),
    journal: fc.nat(3),
    ack: fc.nat(15),
    trace: fc.nat(1),
    appSpecific: fc.integer(),
    label: text,
    correlationId: fc.option(bytes({ minLength: 20, maxLength: 20 }).filter((id) => id.some(Boolean))),
    bodyType: fc.nat(0xffff),
    body: bytes({ size: "medium" }),
    sentAt: uint32.map((seconds) => seconds * 1000),
    timeToReachQueue: timer,
    timeToReceive: timer,
    destination: formatName,
    adminQueue: fc.oneof(fc.constant(""), formatName),
    responseQueue: fc.oneof(fc.constant(""), formatName),
    senderIdType: fc.nat(1),
    senderId: fc.option(bytes()),
    privLevel: fc.constantFrom(0, 1, 3, 5),
    hashAlgorithm: fc.integer(),
    encryptAlgorithm: fc.integer(),
    extras: fc.oneof(fc.constant(NO_EXTRAS), extras),
  });
  const transaction = fc.record({
    transaction: fc.oneof(uint32, fc.constantFrom(1, 2 ** 20)),
    firstInTransaction: fc.boolean(),
    lastInTransaction: fc.boolean(),
  });
  const place = fc.tuple(fc.bigInt({ min: 0n, max: 2n ** 64n - 1n }), uint32, uint32);
  return fc.tuple(properties, fc.option(transaction), place).map(([chosen, inTransaction, [id, number, gap]]) => {
    if (!inTransaction) return { message: message(chosen) };
    const position = { machine: chosen.sourceMachine, id, number, previous: Math.max(number - gap, 0) };
    return { message: message({ ...chosen, ...inTransaction, delivery: 1 }), position };
  });
}

/** Valid bytes with some changed, cut out or repeated, which reaches further into a decoder than noise does. */
export function damaged(valid) {
  const edit = fc.tuple(fc.nat(), fc.nat(6), fc.oneof(bytes({ maxLength: 4 }), fc.constant(null)));
  return fc.tuple(valid, fc.array(edit, { minLength: 1, maxLength: 4 })).map(([original, edits]) =>
    edits.reduce((current, [place, removed, inserted]) => {
      const at = place % (current.length + 1);
      const replacement = inserted ?? Buffer.alloc(removed, 0xff);
      return Buffer.concat([current.subarray(0, at), replacement, current.subarray(at + removed)]);
    }, original),
  );
}
