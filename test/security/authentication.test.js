import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { describe, it } from "mocha";
import {
  MQMSG_CLASS_NACK_BAD_SIGNATURE as BAD_SIGNATURE,
  createDistributionList,
  currentUserSid,
  getCertificates,
  importCertificate,
  MQ_SEND_ACCESS,
  MQ_SINGLE_MESSAGE,
  MQCERT_REGISTER_ALWAYS,
  MQCERT_REGISTER_IF_NOT_EXIST,
  MQMSG_CALG_MD5,
  MQMSG_CALG_SHA_256,
  MQMSG_CALG_SHA_512,
  MQMSG_CALG_SHA1,
  MSMQApplication,
  MSMQDestination,
  MSMQMessage,
  MSMQTransactionDispenser,
  renewInternalCertificate,
  revokeCertificate,
  senderSid,
  trustCertificate,
} from "mqoa";
import { sidToBytes } from "../../dist/security/identity.js";
import { useFreshHome } from "../support/home.js";
import { CONNECTOR, createQueue, drain, fate, inOtherProcess, messageWith, send, using } from "./queues.js";
import { datedPemPair, expectError, openssl, pemPair } from "./support.js";

const INVALID = "MQ_ERROR_INVALID_CERTIFICATE";
const SIGNED = { AuthLevel: 1 };

const strictQueue = (name = "strict") => createQueue(name, { Authenticate: 1 });
const imported = ({ certificate, key }) => importCertificate(certificate, { privateKey: key });
const signedBy = ({ Certificate }, SenderIdType = 1) => ({ ...SIGNED, SenderCertificate: Certificate, SenderIdType });
const register = (...args) => new MSMQApplication().RegisterCertificate(...args);

/** The text of the warning that `work` causes. */
async function warningFrom(work) {
  const warned = new Promise((resolve) => process.once("warning", resolve));
  work();
  return (await warned).message;
}

