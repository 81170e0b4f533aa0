// What the directory holds, and the tables that it keeps it in.
import type { Guid } from "../model/guid.js";
import type { QueueProperties } from "../model/queue-properties.js";
import type { SecurityDescriptor } from "../security/permissions.js";
import { Table } from "../store/rows.js";

/** All that is stored about a queue, public or private. */
export interface QueueRecord {
  /** In lower case, with no computer and no `private$`. */
  readonly name: string;
  /** The null GUID for a private queue. */
  readonly guid: Guid;
  readonly transactional: boolean;
  readonly properties: QueueProperties;
  readonly security: SecurityDescriptor;
  /** Whole seconds since 1970. */
  readonly createdAt: number;
  readonly modifiedAt: number;
}

export interface PublicQueue extends QueueRecord {
  readonly machine: Guid;
}

export interface Computer {
  readonly guid: Guid;
  /** In lower case. */
  readonly name: string;
  /** URLs at which its service listens. */
  readonly endpoints: readonly string[];
  /** SPKI in base64, or "" until it has published a key. */
  readonly publicKey: string;
}

export interface DistributionList {
  readonly guid: Guid;
  readonly name: string;
  /** Format names of one element each; other lists among them. */
  readonly members: readonly string[];
}

export const COMPUTERS = new Table<Computer>("directory.computer");
export const COMPUTER_NAMES = new Table<Guid>("directory.computerName");
export const PUBLIC_QUEUES = new Table<PublicQueue>("directory.queue");
/** By `machine\name`. */
export const PUBLIC_PATHS = new Table<Guid>("directory.path");
/** By `address/queue`. The value is the public queue's GUID, or null for a private queue. */
export const MULTICAST_MEMBERS = new Table<{ machine: Guid; publicQueue: Guid | null }>("directory.multicast");
export const LISTS = new Table<DistributionList>("directory.list");
export const LIST_NAMES = new Table<Guid>("directory.listName");
/** By `machine/guid`: public queues whose last change their computer has yet to apply to its store. */
export const PENDING = new Table<Guid>("directory.pending");
