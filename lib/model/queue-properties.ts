import { INFINITE, MQ_MAX_Q_LABEL_LEN, MQ_PRIV_LEVEL_BODY, MQ_PRIV_LEVEL_OPTIONAL } from "./constants.js";
import { MSMQError, quote } from "./errors.js";
import { MULTICAST_SYNTAX, parseMulticastAddress } from "./format-name.js";
import { type Guid, NULL_GUID, parseAnyGuid } from "./guid.js";

/** What Create and Update store. */
export interface QueueProperties {
  readonly label: string;
  readonly serviceType: Guid;
  readonly journal: boolean;
  readonly authenticate: boolean;
  readonly privLevel: number;
  readonly basePriority: number;
  /** Kilobytes, as an unsigned 32-bit number read signed; -1 is no limit. */
  readonly quota: number;
  readonly journalQuota: number;
  readonly multicastAddress: string;
}

export const DEFAULT_QUEUE_PROPERTIES: QueueProperties = {
  label: "",
  serviceType: NULL_GUID,
  journal: false,
  authenticate: false,
  privLevel: MQ_PRIV_LEVEL_OPTIONAL,
  basePriority: 0,
  quota: INFINITE,
  journalQuota: INFINITE,
  multicastAddress: "",
};

export function quotaBytes(kilobytes: number): number {
  return kilobytes === INFINITE ? Number.POSITIVE_INFINITY : (kilobytes >>> 0) * 1024;
}

/** The properties as they are to be stored. Refuses values that no queue of this kind can have. */
export function checkQueueProperties(
  pathName: string,
  properties: QueueProperties,
  queue: { readonly isPrivate: boolean; readonly transactional: boolean },
): QueueProperties {
  const illegal = (property: string, cause: string): MSMQError =>
    new MSMQError("MQ_ERROR_ILLEGAL_PROPERTY_VALUE", `The ${property} of queue ${quote(pathName)} ${cause}.`);

  const { label, privLevel } = properties;
  if (label.length > MQ_MAX_Q_LABEL_LEN) {
    const excess = label.length - MQ_MAX_Q_LABEL_LEN;
    throw illegal("Label", `has ${label.length} characters, ${excess} over the limit of ${MQ_MAX_Q_LABEL_LEN}`);
  }
  if (privLevel < 0 || privLevel > MQ_PRIV_LEVEL_BODY)
    throw illegal("PrivLevel", `must be 0, 1 or 2, not ${privLevel}`);

  const serviceType = parseAnyGuid(properties.serviceType);
  if (!serviceType) throw illegal("ServiceTypeGuid", `must be a GUID, not ${quote(properties.serviceType)}`);

  const multicastAddress = properties.multicastAddress && parseMulticastAddress(properties.multicastAddress);
  if (multicastAddress === null) {
    throw illegal("MulticastAddress", `must be ${MULTICAST_SYNTAX}, not ${quote(properties.multicastAddress)}`);
  }
  if (multicastAddress && queue.transactional)
    throw illegal("MulticastAddress", "cannot be set: the queue is transactional");

  return { ...properties, serviceType, multicastAddress, basePriority: queue.isPrivate ? 0 : properties.basePriority };
}
