// The service's end of one client's connection: calls begin in order, and no faster than the client takes replies.
import { once } from "node:events";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "pino";
import type { WebSocket } from "ws";
import { MSMQError, messageOf } from "../../model/errors.js";
import { type Call, parseCall } from "./calls.js";
import type { RemoteLimits } from "./limits.js";
import type { Places } from "./pacing.js";
import { encodeDelivery, MAX_BACKLOG, type Reply, watchPeer } from "./protocol.js";
import type { Session } from "./session.js";

export interface ConnectionParts {
  readonly peer: WebSocket;
  readonly socket: Socket;
  readonly session: Session;
  readonly limits: RemoteLimits;
  readonly places: Places;
  readonly log: Logger;
  /** Called after a reply that the socket could not take at once. */
  onCongestion(): void;
}

export class Connection {
  readonly #backlog: [id: number, call: Call][] = [];
  /** Of reads that have begun, so they go before the backlog. */
  readonly #looks: (() => Promise<void>)[] = [];
  readonly #closing = new AbortController();
  #isWorking = false;

  constructor(private readonly parts: ConnectionParts) {
    const { peer, socket, limits } = parts;
    peer.on("message", (data) => this.#accept(String(data)));
    peer.on("error", (error) => this.close(error.message));
    peer.on("close", () => this.close());
    // Pongs are replies too.
    peer.on("ping", () => this.#checkCongestion());
    watchPeer(peer, socket, limits.silenceMs, () => this.close(`it was silent for ${limits.silenceMs} ms`));
  }

  get #isOpen(): boolean {
    return !this.#closing.signal.aborted;
  }

  get unsentBytes(): number {
    return this.#isOpen ? this.parts.peer.bufferedAmount : 0;
  }

  #accept(text: string): void {
    if (!this.#isOpen) return;
    try {
      if (this.#backlog.push(parseCall(text)) > MAX_BACKLOG) this.close(`it has ${MAX_BACKLOG} calls waiting to begin`);
    } catch {
      this.close("it sent something that is not a call");
    }
    this.#startWork();
  }

  #inTurn(look: () => Promise<boolean>): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#looks.push(() => look().then(resolve, reject));
      this.#startWork();
    });
  }

  #startWork(): void {
    if (!this.#isWorking) this.#work().catch((error: unknown) => this.close(messageOf(error)));
  }

  async #work(): Promise<void> {
    const { limits, socket, places } = this.parts;
    this.#isWorking = true;
    while (this.#looks.length + this.#backlog.length > 0) {
      if (this.unsentBytes > limits.pausingBytes && socket.writableNeedDrain) await this.#drained();
      const look = this.#looks.shift();
      if (look) {
        await places.take();
        // The place is kept until the sockets have had a turn, in which they can let go of the reply.
        const looked = look().then(() => void setImmediate(() => places.giveBack()));
        // A look that finds a message at once has its reply counted before the next one begins.
        await Promise.race([looked, nextTurn()]);
      } else {
        const next = this.#backlog.shift();
        if (next) void this.#answer(...next);
      }
    }
    this.#isWorking = false;
  }

  async #drained(): Promise<void> {
    const { socket, limits } = this.parts;
    const timer = setTimeout(() => this.close(`it did not take its replies in ${limits.drainMs} ms`), limits.drainMs);
    await once(socket, "drain", { signal: this.#closing.signal }).catch(() => this.close());
    clearTimeout(timer);
  }

  async #answer(id: number, call: Call): Promise<void> {
    const { session, log } = this.parts;
    try {
      if (call.method !== "read") return this.#reply([id, await session.answer(call)]);
      const isFound = await session.read(call, {
        inTurn: (look) => this.#inTurn(look),
        deliver: (found) => this.#send(encodeDelivery(id, found)),
      });
      if (!isFound) this.#reply([id, null]);
    } catch (error) {
      const isExpected = error instanceof MSMQError;
      if (!isExpected) log.error({ err: error, method: call.method }, "a remote call failed");
      this.#reply([
        id,
        null,
        { code: isExpected ? error.code : "MQ_ERROR", message: messageOf(error), stack: undefined },
      ]);
    }
  }

  #reply(reply: Reply): void {
    this.#send(JSON.stringify(reply));
  }

  #send(frame: Buffer | string): void {
    if (!this.#isOpen) return;
    this.parts.peer.send(frame);
    this.#checkCongestion();
  }

  #checkCongestion(): void {
    if (this.unsentBytes > this.parts.limits.pausingBytes) this.parts.onCongestion();
  }

  /** `reason` is the client's fault, if there was one. */
  close(reason?: string): void {
    if (!this.#isOpen) return;
    this.#closing.abort();
    this.#backlog.length = 0;
    const { peer, session, log } = this.parts;
    if (reason) log.warn({ reason }, "cut off a remote reader");
    peer.terminate();
    session.close();
  }
}
