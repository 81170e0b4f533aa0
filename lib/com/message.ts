import type { QueueManager } from "../manager/manager.js";
import type { Delivery } from "../manager/reading.js";
import type { Sender } from "../manager/sender.js";
import { Transaction } from "../manager/transaction.js";
import { MSMQError } from "../model/errors.js";
import { parseFormatNames } from "../model/format-name.js";
import { copyOf, type Message } from "../model/message.js";
import { describeValue, isOmitted, positional, toSignal } from "./arguments.js";
import { MSMQDestination } from "./destination.js";
import { currentManager } from "./home.js";
import { STATE } from "./message-properties.js";
import { MessageSecurity, SIGNING } from "./message-security.js";
import { MessageState } from "./message-state.js";
import { pace } from "./pace.js";
import { MSMQQueue } from "./queue.js";
import { MSMQQueueInfo } from "./queue-info.js";
import type { Cancellable, Read, Transacted } from "./read-arguments.js";
import { type TransactionArgument, transactionForSend } from "./transaction.js";
import { TYPE_LIBRARY } from "./type-library.js";

const { Send } = TYPE_LIBRARY.MSMQMessage.methods;
const SEND_ASYNC = [...Send, "Signal"];

export type SendTarget = MSMQQueue | MSMQDestination;

/** The objects behind the properties that name queues: those that were set, and those made for a getter. */
interface Links {
  admin?: MSMQQueueInfo | null;
  response?: MSMQQueueInfo | null;
  responseDestination?: MSMQDestination | null;
}

function senderOf(target: unknown): Sender {
  if (target instanceof MSMQQueue) return MSMQQueue.senderOf(target);
  if (target instanceof MSMQDestination) return MSMQDestination.senderOf(target);
  throw new MSMQError(
    "E_INVALIDARG",
    `DestinationQueue must be an open MSMQQueue or an MSMQDestination, not ${describeValue(target)}.`,
  );
}

function toObject<T>(value: unknown, what: string, kind: new () => T): T | null {
  if (isOmitted(value) || value instanceof kind) return value ?? null;
  throw new MSMQError("E_INVALIDARG", `${what} must be an ${kind.name} or null, not ${describeValue(value)}.`);
}

function infoFor(formatName: string | undefined): MSMQQueueInfo | null {
  return formatName ? MSMQQueueInfo.named(formatName) : null;
}

function destinationFor(formatName: string | undefined): MSMQDestination | null {
  return formatName ? MSMQDestination.named(formatName) : null;
}

/** A message: one to send, or one that was read, which can be sent again. */
export class MSMQMessage extends MessageSecurity {
  #set: Links | undefined;
  #made: Links | undefined;

  constructor();
  /** @internal */
  constructor(state: MessageState);
  constructor(state?: MessageState) {
    super(state instanceof MessageState ? state : new MessageState(null, null));
  }

  /** @internal */
  static delivered(delivery: Delivery, request: Read): MSMQMessage {
    return new MSMQMessage(new MessageState(delivery, request));
  }

  /** The queue that gets the acknowledgments. It must not be transactional. */
  get AdminQueueInfo(): MSMQQueueInfo | null {
    if (this.#set?.admin !== undefined) return this.#set.admin;
    this.#made ??= {};
    this.#made.admin ??= infoFor(this[STATE].current.adminQueue);
    return this.#made.admin;
  }
  set AdminQueueInfo(value: MSMQQueueInfo | null) {
    this.#set = { ...this.#set, admin: toObject(value, "AdminQueueInfo", MSMQQueueInfo) };
  }

  get #hasOwnResponse(): boolean {
    return this.#set?.response !== undefined || this.#set?.responseDestination !== undefined;
  }

