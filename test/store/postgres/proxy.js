// A TCP proxy on loopback that fails on command. It has a thread of its own, as the store's calls block the test's.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

/**
 * Commands:
 * - `cut` breaks every connection; `cutEvery(ms)` keeps doing so.
 * - `refuse` breaks them and all new ones; `silence` leaves them open and passes nothing; `heal` ends either.
 * - `trap({ text, lose, next })` waits for a request that holds `text`, and loses the "reply" or the "request", or holds
 *   the request "late" until `deliverLate`. It breaks that connection, and runs the command `next`.
 * - `redirect(port)` breaks every connection, and leads new ones elsewhere.
 * - `sprung` gives the number of traps that have caught a request.
 * - `count` gives the number of round trips since it was last asked.
 */
export async function startProxy(target) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { proxyTo: target } });
  const [port] = await once(worker, "message");
  return {
    port,
    async command(name, argument) {
      worker.postMessage([name, argument]);
      return (await once(worker, "message"))[0];
    },
    stop: () => worker.terminate(),
  };
}

function serve(target) {
  const sockets = new Set();
  let upstream = target;
  let [mode, trap, late, cutter, roundTrips, caught] = ["open", null, null, null, 0, 0];

  const commands = {
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    cutEvery(ms) {
      cutter = setInterval(commands.cut, ms);
    },
    refuse() {
      mode = "refuse";
      commands.cut();
    },
    silence() {
      mode = "silence";
    },
    heal() {
      if (mode === "silence") commands.cut();
      mode = "open";
      clearInterval(cutter);
    },
    trap(settings) {
      trap = settings;
    },
    redirect(port) {
      upstream = port;
      commands.cut();
    },
    sprung: () => caught,
    deliverLate: () => late(),
    count() {
      const counted = roundTrips;
      roundTrips = 0;
      return counted;
    },
  };

  function link(client) {
    if (mode === "refuse") return client.destroy();
    const server = connect({ port: upstream, host: "127.0.0.1", noDelay: true });
    let [sprung, clientsTurn] = [null, true];
    const breakOff = () => {
      client.destroy();
      commands[sprung.next]?.();
    };
    client.on("data", (data) => {
      if (clientsTurn) roundTrips++;
      clientsTurn = false;
      if (trap && data.includes(trap.text)) [sprung, trap, caught] = [trap, null, caught + 1];
      if (sprung?.lose === "late") late = () => once(server.end(data), "close").then(() => "delivered");
      if (sprung && sprung.lose !== "reply") breakOff();
      else if (mode === "open") server.write(data);
    });
    server.on("data", (data) => {
      clientsTurn = true;
      if (sprung?.lose === "reply" && !client.destroyed) breakOff();
      else if (mode === "open" && !sprung) client.write(data);
    });
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(socket.on("error", () => {}));
      socket.on("close", () => {
        sockets.delete(socket);
        if (mode !== "silence" && sprung?.lose !== "late") other.end();
      });
    }
  }

  const listener = createServer({ noDelay: true }, link);
  listener.listen(0, "127.0.0.1", () => parentPort.postMessage(listener.address().port));
  parentPort.on("message", async ([name, argument]) => parentPort.postMessage(await commands[name](argument)));
}

if (!isMainThread && workerData?.proxyTo) serve(workerData.proxyTo);
