import type { Administration, OutgoingCommand, QueueStatus } from "../manager/administration.js";
import type { QueueName } from "../manager/resolver.js";
import { NO_POSITION, type OutgoingStatus, type StreamPosition } from "../manager/transfer-status.js";
import { FOREIGN_STATUS, type QUEUE_STATE, type QUEUE_TYPE, type XACT_STATUS } from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import { bracedGuid } from "../model/guid.js";
import { type OrNumber, positional, toText } from "./arguments.js";
import { MSMQCollection } from "./collection.js";
import { ComObject } from "./com-object.js";
import { currentManager } from "./home.js";
import { TYPE_LIBRARY } from "./type-library.js";

interface Subject {
  readonly machine: string;
  readonly administration: Administration;
  readonly name: QueueName;
}

function notActive(name: QueueName, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_QUEUE_NOT_ACTIVE", `The queue ${quote(name.text)} is not active: ${cause}.`);
}

function statusOf({ administration, name }: Subject): QueueStatus {
  const status = administration.queueStatus(name);
  if (!status) throw notActive(name, "there is no such queue");
  return status;
}

function positionCollection({ sequenceId, number, previous }: StreamPosition = NO_POSITION): MSMQCollection {
  return MSMQCollection.of({ SeqID: sequenceId, SeqNo: number, PrevNo: previous });
}

/** The live state of one queue. After Init it has the members of a local queue or of an outgoing one. */
export class MSMQManagement extends ComObject {
  #subject: Subject | undefined;

  /** Chooses the queue, by one of its two names. It must be active: open somewhere, or holding messages. */
  Init(Machine?: string | null, Pathname?: string | null, FormatName?: string | null): void;
  Init(named: { Machine?: string | null; Pathname?: string | null; FormatName?: string | null }): void;
  Init(...given: unknown[]): void {
    const { Init } = TYPE_LIBRARY.MSMQManagement.methods;
    const args = positional(given, Init);
    const [machine, path, format] = Init.slice(1).map((what, index) => toText(args[index] ?? "", what));
    if (!path === !format)
      throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", "Init takes exactly one of Pathname and FormatName.");
    const manager = currentManager();
    const subject: Subject = {
      machine: machine || manager.computer.name,
      administration: manager.administration(machine || "."),
      name: path ? { form: "path", text: path } : { form: "format", text: format ?? "" },
    };
    this.#subject = undefined;
    if (!statusOf(subject).isActive) throw notActive(subject.name, "it is empty and nobody has it open");
    this.#subject = subject;
  }

  #initialized(): Subject {
    if (this.#subject) return this.#subject;
    throw new MSMQError("MQ_ERROR_UNINITIALIZED_OBJECT", `Call Init on the ${this.constructor.name} first.`);
  }

  get #status(): QueueStatus {
    return statusOf(this.#initialized());
  }

