// The client's connections. They live in a thread of their own, so that they stay alive while the program blocks.
import { once } from "node:events";
import { connect, type TLSSocket } from "node:tls";
import { WebSocket } from "ws";
import { type ErrorCode, MSMQError, messageOf, printable, quote } from "../../model/errors.js";
import type { Call } from "./calls.js";
import { fingerprintOf } from "./fingerprint.js";
import {
  decodeDelivery,
  MAX_BACKLOG,
  MAX_CALL_BYTES,
  PATH,
  type Reply,
  SILENCE_MS,
  WORKGROUP_HEADER,
  watchPeer,
} from "./protocol.js";
import type { Address, Ticket } from "./tickets.js";

export interface Destination {
  readonly ticket: Ticket;
  /** Tried in order. */
  readonly addresses: readonly Address[];
  readonly isWorkgroup: boolean;
  readonly silenceMs?: number;
}

const UNAVAILABLE = "MQ_ERROR_REMOTE_MACHINE_NOT_AVAILABLE";

const REFUSALS: Readonly<Record<number, readonly [ErrorCode, string]>> = {
  401: ["MQ_ERROR_ACCESS_DENIED", "it does not accept the ticket. Get a new one there with `mqoa remote add-user`"],
  404: [UNAVAILABLE, "it runs a version of mqoa with another protocol"],
};

/** The secret is sent only after the computer has proved that it holds the key in the ticket. */
async function logIn(destination: Destination, { host, port }: Address): Promise<[WebSocket, TLSSocket]> {
  const { ticket, isWorkgroup, silenceMs = SILENCE_MS } = destination;
  const failure = (code: ErrorCode, cause: string) =>
    new MSMQError(code, `The computer ${quote(ticket.computer)} cannot be used at ${host} port ${port}: ${cause}.`);
  const socket = connect({ host, port, minVersion: "TLSv1.3", rejectUnauthorized: false }).setNoDelay();
  const timer = setTimeout(() => socket.destroy(new Error(`there was no answer in ${silenceMs} ms`)), silenceMs);
  try {
    await once(socket, "secureConnect");
    const key = socket.getPeerX509Certificate()?.publicKey;
    if (!key || fingerprintOf(key) !== ticket.fingerprint) {
      throw failure("MQ_ERROR_ACCESS_DENIED", "what answers there does not have the key that the ticket names");
    }
    const headers = {
      authorization: `Bearer ${ticket.user}:${ticket.secret}`,
      ...(isWorkgroup && { [WORKGROUP_HEADER]: "1" }),
    };
    const peer = new WebSocket(`wss://mqoa${PATH}`, {
      headers,
      perMessageDeflate: false,
      createConnection: () => socket,
    });
    await new Promise((resolve, reject) => {
      peer.on("open", resolve).on("error", reject);
      peer.on("unexpected-response", (_, { statusCode = 0 }) =>
        reject(failure(...(REFUSALS[statusCode] ?? [UNAVAILABLE, `it answered with the status ${statusCode}`]))),
      );
    });
    return [peer, socket];
  } catch (error) {
    socket.destroy();
    if (error instanceof MSMQError) throw error;
    const cause = messageOf(error).trim() || (error as NodeJS.ErrnoException).code;
    throw failure(UNAVAILABLE, `${cause}. It must run \`mqoa serve\` with --remote-port and --listen`);
  } finally {
    clearTimeout(timer);
  }
}

class Connection {
  readonly #pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  /** By id: pending calls that are held back, since the computer cuts off a client that is too far ahead. */
  readonly #unsent = new Map<number, string>();
  readonly #computer: string;
  #lastId = 0;
  #lastSent = 0;

  constructor(
    { ticket, silenceMs = SILENCE_MS }: Destination,
    private readonly peer: WebSocket,
    socket: TLSSocket,
    private readonly onLoss: () => void,
  ) {
    this.#computer = quote(ticket.computer);
    peer.on("message", (data: Buffer, isBinary) => {
      try {
        this.#settle(isBinary ? decodeDelivery(data) : JSON.parse(String(data)));
      } catch {
        this.#lose("it sent something that is not a reply");
      }
    });
    peer.on("error", (error) => this.#lose(error.message));
    peer.on("close", () => this.#lose("it was closed"));
    watchPeer(peer, socket, silenceMs, () => this.#lose(`nothing came for ${silenceMs} ms`));
  }

  call(call: Call): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const text = JSON.stringify([++this.#lastId, call]);
      if (Buffer.byteLength(text) > MAX_CALL_BYTES) {
        throw new MSMQError(
          "MQ_ERROR_INVALID_PARAMETER",
          `A call to ${this.#computer} is limited to ${MAX_CALL_BYTES} bytes.`,
        );
      }
      this.#pending.set(this.#lastId, { resolve, reject });
      this.#unsent.set(this.#lastId, text);
      this.#sendMore();
    });
  }

  #sendMore(): void {
    while (this.#unsent.size > 0 && this.#pending.size - this.#unsent.size < MAX_BACKLOG) {
      const text = this.#unsent.get(++this.#lastSent);
      if (text) this.peer.send(text);
      this.#unsent.delete(this.#lastSent);
    }
  }

  #settle([id, result, failure]: Reply): void {
    const pending = this.#pending.get(id);
    if (!failure) pending?.resolve(result);
    else
      pending?.reject(
        new MSMQError(failure.code ?? "MQ_ERROR", `On the computer ${this.#computer}: ${printable(failure.message)}`),
      );
    this.#pending.delete(id);
    this.#sendMore();
  }

  #lose(cause: string): void {
    this.onLoss();
    this.peer.terminate();
    const error = new MSMQError(UNAVAILABLE, `The connection to the computer ${this.#computer} was lost: ${cause}.`);
    for (const pending of this.#pending.values()) pending.reject(error);
    this.#pending.clear();
    this.#unsent.clear();
  }
}

export class ClientThread {
  readonly #numbers = new Map<string, number>();
  readonly #connections = new Map<number, Connection>();
  #lastNumber = 0;
  #begun: Promise<unknown> | undefined;

  /** The number of a live connection, which is made if need be. */
  async connect(destination: Destination): Promise<number> {
    const known = this.#numbers.get(destination.ticket.secret) ?? 0;
    if (this.#connections.has(known)) return known;
    let failure: unknown;
    for (const address of destination.addresses) {
      try {
        const [peer, socket] = await logIn(destination, address);
        const number = ++this.#lastNumber;
        this.#connections.set(
          number,
          new Connection(destination, peer, socket, () => this.#connections.delete(number)),
        );
        this.#numbers.set(destination.ticket.secret, number);
        return number;
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }

  async call(number: number, call: Call): Promise<unknown> {
    const connection = this.#connections.get(number);
    if (connection) return connection.call(call);
    throw new MSMQError(
      "MQ_ERROR_STALE_HANDLE",
      "The connection to the other computer was lost, and what was received but not committed went back to its queue. " +
        "Open the queue again.",
    );
  }

  /** `call` in two halves, between which the caller can sleep on `done` in a way that a signal interrupts. */
  begin(number: number, call: Call, done: Int32Array): void {
    const wake = (): void => {
      Atomics.store(done, 0, 1);
      Atomics.notify(done, 0);
    };
    this.#begun = this.call(number, call);
    this.#begun.then(wake, wake);
  }

  finish(): Promise<unknown> | undefined {
    return this.#begun;
  }
}

export default (): ClientThread => new ClientThread();
