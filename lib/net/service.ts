/** The service: one more process on the store, which carries messages to and from other computers. */
import { lookup } from "node:dns/promises";
import { createServer } from "node:net";
import { type Logger, pino } from "pino";
import { QueueManager } from "../manager/manager.js";
import { Transfer } from "../manager/transfer.js";
import { messageOf } from "../model/errors.js";
import { loadSettings, type Settings } from "../platform/settings.js";
import { LOOPBACK, LOOPBACK_RANGES } from "./addresses.js";
import { Receiver } from "./incoming/receiver.js";
import { StreamCensus } from "./incoming/streams.js";
import { trimHistory } from "./incoming/trim-history.js";
import { ByteBudget, DEFAULT_LIMITS, type Limits } from "./limits.js";
import { Listeners } from "./listeners.js";
import { Outcomes } from "./outgoing/outcomes.js";
import { Senders } from "./outgoing/senders.js";
import { Peers } from "./peers.js";
import { Presence, reachableAddress } from "./presence.js";
import { recorderInto } from "./recorder.js";
import { trimReturnAddresses } from "./return-addresses.js";
import { newOrderAck } from "./stream-position.js";
import { Tasks } from "./tasks.js";
import { acceptBinarySession } from "./transport/binary-session.js";
import type { Ports } from "./transport/greeting.js";
import { createSrmpServer } from "./transport/http-server.js";
import { type Host, hostAndPort } from "./transport/transport.js";

/** A port of 0 lets the system choose; an absent one is not listened on. */
export interface ServiceOptions {
  readonly settings?: Settings;
  /** The address to bind; loopback by default. */
  readonly listen?: string;
  /** The name or address that other computers reach this one by. */
  readonly advertise?: string;
  readonly tcpPort?: number;
  readonly httpPort?: number;
  readonly httpsPort?: number;
  /** Further listeners, by name. Each starts its own, and gives its port. */
  readonly parts?: Readonly<Record<string, Part | undefined>>;
  /** In PEM. `authorities` are trusted for outgoing HTTPS, in place of Node's. */
  readonly tls?: { readonly cert?: Buffer; readonly key?: Buffer; readonly authorities?: Buffer };
  /** Addresses and ranges that may send, beside the known computers; loopback by default. */
  readonly allow?: readonly string[];
  /** `name=url,url` for computers that the directory does not have. */
  readonly peers?: readonly string[];
  /** Peers that get every multicast message. */
  readonly multicastTo?: readonly string[];
  /** A folder for the bytes of every connection. */
  readonly record?: string;
  readonly limits?: Partial<Limits>;
  readonly log?: Logger;
}

export type Part = (context: ServiceContext) => Promise<number>;

export interface Service {
  readonly ports: Ports;
  readonly partPorts: Readonly<Record<string, number>>;
  /** Closes every connection and the store. Nothing is lost: what was not acknowledged is sent again. */
  stop(): Promise<void>;
}

/** What a part of the service starts from. */
export interface ServiceContext {
  readonly options: ServiceOptions;
  readonly manager: QueueManager;
  readonly log: Logger;
  readonly listeners: Listeners;
  readonly tasks: Tasks;
  readonly presence: Presence;
  /** The host for URLs that other computers will use. */
  readonly advertised: string;
  /** Adds work for `stop`, to be done once the connections are closed and before the store is. */
  onStop(work: () => void | Promise<void>): void;
}

const DIRECTORY_INTERVAL_MS = 2000;
const TRIM_INTERVAL_MS = 60_000;

