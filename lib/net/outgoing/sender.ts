import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { SELF } from "../../manager/computer.js";
import { OUTGOING, type OutgoingQueue } from "../../manager/routes.js";
import {
  DISCONNECTED,
  NO_POSITION,
  OUTGOING_STATUS,
  type OutgoingStatus,
  RESEND_REQUESTS,
  type SendProgress,
} from "../../manager/transfer-status.js";
import { QUEUE_STATE } from "../../model/constants.js";
import { messageOf } from "../../model/errors.js";
import { parseFormatName } from "../../model/format-name.js";
import { editRows, type RowEdit, Table } from "../../store/rows.js";
import type { StreamPosition } from "../../wire/packet.js";
import { pause } from "../pause.js";
import { hostAndPort } from "../transport/transport.js";
import type { SendingContext } from "./context.js";
import { Delivery } from "./delivery.js";
import { fanOut } from "./multicast.js";
import { OutgoingStream } from "./stream.js";

/** By outgoing queue id. Owned, so that another service on the store takes over when the holder dies. */
const LEASES = new Table<string>("outgoing.lease");
const POLL_MS = 250;

/** Keeps one outgoing queue moving, for as long as the service runs. */
export class Sender {
  readonly #key: string;
  readonly #holder = randomUUID();
  readonly #stream: OutgoingStream;
  #isLeased = false;
  #state = QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE;
  #delivery: Delivery | undefined;
  #attempt = 0;
  #retryMs = 0;
  #retryAt = 0;
  #resendCount = 0;
  #lastResendRequest: number | undefined;
  #lastComplaint = "";
  #lastStatus = "";

  constructor(
    private readonly context: SendingContext,
    private readonly queue: OutgoingQueue,
  ) {
    this.#key = String(queue.id);
    this.#stream = new OutgoingStream(context.manager, queue.id);
  }

  /** Resolves when the service stops. */
  async run(): Promise<void> {
    const { signal } = this.context;
    while (!signal.aborted) {
      try {
        await this.#step();
      } catch (error) {
        await this.#backOff(error);
      }
    }
  }

