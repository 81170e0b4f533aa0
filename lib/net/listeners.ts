import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import type { Logger } from "pino";
import { messageOf } from "../model/errors.js";
import { hostAndPort, peerAddress } from "./transport/transport.js";

const COMPLAINT_INTERVAL_MS = 10_000;

/** The service's listening sockets, and their connections. */
export class Listeners {
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  #complainedAt = 0;

  constructor(
    /** The address to bind. */
    readonly address: string,
    private readonly maxConnections: number,
    private readonly log: Logger,
  ) {}

  /** Returns the port, which the system picks if it is 0. `option` is what the user would change if it is taken. */
  async listen(
    server: Server,
    port: number,
    option: string,
    allows: (address: string) => boolean = () => true,
  ): Promise<number> {
    server.maxConnections = this.maxConnections;
    server.on("drop", (drop) =>
      this.#complain(drop?.remoteAddress, `there are already ${this.maxConnections} connections`),
    );
    server.prependListener("connection", (socket: Socket) => {
      this.#sockets.add(socket);
      socket.on("close", () => this.#sockets.delete(socket));
      if (allows(peerAddress(socket))) return;
      this.#complain(peerAddress(socket), "the address is not allowed; see --allow and --peer");
      socket.destroy();
    });
    try {
      await once(server.listen(port, this.address), "listening");
    } catch (cause) {
      const place = hostAndPort(this.address, port);
      throw new Error(`Cannot listen on ${place} (${messageOf(cause)}). Choose another port with ${option}.`, {
        cause,
      });
    }
    server.on("error", (error) => this.log.error({ reason: error.message }, "could not accept a connection"));
    this.#servers.push(server);
    return (server.address() as AddressInfo).port;
  }

  #complain(peer: string | undefined, reason: string): void {
    if (Date.now() - this.#complainedAt < COMPLAINT_INTERVAL_MS) return;
    this.#complainedAt = Date.now();
    this.log.warn({ peer, reason }, "refused a connection");
  }

  /** Cuts every connection. Senders keep what was not acknowledged. */
  async close(): Promise<void> {
    const closed = this.#servers.splice(0).map((server) => new Promise((resolve) => server.close(resolve)));
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(closed);
  }
}
