// The service's end of one client's connection: calls begin in order, and no faster than the client takes replies.
import { once } from "node:events";
import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "pino";
import type { WebSocket } from "ws";
import { MSMQError, messageOf } from "../../model/errors.js";
import { type Call, parseCall } from "./calls.js";
import type { RemoteLimits } from "./limits.js";
import { encodeDelivery, MAX_BACKLOG, type Reply, watchPeer } from "./protocol.js";
import type { Session } from "./session.js";

export interface ConnectionParts {
  readonly peer: WebSocket;
  readonly socket: Socket;
  readonly session: Session;
  readonly limits: RemoteLimits;
  readonly log: Logger;
  /** Called after a reply that the socket could not take at once. */
  onCongestion(): void;
}

export class Connection {
  readonly #backlog: [id: number, call: Call][] = [];
  #isWorking = false;
  #isOpen = true;

  constructor(private readonly parts: ConnectionParts) {
    const { peer, socket, limits } = parts;
    peer.on("message", (data) => this.#accept(String(data)));
    peer.on("error", (error) => this.close(error.message));
    peer.on("close", () => this.close());
    // Pongs are replies too.
    peer.on("ping", () => this.#checkCongestion());
    watchPeer(peer, socket, limits.silenceMs, () => this.close(`it was silent for ${limits.silenceMs} ms`));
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
    if (!this.#isWorking) this.#work().catch((error: unknown) => this.close(messageOf(error)));
  }

  async #work(): Promise<void> {
    const { limits, socket } = this.parts;
    this.#isWorking = true;
    for (let next = this.#backlog.shift(); next; next = this.#backlog.shift()) {
      if (this.unsentBytes > limits.pausingBytes && socket.writableNeedDrain) {
        await once(socket, "drain", { signal: AbortSignal.timeout(limits.drainMs) }).catch(() =>
          this.close(`it did not take its replies in ${limits.drainMs} ms`),
        );
      }
      if (!this.#isOpen) return;
      const answered = this.#answer(...next);
      // A read that finds a message at once has its reply counted before the next one begins.
      if (next[1].method === "read") await Promise.race([answered, nextTurn()]);
    }
    this.#isWorking = false;
  }

  async #answer(id: number, call: Call): Promise<void> {
    const { session, log } = this.parts;
    try {
      if (call.method !== "read") return this.#reply([id, await session.answer(call)]);
      const delivery = await session.read(call);
      if (delivery) this.#send(encodeDelivery(id, delivery));
      else this.#reply([id, null]);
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
    this.#isOpen = false;
    this.#backlog.length = 0;
    const { peer, session, log } = this.parts;
    if (reason) log.warn({ reason }, "cut off a remote reader");
    peer.terminate();
    session.close();
  }
}
