// Other computers, as this process reads from them and manages them.
import type { Computer } from "../../directory/entries.js";
import type { QueueManager } from "../../manager/manager.js";
import type { RemoteComputer } from "../../manager/remote-access.js";
import { hasCode, MSMQError, quote } from "../../model/errors.js";
import { Bridge } from "../../platform/bridge.js";
import type { Call } from "./calls.js";
import type { ClientThread, Destination } from "./client-thread.js";
import { Link, nextNumber } from "./link.js";
import { DEFAULT_PORT, SCHEME } from "./protocol.js";
import { RemoteReader } from "./remote-reader.js";
import { type Address, isTicketFor, Logins, parseAddress, type Ticket } from "./tickets.js";

/** Direct names work while the directory is away (MODE-5). */
function directoryEntry(manager: QueueManager, guid: string): Computer | null {
  try {
    return manager.isDomain ? manager.directory.computer(guid) : null;
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_NO_DS")) return null;
    throw error;
  }
}

/** The login's own address outranks the directory, and the directory the computer's name. */
function addressesOf(manager: QueueManager, ticket: Ticket): Address[] {
  if (ticket.address) return [parseAddress(ticket.address)];
  const published = directoryEntry(manager, ticket.guid)?.endpoints.filter((url) => url.startsWith(SCHEME)) ?? [];
  return published.length > 0 ? published.map(parseAddress) : [{ host: ticket.computer, port: DEFAULT_PORT }];
}

function ticketFor(manager: QueueManager, computer: string): Ticket {
  const tickets = new Logins(manager.settings).all();
  const name = computer.toLowerCase();
  const ticket =
    tickets.find((each) => isTicketFor(each, name)) ??
    tickets.find((each) => addressesOf(manager, each).some(({ host }) => host === name));
  if (ticket) return ticket;
  throw new MSMQError(
    "MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE",
    `There is no login to the computer ${quote(computer)}. Get a ticket there with \`mqoa remote add-user\`, and give ` +
      "it to `mqoa remote login` here, with --alias if that is not the computer's own name.",
  );
}

const SHORTEST_SILENCE_MS = 100;

function silenceMs({ settings }: QueueManager): number | undefined {
  const text = settings.get("MQOA_REMOTE_TIMEOUT");
  if (text === undefined) return undefined;
  if (/^\d{1,9}$/.test(text) && Number(text) >= SHORTEST_SILENCE_MS) return Number(text);
  throw new MSMQError(
    "MQ_ERROR_SERVICE_NOT_AVAILABLE",
    `The setting MQOA_REMOTE_TIMEOUT must be ${SHORTEST_SILENCE_MS} or more milliseconds, not ${quote(text)}.`,
  );
}

/** All of one manager's connections: one to each computer. */
export class RemoteClient {
  readonly #links = new Map<string, Link>();
  #bridge: Bridge<ClientThread> | undefined;

  constructor(private readonly manager: QueueManager) {}

  /** Connects and logs in, unless that connection is alive. */
  link(ticket: Ticket): Link {
    const { manager } = this;
    manager.assertOpen();
    const destination: Destination = {
      ticket,
      addresses: addressesOf(manager, ticket),
      isWorkgroup: !manager.isDomain,
      silenceMs: silenceMs(manager),
    };
    this.#bridge ??= new Bridge({
      module: new URL("client-thread.js", import.meta.url),
      data: null,
      subject: "the other computer",
      lostCode: "MQ_ERROR_STALE_HANDLE",
    });
    const number = this.#bridge.call("connect", destination);
    const known = this.#links.get(ticket.guid);
    const link = known?.number === number ? known : new Link(this.#bridge, number, ticket.computer);
    this.#links.set(ticket.guid, link);
    return link;
  }

  computer(calledAs: string): RemoteComputer {
    const ticket = ticketFor(this.manager, calledAs);
    const call = <T>(made: Call): T => this.link(ticket).call(made);
    return {
      open: (name, access, shareMode) => {
        const link = this.link(ticket);
        const handle = nextNumber();
        link.call({ method: "open", handle, name, calledAs, access, shareMode });
        return new RemoteReader(this.manager, link, handle);
      },
      queueStatus: ({ form, text }) => call({ method: "queueStatus", form, name: text, calledAs }),
      command: (name, command) => call({ method: "command", name, command }),
      setConnected: (connected) => call({ method: "setConnected", connected }),
      activeQueues: () => call({ method: "activeQueues" }),
      privateQueues: () => call({ method: "privateQueues" }),
      bytesInAllQueues: () => call({ method: "bytesInAllQueues" }),
      directoryServer: () => call({ method: "directoryServer" }),
      isConnected: () => call({ method: "isConnected" }),
      tidy: () => call({ method: "tidy" }),
    };
  }

  /** Cuts the connections, so that the other computers take back what was claimed. */
  close(): void {
    this.#bridge?.close();
  }
}
