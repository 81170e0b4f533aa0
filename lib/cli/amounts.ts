// Which messages `receive` and `peek` read, and how long they wait.
import { keyOf } from "../manager/lookup-id.js";
import type { ReadRequest } from "../manager/reading.js";
import { BEFORE_FIRST } from "../store/store.js";
import type { FormOptions } from "./message-forms.js";

export interface ReadOptions extends FormOptions {
  readonly count?: number;
  readonly all?: boolean;
  readonly follow?: boolean;
  readonly lookupId?: string;
  readonly timeout?: number;
}

export const BATCH_MESSAGES = 1024;

export function wantedBy({ count, all, follow }: ReadOptions): number {
  return count ?? (all || follow ? Number.POSITIVE_INFINITY : 1);
}

export function requestFor(action: ReadRequest["action"], { lookupId, follow, timeout = 0 }: ReadOptions): ReadRequest {
  const place =
    lookupId === undefined
      ? ({ position: "after", key: BEFORE_FIRST } as const)
      : ({ position: "at", key: keyOf(lookupId, "at") } as const);
  return { ...place, action, wantBody: true, timeoutMs: follow ? Number.POSITIVE_INFINITY : timeout };
}
