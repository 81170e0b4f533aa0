// The health check's verdict, which is prompt and cheap however often it is asked for.
import { setTimeout } from "node:timers/promises";
import type { ErrorCode } from "../model/errors.js";

export type Verdict =
  { readonly status: "ok" } | { readonly status: "failing"; readonly code: ErrorCode; readonly reason: string };

const VERDICT_LIFE_MS = 1000;
const PATIENCE_MS = 2000;
const TOO_SLOW: Verdict = {
  status: "failing",
  code: "MQ_ERROR_IO_TIMEOUT",
  reason: `A write to the store has taken more than ${PATIENCE_MS} ms.`,
};

export class Health {
  #verdict: Promise<Verdict> = Promise.resolve(TOO_SLOW);
  #staleAt = 0;

  constructor(readonly probe: () => Promise<Verdict>) {}

  /** While a probe is overdue, this fails at once. */
  check(): Promise<Verdict> {
    if (performance.now() < this.#staleAt) return this.#verdict;
    this.#staleAt = Number.POSITIVE_INFINITY;
    const probe = this.probe().finally(() => {
      this.#verdict = probe;
      this.#staleAt = performance.now() + VERDICT_LIFE_MS;
    });
    this.#verdict = Promise.race([probe, setTimeout(PATIENCE_MS, TOO_SLOW, { ref: false })]);
    return this.#verdict;
  }
}
