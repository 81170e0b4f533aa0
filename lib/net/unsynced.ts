import type { Batch, Operation, RowGuard } from "../store/store.js";

/** A batch of the service's own rows, which a power cut may undo. */
export function unsynced(operations: readonly Operation[], guards: readonly RowGuard[] = []): Batch {
  return { operations, guards, limits: [], durable: false };
}
