import { OUTGOING_NEWS, TRANSFER_QUEUE_IDS } from "../../manager/queue-ids.js";
import { OUTGOING } from "../../manager/routes.js";
import type { QueueId } from "../../store/store.js";
import type { StreamPosition } from "../../wire/packet.js";
import type { Tasks } from "../tasks.js";
import type { SendingContext } from "./context.js";
import { Idlers } from "./idlers.js";
import { Sender } from "./sender.js";
import { Turns } from "./turns.js";

const REPORT_INTERVAL_MS = 250;
const SWEEP_INTERVAL_MS = 60_000;

/** A sender for each outgoing queue. */
export class Senders {
  readonly #senders = new Map<QueueId, Sender>();

  constructor(private readonly context: Omit<SendingContext, "turns" | "idlers" | "signal">) {}

  start(tasks: Tasks): void {
    const { manager, outcomes, host } = this.context;
    const { store } = manager;
    const [turns, idlers] = [new Turns(host.limits.links), new Idlers(store, host.limits.watches)];
    tasks.onChange(store, OUTGOING_NEWS, "list the outgoing queues", () => {
      for (const queue of OUTGOING.values(store)) {
        if (this.#senders.has(queue.id)) continue;
        const sender = new Sender({ ...this.context, turns, idlers, signal: tasks.newSignal() }, queue);
        this.#senders.set(queue.id, sender);
        tasks.add(sender.run());
      }
    });
    for (const queue of [TRANSFER_QUEUE_IDS.awaitingOutcome, TRANSFER_QUEUE_IDS.outcomes]) {
      tasks.onChange(store, queue, "apply final acknowledgments", () => outcomes.match());
    }
    tasks.every(SWEEP_INTERVAL_MS, "end the wait for final acknowledgments", () => outcomes.sweep(Date.now()));
    tasks.every(REPORT_INTERVAL_MS, "report on outgoing queues", () => {
      for (const sender of this.#senders.values()) sender.reportProgress();
    });
    tasks.every(REPORT_INTERVAL_MS, "look for outgoing queues to send from", () => idlers.look());
  }

  receipt(position: StreamPosition): void {
    for (const sender of this.#senders.values()) sender.receipt(position);
  }

  /** After the tasks have stopped. */
  giveUpLeases(): void {
    for (const sender of this.#senders.values()) sender.lease.giveUp();
  }
}
