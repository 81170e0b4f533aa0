import { connect, type Socket } from "node:net";
import { uptime } from "node:os";
import { type Guid, NULL_GUID } from "../../model/guid.js";
import {
  type Establish,
  encodeFrames,
  type Frame,
  FrameDecoder,
  type Parameters,
  SERVER_WITHOUT_PING,
  type SessionAck,
} from "../../wire/binary/index.js";
import { isOrderAck, MalformedPacket, ORDER_QUEUE, type Packet, type StreamPosition } from "../../wire/packet.js";
import { MESSAGE_OVERHEAD_BYTES, WINDOW_BYTES, WINDOW_MESSAGES } from "../limits.js";
import type { Recording } from "../recorder.js";
import { OVERTAKEN } from "../stream-position.js";
import { ReceivedCounts, SentCounts } from "./binary-counts.js";
import { type Greeting, parseGreeting, printGreeting } from "./greeting.js";
import { type Endpoint, type Host, type Link, type LinkEvents, type Origin, peerAddress } from "./transport.js";

const WINDOWS_WINDOW = 64;
/** The shortest timers that the protocol allows. We acknowledge at once, whatever the peer asks for. */
const TIMERS = { recoverableAckTimeoutMs: 500, ackTimeoutMs: 20_000 };

export function openBinaryLink(host: Host, endpoint: Endpoint, events: LinkEvents): Link {
  const socket = connect({ host: endpoint.address, port: endpoint.port, noDelay: true });
  const session = new BinarySession(host, socket, endpoint.address, events, endpoint.machine);
  session.greet();
  return session;
}

export function acceptBinarySession(host: Host, socket: Socket): void {
  new BinarySession(host, socket, peerAddress(socket), null, NULL_GUID);
}

/** One end of a connection. After the handshake, either end may send messages. */
class BinarySession implements Link {
  window = WINDOWS_WINDOW;
  #ownWindow = WINDOWS_WINDOW;
  #expects: "establish" | "parameters" | "traffic" = "establish";
  readonly #origin: Origin;
  #sender: Greeting | null = null;
  readonly #decoder = new FrameDecoder();
  readonly #record: Recording | undefined;
  readonly #sent = new SentCounts();
  readonly #received = new ReceivedCounts();
  /** For each unconfirmed packet, whether it is an order acknowledgment of the session's own. */
  readonly #ownPackets: boolean[] = [];
  readonly #receiptsDue = new Map<bigint, StreamPosition>();
  #reportIsDue = false;
  /** Bytes taken from the budget, and the part of them that belongs to no finished packet yet. */
  #heldBytes = 0;
  #looseBytes = 0;
  #packetBeganAt = 0;
  readonly #handshakeTimer: NodeJS.Timeout;

  constructor(
    private readonly host: Host,
    private readonly socket: Socket,
    address: string,
    /** Null at the end that accepted the connection. */
    private events: LinkEvents | null,
    private readonly wantedMachine: Guid,
  ) {
    this.#origin = { protocol: "tcp", address, failed: false };
    this.#record = host.recorder?.("tcp", address);
    this.#handshakeTimer = setTimeout(
      () => socket.destroy(new Error("the handshake took too long")),
      host.limits.stallMs,
    );
    socket.on("data", (chunk: Buffer) => this.#read(chunk));
    socket.on("drain", () => this.#regulate());
    socket.on("timeout", () =>
      socket.destroy(this.#decoder.heldBytes > 0 ? new Error("a message stalled") : undefined),
    );
    socket.on("error", (error) => {
      if (!this.events) host.log.warn({ peer: address, reason: error.message }, "closed a binary session");
    });
    socket.on("close", () => {
      clearTimeout(this.#handshakeTimer);
      this.#release(this.#looseBytes);
      this.events?.lost(socket.errored ?? new Error("the peer closed the connection"));
    });
  }

  greet(): void {
    const { greeting } = this.host;
    this.#write([
      {
        kind: "establish",
        refused: false,
        initiator: greeting.machine,
        acceptor: this.wantedMachine,
        timestamp: Math.floor(uptime() * 1000),
        system: SERVER_WITHOUT_PING,
        note: printGreeting(greeting),
      },
    ]);
  }

  send(packets: readonly Packet[]): void {
    const frames = packets.map((packet): Frame => {
      const isDirect = packet.message.destination.charAt(0).toUpperCase() === "D";
      this.#count(packet.message.delivery !== 0, false);
      return { kind: "user", packet, destinationMachine: isDirect ? NULL_GUID : this.wantedMachine };
    });
    this.#write(frames);
  }

  close(): void {
    this.events = null;
    this.socket.destroy();
  }

  #count(isRecoverable: boolean, isOwn: boolean): void {
    this.#sent.add(isRecoverable);
    this.#ownPackets.push(isOwn);
  }

