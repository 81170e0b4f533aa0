import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LOOPBACK } from "../net/addresses.js";
import { reachableAddress } from "../net/presence.js";
import type { Part } from "../net/service.js";
import { hostAndPort } from "../net/transport/transport.js";
import { isPostgresUrl } from "../platform/settings.js";
import { type BackEnd, createBackEnd } from "./back-end.js";
import { Census } from "./census.js";
import { tokensOf } from "./guard.js";
import { Health } from "./health.js";
import { History, SAMPLE_MS } from "./history.js";
import type { Call, PortSetup, Reply } from "./port-thread.js";
import { probeStore } from "./probe.js";

export interface ConsoleOptions {
  readonly port: number;
  /** Apart from the address for messages: opening that one must not open this. Loopback by default. */
  readonly listen?: string;
  /** Further names that browsers reach it by. */
  readonly hosts?: readonly string[];
}

async function openPort(setup: PortSetup, backEnd: BackEnd) {
  // The program's own flags, such as --input-type, can keep a worker from starting.
  const thread = new Worker(new URL("port-thread.js", import.meta.url), { workerData: setup, execArgv: [] });
  thread.once("message", () =>
    thread.on("message", async ([id, method, args]: Call) => {
      thread.postMessage([id, await Reflect.apply(backEnd[method], backEnd, args)] satisfies Reply);
    }),
  );
  const [port] = await once(thread, "message");
  return { port: Number(port), close: async () => void (await thread.terminate()) };
}

export function webConsole({ port: wantedPort, listen, hosts = [] }: ConsoleOptions): Part {
  return async ({ manager, log, tasks, advertised, options, onStop }) => {
    const { store, settings, computer } = manager;
    const tokens = tokensOf(settings);
    const ownNames = [computer.name, advertised, listen?.toLowerCase() ?? "localhost"];
    const health = new Health(() => probeStore(store, isPostgresUrl(settings.store) ? null : store.location));
    const history = new History(store);

    const { address } = await lookup(listen ?? "127.0.0.1");
    const { cert, key } = options.tls ?? {};
    const tls = listen && cert && key ? { cert: String(cert), key: String(key) } : null;
    const { port, close } = await openPort(
      { address, port: wantedPort, tls, access: { tokens, ownNames, proxyNames: hosts } },
      createBackEnd({ manager, census: new Census(manager), health, history }, log),
    );
    onStop(close);
    await tasks.every(SAMPLE_MS, "sample the queues' depths", () => history.sample());

    // A browser sends no server the part after #.
    const token = tokens.isMade ? `#token=${tokens.operator}` : "";
    const url = `${tls ? "https" : "http"}://${hostAndPort(reachableAddress(address), port)}/${token}`;
    log.info({ url }, "console");
    if (!LOOPBACK.has(address) && !tls)
      log.warn("the console's token crosses the network in the clear; see --tls-cert");
    return port;
  };
}
