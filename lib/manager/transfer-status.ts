// What the service and other processes tell each other about transfer between computers.
import type { Guid } from "../model/guid.js";
import { Table } from "../store/rows.js";

/** An owned row for each running service, under any key. */
export const SERVICES = new Table<{ readonly startedAt: number }>("service");

/** Present, under the key "self", between MSMQApplication.Disconnect and Connect. */
export const DISCONNECTED = new Table<true>("service.disconnected");

/** A place in an exactly-once stream. The id is a 64-bit number in decimal. */
export interface StreamPosition {
  readonly sequenceId: string;
  readonly number: number;
  readonly previous: number;
}

export const NO_POSITION: StreamPosition = { sequenceId: "0", number: 0, previous: 0 };

/** Times are milliseconds since 1970, or 0 for never. */
export interface SendProgress {
  readonly lastAckCount: number;
  readonly lastAckAt: number;
  readonly noAckCount: number;
  readonly noReadCount: number;
  readonly resendCount: number;
  readonly resendIntervalSeconds: number;
  readonly resendAt: number;
  readonly firstNonAck: StreamPosition;
  readonly lastAck: StreamPosition;
  readonly lastNonAck: StreamPosition;
  readonly next: StreamPosition;
}

export interface OutgoingStatus {
  /** A QUEUE_STATE. */
  readonly state: number;
  readonly nextHops: readonly string[];
  readonly progress: SendProgress | null;
}

/** By outgoing queue id. Owned by the service that sends from the queue. */
export const OUTGOING_STATUS = new Table<OutgoingStatus>("outgoing.status");

/** By outgoing queue id: when EodResend was last called. The queue is woken too. */
export const RESEND_REQUESTS = new Table<number>("outgoing.resend");

export interface IncomingStream {
  readonly queueFormatName: string;
  readonly sender: Guid;
  readonly sequenceId: string;
  readonly number: number;
  readonly lastAccessAt: number;
  readonly rejectCount: number;
}

/** By `local queue id/` and then anything that tells the streams apart. */
export const INCOMING_STREAMS = new Table<IncomingStream>("incoming.stream");
