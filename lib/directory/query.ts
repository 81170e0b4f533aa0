import { RELOPS } from "../model/constants.js";
import type { Guid } from "../model/guid.js";
import type { Directory } from "./directory.js";
import { MULTICAST_MEMBERS, PUBLIC_QUEUES, type PublicQueue } from "./entries.js";

const FIELDS = {
  serviceType: (queue: PublicQueue) => queue.properties.serviceType,
  label: (queue: PublicQueue) => queue.properties.label.toLowerCase(),
  createdAt: (queue: PublicQueue) => queue.createdAt,
  modifiedAt: (queue: PublicQueue) => queue.modifiedAt,
  multicastAddress: (queue: PublicQueue) => queue.properties.multicastAddress,
} as const;

/** Reads "the queue's field, relation, value". Text is in lower case. */
export interface Criterion {
  readonly field: keyof typeof FIELDS;
  readonly relation: RELOPS;
  readonly value: string | number;
}

function holds(queue: PublicQueue, { field, relation, value }: Criterion): boolean {
  const own = FIELDS[field](queue);
  switch (relation) {
    case RELOPS.REL_NOP:
      return true;
    case RELOPS.REL_EQ:
      return own === value;
    case RELOPS.REL_NEQ:
      return own !== value;
    case RELOPS.REL_LT:
      return own < value;
    case RELOPS.REL_GT:
      return own > value;
    case RELOPS.REL_LE:
      return own <= value;
    case RELOPS.REL_GE:
      return own >= value;
  }
}

function candidates(directory: Directory, guid: Guid | null, criteria: readonly Criterion[]): PublicQueue[] {
  const byAddress = criteria.find(
    ({ field, relation, value }) => field === "multicastAddress" && relation === RELOPS.REL_EQ && value !== "",
  );
  if (guid === null && !byAddress) return PUBLIC_QUEUES.values(directory.rows);
  const guids = guid
    ? [guid]
    : MULTICAST_MEMBERS.values(directory.rows, `${byAddress?.value}/`).flatMap((member) => member.publicQueue ?? []);
  return guids.flatMap((each) => directory.queue(each) ?? []);
}

export function findQueues(directory: Directory, guid: Guid | null, criteria: readonly Criterion[]): PublicQueue[] {
  return candidates(directory, guid, criteria).filter((queue) => criteria.every((each) => holds(queue, each)));
}