describe("authenticated messages", () => {
  useFreshHome();

  it("AUTH-1: a queue that asks for it refuses an unsigned message, and another takes both", () => {
    const [strict, open] = [strictQueue(), createQueue("open")];
    expect(fate(strict, {})).to.equal(BAD_SIGNATURE);
    expect(fate(strict, SIGNED).IsAuthenticated2).to.equal(true);
    expect(fate(open, {}).IsAuthenticated2).to.equal(false);
    expect(fate(open, SIGNED).IsAuthenticated2).to.equal(true);
  });

  it("AUTH-3, AUTH-4, AUTH-5: each level is reported on the receiver's scale", () => {
    const queue = createQueue("open");
    const reports = [0, 1, 2, 4, 8].map((AuthLevel) => {
      const read = fate(queue, { AuthLevel });
      return [read.ReceivedAuthenticationLevel, read.IsAuthenticated, read.IsAuthenticated2, read.AuthLevel];
    });
    expect(reports).to.deep.equal([0, 5, 1, 3, 5].map((level) => [level, Number(level > 0), level > 0, 0]));
  });

  it("AUTH-4: each queue of a list, or of a distribution list, gets a 3.0 signature", () => {
    const queues = ["a", "b", "c"].map(strictQueue);
    const [a, b, c] = queues.map(({ FormatName }) => FormatName);
    const FormatName = [a, createDistributionList("all", [b]).FormatName, c].join(",");
    messageWith({ AuthLevel: 2 }).Send(Object.assign(new MSMQDestination(), { FormatName }));
    expect(queues.flatMap(drain).map((read) => read.ReceivedAuthenticationLevel)).to.deep.equal([5, 5, 5]);
  });

  it("AUTH-3, MCAST-5: a multicast message gets the XML signature, and no SenderId", () => {
    const queue = createQueue("listener", { Authenticate: 1, MulticastAddress: "234.1.1.1:8001" });
    messageWith(SIGNED).Send(Object.assign(new MSMQDestination(), { FormatName: "MULTICAST=234.1.1.1:8001" }));
    const [read] = drain(queue);
    expect([read.ReceivedAuthenticationLevel, read.SenderId.length]).to.deep.equal([9, 0]);
    expect(read.SoapEnvelope).to.include("<SignatureValue>");
  });

  it("a transactional private message is authenticated too", () => {
    const queue = createQueue("ledger", { Authenticate: 1 }, { IsTransactional: true });
    send(queue, { ...SIGNED, PrivLevel: 3, Body: "entry" }, MQ_SINGLE_MESSAGE);
    expect(drain(queue).map((read) => [read.Body, read.IsAuthenticated2])).to.deep.equal([["entry", true]]);
  });

  it("AUTH-10: a weak hash is taken as a request, and SHA-256 is used", () => {
    const queue = strictQueue();
    expect(new MSMQMessage().HashAlgorithm).to.equal(MQMSG_CALG_SHA1);
    const used = (HashAlgorithm) => fate(queue, { ...SIGNED, HashAlgorithm }).HashAlgorithm;
    expect([MQMSG_CALG_MD5, MQMSG_CALG_SHA1].map(used)).to.deep.equal([MQMSG_CALG_SHA_256, MQMSG_CALG_SHA_256]);
    expect(used(MQMSG_CALG_SHA_512)).to.equal(MQMSG_CALG_SHA_512);
  });

  it("AUTH-11, AUTH-12: the internal certificate is made and registered on first use", () => {
    expect(getCertificates()).to.deep.equal([]);
    const read = fate(strictQueue(), SIGNED);
    const [made, other] = getCertificates();
    expect(other).to.equal(undefined);
    expect(made).to.deep.include({ Personal: "internal", KeyType: "RSA-2048", Users: [currentUserSid()] });
    expect(read.SenderCertificate).to.deep.equal(made.Certificate);
    expect(senderSid(read.SenderId)).to.equal(currentUserSid());
  });

  it("AUTH-11, AUTH-12: Send raises for an external certificate until it is imported", () => {
    const queue = strictQueue();
    const pair = pemPair("Payroll");
    const SenderCertificate = new X509Certificate(pair.certificate).raw;
    expectError(() => send(queue, { ...SIGNED, SenderCertificate }), INVALID, /importCertificate/);
    expectError(() => send(queue, { ...SIGNED, SenderCertificate: Buffer.from("junk") }), INVALID, /well-formed/);
    const archive = openssl("pkcs12 -export -in certificate -inkey key -passout pass:secret", pair).output;
    expect(importCertificate(archive, { passphrase: "secret" }).Personal).to.equal("imported");
    register(MQCERT_REGISTER_ALWAYS, SenderCertificate);
    expect(fate(queue, { ...SIGNED, SenderCertificate }).SenderCertificate).to.deep.equal(SenderCertificate);
  });

  it("AUTH-13: a stranger's valid signature counts as none, and the sender is told why", async () => {
    const stranger = signedBy(imported(pemPair("Stranger")), 0);
    expect(fate(createQueue("open"), stranger).IsAuthenticated2).to.equal(false);
    const queue = strictQueue();
    expect(await warningFrom(() => send(queue, stranger))).to.include("neither registered nor trusted");
    expect(fate(queue, stranger)).to.equal(BAD_SIGNATURE);
  });

  it("AUTH-13: a trusted certificate vouches for no SenderId until it is registered to that user", () => {
    const queue = strictQueue();
    const partner = trustCertificate(imported(pemPair("Partner")).Fingerprint);
    expect(fate(queue, signedBy(partner, 0)).IsAuthenticated2).to.equal(true);
    expect(fate(queue, signedBy(partner))).to.equal(BAD_SIGNATURE);
    trustCertificate(partner.Certificate, currentUserSid());
    expect(fate(queue, signedBy(partner)).IsAuthenticated2).to.equal(true);
  });

  it("AUTH-2, AUTH-13: every queue refuses a signature under another user's SenderId", () => {
    const forged = { ...SIGNED, SenderId: sidToBytes("S-1-22-1-4242"), ConnectorTypeGuid: CONNECTOR };
    expect(fate(createQueue("open"), forged)).to.equal(BAD_SIGNATURE);
  });

  for (const [name, from, to] of [
    ["has expired", "20000101000000Z", "20010101000000Z"],
    ["is not valid yet", "22000101000000Z", "22010101000000Z"],
  ]) {
    it(`AUTH-14: a registered certificate that ${name} does not authenticate`, async () => {
      const dated = imported(datedPemPair("Dated", from, to));
      register(MQCERT_REGISTER_ALWAYS, dated.Certificate);
      const queue = strictQueue();
      expect(await warningFrom(() => send(queue, signedBy(dated)))).to.include(name);
      expect(fate(queue, signedBy(dated))).to.equal(BAD_SIGNATURE);
    });
  }

  it("a revocation by another process counts at once, and for good", () => {
    const queue = strictQueue();
    const { Fingerprint, Certificate } = renewInternalCertificate("P-256");
    expect(fate(queue, SIGNED).IsAuthenticated2).to.equal(true);
    inOtherProcess(`mqoa.revokeCertificate("${new X509Certificate(Certificate).fingerprint256}")`);
    expect(fate(queue, SIGNED)).to.equal(BAD_SIGNATURE);
    expectError(() => trustCertificate(Fingerprint), INVALID, /revoked/);
    register(MQCERT_REGISTER_ALWAYS, Certificate);
    expect(fate(queue, SIGNED)).to.equal(BAD_SIGNATURE);
    register();
    expect(fate(queue, SIGNED).IsAuthenticated2).to.equal(true);
  });

  it("does not authenticate what is committed after its certificate was revoked", () => {
    const queue = createQueue("ledger", {}, { IsTransactional: true });
    const { Certificate } = renewInternalCertificate("P-256");
    const transaction = new MSMQTransactionDispenser().BeginTransaction();
    for (const PrivLevel of [0, 3]) send(queue, { ...SIGNED, PrivLevel }, transaction);
    revokeCertificate(Certificate);
    transaction.Commit();
    expect(drain(queue).map(({ IsAuthenticated2 }) => IsAuthenticated2)).to.eql([false, false]);
  });

  it("refuses to revoke, trust or make what it cannot name", () => {
    expectError(() => revokeCertificate("ab12"), INVALID, /fingerprint "ab12"/);
    expectError(() => revokeCertificate(""), INVALID);
    expectError(() => trustCertificate(pemPair("a").certificate, "alice"), "MQ_ERROR_ILLEGAL_PROPERTY_VALUE", /alice/);
    expectError(() => renewInternalCertificate("DSA"), "MQ_ERROR_ILLEGAL_PROPERTY_VALUE", /P-256/);
  });

  it("AUTH-15: RegisterCertificate replaces the internal certificate, or keeps it", () => {
    const first = renewInternalCertificate("P-256");
    register(MQCERT_REGISTER_IF_NOT_EXIST);
    expect(getCertificates()).to.deep.equal([first]);
    register();
    const now = getCertificates().map((each) => [
      each.Fingerprint === first.Fingerprint,
      each.Users.length,
      each.KeyType,
    ]);
    expect(now).to.have.deep.members([
      [true, 0, "P-256"],
      [false, 1, "P-256"],
    ]);
    expectError(() => register(MQCERT_REGISTER_IF_NOT_EXIST, first.Certificate), "MQ_ERROR_INVALID_PARAMETER");
    expectError(() => register(MQCERT_REGISTER_ALWAYS, Buffer.from("junk")), INVALID);
    const remote = Object.assign(new MSMQApplication(), { Machine: "other" });
    expectError(() => remote.RegisterCertificate(), "E_NOTIMPL");
  });

  it("AUTH-15: a running sender follows a replacement made by another process", () => {
    const queue = strictQueue();
    const before = fate(queue, SIGNED).SenderCertificate;
    inOtherProcess("new mqoa.MSMQApplication().RegisterCertificate()");
    expect(fate(queue, SIGNED).SenderCertificate).to.have.length.above(0).and.not.deep.equal(before);
  });

  for (const method of ["AttachCurrentSecurityContext", "AttachCurrentSecurityContext2"]) {
    it(`AUTH-16: ${method} keeps the certificate, and does not turn signing on`, () => {
      const queue = createQueue("open");
      const attached = renewInternalCertificate("P-256");
      const message = messageWith({});
      message[method]();
      expect([message.SenderId.length, message.SenderCertificate.length]).to.deep.equal([0, 0]);
      renewInternalCertificate();
      using(queue, MQ_SEND_ACCESS, (open) => {
        message.Send(open);
        Object.assign(message, SIGNED).Send(open);
      });
      expect(drain(queue).map((read) => read.SenderCertificate)).to.deep.equal([Buffer.alloc(0), attached.Certificate]);
      message.SenderCertificate = new X509Certificate(pemPair("Other").certificate).raw;
      expectError(() => message[method](), INVALID);
    });
  }

  it("AUTH-2, AUTH-17: a Signature copied from an authenticated message is sent as it is, and refused", () => {
    const queue = createQueue("open");
    const { Signature, SenderCertificate, HashAlgorithm } = fate(queue, { AuthLevel: 2 });
    const copy = { AuthLevel: 2, Signature, SenderCertificate, HashAlgorithm, ConnectorTypeGuid: CONNECTOR };
    expect(fate(queue, copy)).to.equal(BAD_SIGNATURE);
  });

  it("an authenticated message that is sent on is not authenticated", () => {
    const queue = createQueue("open");
    const read = fate(queue, SIGNED);
    using(queue, MQ_SEND_ACCESS, (open) => read.Send(open));
    expect(drain(queue).map((each) => [each.IsAuthenticated2, each.Signature.length])).to.deep.equal([[false, 0]]);
  });

  it("an Update by another process applies to an open handle at once, and Refresh shows it", () => {
    const queue = createQueue("open");
    using(queue, MQ_SEND_ACCESS, (open) => {
      messageWith({ Label: "before" }).Send(open);
      inOtherProcess(`Object.assign(new mqoa.MSMQQueueInfo(), ${JSON.stringify({ FormatName: queue.FormatName })},
        { Authenticate: 1, PrivLevel: 2 }).Update()`);
      messageWith({ Label: "unsigned", PrivLevel: 3 }).Send(open);
      messageWith({ Label: "clear", ...SIGNED }).Send(open);
      messageWith({ Label: "both", PrivLevel: 3, ...SIGNED }).Send(open);
    });
    expect(drain(queue).map(({ Label }) => Label)).to.deep.equal(["before", "both"]);
    queue.Refresh();
    expect([queue.Authenticate, queue.PrivLevel]).to.deep.equal([1, 2]);
  });
});

describe("authenticated messages in workgroup mode", () => {
  useFreshHome({ MQOA_DIRECTORY: "none" });

  it("AUTH-13: work on one computer, though RegisterCertificate does not", () => {
    expect(fate(strictQueue(), SIGNED).IsAuthenticated2).to.equal(true);
    expectError(register, "MQ_ERROR_UNSUPPORTED_OPERATION");
  });
});
