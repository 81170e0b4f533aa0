import { connect as connectTcp, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { Client, type Dispatcher } from "undici";
import { NULL_GUID } from "../../model/guid.js";
import { ORDER_QUEUE, type Packet } from "../../wire/packet.js";
import { remembered } from "../../wire/remembered.js";
import { encodeEntity, REQUEST_HEADERS, requestTarget } from "../../wire/srmp/index.js";
import type { Recording } from "../recorder.js";
import { printGreeting } from "./greeting.js";
import {
  ADDRESSEE_HEADER,
  GREETING_HEADER,
  NO_RECEIPT,
  parseReceipt,
  printHead,
  RECEIPT_HEADER,
} from "./http-headers.js";
import { type Endpoint, type Host, hostAndPort, type Link, type LinkEvents, plainAddress } from "./transport.js";

/** Requests in flight to one of our own services. Any other server gets one at a time. */
const PIPELINED_REQUESTS = 256;
const MAX_RESPONSE_BYTES = 64 * 1024;
const STATUS = { ok: 200, badRequest: 400, tooLarge: 413 };

/** A multicast address is no path, so those messages go to the root. Receivers go by the envelope. */
const pathOf = remembered((destination: string) => {
  const { path } = requestTarget(destination);
  return path.startsWith("/") ? path : "/msmq";
});

/** Sends POSTs on exactly one connection, so that they arrive in order. */
export class HttpLink implements Link {
  window = 1;
  /** What the answers in one read from the socket have said, to be passed on together. */
  #confirmed = 0;
  #receiptText = "";
  readonly #socket: Socket;
  readonly #client: Client;
  readonly #record: Recording | undefined;
  readonly #headers: string[];

  constructor(
    private readonly host: Host,
    private readonly endpoint: Endpoint,
    private events: LinkEvents | null,
  ) {
    const { protocol, address, port } = endpoint;
    const secure = protocol === "https";
    this.#record = host.recorder?.(protocol, address);
    this.#headers = [...Object.entries(REQUEST_HEADERS).flat(), GREETING_HEADER, printGreeting(host.greeting)];
    if (endpoint.machine !== NULL_GUID) this.#headers.push(ADDRESSEE_HEADER, endpoint.machine);
    // The sender keeps the time, and makes a new link in place of a lost connection.
    this.#client = new Client(`${protocol}://${hostAndPort(endpoint.host, port)}`, {
      connect: (_, done) =>
        queueMicrotask(() =>
          socket.destroyed ? done(new Error("the connection is closed"), null) : done(null, socket),
        ),
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: host.limits.idleMs,
      maxResponseSize: MAX_RESPONSE_BYTES,
    });
    const servername = isIP(endpoint.host) ? undefined : endpoint.host;
    const socket = secure
      ? connectTls({ host: address, port, servername, ca: host.authorities })
      : connectTcp(port, address);
    this.#socket = socket.setNoDelay();
    socket.once(secure ? "secureConnect" : "connect", () => this.events?.opened());
    socket.on("error", (error) => this.#fail(error));
    socket.on("close", () => this.#fail(new Error("the peer closed the connection")));
  }

  send(packets: readonly Packet[]): void {
    this.#socket.cork();
    for (const packet of packets) this.#post(packet.position?.number === 1 ? this.#opening(packet) : packet);
    setImmediate(() => this.#socket.uncork());
  }

  close(): void {
    this.events = null;
    this.#client.destroy(() => {});
    this.#socket.destroy();
  }

  #fail(error: Error): void {
    const { events } = this;
    if (!events) return;
    this.#passOn();
    this.close();
    events.lost(error);
  }

  /** The receipt's URL has the address that this connection comes from, so the peer needs no DNS to answer. */
  #opening(packet: Packet): Packet {
    const { ports } = this.host.greeting;
    const scheme = ports.https && (this.endpoint.protocol === "https" || !ports.http) ? "https" : "http";
    const authority = hostAndPort(plainAddress(this.#socket.localAddress), ports[scheme] ?? 80);
    return { ...packet, receiptsTo: `${scheme}://${authority}/MSMQ/PRIVATE$/${ORDER_QUEUE}` };
  }

  #post(packet: Packet): void {
    const { contentType, bytes } = encodeEntity(packet);
    const path = pathOf(packet.message.destination);
    const headers = ["Content-Type", contentType, ...this.#headers];
    this.#record?.("sent", printHead(`POST ${path} HTTP/1.1`, [...headers, "Content-Length", bytes.length]));
    this.#record?.("sent", bytes);
    this.#client.dispatch(
      { method: "POST", path, headers, body: bytes, idempotent: true, blocking: false },
      this.#handler,
    );
  }

  readonly #handler: Dispatcher.DispatchHandler = {
    onRequestStart: () => {},
    onResponseStart: (_, status, headers) => {
      this.#record?.("received", printHead(`HTTP/1.1 ${status}`, Object.entries(headers).flat()));
      if (status >= STATUS.ok) this.#answered(status, headers[RECEIPT_HEADER]);
    },
    onResponseData: (_, chunk) => this.#record?.("received", chunk),
    onResponseEnd: () => {},
    onResponseError: (_, error) => this.#fail(error),
  };

  #answered(status: number, receiptText: string | string[] | undefined): void {
    if (status === STATUS.ok) {
      if (this.#confirmed++ === 0) queueMicrotask(() => this.#passOn());
      if (typeof receiptText !== "string") return;
      if (this.window === 1) this.window = this.#client.pipelining = PIPELINED_REQUESTS;
      if (receiptText !== NO_RECEIPT) this.#receiptText = receiptText;
      return;
    }
    this.#passOn();
    const reason = `the peer answered with HTTP status ${status}`;
    if (status === STATUS.badRequest || status === STATUS.tooLarge) this.events?.refused(reason);
    else this.#fail(new Error(reason));
  }

  #passOn(): void {
    const receipt = parseReceipt(this.#receiptText, this.host.greeting.machine);
    this.events?.confirmed(this.#confirmed);
    if (receipt) this.events?.receipt(receipt);
    this.#confirmed = 0;
    this.#receiptText = "";
  }
}
