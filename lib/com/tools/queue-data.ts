// One queue's settings and counts as plain data, under the names of MSMQQueueInfo's and MSMQManagement's properties.
import type { QueueStatus } from "../../manager/administration.js";
import { isPrivate, pathNameOf } from "../../manager/definitions.js";
import type { QueueManager } from "../../manager/manager.js";
import type { QueueDescription } from "../../manager/queues.js";
import { queueName } from "../../manager/resolver.js";
import type { OutgoingStatus } from "../../manager/transfer-status.js";
import { QUEUE_STATE } from "../../model/constants.js";
import { hasCode } from "../../model/errors.js";
import { printFormatName } from "../../model/format-name.js";
import { bracedGuid } from "../../model/guid.js";
import { isWorldReadable } from "../../security/permissions.js";
import { isOutgoingName, toolName } from "./names.js";

export function settingsData({ record, computer, formatName }: QueueDescription) {
  const { properties } = record;
  return {
    PathName: pathNameOf(computer, record),
    FormatName: formatName,
    ...(!isPrivate(record) && { QueueGuid: bracedGuid(record.guid) }),
    Label: properties.label,
    IsTransactional: record.transactional,
    IsWorldReadable: isWorldReadable(record.security),
    Journal: Number(properties.journal),
    Authenticate: Number(properties.authenticate),
    PrivLevel: properties.privLevel,
    Quota: properties.quota,
    JournalQuota: properties.journalQuota,
    BasePriority: properties.basePriority,
    MulticastAddress: properties.multicastAddress,
    ServiceTypeGuid: bracedGuid(properties.serviceType),
    CreateTime: new Date(record.createdAt * 1000).toJSON(),
    ModifyTime: new Date(record.modifiedAt * 1000).toJSON(),
  };
}

export function stateName(state: number): string {
  return String(QUEUE_STATE[state] ?? state)
    .replace("MQ_QUEUE_STATE_", "")
    .toLowerCase();
}

export function outgoingData({ state, nextHops }: OutgoingStatus) {
  return { State: state, StateName: stateName(state), NextHops: nextHops };
}

export function statusData({ formatName, messages, journal, outgoing }: QueueStatus) {
  return {
    FormatName: formatName,
    MessageCount: messages.count,
    BytesInQueue: messages.bytes,
    ...(outgoing ? outgoingData(outgoing) : { JournalMessageCount: journal.count, BytesInJournal: journal.bytes }),
  };
}

/** System queues, outgoing queues and other computers' private queues have counts only. */
export type QueueData = ReturnType<typeof statusData> & Partial<ReturnType<typeof settingsData>>;

export function queueData(manager: QueueManager, text: string): QueueData {
  const { resolver, queues, caller } = manager;
  const name = toolName(manager, text);
  const element = isOutgoingName(text) ? null : resolver.single(name, "shown");
  const location = element && resolver.locate(element);
  const status =
    element && location?.kind === "remote"
      ? manager.administration(location.computer).queueStatus(queueName(printFormatName(element)))
      : manager.administration(".").queueStatus(name);
  if (!status) throw resolver.notFound(text);
  try {
    const description = element && queues.describe(name, caller);
    return { ...(description && settingsData(description)), ...statusData(status) };
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_UNSUPPORTED_FORMATNAME_OPERATION")) return statusData(status);
    throw error;
  }
}
