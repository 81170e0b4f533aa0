// Several queue managers on loopback, each with a home and a service of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import {
  MQ_DENY_NONE,
  MQ_RECEIVE_ACCESS,
  MQ_SEND_ACCESS,
  MSMQManagement,
  MSMQMessage,
  MSMQQueueInfo,
  shutdown,
} from "mqoa";
import { pino } from "pino";
import { currentManager } from "../../dist/com/home.js";
import { addPeer, ownCard } from "../../dist/net/peer-card.js";
import { startService } from "../../dist/net/service.js";
import { loadSettings } from "../../dist/platform/settings.js";

export const MQOA = join(import.meta.dirname, "../../dist/cli/main.js");
const PATIENCE_MS = 30_000;

// Making an RSA key takes longer than most tests, so each name keeps its keys.
const KEYS = mkdtempSync(join(tmpdir(), "mqoa-keys-"));
process.on("exit", () => rmSync(KEYS, { recursive: true, force: true }));

/** For state that has no event to wait on. Gives the first truthy result. */
export async function until(look, patienceMs = PATIENCE_MS) {
  for (const end = Date.now() + patienceMs; Date.now() < end; await setTimeout(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Still not so: ${look}`);
}

export function queueInfo(name) {
  return Object.assign(new MSMQQueueInfo(), /^\w+=/.test(name) ? { FormatName: name } : { PathName: name });
}

function withoutSettings(environment) {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !name.startsWith("MQOA_")));
}

export class Computer {
  /** What its services have logged. */
  log = [];
  ports = { tcp: 0, http: 0 };
  #stops = [];

  constructor(name, settings = {}) {
    this.name = name;
    this.home = mkdtempSync(join(tmpdir(), "mqoa-net-"));
    this.settings = { MQOA_HOME: this.home, MQOA_COMPUTER_NAME: name, MQOA_KEYS: join(KEYS, name), ...settings };
    this.environment = { ...withoutSettings(process.env), ...this.settings };
  }

  /** Runs `work` as a program on this computer. What it opens stays with this computer. */
  run(work) {
    const before = process.env;
    process.env = this.environment;
    try {
      return work();
    } finally {
      process.env = before;
    }
  }

  get manager() {
    return this.run(currentManager);
  }

  /** For another computer's `peers` option. */
  asPeer(ports = this.ports) {
    return `${this.name}=${Object.entries(ports).map(([protocol, port]) => `${protocol}://127.0.0.1:${port}`)}`;
  }

  meet(other) {
    addPeer(this.manager, ownCard(other.manager));
  }

  /** A service in this process. */
  async serve(options = {}) {
    const log = pino({}, { write: (line) => this.log.push(JSON.parse(line)) });
    const limits = { firstRetryMs: 20, longestRetryMs: 200, ...options.limits };
    const settings = loadSettings(this.environment);
    const service = await startService({ settings, tcpPort: 0, httpPort: 0, log, ...options, limits });
    this.ports = service.ports;
    this.#stops.push(service.stop);
    return service;
  }

  /** A service in a process of its own, started by running Node with `args`. */
  async spawn(...args) {
    const child = spawn(process.execPath, args, { env: this.environment, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    const kill = async (signal = "SIGKILL") => {
      child.kill(signal);
      return (await exited)[0];
    };
    this.#stops.push(kill);
    this.ports = await new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        if (line.startsWith("{")) this.log.push(JSON.parse(line));
        if (this.log.at(-1)?.msg === "listening") resolve(this.log.at(-1).ports);
      });
      exited.then(([code]) => reject(new Error(`The service ended with ${code}`)));
    });
    return { kill, pid: child.pid };
  }

  create(path, { transactional = false, ...properties } = {}) {
    return this.run(() => {
      const info = Object.assign(queueInfo(`.\\${path}`), properties);
      info.Create(transactional);
      return info;
    });
  }

  open(name, access) {
    return this.run(() => queueInfo(/^\w+=/.test(name) ? name : `.\\${name}`).Open(access, MQ_DENY_NONE));
  }

  send(formatName, properties = {}, transaction = 0) {
    const queue = this.open(formatName, MQ_SEND_ACCESS);
    return this.run(() => {
      const message = Object.assign(new MSMQMessage(), properties);
      message.Send(queue, transaction);
      queue.Close();
      return message;
    });
  }

  /** Waits for `count` messages. */
  async receive(name, count = 1) {
    const queue = this.open(name, MQ_RECEIVE_ACCESS);
    const messages = [];
    while (messages.length < count) {
      const message = await queue.ReceiveAsync({ ReceiveTimeout: PATIENCE_MS, WantDestinationQueue: true });
      if (!message) throw new Error(`${name} got ${messages.length} of ${count}. Log: ${JSON.stringify(this.log)}`);
      messages.push(message);
    }
    queue.Close();
    return messages;
  }

  system(queue) {
    return `DIRECT=OS:.\\SYSTEM$;${queue}`;
  }

  /** Keeps the queue active, as Init needs. */
  manage(formatName, access = MQ_SEND_ACCESS) {
    const queue = this.open(formatName, access);
    return this.run(() => {
      const management = new MSMQManagement();
      management.Init({ FormatName: formatName });
      this.#stops.push(() => queue.Close());
      return management;
    });
  }

  count(name) {
    const text = /^\w+=/.test(name) ? name : `DIRECT=OS:.\\${name}`;
    return this.manager.administration(".").queueStatus({ form: "format", text }).messages.count;
  }

  logged(pattern) {
    return until(() => this.log.find((line) => pattern.test(`${line.msg}: ${line.reason}`)));
  }

  async stop() {
    for (const stop of this.#stops.splice(0)) await stop();
  }
}

/** Makes computers, and clears them away together. */
export class Network {
  #computers = [];
  #cleanups = [];

  computer(name, settings) {
    this.#computers.push(new Computer(name, settings));
    return this.#computers.at(-1);
  }

  /** Two running computers. Only alpha knows where the other is. */
  async pair(alphaOptions, betaOptions) {
    const [alpha, beta] = [this.computer("alpha"), this.computer("beta")];
    await beta.serve(betaOptions);
    await alpha.serve({ peers: [beta.asPeer()], ...alphaOptions });
    return { alpha, beta };
  }

  /** Listens on loopback until the network is closed, and gives the port. */
  async listen(server) {
    const sockets = new Set();
    server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.atClose(() => {
      for (const socket of sockets) socket.destroy();
      server.close();
    });
    return server.address().port;
  }

  atClose(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async close() {
    for (const computer of this.#computers) await computer.stop();
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    shutdown();
    for (const { home } of this.#computers.splice(0)) rmSync(home, { recursive: true, force: true });
  }
}

/** The name of a computer's private queue, for each protocol. */
export const NAMES = {
  binary: (computer, queue) => `DIRECT=OS:${computer}\\private$\\${queue}`,
  SRMP: (computer, queue) => `DIRECT=HTTP://${computer}/msmq/private$/${queue}`,
};
