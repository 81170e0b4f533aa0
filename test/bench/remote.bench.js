// Remote reading on loopback, beside the round trips of a bare TLS connection between two Node processes.
import { spawn } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { MQ_SEND_ACCESS, MSMQMessage } from "../../dist/index.js";
import { newCredential } from "../../dist/security/certificate.js";
import { Site } from "../net/remote/support.js";
import { rate, report, sideBySide } from "./harness.js";

const COUNT = 4096;
const BODY = Buffer.alloc(256);

async function echoConnection(network) {
  const { privateKey, certificate } = newCredential("echo", "P-256");
  const options = {
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
    cert: new X509Certificate(certificate.der).toString(),
    noDelay: true,
  };
  const program = `const server = tls.createServer(${JSON.stringify(options)}, (socket) => socket.pipe(socket));
    server.listen(0, "127.0.0.1", () => process.send(server.address().port));`;
  const child = spawn(process.execPath, ["-e", program], { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const socket = connect({ host: "127.0.0.1", port: (await once(child, "message"))[0], rejectUnauthorized: false });
  network.atClose(() => socket.destroy() && child.kill());
  await once(socket.setNoDelay(), "secureConnect");
  return socket;
}

const site = new Site();
try {
  await site.start();
  const [sending, queue] = [site.billing.open("private$\\orders", MQ_SEND_ACCESS), site.open()];
  const echo = await echoConnection(site.network);
  const receiving = (count, Body, work) => () => {
    const message = Object.assign(new MSMQMessage(), { Body });
    for (let sent = 0; sent < count; sent++) message.Send(sending);
    return rate(count, work);
  };
  const oneByOne = (count) => () => {
    for (let left = count; left > 0; left--) queue.Receive();
  };
  const reader = async () => {
    for (let left = COUNT / 64; left > 0; left--) await queue.ReceiveAsync();
  };
  const figures = await sideBySide({
    blocking: receiving(COUNT, BODY, oneByOne(COUNT)),
    concurrent: receiving(COUNT, BODY, () => Promise.all(Array.from({ length: 64 }, reader))),
    large: receiving(64, Buffer.alloc(1e6), oneByOne(64)),
    // A receive is a read and its confirmation.
    bare: () =>
      rate(COUNT / 2, async () => {
        for (let left = COUNT; left > 0; left--) await Promise.all([once(echo, "data"), echo.write(BODY)]);
      }),
  });
  const beside = { unit: "/s", peer: "two bare TLS round trips", peerFigure: figures.bare };
  report({ work: "Remote Receive, 256 bytes", ours: figures.blocking, ...beside });
  report({ work: "Remote ReceiveAsync, 256 bytes, 64 at a time", ours: figures.concurrent, ...beside });
  report({ work: "Remote Receive, 1 MB", unit: " MB/s", ours: figures.large });
} finally {
  await site.network.close();
}
