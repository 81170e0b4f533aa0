import type { QueueDescription } from "../manager/queues.js";
import { MSMQError } from "../model/errors.js";
import { ObjectWithProperties } from "./com-object.js";
import { MSMQQueueInfo } from "./queue-info.js";

function infoOf(description: QueueDescription): MSMQQueueInfo {
  return MSMQQueueInfo.named(description.formatName, description);
}

/** The queues that `MSMQQuery.LookupQueue` found, in no order. */
export class MSMQQueueInfos extends ObjectWithProperties {
  #found: readonly QueueDescription[] | undefined;
  #next = 0;

  /** @internal */
  static of(found: readonly QueueDescription[]): MSMQQueueInfos {
    const infos = new MSMQQueueInfos();
    infos.#found = found;
    return infos;
  }

  #queues(): readonly QueueDescription[] {
    if (this.#found) return this.#found;
    throw new MSMQError("OLE_E_BLANK", "This MSMQQueueInfos holds no query. Get one from MSMQQuery.LookupQueue.");
  }

  /** The next queue, with its properties loaded; null after the last. */
  Next(): MSMQQueueInfo | null {
    const description = this.#queues()[this.#next++];
    return description ? infoOf(description) : null;
  }

  /** Makes Next start again from the first queue. */
  Reset(): void {
    this.#queues();
    this.#next = 0;
  }

  /** Goes through all the queues, wherever Next has got to. */
  *[Symbol.iterator](): Generator<MSMQQueueInfo, void> {
    for (const description of this.#queues()) yield infoOf(description);
  }
}
