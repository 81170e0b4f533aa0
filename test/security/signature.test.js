import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import fc from "fast-check";
import { before, describe, it } from "mocha";
import { NULL_GUID } from "../../dist/model/guid.js";
import { newCredential } from "../../dist/security/certificate.js";
import { readCredential } from "../../dist/security/certificate-files.js";
import { sidToBytes } from "../../dist/security/identity.js";
import { signedFields } from "../../dist/security/signed-fields.js";
import { encodeFrames, FrameDecoder } from "../../dist/wire/binary/index.js";
import { decodeEntity, encodeEntity } from "../../dist/wire/srmp/index.js";
import { fullMessage, ME, newProtector, openssl, pemPair } from "./support.js";

const OTHER_GUID = "99999999-2222-3333-4444-555555555555";
const ELSEWHERE = "DIRECT=OS:thief\\private$\\loot";
const LIST = "DIRECT=OS:bank\\private$\\orders,DIRECT=OS:bank\\private$\\audit";

const SIGNED_AT_1 = {
  correlationId: { correlationId: Buffer.alloc(20, 2) },
  appSpecific: { appSpecific: 5 },
  body: { body: Buffer.from("pay 900") },
  label: { label: "order \u{1F4E6}" },
  responseQueue: { responseQueue: ELSEWHERE },
  responseDestination: { extras: { responseDestination: ELSEWHERE } },
  adminQueue: { adminQueue: "" },
  destination: { destination: ELSEWHERE },
  destinationList: { extras: { destinationList: `${LIST},${ELSEWHERE}` } },
  sourceMachine: { sourceMachine: OTHER_GUID },
  ordinal: { ordinal: 8 },
  sentAt: { sentAt: 1_700_000_001_000 },
  timeToReachQueue: { timeToReachQueue: -1 },
  transaction: { transaction: 1 },
  senderId: { senderId: null },
  hashAlgorithm: { hashAlgorithm: 32782 },
};
const SIGNED_AT_2 = {
  delivery: { delivery: 1 },
  priority: { priority: 7 },
  journal: { journal: 2 },
  ack: { ack: 5 },
  messageClass: { messageClass: 2 },
  bodyType: { bodyType: 8209 },
  connectorType: { extras: { connectorType: OTHER_GUID } },
  privLevel: { privLevel: 3 },
  timeToReceive: { timeToReceive: 901 },
};
const SIGNED_AT_3 = {
  extension: { extras: { extension: Buffer.from("Extension") } },
  soapHeader: { extras: { soapHeader: "<a/>" } },
  soapBody: { extras: { soapBody: "<a/>" } },
};
const ALL = { ...SIGNED_AT_1, ...SIGNED_AT_2, ...SIGNED_AT_3 };

const KINDS = [
  { name: "a 1.0 signature", authLevel: 2, form: "single", level: 1, covers: SIGNED_AT_1 },
  {
    name: "a 2.0 signature",
    authLevel: 4,
    form: "single",
    level: 3,
    covers: { ...SIGNED_AT_1, ...SIGNED_AT_2 },
  },
  { name: "a 3.0 signature", authLevel: 8, form: "single", level: 5, covers: ALL },
  { name: "AUTH-4: a list's signature", authLevel: 2, form: "list", level: 5, covers: ALL, list: LIST },
  { name: "MCAST-5: an XML signature", authLevel: 2, form: "xml", level: 9, covers: ALL },
];

const changed = (message, changes) => ({ ...message, ...changes, extras: { ...message.extras, ...changes.extras } });

