import type { QueueManager } from "../../manager/manager.js";
import { commitAsync, type Plan } from "../../manager/plan.js";

/**
 * Commits what `decide` adds for each item, which must remove its entry. An entry that has meanwhile expired, been
 * purged or been received is passed over. Not synced: a power cut only brings back messages that the peer drops.
 */
export async function settleAll<Item>(
  manager: QueueManager,
  items: readonly Item[],
  decide: (plan: Plan, item: Item) => void,
): Promise<void> {
  if (items.length === 0) return;
  const isCommitted = await commitAsync(manager, (plan) => {
    for (const item of items) decide(plan, item);
    plan.durable = false;
  });
  if (isCommitted || items.length === 1) return;
  await settleAll(manager, items.slice(0, items.length >> 1), decide);
  await settleAll(manager, items.slice(items.length >> 1), decide);
}
