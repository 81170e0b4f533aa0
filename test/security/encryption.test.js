import { execFile } from "node:child_process";
import { createDecipheriv, generateKeyPairSync } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import { describe, it } from "mocha";
import { expectError, fullMessage, memoryRows, newFolder, newProtector, openssl } from "./support.js";

const CORRUPTED = "MQ_ERROR_CORRUPTED_SECURITY_DATA";

describe("private bodies", () => {
  const keys = join(newFolder(), "keys");
  const receiver = newProtector(keys);
  const sender = newProtector();
  const sealed = (changes) => sender.encrypt(fullMessage(changes), receiver.publicKey());

  for (const size of [0, 1, 4_000_000]) {
    it(`PRIV-3: the destination opens a body of ${size} bytes`, () => {
      const body = Buffer.alloc(size, "secret");
      const clear = receiver.decrypt(sealed({ body }), true);
      expect(clear.body.equals(body)).to.equal(true);
      expect(clear.extras).to.have.all.keys("extension");
    });
  }

  it("no other queue manager opens it", () => {
    const other = newProtector();
    other.publicKey();
    expectError(() => other.decrypt(sealed()), CORRUPTED, /MQOA_KEYS/);
  });

  it("openssl unwraps the key and decrypts the body, and the tag is GCM's", () => {
    const { body, extras } = sealed();
    const secret = openssl(
      "pkeyutl -decrypt -inkey key -in wrapped -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256",
      {
        key: readFileSync(join(keys, "exchange-000001.pem")),
        wrapped: extras.symmetricKey,
      },
    ).output;
    const [key, nonce, text] = [secret.subarray(0, 32), body.subarray(0, 12), body.subarray(12, -16)];
    // The command has no GCM, whose ciphertext is that of CTR from block 2.
    const command = `enc -d -aes-256-ctr -in text -K ${key.toString("hex")} -iv ${nonce.toString("hex")}00000002`;
    expect(openssl(command, { text }).output.toString()).to.equal("pay 100");
    const decipher = createDecipheriv("aes-256-gcm", key, nonce).setAuthTag(body.subarray(-16));
    expect(Buffer.concat([decipher.update(text), decipher.final()]).toString()).to.equal("pay 100");
  });

  it("never uses a key with a nonce twice, across queues, senders and hours", () => {
    const senders = [sender, newProtector(keys)];
    const pairs = Array.from({ length: 600 }, (_, index) => {
      const sentAt = Date.now() + (index % 100 === 0 ? 7_200_000 : 0);
      const clear = fullMessage({ destination: `queue ${index % 3}`, sentAt });
      const message = senders[index % 2].encrypt(clear, receiver.publicKey());
      expect(receiver.decrypt(message, true).body).to.deep.equal(clear.body);
      return message.body.toString("hex");
    });
    expect(new Set(pairs).size).to.equal(600);
  });

  it("refuses a body in which any byte has changed, or that is cut short", () => {
    const message = sealed();
    for (const at of message.body.keys()) {
      const body = Buffer.from(message.body);
      body[at] ^= 1;
      expectError(() => receiver.decrypt({ ...message, body }), CORRUPTED);
      expectError(() => receiver.decrypt({ ...message, body: message.body.subarray(0, at) }), CORRUPTED);
    }
    expect(receiver.decrypt(message).body.toString()).to.equal("pay 100");
  });

  it("hides the signature too, with which a guess at the body could be confirmed", () => {
    const clear = fullMessage();
    receiver.sign(clear, 1, "single", receiver.signingContext());
    const message = sender.encrypt(clear, receiver.publicKey());
    expect(message.extras.signature.includes(clear.extras.signature.subarray(1, 17))).to.equal(false);
    expect(receiver.verify({ ...message, body: clear.body })).to.have.property("refusal");
    expect(receiver.verify(receiver.decrypt(message, true))).to.eql({ authenticatedAs: 5 });
  });

  it("refuses on arrival a captured body that is sent to another queue", () => {
    const message = sealed();
    receiver.decrypt({ ...message, destination: message.destination.toUpperCase() }, true);
    expectError(() => receiver.decrypt({ ...message, destination: "DIRECT=OS:bank\\private$\\mine" }, true), CORRUPTED);
  });

  it("will not encrypt for a weak or malformed key", () => {
    const weak = generateKeyPairSync("rsa", { modulusLength: 1024 }).publicKey.export({ type: "spki", format: "der" });
    for (const key of [weak, Buffer.from("key"), Buffer.alloc(0)]) {
      expectError(() => sender.encrypt(fullMessage(), key), CORRUPTED, /not an RSA-2048 key/);
    }
  });
});