describe("signatures", () => {
  const protector = newProtector();
  const signed = (changes, authLevel = 1, form = "single", context = protector.signingContext()) => {
    const message = fullMessage(changes);
    protector.sign(message, authLevel, form, context);
    return message;
  };

  for (const { name, authLevel, form, level, covers, list } of KINDS) {
    describe(name, () => {
      let message;
      before(() => {
        message = signed({ extras: { destinationList: list } }, authLevel, form);
      });

      it("AUTH-6, AUTH-7, AUTH-8: is refused when any field that it covers changes, and only then", () => {
        expect(protector.verify(message)).to.deep.equal({ authenticatedAs: level });
        const refused = Object.keys(ALL).filter((field) => "refusal" in protector.verify(changed(message, ALL[field])));
        expect(refused).to.have.members(Object.keys(covers));
      });

      it("survives what a wire does: whole seconds and another letter case", () => {
        const carried = { sentAt: 1_700_000_000_000, destination: message.destination.toUpperCase() };
        expect(protector.verify(changed(message, carried))).to.deep.equal({ authenticatedAs: level });
      });

      it("is refused when any byte of it changes", () => {
        const { signature } = message.extras;
        const damaged = [...signature.keys()].map((at) => {
          const copy = Buffer.from(signature);
          copy[at] ^= 4;
          return changed(message, { extras: { signature: copy } });
        });
        expect(protector.verifyAll(damaged).filter((verdict) => !("refusal" in verdict))).to.deep.equal([]);
      });
    });
  }

  describe("after a trip through a codec", () => {
    const timers = fc.constantFrom(-1, 0, 600, 2 ** 31 - 1);
    const properties = fc.record({
      label: fc.string({ unit: fc.constantFrom(..."a <&\r\n\té", "\ud800") }),
      body: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      correlationId: fc.constantFrom(null, Buffer.alloc(20), Buffer.alloc(20, 3)),
      timeToReachQueue: timers,
      timeToReceive: timers,
      ack: fc.nat(15),
      journal: fc.nat(3),
      responseQueue: fc.constantFrom("", `PRIVATE=${OTHER_GUID}\\0000000a`, "MULTICAST=234.1.1.1:8001"),
      extras: fc.record(
        {
          extension: fc.constantFrom(Buffer.alloc(0), Buffer.from("x")),
          responseDestination: fc.constant(`${LIST},DL=${OTHER_GUID}`),
          soapHeader: fc.constant("<a>\r\n</a>"),
          soapBody: fc.constant(" <b/> "),
        },
        { requiredKeys: [] },
      ),
    });
    const holds = (sign, carry, level) =>
      fc.assert(
        fc.property(properties, (changes) => {
          expect(protector.verify(carry(sign(changes)))).to.deep.equal({ authenticatedAs: level });
        }),
        { seed: 4 },
      );

    it("a binary signature holds", () => {
      const carry = (message) => {
        const frames = [];
        const bytes = encodeFrames([{ kind: "user", packet: { message }, destinationMachine: NULL_GUID }]);
        new FrameDecoder().push(bytes, (frame) => frames.push(frame));
        return frames[0].packet.message;
      };
      holds(signed, carry, 5);
    });

    for (const destination of ["MULTICAST=234.1.1.1:8001", "DIRECT=HTTP://Bank/msmq\\private$\\new orders"]) {
      it(`an XML signature to ${destination} holds`, () => {
        const sign = (changes) => signed({ ...changes, destination, senderId: null }, 1, "xml");
        holds(sign, (message) => decodeEntity(encodeEntity({ message }), Date.now()).message, 9);
      });
    }
  });

  it("holds for each queue of a list, but not for a member of a distribution list", () => {
    const message = signed({ extras: { destinationList: `${LIST},DL=${OTHER_GUID}` } }, 1, "list");
    const sentTo = (destination) => protector.verify({ ...message, destination });
    expect(sentTo("DIRECT=OS:bank\\private$\\audit")).to.deep.equal({ authenticatedAs: 5 });
    expect(sentTo("DIRECT=OS:bank\\private$\\aud").refusal).to.include("does not name this queue");
  });

  it("gives different bytes when text moves from one field to the next", () => {
    const splits = fc.tuple(
      fc.string({ minLength: 2, unit: fc.constantFrom("a", "\0", "\u0002") }),
      fc.nat(),
      fc.nat(),
    );
    const pairs = fc.constantFrom(["destination", "adminQueue"], ["adminQueue", "responseQueue"]);
    const framed = (text, at, [first, second]) =>
      signedFields(fullMessage({ [first]: text.slice(0, at), [second]: text.slice(at) }), 5);
    fc.assert(
      fc.property(splits, pairs, ([text, a, b], fields) => {
        const [one, other] = [a % text.length, b % text.length];
        return framed(text, one, fields).equals(framed(text, other, fields)) === (one === other);
      }),
      { seed: 4 },
    );
    expect(signedFields(fullMessage({ label: "\ud800" }), 5)).not.to.deep.equal(
      signedFields(fullMessage({ label: "\ud801" }), 5),
    );
  });

  it("AUTH-9: refuses a weak or unknown hash algorithm", () => {
    for (const hashAlgorithm of [32771, 32772, 0]) {
      expect(protector.verify({ ...signed(), hashAlgorithm }).refusal).to.include("hash algorithm");
    }
  });

  it("AUTH-13: refuses a registered user who signs another's SenderId", () => {
    expect(protector.verify(signed({ senderId: sidToBytes("S-1-22-1-4242") })).refusal).to.include("S-1-22-1-4242");
    expect(protector.verify(signed({ senderId: Buffer.from("root") })).refusal).to.include("not a SID");
  });

  it("refuses a certificate whose key is the point at infinity", () => {
    const senderCertificate = Buffer.from(
      "MIIA6DCBjqADAgECAhBh83NkrqOwW2RgRGUkZkm3MAoGCCqGSM49BAMCMAwxCjAIBgNVBAMMAXgwHhcNMjcwMTAxMTYzNDAwWhcNMzQxMjMx" +
        "MTYzNDAwWjAMMQowCAYDVQQDDAF4MBkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDAgAAoxIwEDAOBgNVHQ8BAf8EBAMCB4AwCgYIKoZIzj0EAwID" +
        "SQAwRgIhAMBNYOd3bzvRcJOJoXmVMGOrQmYxMS0DcSo74sfdJQQ3AiEAwEMdQhk2zdDQJyKybT3ifLO8Qp118UHpW3/vhemGhjw=",
      "base64",
    );
    expect(protector.verify(changed(signed(), { extras: { senderCertificate } })).refusal).to.include("well-formed");
  });

  it("refuses a second certificate hidden after the first", () => {
    const message = signed();
    const senderCertificate = Buffer.concat([message.extras.senderCertificate, pemPair("other").certificate]);
    expect(protector.verify(changed(message, { extras: { senderCertificate } }))).to.have.property("refusal");
  });

  it("gives a batch the same verdicts as its messages singly, with more keys than the caches hold", () => {
    const batch = Array.from({ length: 1300 }, (_, ordinal) => {
      if (ordinal % 100 === 0) return signed({ ordinal }, 1, ordinal % 200 ? "xml" : "single");
      if (ordinal % 100 === 1) return fullMessage();
      const message = signed({ ordinal }, 1, "single", newCredential("stranger", "P-256"));
      return ordinal % 10 === 2 ? { ...message, label: "changed" } : message;
    });
    const verdicts = protector.verifyAll(batch);
    expect(verdicts).to.deep.equal(batch.map((message) => protector.verify(message)));
    expect(verdicts.filter((verdict) => verdict.authenticatedAs > 0)).to.have.length(13);
    expect(verdicts.filter((verdict) => verdict.refusal)).to.have.length(130);
    expect(protector.verifyAll([])).to.deep.equal([]);
  });

  describe("checked by openssl", () => {
    const verified = (message, hash, data, signature) => {
      const key = new X509Certificate(message.extras.senderCertificate).publicKey.export({
        type: "spki",
        format: "pem",
      });
      return openssl(`dgst -${hash} -verify key -signature signature data`, { key, signature, data }).output.toString();
    };

    for (const [hash, hashAlgorithm] of Object.entries({ sha256: 32771, sha512: 32782 })) {
      for (const key of ["rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-256"]) {
        it(`AUTH-9, AUTH-10: ${hash} with ${key}`, () => {
          const context = { sid: ME, ...readCredential(Object.values(pemPair("signer", key)), "") };
          const message = signed({ hashAlgorithm }, 8, "single", context);
          const data = Buffer.concat([signedFields(message, 5), message.body]);
          expect(verified(message, hash, data, message.extras.signature.subarray(1))).to.equal("Verified OK\n");
        });
      }
    }

    it("an XML signature is over its SignedInfo, which has the body's digest", () => {
      const message = signed({}, 1, "xml");
      const [, info, value] = /(<SignedInfo>.*<\/SignedInfo>)<SignatureValue>(.*?)</.exec(message.extras.signature);
      expect(verified(message, "sha256", info, Buffer.from(value, "base64"))).to.equal("Verified OK\n");
      expect(info).to.include(openssl("dgst -sha256 -binary body", { body: message.body }).output.toString("base64"));
    });

    for (const [keyType, shown] of Object.entries({ "RSA-2048": "Public-Key: (2048 bit)", "P-256": "P-256" })) {
      it(`an internal ${keyType} certificate is well-formed and self-signed`, () => {
        const pem = new X509Certificate(newCredential(ME, keyType).certificate.der).toString();
        expect(openssl("verify -check_ss_sig -CAfile pem pem", { pem }).output.toString()).to.equal("pem: OK\n");
        const text = openssl("x509 -text -noout -in pem", { pem }).output.toString();
        expect(text).to.include(shown).and.include(ME).and.include("Digital Signature").and.include("Version: 3");
      });
    }
  });
});
