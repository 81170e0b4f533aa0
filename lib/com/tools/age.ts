import { bandStart } from "../../manager/lookup-id.js";
import { arrivedAtOf } from "../../model/record.js";
import { BAND_SPAN, BEFORE_FIRST, type QueueId, type Store } from "../../store/store.js";

/** Seconds since the oldest message that is not locked arrived; 0 if there is none. `count` can save a look. */
export async function oldestAge(store: Store, queue: QueueId, count = Number.POSITIVE_INFINITY): Promise<number> {
  let oldest = Number.POSITIVE_INFINITY;
  // Each priority has its own oldest message.
  for (let key = BEFORE_FIRST, left = count; left > 0; left--) {
    const entry = await store.peekAsync(queue, "after", key);
    if (!entry) break;
    oldest = Math.min(oldest, arrivedAtOf(entry.bytes));
    key = bandStart(entry.key) + BAND_SPAN;
  }
  return Math.max(0, Date.now() - oldest) / 1000;
}