  /** The queue that the receiver should reply to. On an acknowledgment, the original's destination. */
  get ResponseQueueInfo(): MSMQQueueInfo | null {
    if (this.#hasOwnResponse) return this.#set?.response ?? null;
    this.#made ??= {};
    this.#made.response ??= infoFor(this[STATE].current.responseQueue);
    return this.#made.response;
  }
  set ResponseQueueInfo(value: MSMQQueueInfo | null) {
    this.#set = { ...this.#set, response: toObject(value, "ResponseQueueInfo", MSMQQueueInfo) };
  }

  /** Where the receiver should reply to, which may be several queues. Set this or ResponseQueueInfo, not both. */
  get ResponseDestination(): MSMQDestination | null {
    if (this.#hasOwnResponse) return this.#set?.responseDestination ?? null;
    const { extras, responseQueue } = this[STATE].current;
    this.#made ??= {};
    this.#made.responseDestination ??= destinationFor(extras.responseDestination ?? responseQueue);
    return this.#made.responseDestination;
  }
  set ResponseDestination(value: MSMQDestination | null) {
    this.#set = { ...this.#set, responseDestination: toObject(value, "ResponseDestination", MSMQDestination) };
  }

  /** An older form of AdminQueueInfo. */
  get AdminQueueInfo_v1(): MSMQQueueInfo | null {
    return this.AdminQueueInfo;
  }
  set AdminQueueInfo_v1(value: MSMQQueueInfo | null) {
    this.AdminQueueInfo = value;
  }

  /** An older form of AdminQueueInfo. */
  get AdminQueueInfo_v2(): MSMQQueueInfo | null {
    return this.AdminQueueInfo;
  }
  set AdminQueueInfo_v2(value: MSMQQueueInfo | null) {
    this.AdminQueueInfo = value;
  }

  /** An older form of ResponseQueueInfo. */
  get ResponseQueueInfo_v1(): MSMQQueueInfo | null {
    return this.ResponseQueueInfo;
  }
  set ResponseQueueInfo_v1(value: MSMQQueueInfo | null) {
    this.ResponseQueueInfo = value;
  }

  /** An older form of ResponseQueueInfo. */
  get ResponseQueueInfo_v2(): MSMQQueueInfo | null {
    return this.ResponseQueueInfo;
  }
  set ResponseQueueInfo_v2(value: MSMQQueueInfo | null) {
    this.ResponseQueueInfo = value;
  }

  /** The queue that this copy was sent to. It is filled in only when read with WantDestinationQueue. */
  get DestinationQueueInfo(): MSMQQueueInfo | null {
    const { read, request } = this[STATE];
    return request?.wantDestinationQueue ? infoFor(read?.extras.deliveredTo ?? read?.destination) : null;
  }

  /** Everything that the message was sent to: the whole list, or the multicast address. */
  get Destination(): MSMQDestination | null {
    const { read } = this[STATE];
    return destinationFor(read?.extras.destinationList ?? read?.destination);
  }

  /** For a transactional message from another computer, the queue there that hears of its fate. */
  get TransactionStatusQueueInfo(): MSMQQueueInfo | null {
    return infoFor(this[STATE].read?.extras.transactionStatusQueue);
  }

  /** The whole SRMP packet of an HTTP or multicast message; otherwise empty. */
  get CompoundMessage(): Buffer {
    const { read } = this[STATE];
    const envelope = read?.extras.soapEnvelope;
    return read && envelope ? currentManager().srmp.buildCompoundMessage(read, envelope) : Buffer.alloc(0);
  }

  /** An object from a getter that has since been given another name counts as set. */
  #adoptRenamed({ admin, response, responseDestination }: Links): void {
    const { adminQueue, responseQueue, extras } = this[STATE].current;
    if (admin && admin.FormatName !== adminQueue) this.#set = { admin, ...this.#set };
    if (this.#hasOwnResponse) return;
    if (response && response.FormatName !== responseQueue) this.#set = { ...this.#set, response };
    if (responseDestination && responseDestination.FormatName !== (extras.responseDestination ?? responseQueue)) {
      this.#set = { ...this.#set, responseDestination };
    }
  }

  #link(message: Message, manager: QueueManager, { admin, response, responseDestination }: Links): void {
    if (admin !== undefined)
      message.adminQueue = admin ? MSMQQueueInfo.nameInMessages(admin, manager, "AdminQueueInfo") : "";
    if (!this.#hasOwnResponse) return;
    if (response && responseDestination) {
      throw new MSMQError(
        "MQ_ERROR_PROPERTIES_CONFLICT",
        "ResponseQueueInfo and ResponseDestination are both set. Set only one.",
      );
    }
    const elements = responseDestination ? parseFormatNames(responseDestination.FormatName) : [];
    const name = elements.map((element) => manager.resolver.absolute(element)).join(",");
    const isSeveral = elements.length > 1 || elements.some(({ kind }) => kind === "list" || kind === "multicast");
    message.responseQueue = response
      ? MSMQQueueInfo.nameInMessages(response, manager, "ResponseQueueInfo")
      : isSeveral
        ? ""
        : name;
    if (isSeveral || message.extras.responseDestination) {
      message.extras = { ...message.extras, responseDestination: isSeveral ? name : undefined };
    }
  }

  /** A copy of the draft for the manager to keep. `isHeld` says that the caller gets control back before it is stored. */
  #outgoing(manager: QueueManager, isHeld: boolean): Message {
    const state = this[STATE];
    const message = copyOf(state.draft);
    if (this.#made) this.#adoptRenamed(this.#made);
    if (this.#set) this.#link(message, manager, this.#set);
    if (isHeld) message.body = state.lendBody();
    return message;
  }

  /** Sends the message, and gives this object its Id. A queue that refuses it does not make Send fail. */
  Send(DestinationQueue: SendTarget, Transaction?: TransactionArgument): void;
  Send(named: Transacted & { DestinationQueue: SendTarget }): void;
  Send(...given: unknown[]): void {
    const args = positional(given, Send);
    const sender = senderOf(args[0]);
    const choice = transactionForSend(args.length > 1 ? args[1] : undefined);
    const transaction = choice === "single" ? new Transaction("internal") : choice;
    const message = this.#outgoing(sender.manager, choice instanceof Transaction);
    sender.send(message, this[SIGNING](sender.manager), transaction);
    if (choice === "single") transaction?.commit();
    this[STATE].sent = message;
  }

  /** Send, without blocking the event loop. Such calls take effect in their order. A signal counts only before the call. */
  SendAsync(DestinationQueue: SendTarget, Transaction?: TransactionArgument, Signal?: AbortSignal): Promise<void>;
  SendAsync(named: Transacted & Cancellable & { DestinationQueue: SendTarget }): Promise<void>;
  async SendAsync(...given: unknown[]): Promise<void> {
    const [target, givenTransaction, signal] = positional(given, SEND_ASYNC);
    toSignal(signal)?.throwIfAborted();
    const sender = senderOf(target);
    const choice = transactionForSend(givenTransaction);
    const transaction = choice === "single" ? new Transaction("internal") : choice;
    const message = this.#outgoing(sender.manager, true);
    const signing = this[SIGNING](sender.manager);
    if (!transaction) await sender.sendAsync(message, signing);
    else {
      sender.send(message, signing, transaction);
      if (choice === "single") await transaction.commitAsync();
    }
    this[STATE].sent = message;
    const turn = pace();
    if (turn) await turn;
  }
}
