import { entryFor } from "../../manager/plan.js";
import { decodeRecord } from "../../model/record.js";
import type { QueueId } from "../../store/store.js";
import { WINDOW_BYTES, WINDOW_MESSAGES } from "../limits.js";
import { Backlog } from "./backlog.js";
import type { SendingContext } from "./context.js";
import { settleAll } from "./settlement.js";

/**
 * Moves a batch from a multicast outgoing queue to an outgoing queue for each computer that listens, so that one
 * which is down holds up no other. False if there was nothing to move.
 */
export async function fanOut(
  { manager, peers, transfer }: SendingContext,
  queue: QueueId,
  address: string,
): Promise<boolean> {
  const routes = peers.multicastRoutes(address).map((name) => manager.routes.forReport(name));
  const queues = new Set(routes.flatMap((route) => (route?.kind === "outgoing" ? [route.id] : [])));
  const copies = Math.max(queues.size, 1);
  const entries = new Backlog(manager.store, queue).next(Math.ceil(WINDOW_MESSAGES / copies), WINDOW_BYTES / copies);
  await settleAll(manager, entries, (plan, entry) => {
    const message = decodeRecord(entry.bytes);
    plan.remove(entry);
    for (const each of queues) plan.add(entryFor(each, message, entry.expiresAt, true));
    transfer.conclude(plan, message, null);
  });
  return entries.length > 0;
}
