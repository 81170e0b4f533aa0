import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { Socket } from "node:net";
import type { SecureContextOptions } from "node:tls";
import {
  MQMSG_CLASS_NACK_BAD_DST_Q,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
} from "../../model/constants.js";
import { messageOf } from "../../model/errors.js";
import { decodeEntity, MAX_ENTITY_BYTES } from "../../wire/srmp/index.js";
import { MESSAGE_OVERHEAD_BYTES } from "../limits.js";
import type { Recording } from "../recorder.js";
import { parseGreeting } from "./greeting.js";
import { ADDRESSEE_HEADER, GREETING_HEADER, printHead, printReceipt, RECEIPT_HEADER } from "./http-headers.js";
import { type Host, type Origin, peerAddress, type Verdict } from "./transport.js";

/** What Windows answers with 400 ([MC-MQSRM] 3.1.5.1.3). Our own senders hear of them by acknowledgment instead. */
const BAD_REQUEST_CLASSES: readonly number[] = [
  MQMSG_CLASS_NACK_BAD_DST_Q,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
];

/** The memory that even a one-byte piece of a body takes. */
const MIN_CHUNK_COST = 256;

interface Connection extends Origin {
  readonly record: Recording | undefined;
}

/** Serves HTTPS if it is given a certificate. */
export function createSrmpServer(host: Host, tls?: SecureContextOptions): Server {
  const { stallMs, messageMs, idleMs } = host.limits;
  const protocol = tls ? "https" : "http";
  const connections = new WeakMap<Socket, Connection>();
  const serve = (request: IncomingMessage, response: ServerResponse) => {
    let connection = connections.get(request.socket);
    if (!connection) {
      const address = peerAddress(request.socket);
      connection = { protocol, address, failed: false, record: host.recorder?.(protocol, address) };
      connections.set(request.socket, connection);
    }
    new Exchange(host, connection, request, response).begin();
  };
  const options = {
    headersTimeout: stallMs,
    requestTimeout: messageMs,
    keepAliveTimeout: idleMs,
    connectionsCheckingInterval: stallMs / 4,
  };
  const server = tls
    ? createSecureServer({ ...options, ...tls, handshakeTimeout: stallMs }, serve)
    : createServer(options, serve);
  return server.setTimeout(stallMs);
}

/** One POST and its answer. */
class Exchange {
  #chunks: Buffer[] | null = [];
  #size = 0;
  #heldBytes = 0;

  constructor(
    private readonly host: Host,
    private readonly connection: Connection,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {}

  begin(): void {
    const { request } = this;
    const { headers } = request;
    const { machine } = this.host.greeting;
    const addressee = headers[ADDRESSEE_HEADER] ?? machine;
    this.connection.record?.("received", printHead(`${request.method} ${request.url} HTTP/1.1`, request.rawHeaders));
    if (request.method !== "POST") this.#turnAway(405, "SRMP messages are sent with POST");
    // A web page can make a browser on an allowed computer post here, but not without giving itself away.
    else if (headers.origin !== undefined) this.#turnAway(403, "web pages may not send messages");
    else if (headers.soapaction === undefined) this.#turnAway(400, "the SOAPAction header is missing");
    else if (addressee !== machine) this.#turnAway(421, "the message is for another computer");
    else if (this.#hold(MESSAGE_OVERHEAD_BYTES, Number(headers["content-length"] ?? 0))) {
      request.on("data", (chunk: Buffer) => this.#add(chunk));
      request.on("end", () => this.#submit());
      request.on("error", () => this.#abandon());
    }
  }

  /** Turns the request away unless it can have this many more bytes, and this size in all. */
  #hold(bytes: number, size: number): boolean {
    this.#heldBytes += bytes;
    if (!this.host.budget.take(bytes)) this.#turnAway(503, "the service holds too much that is not yet stored");
    else if (size > MAX_ENTITY_BYTES) this.#turnAway(413, `the message is over ${MAX_ENTITY_BYTES} bytes`);
    return this.#chunks !== null;
  }

  #add(chunk: Buffer): void {
    if (!this.#chunks) return;
    this.connection.record?.("received", chunk);
    this.#size += chunk.length;
    this.#chunks.push(chunk);
    this.#hold(Math.max(chunk.length, MIN_CHUNK_COST), this.#size);
  }

  #abandon(): void {
    if (this.#chunks) this.#release();
  }

  #release(): void {
    this.#chunks = null;
    this.host.budget.giveBack(this.#heldBytes);
    this.#heldBytes = 0;
  }

  #submit(): void {
    const chunks = this.#chunks;
    if (!chunks) return;
    this.#chunks = null;
    const { headers } = this.request;
    const greeting = headers[GREETING_HEADER];
    const bytes = (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks);
    try {
      const packet = decodeEntity({ contentType: headers["content-type"] ?? "", bytes }, Date.now());
      const sender = typeof greeting === "string" ? parseGreeting(greeting) : null;
      this.host.submit({
        packet,
        origin: this.connection,
        sender,
        answer: (verdict) => this.#answer(verdict, sender !== null),
      });
    } catch (error) {
      this.#turnAway(400, messageOf(error));
    }
  }

  #answer(verdict: Verdict | null, isOurs: boolean): void {
    if (!verdict) this.#turnAway(503, "the message cannot be stored now");
    else if (isOurs) this.#respond(200, [RECEIPT_HEADER, printReceipt(verdict.receipt)], "");
    else this.#respond(BAD_REQUEST_CLASSES.includes(verdict.refusal) ? 400 : 200, [], "");
  }

  #turnAway(status: number, reason: string): void {
    if (!this.connection.failed)
      this.host.log.warn({ peer: this.connection.address, status, reason }, "turned an HTTP request away");
    this.connection.failed = true;
    this.#respond(status, ["Connection", "close", "Content-Type", "text/plain; charset=utf-8"], `${reason}\n`);
  }

  #respond(status: number, headers: string[], text: string): void {
    this.#release();
    headers.push("Content-Length", String(Buffer.byteLength(text)));
    this.connection.record?.("sent", printHead(`HTTP/1.1 ${status}`, headers) + text);
    this.response.sendDate = false;
    this.response.writeHead(status, headers).end(text);
  }
}
