// What receiving a message brings about: its journal copy (JRN-1, JRN-3) and its acknowledgment.
import { MQMSG_CLASS_ACK_RECEIVE, MQMSG_JOURNAL } from "../model/constants.js";
import type { Message } from "../model/message.js";
import { quotaBytes } from "../model/queue-properties.js";
import { decodeRecord, hasSequel } from "../model/record.js";
import type { Entry } from "../store/store.js";
import { acknowledge } from "./acknowledgments.js";
import type { KnownQueue } from "./definitions.js";
import { entryFor, type Plan } from "./plan.js";
import { journalOf, SYSTEM_QUEUE_IDS } from "./queue-ids.js";

export function copyToComputerJournal(plan: Plan, message: Message): void {
  plan.add(entryFor(SYSTEM_QUEUE_IDS.JOURNAL, { ...message, arrivedAt: plan.now }, Number.POSITIVE_INFINITY, true));
}

function copyToQueueJournal(plan: Plan, queue: KnownQueue, message: Message): void {
  const journal = journalOf(queue.definition.id);
  const put = entryFor(journal, message, Number.POSITIVE_INFINITY, true);
  const maxBytes = quotaBytes(queue.definition.properties.journalQuota);
  if (maxBytes === Number.POSITIVE_INFINITY || plan.claimRoom(put, [journal], maxBytes) === 0) plan.add(put);
}

/** `queue` is null for a journal, a system queue or an outgoing queue, where a message is only removed. */
export function receive(plan: Plan, queue: KnownQueue | null, entry: Entry): void {
  plan.remove(entry);
  if (!queue) return;
  plan.relyOn(queue);
  const journals = queue.definition.properties.journal && !queue.deleted;
  if (!journals && !hasSequel(entry.bytes)) return;
  const message = decodeRecord(entry.bytes);
  if (journals) copyToQueueJournal(plan, queue, message);
  else if (message.journal & MQMSG_JOURNAL && message.extras.receivedFrom === undefined)
    copyToComputerJournal(plan, message);
  acknowledge(plan, message, MQMSG_CLASS_ACK_RECEIVE);
}
