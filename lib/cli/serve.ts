import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf, printable, quote } from "../model/errors.js";

const MAX_PORT = 65_535;
const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"];

interface ServeOptions {
  readonly listen: string;
  readonly advertise?: string;
  readonly tcpPort: Port;
  readonly httpPort: Port;
  readonly httpsPort: Port;
  readonly remotePort: Port;
  readonly consolePort: Port;
  readonly consoleListen?: string;
  readonly consoleHost?: string[];
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly tlsCa?: string;
  readonly allow?: string[];
  readonly peer?: string[];
  readonly multicastTo?: string[];
  readonly record?: string;
  readonly logLevel: string;
}

type Port = number | "off";

function parsePort(text: string): Port {
  if (text.toLowerCase() === "off") return "off";
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`It should be a number up to ${MAX_PORT} (0 picks a free port), or "off".`);
}

function portOption(name: string, purpose: string, byDefault: Port): Option {
  return new Option(`--${name}-port <port>`, `${purpose}, or "off"`).argParser(parsePort).default(byDefault);
}

function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function registerServe(program: Command): void {
  program
    .command("serve")
    .description("carry messages to and from other computers, and serve the console")
    .option("--listen <address>", "the address to listen on; 0.0.0.0 for all", "127.0.0.1")
    .option("--advertise <host>", "the name or address that other computers reach this one by")
    .addOption(portOption("tcp", "the port for MSMQ's binary protocol", 1801))
    .addOption(portOption("http", "the port for SRMP over HTTP", 1880))
    .addOption(portOption("https", "the port for SRMP over HTTPS", "off"))
    .addOption(portOption("remote", "the port for remote reading and management, usually 1882", "off"))
    .addOption(portOption("console", "the port for the console and metrics", 1881))
    .option("--console-listen <address>", "the console's address, which --listen does not change (default: loopback)")
    .option("--console-host <name>", "another name that browsers reach the console by (repeatable)", collect)
    .option("--tls-cert <file>", "this computer's certificate chain, in PEM")
    .option("--tls-key <file>", "its private key, in PEM")
    .option("--tls-ca <file>", "the authorities to trust for outgoing HTTPS, in place of Node's")
    .option(
      "--allow <range>",
      "an address or range that may send, beside known peers (repeatable; default: loopback)",
      collect,
    )
    .option("--peer <name=url,...>", "where a computer listens: tcp://, http:// or https:// (repeatable)", collect)
    .option("--multicast-to <name>", "a peer that gets every multicast message (repeatable)", collect)
    .option("--record <folder>", "write the bytes of every connection there, message bodies included")
    .addOption(new Option("--log-level <level>", "the least that is logged").choices(LOG_LEVELS).default("info"))
    .addHelpText("after", "\nExample:\n  mqoa serve --listen 0.0.0.0 --peer billing=tcp://10.0.0.2")
    .action(serve);
}

function read(path: string | undefined): Buffer | undefined {
  return path === undefined ? undefined : readFileSync(path);
}

/** OpenSSL's own complaint names neither the option nor the file. */
async function credentialsOf({ tlsCert, tlsKey }: ServeOptions): Promise<{ cert?: Buffer; key?: Buffer }> {
  const credentials = { cert: read(tlsCert), key: read(tlsKey) };
  if (tlsCert === undefined || tlsKey === undefined) return credentials;
  const { createSecureContext } = await import("node:tls");
  try {
    createSecureContext(credentials);
    return credentials;
  } catch (error) {
    throw new Error(
      `--tls-cert ${quote(tlsCert)} and --tls-key ${quote(tlsKey)} must be a certificate and its key, in PEM and with no passphrase (${messageOf(error)}).`,
    );
  }
}

async function serve(options: ServeOptions): Promise<void> {
  const stopRequested = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const [{ startService }, { pino }] = await Promise.all([import("../net/service.js"), import("pino")]);
  const port = (value: Port) => (value === "off" ? undefined : value);
  const { remotePort, consolePort, consoleListen: listen, consoleHost: hosts } = options;
  const service = await startService({
    listen: options.listen,
    advertise: options.advertise,
    tcpPort: port(options.tcpPort),
    httpPort: port(options.httpPort),
    httpsPort: port(options.httpsPort),
    parts: {
      remote: remotePort === "off" ? undefined : (await import("../net/remote/start.js")).remoteReading(remotePort),
      console:
        consolePort === "off"
          ? undefined
          : (await import("../console/start.js")).webConsole({ port: consolePort, listen, hosts }),
    },
    tls: { ...(await credentialsOf(options)), authorities: read(options.tlsCa) },
    allow: options.allow,
    peers: options.peer,
    multicastTo: options.multicastTo,
    record: options.record,
    // JSON leaves some control characters as they are, and peers' text gets into the log.
    log: pino({ level: options.logLevel, hooks: { streamWrite: (line) => `${printable(line.trimEnd())}\n` } }),
  });
  await stopRequested;
  await service.stop();
}
