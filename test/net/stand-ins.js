// Peers that are not mqoa, played by the test.
import { on, once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { NULL_GUID } from "../../dist/model/guid.js";
import { encodeFrames, FrameDecoder } from "../../dist/wire/binary/index.js";
import { decodeEntity, encodeEntity, REQUEST_HEADERS } from "../../dist/wire/srmp/index.js";
import { message } from "../wire/helpers.js";

export const STRANGER = "11111111-2222-3333-4444-555555555555";
const PARAMETERS = {
  kind: "parameters",
  refused: false,
  recoverableAckTimeoutMs: 500,
  ackTimeoutMs: 20_000,
  window: 64,
};

let ordinal = 0;

export function strangersMessage(properties) {
  const destination = "DIRECT=OS:beta\\private$\\orders";
  return message({ sourceMachine: STRANGER, ordinal: ++ordinal, sentAt: Date.now(), destination, ...properties });
}

export async function connected(port, localAddress) {
  const socket = connect({ port, host: "127.0.0.1", localAddress }).on("error", () => {});
  await once(socket, "connect");
  return socket;
}

/** Resolves with what came before the other end closed. */
export function untilClosed(socket) {
  const chunks = [];
  socket.on("data", (chunk) => chunks.push(chunk));
  return new Promise((resolve) => socket.on("close", () => resolve(Buffer.concat(chunks))));
}

export class BinaryPeer {
  #frames = [];
  #chunks;
  #decoder = new FrameDecoder();

  constructor(socket) {
    this.socket = socket;
    this.#chunks = on(socket, "data", { close: ["close"] });
  }

  static async connect(port) {
    const peer = new BinaryPeer(await connected(port));
    peer.write({ kind: "establish", initiator: STRANGER, acceptor: NULL_GUID, timestamp: 1, system: 0x310, note: "" });
    await peer.next();
    peer.write(PARAMETERS);
    await peer.next();
    return peer;
  }

  static async accept(server, window = 64) {
    const peer = new BinaryPeer((await once(server, "connection"))[0]);
    peer.write({ ...(await peer.next()), acceptor: STRANGER, note: "" });
    peer.write({ ...(await peer.next()), window });
    return peer;
  }

  write(...frames) {
    this.socket.write(encodeFrames(frames));
  }

  send(...packets) {
    this.write(...packets.map((packet) => ({ kind: "user", packet, destinationMachine: NULL_GUID })));
  }

  /** The next frame that passes the test; undefined once the connection is closed. */
  async next(isWanted = () => true) {
    for (;;) {
      while (this.#frames.length > 0) {
        const frame = this.#frames.shift();
        if (isWanted(frame)) return frame;
      }
      const { value, done } = await this.#chunks.next();
      if (done) return undefined;
      this.#decoder.push(value[0], (frame) => this.#frames.push(frame));
    }
  }
}

/** Gives the status. */
export async function post(port, packet, { headers, ...options } = {}) {
  const { contentType, bytes } = packet.bytes ? packet : encodeEntity(packet);
  const allHeaders = { ...REQUEST_HEADERS, "Content-Type": contentType, ...headers };
  const sending = request({
    host: "127.0.0.1",
    port,
    method: "POST",
    path: "/msmq",
    agent: false,
    headers: allHeaders,
    ...options,
  });
  const [response] = await once(sending.end(bytes), "response");
  return response.resume().statusCode;
}

/** Keeps each request with its packet in `posts`, and answers with what `statusFor` gives. */
export function srmpServer(statusFor = () => 200) {
  const server = createServer(async (incoming, response) => {
    const packet = decodeEntity({ contentType: incoming.headers["content-type"], bytes: await buffer(incoming) }, 0);
    server.posts.push({ ...packet, url: incoming.url, headers: incoming.headers });
    response.writeHead(statusFor(packet)).end();
  });
  return Object.assign(server, { posts: [] });
}
