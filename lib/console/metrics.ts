// Prometheus metrics. docs/console.md lists them.
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { shortNameOf } from "../com/tools/names.js";
import type { QueueSummary } from "../com/tools/overview.js";
import { isPrivate, QUEUES } from "../manager/definitions.js";
import type { QueueManager } from "../manager/manager.js";
import { MSMQError } from "../model/errors.js";
import type { Census } from "./census.js";
import type { Health } from "./health.js";

const QUEUE_GAUGES: readonly (readonly [
  name: string,
  help: string,
  of: (queue: QueueSummary) => number | undefined,
])[] = [
  ["mqoa_queue_messages", "Messages in the queue and its subqueues, locked ones included.", (q) => q.MessageCount],
  ["mqoa_queue_bytes", "The size of those messages.", (q) => q.BytesInQueue],
  ["mqoa_queue_oldest_message_age_seconds", "Since the oldest unlocked message arrived.", (q) => q.OldestAge],
  ["mqoa_queue_journal_messages", "Messages in the queue's journal.", (q) => q.JournalMessageCount],
  ["mqoa_queue_journal_bytes", "The size of the queue's journal.", (q) => q.BytesInJournal],
  ["mqoa_outgoing_queue_state", "MSMQ's QUEUE_STATE: 2 waiting, 4 paused, 6 connected.", (q) => q.State],
];

export class Metrics {
  readonly #process = new Registry();

  constructor(
    private readonly manager: QueueManager,
    private readonly census: Census,
    private readonly health: Health,
  ) {
    collectDefaultMetrics({ register: this.#process, eventLoopMonitoringPrecision: 100 });
  }

  get contentType(): string {
    return this.#process.contentType;
  }

  /** Each scrape has metrics of its own, so that deleted queues drop out. */
  async text(): Promise<string> {
    const registry = Registry.merge([this.#process]);
    let isUp = (await this.health.check()).status === "ok";
    try {
      this.#addQueues([registry], await this.census.fresh());
      this.#addArrivals([registry]);
    } catch (error) {
      if (!(error instanceof MSMQError)) throw error;
      isUp = false;
    }
    new Gauge({ name: "mqoa_store_up", help: "1 if the store can be read and written.", registers: [registry] }).set(
      Number(isUp),
    );
    return registry.metrics();
  }

  #addQueues(registers: Registry[], queues: readonly QueueSummary[]): void {
    for (const [name, help, of] of QUEUE_GAUGES) {
      const gauge = new Gauge({ name, help, labelNames: ["queue", "kind"], registers });
      for (const queue of queues) {
        const value = of(queue);
        if (value !== undefined) gauge.set({ queue: queue.Name, kind: queue.Kind }, value);
      }
    }
    const name = "mqoa_subqueue_messages";
    const subqueues = new Gauge({
      name,
      help: "Messages in a subqueue that has any.",
      labelNames: ["queue", "subqueue"],
      registers,
    });
    for (const { Name, Subqueues = [] } of queues) {
      for (const each of Subqueues)
        subqueues.set({ queue: Name, subqueue: each.Name.slice(Name.length + 1) }, each.MessageCount);
    }
  }

  #addArrivals(registers: Registry[]): void {
    const { store } = this.manager;
    const arrivals = store.arrivals?.();
    if (!arrivals) return;
    const name = "mqoa_queue_arrivals_total";
    const counter = new Counter({
      name,
      help: "Messages that have entered the queue.",
      labelNames: ["queue", "kind"],
      registers,
    });
    for (const queue of QUEUES.values(store)) {
      const kind = isPrivate(queue) ? "private" : "public";
      counter.inc({ queue: shortNameOf(queue), kind }, arrivals.get(queue.id) ?? 0);
    }
  }
}