  #write(frames: readonly Frame[]): void {
    if (frames.length === 0 || !this.socket.writable) return;
    const bytes = encodeFrames(frames);
    this.#record?.("sent", bytes);
    this.socket.write(bytes);
  }

  #read(chunk: Buffer): void {
    this.#record?.("received", chunk);
    try {
      this.#looseBytes += chunk.length;
      this.#hold(chunk.length);
      if (this.#decoder.heldBytes === 0) this.#packetBeganAt = Date.now();
      const unfinished = this.#decoder.heldBytes + chunk.length;
      this.#decoder.push(chunk, (frame, size) => this.#accept(frame, size));
      if (this.#decoder.heldBytes < unfinished) this.#packetBeganAt = Date.now();
      this.#release(this.#looseBytes - this.#decoder.heldBytes);
      this.#looseBytes = this.#decoder.heldBytes;
      if (Date.now() - this.#packetBeganAt > this.host.limits.messageMs) throw new Error("a message took too long");
      this.#regulate();
    } catch (error) {
      this.socket.destroy(error instanceof Error ? error : undefined);
    }
  }

  #hold(bytes: number): void {
    this.#heldBytes += bytes;
    if (!this.host.budget.take(bytes)) throw new Error("the service holds too much that is not yet stored");
  }

  #release(bytes: number): void {
    this.#heldBytes -= bytes;
    this.host.budget.giveBack(bytes);
  }

  /** Stops reading from a peer that is ahead of the store, or that does not read our acknowledgments. */
  #regulate(): void {
    const isAhead = this.#heldBytes - this.#looseBytes > 2 * WINDOW_BYTES;
    const isDeaf = !this.events && this.socket.writableNeedDrain;
    if (isAhead || isDeaf) this.socket.pause();
    else this.socket.resume();
    const { stallMs, idleMs } = this.host.limits;
    const timeoutMs = this.#decoder.heldBytes > 0 && !isAhead ? stallMs : idleMs;
    if (this.socket.timeout !== timeoutMs) this.socket.setTimeout(timeoutMs);
  }

  #accept(frame: Frame, size: number): void {
    if (!this.socket.writable) return;
    const kind = frame.kind === "user" || frame.kind === "ack" ? "traffic" : frame.kind;
    if (kind !== this.#expects) throw new MalformedPacket(`a packet came out of turn, in place of ${this.#expects}`);
    if (frame.kind === "establish") this.#establish(frame);
    else if (frame.kind === "parameters") this.#agree(frame);
    else if (frame.kind === "ack") this.#acknowledged(frame);
    else this.#arrive(frame.packet, size);
  }

  #establish(frame: Establish): void {
    this.#expects = "parameters";
    if (this.events) {
      const isAnother = this.wantedMachine !== NULL_GUID && frame.acceptor !== this.wantedMachine;
      if (isAnother) throw new Error(`the computer there is ${frame.acceptor}, not ${this.wantedMachine}`);
      if (frame.refused) throw new Error("the peer refused the session");
      this.#write([{ kind: "parameters", refused: false, ...TIMERS, window: this.#ownWindow }]);
      return;
    }
    const { machine } = this.host.greeting;
    const refused = frame.acceptor !== NULL_GUID && frame.acceptor !== machine;
    this.#sender = parseGreeting(frame.note);
    if (this.#sender) this.#ownWindow = WINDOW_MESSAGES;
    this.#write([{ ...frame, refused, acceptor: machine, system: (frame.system & 0x100) | 0x210, note: "" }]);
    if (refused) this.socket.end();
  }

  #agree(frame: Parameters): void {
    if (frame.refused) throw new Error("the peer refused the session");
    this.#expects = "traffic";
    this.window = frame.window;
    clearTimeout(this.#handshakeTimer);
    if (this.events) this.events.opened();
    else this.#write([{ ...frame, window: this.#ownWindow }]);
  }

  #acknowledged(ack: SessionAck): void {
    this.window = ack.window;
    const confirmed = this.#ownPackets.splice(0, this.#sent.apply(ack));
    this.events?.confirmed(confirmed.reduce((count, isOwn) => (isOwn ? count : count + 1), 0));
    if (!this.#received.agreesWith(ack)) throw new MalformedPacket("the peer's count of its packets is not ours");
    if (this.#receiptsDue.size > 0) this.#reportSoon();
  }

  #arrive(packet: Packet, size: number): void {
    if (this.events && !isOrderAck(packet) && !this.host.allows(this.#origin.address)) {
      throw new Error("the peer sent a message, and is not allowed to");
    }
    // Other receipts name their stream, and reach its sender whichever connection they come on.
    if (packet.receipt?.number === OVERTAKEN && isOrderAck(packet)) this.events?.receipt(packet.receipt);
    const isRecoverable = packet.message.delivery !== 0;
    this.#received.read(isRecoverable);
    this.#looseBytes += MESSAGE_OVERHEAD_BYTES;
    this.#hold(MESSAGE_OVERHEAD_BYTES);
    this.#looseBytes -= size + MESSAGE_OVERHEAD_BYTES;
    this.host.submit({
      packet,
      origin: this.#origin,
      sender: this.#sender,
      answer: (verdict) => {
        this.#release(size + MESSAGE_OVERHEAD_BYTES);
        if (verdict) this.#received.stored(isRecoverable);
        if (verdict?.receipt) this.#receiptsDue.set(verdict.receipt.id, verdict.receipt);
        this.#reportSoon();
      },
    });
  }

  /** One report covers a whole batch of answers. */
  #reportSoon(): void {
    if (this.#reportIsDue) return;
    this.#reportIsDue = true;
    queueMicrotask(() => {
      this.#reportIsDue = false;
      try {
        this.#report();
      } catch (error) {
        this.socket.destroy(error instanceof Error ? error : undefined);
      }
    });
  }

  #report(): void {
    if (this.socket.destroyed) return;
    const frames: Frame[] = this.#received.report(this.#sent, this.#ownWindow);
    for (const [id, receipt] of this.#receiptsDue) {
      if (this.#sent.unconfirmed >= this.window) break;
      this.#receiptsDue.delete(id);
      this.#count(false, true);
      const message = this.host.newOrderAck(`DIRECT=TCP:${this.#origin.address}\\PRIVATE$\\${ORDER_QUEUE}`);
      frames.push({ kind: "user", packet: { message, receipt }, destinationMachine: NULL_GUID });
    }
    if (this.#receiptsDue.size > WINDOW_MESSAGES) throw new Error("the peer does not take its receipts");
    this.#write(frames);
    // The protocol has no way to say "later": the peer sends the rest again on its next connection.
    if (this.#origin.failed) this.socket.end();
    this.#regulate();
  }
}