  async #step(): Promise<void> {
    const { manager, signal } = this.context;
    const { store } = manager;
    const { id } = this.queue;
    const token = store.token(id);
    const isEmpty = store.usage(id).count === 0;
    if (isEmpty || this.#isPaused()) {
      if (isEmpty && this.#isLeased) await this.#stream.end();
      this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE);
      return store.changed(id, token, signal);
    }
    if (!this.#takeLease()) return pause(POLL_MS, signal);
    const name = parseFormatName(this.queue.formatName);
    if (name.kind === "multicast") {
      return (await fanOut(this.context, id, name.address)) ? setImmediate() : pause(POLL_MS, signal);
    }
    this.#wantsResend();
    this.#delivery = new Delivery(this.context, {
      queue: this.queue,
      stream: this.#stream,
      attempt: this.#attempt,
      orders: () => (this.#isPaused() ? "pause" : this.#wantsResend() ? "resend" : null),
      connected: () => this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_CONNECTED),
    });
    this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_NEEDVALIDATE);
    await this.#delivery.run();
    this.#retryMs = this.#resendCount = 0;
    this.#lastComplaint = "";
    if (store.usage(id).count === 0) await this.#stream.end();
    await setImmediate();
  }

  #isPaused(): boolean {
    const { store } = this.context.manager;
    return (
      OUTGOING.get(store, this.queue.formatName.toLowerCase())?.paused === true ||
      DISCONNECTED.get(store, SELF) !== null
    );
  }

  /** True once for each call of EodResend. */
  #wantsResend(): boolean {
    const before = this.#lastResendRequest;
    this.#lastResendRequest = this.context.manager.store.row(RESEND_REQUESTS.name, this.#key)?.version;
    return this.#lastResendRequest !== before;
  }

  #takeLease(): boolean {
    const take = (rows: RowEdit) => {
      const holder = rows.read(LEASES, this.#key);
      if (holder === null) rows.write(LEASES.set(this.#key, this.#holder, true));
      return holder === null || holder === this.#holder;
    };
    this.#isLeased = editRows(this.context.manager.store, take, { durable: false });
    return this.#isLeased;
  }

  giveUpLease(): void {
    if (!this.#isLeased) return;
    const giveUp = (rows: RowEdit) => {
      if (rows.read(LEASES, this.#key) === this.#holder)
        rows.write(LEASES.delete(this.#key), OUTGOING_STATUS.delete(this.#key));
    };
    editRows(this.context.manager.store, giveUp, { durable: false });
  }

  async #backOff(error: unknown): Promise<void> {
    const { host, signal } = this.context;
    const { firstRetryMs, longestRetryMs } = host.limits;
    const madeProgress = this.#delivery?.madeProgress ?? false;
    if (this.#delivery) this.#delivery.madeProgress = false;
    if (this.#delivery?.flight.unreceipted.length) this.#resendCount++;
    if (!madeProgress) this.#attempt++;
    this.#retryMs = madeProgress ? 0 : Math.min(this.#retryMs * 2 || firstRetryMs, longestRetryMs);
    this.#retryAt = Date.now() + this.#retryMs;
    const reason = messageOf(error);
    const level = reason === this.#lastComplaint ? "debug" : "warn";
    this.#lastComplaint = reason;
    host.log[level](
      { queue: this.queue.formatName, reason, retryMs: this.#retryMs },
      "could not deliver, and will try again",
    );
    this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_WAITING);
    for (let leftMs = this.#retryMs; leftMs > 0 && !signal.aborted; leftMs -= POLL_MS) {
      await pause(Math.min(leftMs, POLL_MS), signal);
      if (this.#quietly(() => this.#wantsResend())) return;
    }
  }

  /** For work that is tried again anyway, while the store is out of reach. */
  #quietly<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.context.host.log.debug({ queue: this.queue.formatName, reason: messageOf(error) }, "the store failed");
      return undefined;
    }
  }

  /** Takes a receipt that came on another connection. */
  receipt(position: StreamPosition): void {
    if (this.#stream.accept(position)) this.#delivery?.receiptAccepted();
  }

  #enter(state: QUEUE_STATE): void {
    this.#state = state;
    this.report();
  }

  /** Shows other processes how the queue is doing. */
  report(): void {
    if (!this.#isLeased) return;
    const endpoint = this.#state === QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE ? undefined : this.#delivery?.endpoint;
    const nextHops = endpoint ? [`${endpoint.protocol}://${hostAndPort(endpoint.address, endpoint.port)}`] : [];
    const status: OutgoingStatus = { state: this.#state, nextHops, progress: this.#progress() };
    const text = JSON.stringify(status);
    if (text === this.#lastStatus) return;
    this.#quietly(() => {
      const operations = [OUTGOING_STATUS.set(this.#key, status, true)];
      this.context.manager.store.commit({ operations, guards: [], limits: [], durable: false });
      this.#lastStatus = text;
    });
  }

  #progress(): SendProgress | null {
    const { id, highestSent, receipted, receiptCount, receiptAt } = this.#stream;
    if (id === 0n) return null;
    const at = (number = 0, previous = number - 1) =>
      number ? { sequenceId: String(id), number, previous } : NO_POSITION;
    const unreceipted = this.#delivery?.flight.unreceipted ?? [];
    const [first, last] = [unreceipted[0]?.position, unreceipted.at(-1)?.position];
    return {
      lastAckCount: receiptCount,
      lastAckAt: receiptAt,
      noAckCount: unreceipted.length,
      noReadCount: this.context.outcomes.waitingCount(this.queue.formatName),
      resendCount: this.#resendCount,
      resendIntervalSeconds: Math.ceil(this.context.host.limits.confirmMs / 1000),
      resendAt: this.#state === QUEUE_STATE.MQ_QUEUE_STATE_WAITING ? this.#retryAt : 0,
      firstNonAck: at(first?.number, first?.previous),
      lastAck: at(receipted),
      lastNonAck: at(last?.number, last?.previous),
      next: at(highestSent + 1),
    };
  }
}
