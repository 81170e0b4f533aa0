// The last few minutes of every queue's depth and traffic.
import type { QueueId, Store } from "../store/store.js";

export const SAMPLE_MS = 2000;
const SAMPLES = 150;

export interface Point {
  /** Milliseconds since 1970. */
  readonly at: number;
  readonly depth: number;
  /** Messages a second. */
  readonly arrived: number;
  readonly left: number;
}

interface Change {
  arrived: number;
  left: number;
}

/** Only queues that changed are in it, so idle ones cost nothing. */
interface Sample {
  readonly at: number;
  readonly seconds: number;
  readonly changes: ReadonlyMap<QueueId, Change>;
  readonly total: Change;
}

function sum(changes: Iterable<Change | undefined>): Change {
  const total = { arrived: 0, left: 0 };
  for (const change of changes) {
    total.arrived += change?.arrived ?? 0;
    total.left += change?.left ?? 0;
  }
  return total;
}

export class History {
  readonly #samples: Sample[] = [];
  #depths = new Map<QueueId, number>();
  #arrivals = new Map<QueueId, number>();
  #totalDepth = 0;
  #sampledAt: number | undefined;

  constructor(private readonly store: Store) {}

  /** If not, the rates are only the rise and fall of the depth. */
  get countsArrivals(): boolean {
    return this.store.arrivals !== undefined;
  }

  sample(): void {
    const depths = new Map([...this.store.usageByQueue()].map(([id, { count }]) => [id, count]));
    const arrivals = this.store.arrivals?.() ?? this.#arrivals;
    const now = performance.now();
    if (this.#sampledAt !== undefined) {
      const changes = new Map<QueueId, Change>();
      for (const id of new Set([...depths.keys(), ...this.#depths.keys(), ...arrivals.keys()])) {
        const growth = (depths.get(id) ?? 0) - (this.#depths.get(id) ?? 0);
        const arrived = Math.max(0, growth, (arrivals.get(id) ?? 0) - (this.#arrivals.get(id) ?? 0));
        if (arrived !== 0 || growth !== 0) changes.set(id, { arrived, left: arrived - growth });
      }
      const seconds = (now - this.#sampledAt) / 1000;
      if (this.#samples.push({ at: Date.now(), seconds, changes, total: sum(changes.values()) }) > SAMPLES)
        this.#samples.shift();
    }
    this.#depths = depths;
    this.#arrivals = arrivals;
    this.#totalDepth = [...depths.values()].reduce((total, count) => total + count, 0);
    this.#sampledAt = now;
  }

  /** The latest `count` points for these store queues together (for all, if null), oldest first. */
  points(ids: readonly QueueId[] | null, count = SAMPLES): Point[] {
    let depth = ids?.reduce((total, id) => total + (this.#depths.get(id) ?? 0), 0) ?? this.#totalDepth;
    const points = this.#samples
      .slice(-count)
      .reverse()
      .map(({ at, seconds, changes, total }) => {
        const { arrived, left } = ids ? sum(ids.map((id) => changes.get(id))) : total;
        const point = { at, depth, arrived: arrived / seconds, left: left / seconds };
        depth -= arrived - left;
        return point;
      });
    return points.reverse();
  }
}
