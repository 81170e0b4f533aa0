import { createCipheriv, createPublicKey, publicEncrypt, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import {
  MQMSG_CLASS_NACK_BAD_ENCRYPTION as BAD_ENCRYPTION,
  encryptBody,
  getPublicKey,
  MQ_PEEK_ACCESS,
  MQ_RECEIVE_ACCESS,
  MQ_SINGLE_MESSAGE,
  MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE,
  MQMSG_CALG_AES_256,
  MQMSG_CALG_RC2,
  MQMSG_CALG_RC4,
  MQMSG_DEADLETTER,
  MSMQDestination,
  MSMQMessage,
  rotateEncryptionKey,
  shutdown,
} from "mqoa";
import { useFreshHome } from "../support/home.js";
import {
  CONNECTOR,
  createQueue,
  drain,
  fate,
  inOtherProcess,
  isOnDisk,
  messageWith,
  named,
  send,
  systemQueue,
  using,
} from "./queues.js";
import { expectError, newFolder } from "./support.js";

const SECRET = "the vault's number is 8675309";
const PRIVATE = { PrivLevel: 3, Body: SECRET };
const BY_APPLICATION = { PrivLevel: 3, ConnectorTypeGuid: CONNECTOR };
const UNSUPPORTED = "MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION";

const bodies = (queue) => drain(queue).map(({ Body }) => Body);

describe("private messages", () => {
  const home = useFreshHome();

  it("PRIV-1, PRIV-2, PRIV-5: each queue level takes just its message levels, which the reader sees", () => {
    expect([createQueue("default").PrivLevel, new MSMQMessage().PrivLevel]).to.deep.equal([1, 0]);
    const matrix = [0, 1, 2].map((queueLevel) => {
      const queue = createQueue(`level${queueLevel}`, { PrivLevel: queueLevel });
      return [0, 1, 3].map((PrivLevel) => fate(queue, { PrivLevel })).map((read) => read.PrivLevel ?? read);
    });
    expect(matrix).to.deep.equal([
      [0, BAD_ENCRYPTION, BAD_ENCRYPTION],
      [0, 1, 3],
      [BAD_ENCRYPTION, 1, 3],
    ]);
  });

  it("PRIV-3, PRIV-5: only the body is encrypted, by direct name too, and every way of reading gives it clear", async () => {
    const queue = createQueue("vault");
    for (const _ of [1, 2])
      send(named("DIRECT=OS:.\\private$\\vault"), { ...PRIVATE, Label: "a label anyone may see" });
    expect([isOnDisk(home.path, SECRET), isOnDisk(home.path, "a label anyone may see")]).to.deep.equal([false, true]);
    const peeked = using(queue, MQ_PEEK_ACCESS, (open) => [open.Peek(), open.PeekFirstByLookupId()]);
    const open = queue.Open(MQ_RECEIVE_ACCESS, 0);
    for (const read of [...peeked, await open.PeekAsync(), await open.ReceiveAsync(), open.Receive()]) {
      expect([read.Body, read.BodyLength, read.DestinationSymmetricKey.length]).to.eql([SECRET, 2 * SECRET.length, 0]);
    }
  });

  it("PRIV-4: a weak cipher is taken as a request, and AES is used", () => {
    expect(new MSMQMessage().EncryptAlgorithm).to.equal(MQMSG_CALG_RC4);
    const read = fate(createQueue("vault"), { ...PRIVATE, EncryptAlgorithm: MQMSG_CALG_RC2 });
    expect(read.EncryptAlgorithm).to.equal(MQMSG_CALG_AES_256);
  });

  it("is never clear on disk: in a journal, a dead letter, the refused list, an acknowledgment or a forwarded copy", () => {
    const journaled = createQueue("journaled", { Journal: 1 });
    const ledger = createQueue("ledger", {}, { IsTransactional: true });
    const refusing = createQueue("refusing", { PrivLevel: 0 });
    const AdminQueueInfo = createQueue("acknowledgments");
    send(journaled, PRIVATE);
    const [read] = drain(journaled);
    read.Send(Object.assign(new MSMQDestination(), { FormatName: ledger.FormatName }), MQ_SINGLE_MESSAGE);
    send(refusing, { ...PRIVATE, Journal: MQMSG_DEADLETTER });
    send(refusing, { ...PRIVATE, AdminQueueInfo, Ack: MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE });
    send(journaled, { ...PRIVATE, AdminQueueInfo, Ack: MQMSG_ACKNOWLEDGMENT_NACK_RECEIVE });
    using(journaled, MQ_RECEIVE_ACCESS, (open) => open.Purge());

    const copies = [
      named(`${journaled.FormatName};JOURNAL`),
      ledger,
      systemQueue("DEADLETTER"),
      systemQueue("REFUSED"),
    ];
    expect(copies.map(bodies)).to.deep.equal([[SECRET], [SECRET], [SECRET], [SECRET]]);
    expect(drain(AdminQueueInfo).map(({ BodyLength }) => BodyLength)).to.deep.equal([0, 0]);
    expect(isOnDisk(home.path, SECRET)).to.equal(false);
  });

  it("PRIV-6, MCAST-6: Send raises for a remote direct name, HTTP and multicast, with either kind of encryption", () => {
    const byApplication = { ...BY_APPLICATION, ...encryptBody(createQueue("vault").FormatName, Buffer.from(SECRET)) };
    for (const name of [
      "DIRECT=OS:other.invalid\\private$\\q",
      "DIRECT=HTTP://other.invalid/msmq/private$/q",
      "MULTICAST=234.1.1.1:8001",
    ]) {
      for (const properties of [PRIVATE, byApplication]) expectError(() => send(named(name), properties), UNSUPPORTED);
      expectError(() => encryptBody(name, Buffer.from(SECRET)), UNSUPPORTED);
    }
  });

  it("PRIV-7: a computer whose key is not in the directory cannot be encrypted for", () => {
    const name = "PRIVATE=99999999-2222-3333-4444-555555555555\\00000010";
    expectError(() => encryptBody(name, Buffer.from(SECRET)), "MQ_ERROR_PUBLIC_KEY_NOT_FOUND");
    expectError(() => getPublicKey("other"), "MQ_ERROR_MACHINE_NOT_FOUND");
  });

  it("PRIV-8: the queue manager opens what encryptBody made, but only for the queue that was named", () => {
    const queue = createQueue("vault", { PrivLevel: 2 });
    const sealed = { ...BY_APPLICATION, ...encryptBody(".\\private$\\vault", Buffer.from(SECRET)) };
    expect(fate(queue, sealed).Body.toString()).to.equal(SECRET);
    expect(fate(createQueue("thief"), sealed)).to.equal(BAD_ENCRYPTION);
    expect(isOnDisk(home.path, SECRET)).to.equal(false);
  });

  it("PRIV-8: it opens what the application made from getPublicKey, in the documented form", () => {
    const [key, nonce] = [randomBytes(32), randomBytes(12)];
    const cipher = createCipheriv("aes-256-gcm", key, nonce);
    const Body = Buffer.concat([nonce, cipher.update(SECRET), cipher.final(), cipher.getAuthTag()]);
    const publicKey = createPublicKey({ key: getPublicKey(), type: "spki", format: "der" });
    const DestinationSymmetricKey = publicEncrypt({ key: publicKey, oaepHash: "sha256" }, key);
    const read = fate(createQueue("vault"), { ...BY_APPLICATION, Body, DestinationSymmetricKey });
    expect([read.Body.toString(), read.EncryptAlgorithm]).to.deep.equal([SECRET, MQMSG_CALG_AES_256]);
  });

  it("PRIV-7, PRIV-8: a body that cannot be decrypted is refused, and does not block the refused list", () => {
    const garbage = { ...BY_APPLICATION, Body: Buffer.from("garbage"), DestinationSymmetricKey: randomBytes(256) };
    expect(fate(createQueue("vault"), garbage)).to.equal(BAD_ENCRYPTION);
    expect(bodies(systemQueue("REFUSED"))).to.deep.equal([garbage.Body]);
  });

  it("PRIV-9: DestinationSymmetricKey needs ConnectorTypeGuid and PrivLevel", () => {
    const queue = createQueue("vault");
    const sealed = encryptBody(queue.FormatName, Buffer.from(SECRET));
    expectError(() => send(queue, { ...sealed, PrivLevel: 3 }), "MQ_ERROR_MISSING_CONNECTOR_TYPE");
    expectError(() => send(queue, { ...sealed, ConnectorTypeGuid: CONNECTOR }), "MQ_ERROR_INSUFFICIENT_PROPERTIES");
  });

  it("waiting messages outlive rotations by any process", () => {
    const queue = createQueue("vault");
    const keys = [getPublicKey()];
    send(queue, { ...PRIVATE, Body: "first" });
    keys.push(rotateEncryptionKey());
    send(queue, { ...PRIVATE, Body: "second" });
    inOtherProcess(`mqoa.rotateEncryptionKey();
      const queue = Object.assign(new mqoa.MSMQDestination(), ${JSON.stringify({ FormatName: queue.FormatName })});
      Object.assign(new mqoa.MSMQMessage(), { PrivLevel: 3, Body: "third" }).Send(queue);`);
    keys.push(getPublicKey());
    expect(bodies(queue)).to.deep.equal(["first", "second", "third"]);
    expect(new Set(keys.map((key) => key.toString("hex"))).size).to.equal(3);
  });

  it("a key file that cannot be read is no reason to refuse a message", () => {
    const queue = createQueue("vault");
    const sealed = { ...BY_APPLICATION, ...encryptBody(queue.FormatName, Buffer.from(SECRET)) };
    const path = join(home.path, "keys", "exchange-000001.pem");
    const key = readFileSync(path);
    shutdown();
    writeFileSync(path, "");
    expectError(() => send(queue, sealed), "MQ_ERROR_CANNOT_OPEN_CERT_STORE", /exchange-000001.pem/);
    writeFileSync(path, key);
    expect(fate(queue, sealed).Body.toString()).to.equal(SECRET);
  });

  it("keys can be kept apart from the store, and Receive loses nothing while they are away", () => {
    const keys = join(newFolder(), "keys");
    process.env.MQOA_KEYS = keys;
    const queue = createQueue("vault");
    messageWith(PRIVATE).Send(Object.assign(new MSMQDestination(), { FormatName: queue.FormatName }));
    expect([existsSync(join(home.path, "keys")), readdirSync(keys).length]).to.deep.equal([false, 1]);
    shutdown();
    renameSync(keys, `${keys}-away`);
    for (const work of [() => drain(queue), () => send(queue, PRIVATE), getPublicKey]) {
      expectError(work, "MQ_ERROR_CANNOT_OPEN_CERT_STORE", /MQOA_KEYS/);
    }
    renameSync(`${keys}-away`, keys);
    expect(bodies(queue)).to.deep.equal([SECRET]);
  });
});
