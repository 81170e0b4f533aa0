// A TCP proxy on loopback that fails on cue. It has a thread of its own, as remote calls block the test's.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

// A ping or a pong in a TLS record.
const HEARTBEAT_BYTES = 28;

export async function startProxy(target) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { remoteProxyTo: target } });
  const [port] = await once(worker, "message");
  return {
    port,
    /** Passes `passed` more calls and replies, then loses one and "cut"s that connection or "silence"s it. */
    async failAfter(passed, how) {
      worker.postMessage({ passed, how });
      await once(worker, "message");
    },
    stop: () => worker.terminate(),
  };
}

if (!isMainThread && workerData?.remoteProxyTo) {
  let fault = null;
  parentPort.on("message", (wanted) => {
    fault = wanted;
    parentPort.postMessage(null);
  });
  const server = createServer({ noDelay: true }, (client) => {
    const service = connect({ port: workerData.remoteProxyTo, host: "127.0.0.1", noDelay: true });
    let isSilent = false;
    const relay = (from, to) => {
      from.on("error", () => {}).on("close", () => isSilent || to.end());
      from.on("data", (bytes) => {
        if (fault && !isSilent && bytes.length > HEARTBEAT_BYTES && fault.passed-- === 0) {
          isSilent = true;
          if (fault.how === "cut") for (const socket of [from, to]) socket.destroy();
          fault = null;
        }
        if (!isSilent) to.write(bytes);
      });
    };
    relay(client, service);
    relay(service, client);
  });
  server.listen(0, "127.0.0.1", () => parentPort.postMessage(server.address().port));
}
