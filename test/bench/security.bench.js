// Signing and verifying beside `openssl speed` and node:crypto, and private messages beside clear ones.
import { execFileSync } from "node:child_process";
import { createPublicKey, verify } from "node:crypto";
import { currentManager } from "../../dist/com/home.js";
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MSMQMessage,
  MSMQQueueInfo,
  renewInternalCertificate,
} from "../../dist/index.js";
import { newMessage } from "../../dist/model/message.js";
import { addon } from "../../dist/platform/addon.js";
import { claimOf } from "../../dist/security/signature.js";
import { rate, report, scratch, sideBySide } from "./harness.js";

Object.assign(process.env, { MQOA_HOME: scratch(), MQOA_STORE: "local", MQOA_DIRECTORY: "local" });

const BATCH = 256;
const info = Object.assign(new MSMQQueueInfo(), { PathName: ".\\private$\\bench" });
info.Create();
const outbox = info.Open(MQ_SEND_ACCESS, MQ_DENY_NONE);
const inbox = info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_NONE);

function repeat(count, work) {
  return rate(count, () => {
    for (let index = 0; index < count; index++) work(index);
  });
}

function opensslSpeed(algorithm) {
  const args = ["speed", "-mr", "-elapsed", "-seconds", "1", algorithm];
  const line = /^\+F\d+:.*/m.exec(execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" }))[0];
  const [sign, verify] = line.split(":").slice(3).map(Number);
  return { sign, verify };
}

function sending(count, properties) {
  const message = Object.assign(new MSMQMessage(), { Label: "order" }, properties);
  return async () => {
    const figure = await repeat(count, () => message.Send(outbox));
    inbox.Purge();
    return figure;
  };
}

function receiving(count, properties) {
  const message = Object.assign(new MSMQMessage(), properties);
  return () => {
    for (let index = 0; index < count; index++) message.Send(outbox);
    return repeat(count, () => inbox.Receive({ ReceiveTimeout: 0 }).Body);
  };
}

function row(work, ours, peer, peerFigure, atLeast) {
  report({ work, unit: "/s", ours, peer, peerFigure, atLeast });
}

async function signatures(keyType, algorithm, counts, targets = {}) {
  renewInternalCertificate(keyType);
  const { protector, callerId } = currentManager();
  const messages = Array.from({ length: BATCH }, (_, ordinal) => {
    const fields = { ordinal, label: "order", destination: info.FormatName, senderId: callerId, sentAt: Date.now() };
    const message = Object.assign(newMessage(), fields, { body: Buffer.alloc(256, ordinal) });
    protector.sign(message, 1, "single", protector.signingContext());
    return message;
  });
  // node:crypto gets its key parsed and its bytes framed beforehand, and asks no directory.
  const checks = messages.map((message) => claimOf(message, message.extras.signature).check);
  const key = createPublicKey({ key: checks[0][0], type: "spki", format: "der" });
  const framed = checks.map(([, , head, body, signature]) => ({ data: Buffer.concat([head, body]), signature }));
  const must = (passed) => {
    if (!passed) throw new Error("a signature did not verify");
  };

  let openssl;
  const figures = await sideBySide({
    send: sending(counts.sends, { AuthLevel: 1, Body: Buffer.alloc(256) }),
    opensslSign: () => {
      openssl = opensslSpeed(algorithm);
      return openssl.sign;
    },
    opensslVerify: () => openssl.verify,
    bare: () => repeat(counts.checks, (index) => must(addon().verifySignature(...checks[index % BATCH]))),
    single: () => repeat(counts.checks, (index) => must(protector.verify(messages[index % BATCH]).authenticatedAs)),
    batch: async () =>
      BATCH *
      (await repeat(counts.checks / BATCH, () => must(protector.verifyAll(messages).every((v) => v.authenticatedAs)))),
    node: () =>
      repeat(counts.checks, (index) => {
        const { data, signature } = framed[index % BATCH];
        must(verify("sha256", data, key, signature));
      }),
  });
  row(
    `Hash and verify a signature, ${keyType}, one core`,
    figures.bare,
    "openssl speed",
    figures.opensslVerify,
    targets.single,
  );
  row(
    `Verify a message and its sender, ${keyType}, one core`,
    figures.single,
    "openssl speed",
    figures.opensslVerify,
    targets.single,
  );
  row(
    `Verify batches of ${BATCH}, ${keyType}, every core`,
    figures.batch,
    "crypto.verify",
    figures.node,
    targets.batch,
  );
  row(
    `Signed Send, verified on arrival, ${keyType}`,
    figures.send,
    "openssl speed, signing",
    figures.opensslSign,
    targets.send,
  );
}

// P-256 goes first: its many more sends a second leave the code compiled, as in a sender that has run for a while.
await signatures("P-256", "ecdsap256", { sends: 2000, checks: 12 * BATCH });
await signatures("RSA-2048", "rsa2048", { sends: 1000, checks: 100 * BATCH }, { single: 0.9, batch: 2, send: 0.85 });

for (const [size, bytes, count] of [
  ["256 B", 256, 50_000],
  ["64 KB", 65_536, 1000],
]) {
  const [clear, sealed] = [0, 3].map((PrivLevel) => ({ PrivLevel, Body: Buffer.alloc(bytes, 1) }));
  const figures = await sideBySide({
    privateSend: sending(count, sealed),
    clearSend: sending(count, clear),
    privateReceive: receiving(count, sealed),
    clearReceive: receiving(count, clear),
  });
  row(`Private Send, ${size}`, figures.privateSend, "clear Send", figures.clearSend, 1 / 3);
  row(`Private Receive, ${size}`, figures.privateReceive, "clear Receive", figures.clearReceive);
}
