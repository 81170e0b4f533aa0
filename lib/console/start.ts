import { lookup } from "node:dns/promises";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { LOOPBACK } from "../net/addresses.js";
import { Listeners } from "../net/listeners.js";
import { reachableAddress } from "../net/presence.js";
import type { Part } from "../net/service.js";
import { hostAndPort } from "../net/transport/transport.js";
import { isPostgresUrl } from "../platform/settings.js";
import { Census } from "./census.js";
import { Guard } from "./guard.js";
import { Health } from "./health.js";
import { History, SAMPLE_MS } from "./history.js";
import { Metrics } from "./metrics.js";
import { routes } from "./routes.js";

export interface ConsoleOptions {
  readonly port: number;
  /** Apart from the address for messages: opening that one must not open this. Loopback by default. */
  readonly listen?: string;
  /** Further names that browsers reach it by. */
  readonly hosts?: readonly string[];
}

const MAX_CONNECTIONS = 256;
const PATIENCE = { headersTimeout: 10_000, requestTimeout: 60_000, connectionsCheckingInterval: 5000 };

export function webConsole({ port: wantedPort, listen, hosts = [] }: ConsoleOptions): Part {
  return async ({ manager, log, tasks, advertised, options, onStop }) => {
    const guard = new Guard(
      manager.settings,
      [manager.computer.name, advertised, listen?.toLowerCase() ?? "localhost"],
      hosts,
    );
    const census = new Census(manager);
    const health = new Health(manager.store, isPostgresUrl(manager.settings.store) ? null : manager.store.location);
    const history = new History(manager.store);
    const listener = routes({ manager, census, health, history }, new Metrics(manager, census, health), guard, log);

    const { address } = await lookup(listen ?? "127.0.0.1");
    const { cert, key } = options.tls ?? {};
    const isSecure = listen && cert && key;
    const server = isSecure
      ? createTlsServer({ ...PATIENCE, handshakeTimeout: PATIENCE.headersTimeout, cert, key }, listener)
      : createServer(PATIENCE, listener);
    const listeners = new Listeners(address, MAX_CONNECTIONS, log);
    onStop(() => listeners.close());
    const port = await listeners.listen(server, wantedPort, "--console-port");
    await tasks.every(SAMPLE_MS, "sample the queues' depths", () => history.sample());

    // A browser sends no server the part after #.
    const token = guard.madeToken ? `#token=${guard.madeToken}` : "";
    const url = `${isSecure ? "https" : "http"}://${hostAndPort(reachableAddress(address), port)}/${token}`;
    log.info({ url }, "console");
    if (!LOOPBACK.has(address) && !isSecure)
      log.warn("the console's token crosses the network in the clear; see --tls-cert");
    return port;
  };
}
