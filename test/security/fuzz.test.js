import { expect } from "chai";
import fc from "fast-check";
import { before, describe, it } from "mocha";
import { MSMQError } from "../../dist/model/errors.js";
import { addon } from "../../dist/platform/addon.js";
import { readCredential } from "../../dist/security/certificate-files.js";
import { parseSddl } from "../../dist/security/sddl.js";
import { claimOf } from "../../dist/security/signature.js";
import { fullMessage, newProtector, openssl, pemPair } from "./support.js";

// MQOA_FUZZ_RUNS makes a longer search.
const numRuns = Number(process.env.MQOA_FUZZ_RUNS ?? 500);

/** `original` with a few stretches replaced, removed or inserted, or cut short. Never the original itself. */
function damaged(original) {
  const edit = fc.tuple(fc.nat(), fc.oneof(fc.nat(4), fc.nat(2 * original.length)), fc.uint8Array({ maxLength: 4 }));
  const overwrite = fc.tuple(fc.nat(), fc.constant(1), fc.uint8Array({ minLength: 1, maxLength: 1 }));
  const apply = (bytes, [place, removed, inserted]) => {
    const at = place % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  };
  return fc
    .array(fc.oneof(edit, overwrite), { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce(apply, original))
    .filter((bytes) => !bytes.equals(original));
}

function fuzz(original, check) {
  fc.assert(
    fc.property(damaged(original), (bytes) => void check(bytes)),
    { seed: 4, numRuns },
  );
}

function succeedsOrNamesCause(work) {
  try {
    work();
  } catch (error) {
    expect(error).to.be.instanceOf(MSMQError);
  }
}

for (const keyType of ["RSA-2048", "P-256"]) {
  describe(`damaged input, with a ${keyType} signer`, () => {
    const protector = newProtector();
    const signed = (form) => {
      const message = fullMessage();
      protector.sign(message, 1, form, protector.signingContext());
      return message;
    };
    before(() => protector.certificates.renewInternal(keyType));

    for (const [form, field] of [
      ["single", "signature"],
      ["single", "senderCertificate"],
      ["xml", "signature"],
    ]) {
      it(`a damaged ${field} of the ${form} form never authenticates`, () => {
        const message = signed(form);
        fuzz(message.extras[field], (bytes) => {
          const verdict = protector.verify({ ...message, extras: { ...message.extras, [field]: bytes } });
          expect(verdict.authenticatedAs ?? 0).to.equal(0);
        });
        expect(protector.verify(message).authenticatedAs).to.be.above(0);
      });
    }

    it("the addon's verifier takes any bytes as a key, and agrees with itself in a batch", () => {
      const message = signed("single");
      const [key, ...rest] = claimOf(message, message.extras.signature).check;
      fuzz(key, (bytes) => {
        const alone = Number(addon().verifySignature(bytes, ...rest));
        expect([...addon().verifySignatures([bytes, ...rest, key, ...rest], 2)]).to.deep.equal([alone, 1]);
      });
    });
  });
}

describe("damaged input", () => {
  it("a damaged session key is refused", () => {
    const protector = newProtector();
    const message = protector.encrypt(fullMessage(), protector.publicKey());
    fuzz(message.extras.symmetricKey, (symmetricKey) =>
      expect(() => protector.decrypt({ ...message, extras: { symmetricKey } })).to.throw(MSMQError),
    );
  });

  it("a damaged PEM or PKCS #12 file is read or refused", () => {
    const pair = pemPair("Payroll");
    // With no MAC and no encryption, damage reaches the inner parsers.
    const archive = openssl(
      "pkcs12 -export -in certificate -inkey key -passout pass: -nomac -keypbe NONE -certpbe NONE",
      pair,
    );
    for (const file of [Buffer.concat([pair.certificate, pair.key]), archive.output]) {
      expect(readCredential([file], "").certificate.subject).to.equal("CN=Payroll");
      fuzz(file, (bytes) => succeedsOrNamesCause(() => readCredential([bytes], "")));
    }
  });

  it("damaged SDDL is read or refused", () => {
    const sddl = Buffer.from("O:S-1-22-1-0G:BAD:P(A;CI;0x4;;;WD)(D;;CCDC;;;S-1-0x16-2)S:");
    fuzz(sddl, (bytes) => succeedsOrNamesCause(() => parseSddl(bytes.toString("latin1"))));
  });

  it("the addon throws at arguments of the wrong type or size", () => {
    const [key, empty] = [Buffer.alloc(32), Buffer.alloc(0)];
    expect(() => addon().verifySignature("key", false, empty, empty, empty)).to.throw();
    expect(() => addon().verifySignatures([key, false], 2)).to.throw();
    expect(() => addon().encryptGcm(key, key, key)).to.throw(RangeError);
    expect(() => addon().selfSign(empty, "name", 0, 1)).to.throw();
  });
});
