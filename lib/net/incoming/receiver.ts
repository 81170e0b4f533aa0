import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";
import { SELF } from "../../manager/computer.js";
import type { QueueManager } from "../../manager/manager.js";
import { commitAsync } from "../../manager/plan.js";
import type { Incoming, Transfer } from "../../manager/transfer.js";
import { DISCONNECTED } from "../../manager/transfer-status.js";
import { messageClassName, messageOf } from "../../model/errors.js";
import { NO_EXTRAS } from "../../model/message.js";
import { isOrderAck, type StreamPosition } from "../../wire/packet.js";
import { remembered } from "../../wire/remembered.js";
import { WINDOW_MESSAGES } from "../limits.js";
import type { Arrival, Verdict } from "../transport/transport.js";
import { Batch, TAKEN } from "./batch.js";
import type { StreamCensus } from "./streams.js";

const onlyReceivedFrom = remembered((receivedFrom: string) => ({ receivedFrom }));

/** Stores what every connection brings, a batch at a time, and answers only once it is stored. */
export class Receiver {
  readonly #waiting: Arrival[] = [];
  #working: Promise<void> | null = null;

  constructor(
    private readonly manager: QueueManager,
    private readonly transfer: Transfer,
    private readonly streams: StreamCensus,
    private readonly log: Logger,
    private readonly onOrderAck: (receipt: StreamPosition) => void,
  ) {}

  submit(arrival: Arrival): void {
    const { message, receipt } = arrival.packet;
    if (receipt && isOrderAck(arrival.packet)) this.onOrderAck(receipt);
    const source = onlyReceivedFrom(arrival.origin.address);
    message.extras = message.extras === NO_EXTRAS ? source : Object.assign(message.extras, source);
    this.#waiting.push(arrival);
    this.#working ??= this.#work();
  }

  /** Resolves when everything that was submitted has been answered. */
  async drained(): Promise<void> {
    await this.#working;
  }

  async #work(): Promise<void> {
    do {
      // Lets every connection with something to read add to this batch.
      await setImmediate();
      await this.#storeOrRefuse(this.#waiting.splice(0, WINDOW_MESSAGES));
    } while (this.#waiting.length > 0);
    this.#working = null;
  }

  /** Halves a batch that fails, so that what does fit is taken, and one connection's trouble is not another's. */
  async #storeOrRefuse(submitted: readonly Arrival[]): Promise<void> {
    const arrivals = submitted.filter((arrival) => !arrival.origin.failed);
    const [first] = arrivals;
    let verdicts: Verdict[] = [];
    try {
      if (first) verdicts = await this.#store(arrivals);
    } catch (error) {
      if (arrivals.length > 1) {
        await this.#storeOrRefuse(submitted.slice(0, submitted.length >> 1));
        return this.#storeOrRefuse(submitted.slice(submitted.length >> 1));
      }
      if (first) first.origin.failed = true;
      this.log.warn(
        { peer: first?.origin.address, reason: messageOf(error) },
        "could not store a message; the peer keeps it",
      );
    }
    let next = 0;
    for (const arrival of submitted) arrival.answer(arrival === arrivals[next] ? (verdicts[next++] ?? null) : null);
  }

  async #store(arrivals: readonly Arrival[]): Promise<Verdict[]> {
    // These were acted on when they came, and are here only to be answered in their turn.
    if (arrivals.every(({ packet }) => isOrderAck(packet))) return arrivals.map(() => TAKEN);
    const { manager, transfer } = this;
    manager.enter();
    if (DISCONNECTED.get(manager.store, SELF)) throw new Error("the computer is disconnected from the network");
    // Dead letters and acknowledgments are not held to the quota, so refusing messages would fill the disk too.
    const { quotaBytes } = manager.settings;
    const isFull = Number.isFinite(quotaBytes) && manager.store.usage().bytes > quotaBytes;
    if (isFull && arrivals.some(({ packet }) => !packet.receipt))
      throw new Error("the computer is over its MQOA_QUOTA");
    const incoming = transfer.examine(arrivals.map(({ packet }) => packet.message));
    let verdicts: Verdict[] = [];
    let isCommitted = false;
    while (!isCommitted) {
      isCommitted = await commitAsync(manager, (plan) => {
        const batch = new Batch(plan, transfer, this.streams);
        verdicts = arrivals.map((arrival, index) => batch.add(arrival, incoming[index] as Incoming));
        batch.finish();
      });
    }
    // A duplicate adds nothing to the batch, but whoever stored the original may have died before its sync.
    if (arrivals.some(({ packet }) => packet.message.delivery)) await manager.store.flush();
    this.#logRefusals(arrivals, verdicts);
    return verdicts;
  }

  #logRefusals(arrivals: readonly Arrival[], verdicts: readonly Verdict[]): void {
    const refused = arrivals.filter((_, index) => verdicts[index]?.refusal);
    const [first] = refused;
    if (!first) return;
    const reason = messageClassName(verdicts[arrivals.indexOf(first)]?.refusal ?? 0);
    const fields = {
      peer: first.origin.address,
      queue: first.packet.message.destination,
      reason,
      count: refused.length,
    };
    this.log.warn(fields, "refused messages");
  }
}
