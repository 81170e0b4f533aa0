// The port for remote reading and management. Nothing is served before TLS and a login.
import { X509Certificate } from "node:crypto";
import { type IncomingMessage, STATUS_CODES } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import type { Logger } from "pino";
import { WebSocketServer } from "ws";
import type { QueueManager } from "../../manager/manager.js";
import { messageOf } from "../../model/errors.js";
import { Connection } from "./connection.js";
import { REMOTE_LIMITS, type RemoteLimits } from "./limits.js";
import { Places } from "./pacing.js";
import { MAX_CALL_BYTES, PATH, WORKGROUP_HEADER } from "./protocol.js";
import { type Host, Session } from "./session.js";
import { authenticate, callerFor, REMOTE_USERS, type RemoteUser, serverKey } from "./users.js";

const COMPLAINT_INTERVAL_MS = 1000;

export class RemoteServer {
  /** For the caller to bind. */
  readonly server: Server;
  readonly #host: Host;
  readonly #places: Places;
  readonly #upgrader = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_CALL_BYTES });
  readonly #connections = new Map<Connection, RemoteUser>();
  readonly #loginTimers = new WeakMap<Socket, NodeJS.Timeout>();
  #complainedAt = 0;

  constructor(
    manager: QueueManager,
    private readonly log: Logger,
    limits: Partial<RemoteLimits> = {},
  ) {
    this.#host = { manager, limits: { ...REMOTE_LIMITS, ...limits }, claimedBytes: 0 };
    const { silenceMs, looks } = this.#host.limits;
    this.#places = new Places(looks);
    const { privateKey, certificate } = serverKey(manager);
    this.server = createServer(
      {
        key: privateKey.export({ type: "pkcs8", format: "pem" }),
        cert: new X509Certificate(certificate ?? "").toString(),
        minVersion: "TLSv1.3",
        handshakeTimeout: silenceMs,
        noDelay: true,
      },
      (request) => this.#refuse(request.socket, 426, "it is not a remote reader"),
    );
    this.server.on("secureConnection", (socket: Socket) => {
      const timer = setTimeout(() => socket.destroy(), silenceMs);
      this.#loginTimers.set(socket, timer);
      socket.on("close", () => clearTimeout(timer)).on("error", () => socket.destroy());
    });
    this.server.on("upgrade", (request: IncomingMessage, _, head: Buffer) => {
      try {
        this.#logIn(request, head);
      } catch (error) {
        this.#refuse(request.socket, 503, messageOf(error));
      }
    });
  }

  #refuse(socket: Socket, status: number, reason: string): void {
    if (Date.now() - this.#complainedAt >= COMPLAINT_INTERVAL_MS) {
      this.#complainedAt = Date.now();
      this.log.warn({ peer: socket.remoteAddress, reason }, "refused a remote reader");
    }
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
  }

  #logIn(request: IncomingMessage, head: Buffer): void {
    const { socket, headers } = request;
    const { manager, limits } = this.#host;
    const user = authenticate(manager, headers.authorization);
    if (!user) this.#refuse(socket, 401, "its ticket is not valid");
    else if (request.url !== PATH) this.#refuse(socket, 404, "it speaks another version of the protocol");
    else {
      this.#upgrader.handleUpgrade(request, socket, head, (peer) => {
        clearTimeout(this.#loginTimers.get(socket));
        const session = new Session(this.#host, callerFor(user, !manager.isDomain || WORKGROUP_HEADER in headers));
        const log = this.log.child({ user: user.name, peer: socket.remoteAddress });
        const parts = { peer, socket, session, limits, log, places: this.#places };
        const connection = new Connection({ ...parts, onCongestion: () => this.#shed() });
        this.#connections.set(connection, user);
        peer.on("close", () => this.#connections.delete(connection));
        log.debug("a remote reader logged in");
      });
    }
  }

  #shed(): void {
    const all = [...this.#connections.keys()];
    if (all.reduce((sum, each) => sum + each.unsentBytes, 0) <= this.#host.limits.unsentBytes) return;
    const slowest = all.reduce((worst, each) => (each.unsentBytes > worst.unsentBytes ? each : worst));
    slowest.close(`it has ${slowest.unsentBytes} bytes of replies still to take`);
  }

  /** Cuts off those whose tickets have been ended since they logged in. */
  checkTickets(): void {
    if (this.#connections.size === 0) return;
    const valid = new Set(REMOTE_USERS.values(this.#host.manager.store).map(({ secretHash }) => secretHash));
    for (const [connection, user] of this.#connections) {
      if (!valid.has(user.secretHash)) connection.close("its ticket has been ended");
    }
  }

  /** Returns every claimed message. */
  close(): void {
    for (const connection of this.#connections.keys()) connection.close();
  }
}
