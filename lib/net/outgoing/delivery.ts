import type { Failure } from "../../manager/failures.js";
import type { OutgoingQueue } from "../../manager/routes.js";
import { MQMSG_CLASS_NACK_BAD_DST_Q } from "../../model/constants.js";
import { type FormatName, parseFormatName } from "../../model/format-name.js";
import { decodeRecord } from "../../model/record.js";
import { BEFORE_FIRST, type Entry } from "../../store/store.js";
import type { Packet, StreamPosition } from "../../wire/packet.js";
import { WINDOW_BYTES, WINDOW_MESSAGES } from "../limits.js";
import { isReport, OVERTAKEN, plainPacket, wantsOutcome } from "../stream-position.js";
import { openBinaryLink } from "../transport/binary-session.js";
import { HttpLink } from "../transport/http-link.js";
import { type Endpoint, hostAndPort, type Link, type LinkEvents } from "../transport/transport.js";
import { Backlog } from "./backlog.js";
import type { SendingContext } from "./context.js";
import { Flight, type Parcel } from "./flight.js";
import { keepUntilOutcome } from "./outcomes.js";
import { settleAll } from "./settlement.js";
import type { OutgoingStream } from "./stream.js";

/** Small enough that the peer stores one batch while the next is being read and encoded. */
const MESSAGES_PER_WRITE = 256;
const TICK_MS = 250;
/** How long a busy queue keeps its connection while others wait for one. */
const TURN_MS = 1000;

export interface Errand {
  readonly queue: OutgoingQueue;
  readonly stream: OutgoingStream;
  /** Counts the failures so far, to go round a computer's endpoints. */
  readonly attempt: number;
  /** Whether to finish what is in flight and send no more, or to stop at once. */
  orders(): "drain" | "stop" | null;
  connected(): void;
}

/**
 * Sends an outgoing queue's messages over one connection, from the first one on. Any trouble ends the delivery, and
 * the next one starts from the first message that is left: the peer drops what it already has.
 */
export class Delivery implements LinkEvents {
  readonly flight = new Flight();
  endpoint: Endpoint | undefined;
  madeProgress = false;
  readonly #name: FormatName;
  readonly #backlog: Backlog;
  #isOpen = false;
  /** No more is sent, and the delivery ends when what is in flight is finished. */
  #isDraining = false;
  #isOver = false;
  #error: Error | undefined;
  /** Whether reports, other messages or both may go to the endpoint. */
  readonly #carries = new Set<boolean>();
  #previousNumber = 0;
  /** The id of a stream that the peer has had from this queue, and that the store does not know. */
  #laterStream: bigint | null = null;
  #mayHaveMore = true;
  #isWatching = false;
  #wasWoken = false;
  #wake = (): void => {};

  constructor(
    private readonly context: SendingContext,
    private readonly errand: Errand,
  ) {
    this.#name = parseFormatName(errand.queue.formatName);
    this.#backlog = new Backlog(context.manager.store, errand.queue.id);
  }

