// The console's port has a thread of its own, so that the health check answers while the service's thread waits for a
// database. It posts the port's number, and then its calls to the back end.
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { parentPort, workerData } from "node:worker_threads";
import type { Logger } from "pino";
import { Listeners } from "../net/listeners.js";
import type { BackEnd } from "./back-end.js";
import { type Access, Guard } from "./guard.js";
import { routes } from "./routes.js";

export interface PortSetup {
  readonly address: string;
  readonly port: number;
  /** In PEM. */
  readonly tls: { readonly cert: string; readonly key: string } | null;
  readonly access: Access;
}

export type Call = readonly [id: number, method: keyof BackEnd, args: readonly unknown[]];
export type Reply = readonly [id: number, result: unknown];

const MAX_CONNECTIONS = 256;
const PATIENCE = { headersTimeout: 10_000, requestTimeout: 60_000, connectionsCheckingInterval: 5000 };

const pending = new Map<number, (result: never) => void>();
let lastId = 0;

parentPort?.on("message", ([id, result]: Reply) => {
  pending.get(id)?.(result as never);
  pending.delete(id);
});

function across(method: keyof BackEnd): (...args: unknown[]) => Promise<never> {
  return (...args) =>
    new Promise((resolve) => {
      pending.set(++lastId, resolve);
      parentPort?.postMessage([lastId, method, args] satisfies Call);
    });
}

const backEnd: BackEnd = {
  probe: across("probe"),
  metrics: across("metrics"),
  call: across("call"),
  log: across("log"),
};
const log = {
  warn: (fields: object, message: string): void => void backEnd.log("warn", fields, message),
  error: (fields: object, message: string): void => void backEnd.log("error", fields, message),
} as Logger;

const { address, port, tls, access }: PortSetup = workerData;
const listener = routes(backEnd, new Guard(access));
const server = tls
  ? createTlsServer({ ...PATIENCE, ...tls, handshakeTimeout: PATIENCE.headersTimeout }, listener)
  : createServer(PATIENCE, listener);
parentPort?.postMessage(await new Listeners(address, MAX_CONNECTIONS, log).listen(server, port, "--console-port"));
