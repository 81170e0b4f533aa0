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
import type { StreamPosition } from "../../wire/packet.js";
import { pause } from "../pause.js";
import { hostAndPort } from "../transport/transport.js";
import { unsynced } from "../unsynced.js";
import type { SendingContext } from "./context.js";
import { Delivery } from "./delivery.js";
import { Lease } from "./lease.js";
import { fanOut } from "./multicast.js";
import { OutgoingStream } from "./stream.js";

const POLL_MS = 250;

/** Keeps one outgoing queue moving, for as long as the service runs. */
export class Sender {
  readonly lease: Lease;
  readonly #key: string;
  readonly #stream: OutgoingStream;
  #state = QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE;
  #delivery: Delivery | undefined;
  #attempt = 0;
  #retryMs = 0;
  #retryAt = 0;
  #resendCount = 0;
  #lastResendRequest: number | undefined;
  #lastComplaint = "";
  #lastStatus = "";
  /** Null while a report is owed. */
  #reportedUnread: number | null = null;

  constructor(
    private readonly context: SendingContext,
    private readonly queue: OutgoingQueue,
  ) {
    this.#key = String(queue.id);
    this.lease = new Lease(context.manager.store, queue.id);
    this.#stream = new OutgoingStream(context.manager, queue.id, this.lease);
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
    const { manager, idlers, signal } = this.context;
    const { store } = manager;
    const { id } = this.queue;
    const token = store.token(id);
    const isEmpty = store.usage(id).count === 0;
    if (isEmpty || this.#isPaused()) {
      if (isEmpty && this.lease.isStillHeld()) await this.#stream.end();
      if (isEmpty) this.#delivery = undefined;
      this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE);
      return isEmpty ? idlers.forMessages(id, token, signal) : store.changed(id, token, signal);
    }
    if (!this.lease.take()) return idlers.forLease(id, signal);
    const name = parseFormatName(this.queue.formatName);
    if (name.kind === "multicast") {
      return (await fanOut(this.context, id, name.address)) ? setImmediate() : pause(POLL_MS, signal);
    }
    this.#wantsResend();
    this.#delivery = new Delivery(this.context, {
      queue: this.queue,
      stream: this.#stream,
      attempt: this.#attempt,
      orders: () => (!this.lease.isStillHeld() || this.#wantsResend() ? "stop" : this.#isPaused() ? "drain" : null),
      connected: () => this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_CONNECTED),
    });
    this.#enter(QUEUE_STATE.MQ_QUEUE_STATE_NEEDVALIDATE);
    await this.#delivery.run();
    this.#retryMs = this.#resendCount = 0;
    this.#lastComplaint = "";
    if (store.usage(id).count === 0 && this.lease.isStillHeld()) await this.#stream.end();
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

  async #backOff(error: unknown): Promise<void> {
    const { host } = this.context;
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
    await this.#waitForRetry();
  }

  /** EodResend ends the wait. It wakes the queue, so that many queues for a peer that is down need not all poll. */
  async #waitForRetry(): Promise<void> {
    const { manager, signal } = this.context;
    const { store } = manager;
    const { id } = this.queue;
    const over = new AbortController();
    const end = () => over.abort(null);
    const timer = setTimeout(end, signal.aborted ? 0 : this.#retryMs);
    signal.addEventListener("abort", end);
    while (!over.signal.aborted) {
      const token = store.token(id);
      if (this.#quietly(() => this.#wantsResend())) break;
      await store.changed(id, token, over.signal).catch(() => {});
      await pause(POLL_MS, over.signal);
    }
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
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
    this.#report();
  }

  /** Called often for every queue, so it does next to nothing for an idle one. */
  reportProgress(): void {
    const isIdle = this.#state === QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE;
    if (!isIdle || this.#reportedUnread !== this.#unreadCount()) this.#report();
  }

  #unreadCount(): number {
    return this.context.outcomes.waitingCount(this.queue.formatName);
  }

  /** Shows other processes how the queue is doing. */
  #report(): void {
    const { guard } = this.lease;
    if (!guard) return;
    const endpoint = this.#state === QUEUE_STATE.MQ_QUEUE_STATE_NONACTIVE ? undefined : this.#delivery?.endpoint;
    const nextHops = endpoint ? [`${endpoint.protocol}://${hostAndPort(endpoint.address, endpoint.port)}`] : [];
    const status: OutgoingStatus = { state: this.#state, nextHops, progress: this.#progress() };
    const text = JSON.stringify([guard.version, status]);
    this.#reportedUnread = null;
    this.#quietly(() => {
      const operations = [OUTGOING_STATUS.set(this.#key, status, true)];
      if (text !== this.#lastStatus) this.context.manager.store.commit(unsynced(operations, [guard]));
      this.#lastStatus = text;
      this.#reportedUnread = this.#unreadCount();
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
      noReadCount: this.#unreadCount(),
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