export async function startService(options: ServiceOptions = {}): Promise<Service> {
  const log = options.log ?? pino();
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const { address } = await lookup(options.listen ?? "127.0.0.1");
  const manager = new QueueManager(options.settings ?? loadSettings());
  const listeners = new Listeners(address, limits.connections, log);
  const tasks = new Tasks(log);
  const presence = new Presence(manager);
  const cleanups: (() => void | Promise<void>)[] = [];
  const stopAll = async () => {
    const first = () => Promise.all([listeners.close(), tasks.stop()]);
    for (const work of [first, ...cleanups, () => presence.withdraw(), () => manager.close()]) {
      try {
        await work();
      } catch (error) {
        log.error({ reason: messageOf(error) }, "could not stop cleanly");
      }
    }
  };

  try {
    const advertised = options.advertise?.toLowerCase() ?? reachableAddress(address);
    const onStop = (work: () => void | Promise<void>) => void cleanups.push(work);
    const context: ServiceContext = { options, manager, log, listeners, tasks, presence, advertised, onStop };
    const ports = await startTransfer(context, limits);
    const partPorts: Record<string, number> = {};
    for (const [name, start] of Object.entries(options.parts ?? {})) if (start) partPorts[name] = await start(context);
    await tasks.every(DIRECTORY_INTERVAL_MS, "publish this computer's endpoints", () => presence.announce());
    log.info({ computer: manager.computer.name, store: manager.location, address, ports, partPorts }, "listening");
    let stopped: Promise<void> | undefined;
    return { ports, partPorts, stop: () => (stopped ??= stopAll().then(() => log.info("stopped"))) };
  } catch (error) {
    await stopAll();
    throw error;
  }
}

/** Starts store-and-forward in both directions. */
async function startTransfer(context: ServiceContext, limits: Limits): Promise<Ports> {
  const { options, manager, log, listeners, tasks, advertised } = context;
  const { tcpPort, httpPort, httpsPort, tls } = options;
  if (httpsPort !== undefined && !(tls?.cert && tls.key))
    throw new Error("--https-port needs --tls-cert and --tls-key.");
  const peers = new Peers(manager, {
    allow: options.allow ?? LOOPBACK_RANGES,
    peers: options.peers ?? [],
    multicastTo: options.multicastTo ?? [],
    isExposed: !LOOPBACK.has(listeners.address),
  });
  const transfer = new Transfer(manager, [advertised]);
  const streams = new StreamCensus(manager.store, limits.streams);
  const receiver = new Receiver(manager, transfer, streams, log, (receipt) => senders.receipt(receipt));
  const ports: Ports = {};
  const host: Host = {
    greeting: { machine: manager.computer.guid, name: manager.computer.name, ports },
    log,
    limits,
    budget: new ByteBudget(limits.heldBytes),
    recorder: options.record === undefined ? undefined : recorderInto(options.record, log),
    authorities: tls?.authorities,
    allows: (address) => peers.allows(address),
    submit: (arrival) => receiver.submit(arrival),
    newOrderAck: (destination) => newOrderAck(manager.computer, destination),
  };
  const senders = new Senders({ manager, transfer, peers, outcomes: new Outcomes(manager, transfer), host });
  context.onStop(() => receiver.drained());
  context.onStop(() => senders.giveUpLeases());

  await tasks.every(DIRECTORY_INTERVAL_MS, "find the known computers' addresses", () => peers.refresh());
  const servers = [
    [
      "tcp",
      tcpPort,
      () => createServer({ noDelay: true }, (socket) => socket.destroyed || acceptBinarySession(host, socket)),
    ],
    ["http", httpPort, () => createSrmpServer(host)],
    ["https", httpsPort, () => createSrmpServer(host, { cert: tls?.cert, key: tls?.key })],
  ] as const;
  for (const [protocol, wanted, create] of servers) {
    if (wanted === undefined) continue;
    const port = await listeners.listen(create(), wanted, `--${protocol}-port`, host.allows);
    ports[protocol] = port;
    context.presence.endpoints.push(`${protocol}://${hostAndPort(advertised, port)}`);
  }
  senders.start(tasks);
  tasks.every(TRIM_INTERVAL_MS, "trim what is remembered of senders", async () => {
    await streams.trim(Date.now());
    await trimHistory(manager.store, Date.now());
    await trimReturnAddresses(manager.store);
  });
  return ports;
}