describe("key files", () => {
  it("are private, and so is their folder", () => {
    const keys = join(newFolder(), "apart", "keys");
    const protector = newProtector(keys);
    protector.publicKey();
    protector.signingContext();
    expect(statSync(keys).mode & 0o777).to.equal(0o700);
    expect(readdirSync(keys).map((name) => statSync(join(keys, name)).mode & 0o777)).to.deep.equal([0o600, 0o600]);
  });

  it("are made once when processes race", async () => {
    const keys = join(newFolder(), "keys");
    const program = `
      import { newProtector } from ${JSON.stringify(new URL("support.js", import.meta.url))};
      const protector = newProtector(process.argv[1]);
      console.log(protector.publicKey().toString("hex"), protector.signingContext().certificate.fingerprint);`;
    const run = () => promisify(execFile)(process.execPath, ["--input-type=module", "-e", program, keys]);
    const outputs = await Promise.all([run(), run(), run(), run()]);
    expect(new Set(outputs.map(({ stdout }) => stdout)).size).to.equal(1);
    expect(readdirSync(keys)).to.have.length(2);
  });

  it("open old messages after a rotation, until the old file is removed", () => {
    const keys = newFolder();
    const store = memoryRows();
    const [running, rotating] = [newProtector(keys, store), newProtector(keys, store)];
    const before = running.encrypt(fullMessage(), running.publicKey());
    const after = rotating.encrypt(fullMessage(), rotating.rotateKey());
    for (const message of [before, after]) expect(running.decrypt(message).body.toString()).to.equal("pay 100");
    rmSync(join(keys, "exchange-000001.pem"));
    const later = newProtector(keys, store);
    expect(later.publicKey()).to.deep.equal(rotating.publicKey());
    expectError(() => later.decrypt(before), CORRUPTED);
    expect(later.decrypt(after).body.toString()).to.equal("pay 100");
  });

  it("are not made afresh by a host that shares the store but lacks them, unless it rotates", () => {
    const [store, empty] = [memoryRows(), newFolder()];
    const [first, second] = [newProtector(newFolder(), store), newProtector(empty, store)];
    const message = first.encrypt(fullMessage(), first.publicKey());
    for (const work of [() => second.publicKey(), () => second.decrypt(message, true)]) {
      expectError(work, "MQ_ERROR_CANNOT_OPEN_CERT_STORE", /MQOA_KEYS.*exchange-000001.pem/);
    }
    expect(readdirSync(empty)).to.deep.equal([]);
    expect(second.rotateKey()).to.deep.equal(second.publicKey());
    expect(readdirSync(empty)).to.deep.equal(["exchange-000002.pem"]);
  });

  for (const [name, change, cause] of [
    ["from a newer version", (text) => text.replace("format 1", "format 2"), /format 2.*upgrade/],
    ["that is cut short", (text) => text.slice(0, 500), /exchange-000001.pem cannot be read/],
  ]) {
    it(`one ${name} is named, and not replaced`, () => {
      const keys = newFolder();
      const path = join(keys, "exchange-000001.pem");
      newProtector(keys).publicKey();
      const text = change(readFileSync(path, "latin1"));
      writeFileSync(path, text);
      expectError(() => newProtector(keys).publicKey(), "MQ_ERROR_CANNOT_OPEN_CERT_STORE", cause);
      expect(readFileSync(path, "latin1")).to.equal(text);
    });
  }
});