  async run(): Promise<void> {
    const { manager, peers, turns } = this.context;
    const [first] = manager.store.scan(this.errand.queue.id, BEFORE_FIRST, 1);
    if (!first) return;
    const forReports = isReport(decodeRecord(first.bytes));
    const endpoint = await peers.endpointFor(this.#name, forReports, this.errand.attempt);
    if ("reason" in endpoint) return this.#failLeading(forReports, endpoint);
    this.endpoint = endpoint;
    this.#carries.add(forReports);
    await turns.run(hostAndPort(endpoint.address, endpoint.port), (isWanted) => this.#sendTo(endpoint, isWanted));
    if (this.#laterStream === null) return;
    const fields = { queue: this.errand.queue.formatName };
    this.context.host.log.warn(fields, "the peer has had later messages from this store; those here may arrive twice");
    await this.errand.stream.giveWayTo(this.#laterStream);
  }

  async #sendTo(endpoint: Endpoint, isWanted: () => boolean): Promise<void> {
    const { host, signal } = this.context;
    if (signal.aborted) return;
    this.errand.stream.load();
    const link =
      endpoint.protocol === "tcp" ? openBinaryLink(host, endpoint, this) : new HttpLink(host, endpoint, this);
    const watch = new AbortController();
    const wake = () => {
      this.#mayHaveMore ||= this.#backlog.isHeldUp;
      this.#notify();
    };
    const ticker = setInterval(wake, TICK_MS);
    signal.addEventListener("abort", wake);
    try {
      await this.#pump(link, endpoint, watch.signal, isWanted);
    } finally {
      link.close();
      watch.abort();
      clearInterval(ticker);
      signal.removeEventListener("abort", wake);
    }
  }

  async #pump(link: Link, endpoint: Endpoint, watch: AbortSignal, isWanted: () => boolean): Promise<void> {
    const { limits } = this.context.host;
    const { flight } = this;
    const beganAt = performance.now();
    let busyAt = beganAt;
    for (;;) {
      this.#wasWoken = false;
      await this.#settle();
      if (flight.finished.length > 0) continue;
      if (this.#isOver || this.context.signal.aborted) return;
      if (this.#error) throw this.#error;
      if (flight.isStuck(limits.confirmMs)) throw new Error("the peer has stopped acknowledging");
      if (this.#isOpen && !this.#isDraining && this.#mayHaveMore) await this.#fill(link, endpoint, watch);
      if (flight.count > 0) busyAt = performance.now();
      const quietMs = performance.now() - busyAt;
      if (!this.#isOpen && quietMs > limits.stallMs) throw new Error("the connection took too long to open");
      const hasHadTurn = !this.#mayHaveMore || (this.madeProgress && busyAt - beganAt > TURN_MS);
      if (hasHadTurn && isWanted()) this.#isDraining = true;
      const isDone = this.#isDraining || (this.#isOpen && quietMs > limits.idleMs / 10);
      if (isDone && flight.count === 0 && flight.finished.length === 0) return;
      await new Promise<void>((resolve) => {
        if (this.#wasWoken) setImmediate(resolve);
        else this.#wake = resolve;
      });
    }
  }

  #notify(): void {
    this.#wasWoken = true;
    this.#wake();
  }

  #watch(signal: AbortSignal): void {
    if (this.#isWatching) return;
    const { store } = this.context.manager;
    const { id } = this.errand.queue;
    const changed = () => {
      this.#isWatching = false;
      this.#mayHaveMore = true;
      this.#notify();
    };
    this.#isWatching = true;
    store.changed(id, store.token(id), signal).then(changed, (error) => this.lost(error));
  }

  async #fill(link: Link, endpoint: Endpoint, watch: AbortSignal): Promise<void> {
    const { flight } = this;
    const room = Math.min(link.window - flight.unconfirmed, WINDOW_MESSAGES - flight.count, MESSAGES_PER_WRITE);
    this.#watch(watch);
    const entries =
      room > 0 && flight.bytes < WINDOW_BYTES ? this.#backlog.next(room, WINDOW_BYTES - flight.bytes) : null;
    // After the scan, so that nothing which was sent after a pause or the loss of the lease slips through.
    const order = this.errand.orders();
    if (order === "drain") this.#isDraining = true;
    if (order === "stop") this.#isOver = true;
    if (entries?.length === 0) this.#mayHaveMore = false;
    if (entries?.length || order) this.#notify();
    if (order || !entries) return;

    const packets: Packet[] = [];
    const now = Date.now();
    for (const entry of entries) {
      if (entry.expiresAt <= now) continue;
      const parcel: Parcel = { entry, message: decodeRecord(entry.bytes), position: undefined, failure: null };
      const isReady = this.#isReady(parcel) || (await this.#prepare(parcel, endpoint));
      this.#isDraining = !isReady;
      if (!isReady) break;
      this.#pack(parcel, endpoint, packets);
    }
    if (packets.length === 0) return;
    if (this.#previousNumber > 0) await this.errand.stream.noteSent(this.#previousNumber);
    // The peer must not see a message, a number or a receipt that a power cut here could take back.
    if (packets.some(({ message, receipt }) => message.delivery || receipt)) await this.context.manager.store.flush();
    if (!this.#error) link.send(packets);
  }

  #isReady({ entry, message }: Parcel): boolean {
    return (
      this.#carries.has(isReport(message)) && (!message.transaction || this.errand.stream.numberOf(entry.key) !== null)
    );
  }

  /** False if the message has to wait for the next delivery. */
  async #prepare(parcel: Parcel, endpoint: Endpoint): Promise<boolean> {
    const { stream, attempt } = this.errand;
    const forReports = isReport(parcel.message);
    if (!this.#carries.has(forReports)) {
      const other = await this.context.peers.endpointFor(this.#name, forReports, attempt).catch(() => null);
      if (!other || "reason" in other || other.address !== endpoint.address || other.port !== endpoint.port)
        return false;
      this.#carries.add(forReports);
    }
    if (this.#isReady(parcel)) return true;
    if (this.#previousNumber > 0 || this.flight.finished.some(({ position }) => position)) return false;
    await stream.begin(parcel.entry.key);
    return this.#isReady(parcel);
  }

  #pack(parcel: Parcel, endpoint: Endpoint, packets: Packet[]): void {
    const { manager, transfer } = this.context;
    const { stream } = this.errand;
    const number = parcel.message.transaction ? stream.numberOf(parcel.entry.key) : null;
    if (number)
      parcel.position = { machine: manager.computer.guid, id: stream.id, number, previous: this.#previousNumber };
    const isThere = number !== null && number <= stream.receipted;
    const message = isThere ? parcel.message : transfer.encryptFor(parcel.message, endpoint.machine);
    if ("reason" in message) parcel.failure = message;
    if (isThere || "reason" in message) {
      this.flight.finished.push(parcel);
      return;
    }
    if (number) {
      this.#previousNumber = number;
      stream.highestSent = Math.max(stream.highestSent, number);
    }
    this.flight.add(parcel);
    packets.push(parcel.position ? { message, position: parcel.position } : plainPacket(message));
  }

  async #settle(): Promise<void> {
    const finished = this.flight.finished.splice(0);
    if (finished.length === 0) return;
    this.madeProgress = true;
    const { manager, transfer } = this.context;
    const protocol = this.endpoint?.protocol ?? "tcp";
    await settleAll(manager, finished, (plan, { entry, message, position, failure }) => {
      plan.remove(entry);
      if (position && !failure && wantsOutcome(message, protocol)) keepUntilOutcome(plan, message, position);
      // A multicast message was journaled when its copies were made.
      else if (!message.destination.startsWith("MULTICAST=")) transfer.conclude(plan, message, failure);
    });
    // An SRMP stream can only be opened by its message 1.
    if (finished.some(({ position, failure }) => failure && position?.number === 1 && protocol !== "tcp")) {
      await this.errand.stream.end();
    }
  }

  async #failLeading(forReports: boolean, failure: Failure): Promise<void> {
    const entries: Entry[] = this.#backlog.next(WINDOW_MESSAGES, WINDOW_BYTES);
    for (const entry of entries) {
      const message = decodeRecord(entry.bytes);
      if (isReport(message) !== forReports) break;
      this.flight.finished.push({ entry, message, position: undefined, failure });
    }
    if (this.flight.finished.length === 0) throw new Error(failure.reason);
    this.context.host.log.warn({ queue: this.errand.queue.formatName, reason: failure.reason }, "gave up on messages");
    await this.#settle();
  }

  opened(): void {
    this.#isOpen = true;
    this.errand.connected();
    this.#notify();
  }

  confirmed(count: number): void {
    this.flight.confirm(count);
    this.#notify();
  }

  refused(reason: string): void {
    const parcel = this.flight.refuse({ messageClass: MQMSG_CLASS_NACK_BAD_DST_Q, reason });
    // Those behind it in the stream name it as the one before them, so they are sent again.
    if (parcel?.position) this.#isOver = true;
    this.#notify();
  }

  receipt(position: StreamPosition): void {
    const { stream } = this.errand;
    if (position.number === OVERTAKEN && position.id > stream.id) {
      this.#laterStream = position.id;
      this.#isOver = true;
      this.#notify();
    } else if (stream.accept(position)) this.receiptAccepted();
  }

  receiptAccepted(): void {
    this.flight.receipt(this.errand.stream.receipted);
    this.#notify();
  }

  lost(error: Error): void {
    // A peer may close a connection that it finds idle.
    if (this.madeProgress && this.flight.count === 0) this.#isOver = true;
    this.#error = error;
    this.#notify();
  }
}
