/** Which computers may send here, and where the messages of an outgoing queue go. */
import { lookup } from "node:dns/promises";
import type { Failure } from "../manager/failures.js";
import type { QueueManager } from "../manager/manager.js";
import { MQMSG_CLASS_NACK_ACCESS_DENIED, MQMSG_CLASS_NACK_BAD_DST_Q } from "../model/constants.js";
import type { FormatName } from "../model/format-name.js";
import { type Guid, NULL_GUID, parseGuid } from "../model/guid.js";
import { AddressRanges, type Listener, parseListener, parsePeers, THIS_HOST, withoutBrackets } from "./addresses.js";
import { type KnownComputer, KnownComputers } from "./known-computers.js";
import { RETURN_ADDRESSES } from "./return-addresses.js";
import { DEFAULT_PORTS, type Protocol } from "./transport/greeting.js";
import { type Endpoint, hostAndPort } from "./transport/transport.js";

export interface PeerOptions {
  readonly allow: readonly string[];
  readonly peers: readonly string[];
  readonly multicastTo: readonly string[];
  /** Whether other computers can reach the service at all. */
  readonly isExposed: boolean;
}

/** The computer that a format name points to. */
interface Target {
  /** A name, an address or a GUID, in lower case. */
  readonly computer: string;
  readonly protocol: Protocol;
  /** The port in an HTTP name. */
  readonly port: number | null;
}

interface KnownHost {
  readonly addresses: readonly string[];
  readonly at: number;
}

const LOOKUP_LIFE_MS = 20_000;

export class Peers {
  readonly #configured: Map<string, Listener[]>;
  readonly #allowed: AddressRanges;
  /** The addresses of each host that is configured or in the directory. */
  #knownHosts = new Map<string, KnownHost>();
  #knownAddresses = new Set<string>();
  readonly #computers: KnownComputers;

  constructor(
    private readonly manager: QueueManager,
    private readonly options: PeerOptions,
  ) {
    this.#configured = parsePeers(options.peers);
    this.#allowed = new AddressRanges(options.allow);
    this.#computers = new KnownComputers(manager);
  }

  allows(address: string): boolean {
    return this.#knownAddresses.has(address) || this.#allowed.has(address);
  }

  /** Finds the addresses of the known computers. A host that cannot be looked up now keeps those that it had. */
  async refresh(): Promise<void> {
    let others: readonly KnownComputer[] | undefined;
    try {
      others = this.manager.isDomain ? this.#computers.refresh() : [];
    } finally {
      others ??= this.#computers.lastRead() ?? [];
      await this.#lookUpAll([...[...this.#configured.values()].flat(), ...others.flatMap(listenersOf)]);
    }
  }

  async #lookUpAll(listeners: readonly Listener[]): Promise<void> {
    const hosts = new Map<string, KnownHost>();
    const lookUp = async (host: string) => {
      const known = this.#knownHosts.get(host);
      if (known && Date.now() - known.at < LOOKUP_LIFE_MS) return hosts.set(host, known);
      const found = await lookup(host, { all: true }).catch(() => null);
      const addresses = found?.map(({ address }) => address) ?? known?.addresses ?? [];
      return hosts.set(host, { addresses, at: Date.now() });
    };
    await Promise.all([...new Set(listeners.map(({ host }) => host))].map(lookUp));
    this.#knownHosts = hosts;
    this.#knownAddresses = new Set([...hosts.values()].flatMap(({ addresses }) => addresses));
  }

  /** A format name for the way to each other computer that listens to the address. */
  multicastRoutes(address: string): string[] {
    const { manager } = this;
    const members = manager.isDomain ? manager.directory.multicastComputers(address) : [];
    return [...members.filter((guid) => guid !== manager.computer.guid), ...this.options.multicastTo].map(
      (computer) => {
        const isSecure = this.#find(computer.toLowerCase()).listeners.some(({ protocol }) => protocol === "https");
        return `DIRECT=${isSecure ? "HTTPS" : "HTTP"}://${computer}/msmq/multicast$`;
      },
    );
  }

  /**
   * Where to connect, or why these messages can never be delivered. Throws if the way is not known now.
   * Each `attempt` takes the next of a computer's endpoints.
   */
  async endpointFor(name: FormatName, forReports: boolean, attempt: number): Promise<Endpoint | Failure> {
    const target = this.#targetOf(name);
    if ("reason" in target) return target;
    const { computer, protocol } = target;
    const { listeners, machine } = this.#find(computer);
    const at = async (host: string, port: number, isKnownPort: boolean): Promise<Endpoint> => {
      const found = await lookup(host, { all: true });
      const address = found[attempt % found.length]?.address ?? host;
      // Another port of the same host may be another queue manager's.
      return { protocol, host, address, port, machine: isKnownPort ? machine : NULL_GUID };
    };
    const fitting = listeners.filter((listener) => listener.protocol === protocol);
    const listener = fitting[attempt % fitting.length];
    if (listener) {
      // The port in a report's name was chosen by a peer.
      const port = (!forReports && target.port) || listener.port;
      return at(listener.host, port, port === listener.port);
    }

    const learnt = forReports ? RETURN_ADDRESSES.get(this.manager.store, computer) : null;
    const learntPort = learnt?.ports[protocol];
    if (learntPort && this.allows(learnt.address)) {
      return { protocol, host: learnt.name || learnt.address, address: learnt.address, port: learntPort, machine };
    }
    if (parseGuid(computer)) throw new Error(`no ${protocol} endpoint is known for the computer ${computer}`);
    const endpoint = await at(listeners[0]?.host ?? computer, target.port ?? DEFAULT_PORTS[protocol], !target.port);
    const { address } = endpoint;
    const isAllowed = this.#allowed.has(address) || (this.allows(address) && endpoint.port === DEFAULT_PORTS[protocol]);
    // What listens only on loopback is out of other computers' reach, and their messages must not change that.
    if (!forReports || (isAllowed && !(this.options.isExposed && THIS_HOST.has(address)))) return endpoint;
    return {
      messageClass: MQMSG_CLASS_NACK_ACCESS_DENIED,
      reason: `acknowledgments go only to allowed peers, and ${hostAndPort(address, endpoint.port)} is not one`,
    };
  }

  #targetOf(name: FormatName): Target | Failure {
    if (name.kind === "direct" || name.kind === "http") {
      const computer = withoutBrackets(name.path.computer.toLowerCase());
      if (name.kind === "direct") return { computer, protocol: "tcp", port: null };
      return { computer, protocol: /^https/i.test(name.url) ? "https" : "http", port: name.port };
    }
    const isPublic = name.kind === "public";
    const machine = isPublic
      ? this.manager.directory.queue(name.guid)?.machine
      : name.kind === "private" && name.machine;
    if (machine) return { computer: machine, protocol: "tcp", port: null };
    return { messageClass: MQMSG_CLASS_NACK_BAD_DST_Q, reason: "the directory has no such queue" };
  }

  /** Configuration outranks the directory, and does without it. `machine` is the null GUID if it is not known. */
  #find(computer: string): { listeners: Listener[]; machine: Guid } {
    const configured = this.#configured.get(computer);
    const entry = configured || !this.manager.isDomain ? null : this.#computers.find(computer);
    if (entry) return { listeners: this.#configured.get(entry.name) ?? listenersOf(entry), machine: entry.guid };
    return { listeners: configured ?? [], machine: parseGuid(computer) ?? NULL_GUID };
  }
}

function listenersOf({ endpoints }: KnownComputer): Listener[] {
  return endpoints.flatMap((url) => parseListener(url) ?? []);
}