  #wrongKind(member: string, kind: string): MSMQError {
    return new MSMQError(
      "MQ_ERROR_UNSUPPORTED_OPERATION",
      `${member} is for ${kind}, and ${quote(this.FormatName)} is not one.`,
    );
  }

  #local(member: string): QueueStatus {
    const status = this.#status;
    if (status.outgoing) throw this.#wrongKind(member, "a queue of the computer itself");
    return status;
  }

  #outgoing(member: string): OutgoingStatus {
    const { outgoing } = this.#status;
    if (!outgoing) throw this.#wrongKind(member, "an outgoing queue");
    return outgoing;
  }

  #command(member: string, command: OutgoingCommand): void {
    this.#outgoing(member);
    this.#initialized().administration.command(this.FormatName, command);
  }

  /** The queue's format name. */
  get FormatName(): string {
    const { name } = this.#initialized();
    const status = this.#status;
    return name.form === "format" && !status.outgoing ? name.text : status.formatName;
  }

  /** The computer that holds the queue. */
  get Machine(): string {
    return this.#initialized().machine;
  }

  /** How many messages the queue and its subqueues hold, locked ones included. */
  get MessageCount(): number {
    return this.#status.messages.count;
  }

  /** The size of those messages, with their properties. */
  get BytesInQueue(): number {
    return this.#status.messages.bytes;
  }

  /** Always MQ_STATUS_NOT_FOREIGN (1). */
  get ForeignStatus(): OrNumber<FOREIGN_STATUS> {
    this.#initialized();
    return FOREIGN_STATUS.MQ_STATUS_NOT_FOREIGN;
  }

  /** Public, private, a system queue or a multicast address. */
  get QueueType(): OrNumber<QUEUE_TYPE> {
    return this.#status.type;
  }

  /** True for a queue of the computer itself; false for an outgoing queue. */
  get IsLocal(): boolean {
    return this.#status.outgoing === null;
  }

  /** 0 means transactional, 1 not, and 2 unknown. */
  get TransactionalStatus(): OrNumber<XACT_STATUS> {
    return this.#status.transactional;
  }

  /** For a local queue: how many messages its journal holds. */
  get JournalMessageCount(): number {
    return this.#local("JournalMessageCount").journal.count;
  }

  /** For a local queue: the size of its journal. */
  get BytesInJournal(): number {
    return this.#local("BytesInJournal").journal.bytes;
  }

  /** For a local queue: each exactly-once stream that another computer sends it. */
  EodGetReceiveInfo(): MSMQCollection[] {
    return this.#local("EodGetReceiveInfo").incoming.map((stream) =>
      MSMQCollection.of({
        QueueFormatName: stream.queueFormatName,
        SenderID: bracedGuid(stream.sender),
        SeqID: stream.sequenceId,
        SeqNo: stream.number,
        LastAccessTime: new Date(stream.lastAccessAt),
        RejectCount: stream.rejectCount,
      }),
    );
  }

  /** For an outgoing queue: the state of its connection. */
  get State(): OrNumber<QUEUE_STATE> {
    return this.#outgoing("State").state;
  }

  /** For an outgoing queue: the addresses that it sends to. */
  get NextHops(): string[] {
    return [...this.#outgoing("NextHops").nextHops];
  }

  /** For an outgoing queue: the progress of its exactly-once stream. */
  EodGetSendInfo(): MSMQCollection {
    const { progress } = this.#outgoing("EodGetSendInfo");
    return MSMQCollection.of({
      EodLastAckCount: progress?.lastAckCount ?? 0,
      EodLastAckTime: new Date(progress?.lastAckAt ?? 0),
      EodNoAckCount: progress?.noAckCount ?? 0,
      EodNoReadCount: progress?.noReadCount ?? 0,
      EodResendCount: progress?.resendCount ?? 0,
      EodResendInterval: progress?.resendIntervalSeconds ?? 0,
      EodResendTime: new Date(progress?.resendAt ?? 0),
      EodFirstNonAck: positionCollection(progress?.firstNonAck),
      EodLastAck: positionCollection(progress?.lastAck),
      EodLastNonAck: positionCollection(progress?.lastNonAck),
      EodNextSeq: positionCollection(progress?.next),
    });
  }

  /** For an outgoing queue: holds its messages back until Resume. Sends still succeed. */
  Pause(): void {
    this.#command("Pause", "pause");
  }

  /** For an outgoing queue: undoes Pause. */
  Resume(): void {
    this.#command("Resume", "resume");
  }

  /** For an outgoing queue: sends its unacknowledged transactional messages again now. */
  EodResend(): void {
    this.#command("EodResend", "resend");
  }
}

/** MSMQManagement, under the name that MSMQ gives it for a queue of the computer itself. */
export class MSMQQueueManagement extends MSMQManagement {}

/** MSMQManagement, under the name that MSMQ gives it for an outgoing queue. */
export class MSMQOutgoingQueueManagement extends MSMQManagement {}
