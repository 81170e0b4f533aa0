import { keyOf } from "../manager/lookup-id.js";
import type { QueueManager } from "../manager/manager.js";
import type { QueueReader } from "../manager/reading.js";
import { Sender } from "../manager/sender.js";
import { endWaits } from "../manager/waiting.js";
import type { MQACCESS, MQMSGCURSOR, MQSHARE } from "../model/constants.js";
import { hasCode, MSMQError, quote } from "../model/errors.js";
import { AFTER_LAST } from "../store/store.js";
import { describeValue, type OrNumber, positional, toLong, toSignal, toText } from "./arguments.js";
import { ObjectWithProperties } from "./com-object.js";
import { MSMQEvent } from "./event.js";
import { markReleased, releaseWhenCollected } from "./lifetime.js";
import { MSMQMessage } from "./message.js";
import { arm, disarm } from "./notifications.js";
import { pace } from "./pace.js";
import type { MSMQQueueInfo } from "./queue-info.js";
import {
  type Cancellable,
  type LookupId,
  type PeekArguments,
  type PeekAsyncArguments,
  type PeekByIdArguments,
  type PeekEndArguments,
  ReadMethod,
  type ReceiveArguments,
  type ReceiveAsyncArguments,
  type ReceiveByIdArguments,
  type ReceiveEndArguments,
  type Timed,
  type Transacted,
  toTimeoutMs,
  type Wants,
} from "./read-arguments.js";
import { type TransactionArgument, transactionForReceive } from "./transaction.js";
import { TYPE_LIBRARY } from "./type-library.js";

const { methods } = TYPE_LIBRARY.MSMQQueue;

const PEEK = new ReadMethod(methods.Peek, "peek", "after");
const PEEK_ASYNC = new ReadMethod([...methods.Peek, "Signal"], "peek", "after");
const PEEK_CURRENT = new ReadMethod(methods.PeekCurrent, "peek", "current");
const PEEK_NEXT = new ReadMethod(methods.PeekNext, "peek", "next");
const PEEK_BY_ID = new ReadMethod(methods.PeekByLookupId, "peek", "at");
const PEEK_NEXT_BY_ID = new ReadMethod(methods.PeekNextByLookupId, "peek", "after");
const PEEK_PREVIOUS_BY_ID = new ReadMethod(methods.PeekPreviousByLookupId, "peek", "before");
const PEEK_FIRST = new ReadMethod(methods.PeekFirstByLookupId, "peek", "after");
const PEEK_LAST = new ReadMethod(methods.PeekLastByLookupId, "peek", "before", AFTER_LAST);
const RECEIVE = new ReadMethod(methods.Receive, "receive", "after");
const RECEIVE_ASYNC = new ReadMethod([...methods.Receive, "Signal"], "receive", "after");
const RECEIVE_CURRENT = new ReadMethod(methods.ReceiveCurrent, "receive", "current");
const RECEIVE_BY_ID = new ReadMethod(methods.ReceiveByLookupId, "receive", "at");
const RECEIVE_ALLOW_PEEK = new ReadMethod(methods.ReceiveByLookupIdAllowPeek, "receiveAllowPeek", "at");
const RECEIVE_NEXT_BY_ID = new ReadMethod(methods.ReceiveNextByLookupId, "receive", "after");
const RECEIVE_PREVIOUS_BY_ID = new ReadMethod(methods.ReceivePreviousByLookupId, "receive", "before");
const RECEIVE_FIRST = new ReadMethod(methods.ReceiveFirstByLookupId, "receive", "after");
const RECEIVE_LAST = new ReadMethod(methods.ReceiveLastByLookupId, "receive", "before", AFTER_LAST);
const MOVE = ["Boolean", "LookupId", "Subqueue", "Transaction"];

interface Opening {
  readonly info: MSMQQueueInfo;
  readonly name: string;
  readonly access: number;
  readonly shareMode: number;
  readonly manager: QueueManager;
}

let handlesOpened = 0;

function closer(handle: Sender | QueueReader): () => void {
  return () => handle.close();
}

/** An open queue, from `MSMQQueueInfo.Open`. Every reading method gives null (Nothing) when there is no message. */
export class MSMQQueue extends ObjectWithProperties {
  #opening: Opening | undefined;
  #sender: Sender | undefined;
  #reader: QueueReader | undefined;
  #number = -1;
  #waits: Set<AbortController> | undefined;

  /** @internal */
  static opened(opening: Opening, handle: Sender | QueueReader): MSMQQueue {
    const queue = new MSMQQueue();
    queue.#opening = opening;
    queue.#number = ++handlesOpened;
    if (handle instanceof Sender) queue.#sender = handle;
    else queue.#reader = handle;
    releaseWhenCollected(queue, closer(handle));
    return queue;
  }

  /** @internal */
  static senderOf(queue: MSMQQueue): Sender {
    return queue.#sender ?? queue.#refuse("reading. Open it with MQ_SEND_ACCESS to send");
  }

  /** @internal The name that it was opened by, whatever its QueueInfo names now. */
  static nameOf(queue: MSMQQueue): string {
    return queue.#opened().name;
  }

  /** @internal Waits that Close ends. */
  static waitsOf(queue: MSMQQueue): Set<AbortController> {
    queue.#waits ??= new Set();
    return queue.#waits;
  }

  #opened(): Opening {
    if (this.#opening) return this.#opening;
    throw new MSMQError("OLE_E_BLANK", "This MSMQQueue was never opened. Get one from MSMQQueueInfo.Open.");
  }

  #assertOpen(): void {
    const { name } = this.#opened();
    if (!this.IsOpen2) throw new MSMQError("MQ_ERROR_INVALID_HANDLE", `The queue ${quote(name)} has been closed.`);
  }

  #refuse(purposeAndCure: string): never {
    this.#assertOpen();
    throw new MSMQError(
      "MQ_ERROR_ACCESS_DENIED",
      `The queue ${quote(this.#opened().name)} is open for ${purposeAndCure}.`,
    );
  }

  #openReader(): QueueReader {
    return this.#reader ?? this.#refuse("sending. Open it with MQ_RECEIVE_ACCESS or MQ_PEEK_ACCESS to read");
  }

  #read(method: ReadMethod, args: readonly unknown[]): MSMQMessage | null {
    const read = method.parse(args);
    const reader = this.#openReader();
    const delivery = reader.read(read, read.action === "peek" ? null : transactionForReceive(read.transaction));
    return delivery && MSMQMessage.delivered(delivery, read);
  }

  async #readAsync(method: ReadMethod, args: readonly unknown[]): Promise<MSMQMessage | null> {
    const read = method.parse(args);
    const reader = this.#openReader();
    const transaction = read.action === "peek" ? null : transactionForReceive(read.transaction);
    const turn = pace();
    if (turn) await turn;
    const delivery = await reader.readAsync(read, transaction, toSignal(read.signal));
    return delivery && MSMQMessage.delivered(delivery, read);
  }

  /** The access that the queue was opened with. */
  get Access(): OrNumber<MQACCESS> {
    return this.#opening?.access ?? 0;
  }

  /** The share mode that the queue was opened with. */
  get ShareMode(): OrNumber<MQSHARE> {
    return this.#opening?.shareMode ?? 0;
  }

  /** The object that opened the queue. */
  get QueueInfo(): MSMQQueueInfo {
    return this.#opened().info;
  }

  /** A number that tells this handle from the process's others; -1 unless it is open. */
  get Handle(): number {
    return this.IsOpen2 ? this.#number : -1;
  }

  /** The same as Handle. */
  get Handle2(): number {
    return this.Handle;
  }

  /** True from Open until Close. */
  get IsOpen2(): boolean {
    return this.#sender !== undefined || this.#reader !== undefined;
  }

  /** IsOpen2 as 1 or 0. */
  get IsOpen(): number {
    return Number(this.IsOpen2);
  }

  /** Closes the handle, and ends its pending reads and notifications. */
  Close(): void {
    this.#assertOpen();
    const handle = this.#sender ?? this.#reader;
    this.#sender = undefined;
    this.#reader = undefined;
    markReleased(this);
    disarm(this);
    if (this.#waits) endWaits(this.#waits);
    handle?.close();
  }

  /** Closes the handle if it is open. */
  [Symbol.dispose](): void {
    if (this.IsOpen2) this.Close();
  }

  /** Removes the first message, and waits for one if need be. */
  Receive(...args: ReceiveArguments): MSMQMessage | null {
    return this.#read(RECEIVE, args);
  }

  /** Reads the first message without removing it, and waits for one if need be. */
  Peek(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK, args);
  }

  /** Removes the message at the cursor. */
  ReceiveCurrent(...args: ReceiveArguments): MSMQMessage | null {
    return this.#read(RECEIVE_CURRENT, args);
  }

  /** Reads the message at the cursor. A walk through the queue begins with this. */
  PeekCurrent(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK_CURRENT, args);
  }

  /** Moves the cursor to the next message and reads it. */
  PeekNext(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK_NEXT, args);
  }

  /** Removes the message with this id. */
  ReceiveByLookupId(...args: ReceiveByIdArguments): MSMQMessage | null {
    return this.#read(RECEIVE_BY_ID, args);
  }

  /** As ReceiveByLookupId, but until the transaction ends the message can still be peeked at. */
  ReceiveByLookupIdAllowPeek(...args: ReceiveByIdArguments): MSMQMessage | null {
    return this.#read(RECEIVE_ALLOW_PEEK, args);
  }

  /** Removes the first message after this id. */
  ReceiveNextByLookupId(...args: ReceiveByIdArguments): MSMQMessage | null {
    return this.#read(RECEIVE_NEXT_BY_ID, args);
  }

  /** Removes the last message before this id. */
  ReceivePreviousByLookupId(...args: ReceiveByIdArguments): MSMQMessage | null {
    return this.#read(RECEIVE_PREVIOUS_BY_ID, args);
  }

  /** Removes the first message, without waiting. */
  ReceiveFirstByLookupId(...args: ReceiveEndArguments): MSMQMessage | null {
    return this.#read(RECEIVE_FIRST, args);
  }

  /** Removes the last message, without waiting. */
  ReceiveLastByLookupId(...args: ReceiveEndArguments): MSMQMessage | null {
    return this.#read(RECEIVE_LAST, args);
  }

  /** Reads the message with this id. */
  PeekByLookupId(...args: PeekByIdArguments): MSMQMessage | null {
    return this.#read(PEEK_BY_ID, args);
  }

  /** Reads the first message after this id. */
  PeekNextByLookupId(...args: PeekByIdArguments): MSMQMessage | null {
    return this.#read(PEEK_NEXT_BY_ID, args);
  }

  /** Reads the last message before this id. */
  PeekPreviousByLookupId(...args: PeekByIdArguments): MSMQMessage | null {
    return this.#read(PEEK_PREVIOUS_BY_ID, args);
  }

  /** Reads the first message, without waiting. */
  PeekFirstByLookupId(...args: PeekEndArguments): MSMQMessage | null {
    return this.#read(PEEK_FIRST, args);
  }

  /** Reads the last message, without waiting. */
  PeekLastByLookupId(...args: PeekEndArguments): MSMQMessage | null {
    return this.#read(PEEK_LAST, args);
  }

  /** MSMQ 1.0's form of Receive. */
  Receive_v1(...args: ReceiveArguments): MSMQMessage | null {
    return this.#read(RECEIVE, args);
  }

  /** MSMQ 1.0's form of Peek. */
  Peek_v1(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK, args);
  }

  /** MSMQ 1.0's form of ReceiveCurrent. */
  ReceiveCurrent_v1(...args: ReceiveArguments): MSMQMessage | null {
    return this.#read(RECEIVE_CURRENT, args);
  }

  /** MSMQ 1.0's form of PeekCurrent. */
  PeekCurrent_v1(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK_CURRENT, args);
  }

  /** MSMQ 1.0's form of PeekNext. */
  PeekNext_v1(...args: PeekArguments): MSMQMessage | null {
    return this.#read(PEEK_NEXT, args);
  }

  /** Receive, without blocking the event loop. */
  ReceiveAsync(...args: ReceiveAsyncArguments): Promise<MSMQMessage | null> {
    return this.#readAsync(RECEIVE_ASYNC, args);
  }

  /** Peek, without blocking the event loop. */
  PeekAsync(...args: PeekAsyncArguments): Promise<MSMQMessage | null> {
    return this.#readAsync(PEEK_ASYNC, args);
  }

  /** Receives one message each time the loop asks. It ends when the queue is closed or a ReceiveTimeout runs out. */
  async *Messages(named: Wants & Timed & Transacted & Cancellable = {}): AsyncGenerator<MSMQMessage, void> {
    try {
      do {
        const message = await this.ReceiveAsync(named);
        if (!message) return;
        yield message;
      } while (this.IsOpen2);
    } catch (error) {
      if (!hasCode(error, "MQ_ERROR_OPERATION_CANCELLED")) throw error;
    }
  }

  /** `for await (const message of queue)` receives until the queue is closed. */
  [Symbol.asyncIterator](): AsyncGenerator<MSMQMessage, void> {
    return this.Messages();
  }

  /** Moves a message, in one step, to a subqueue of this queue, or with "" back to the queue. False if it is not here. */
  MoveByLookupId(LookupId: LookupId, Subqueue: string, Transaction?: TransactionArgument): boolean;
  MoveByLookupId(named: Transacted & { LookupId: LookupId; Subqueue: string }): boolean;
  MoveByLookupId(...args: unknown[]): boolean {
    const [lookupId, subqueue, transaction] = positional(args, MOVE);
    const key = keyOf(lookupId, "at");
    return this.#openReader().move(key, toText(subqueue, "Subqueue"), transactionForReceive(transaction));
  }

  /** Puts the cursor back at the front. */
  Reset(): void {
    this.#openReader().reset();
  }

  /** Removes every message. One that a transaction has locked goes when that transaction ends. */
  Purge(): void {
    this.#openReader().purge();
  }

  /** Has `Event` fire once, when there is a message at the front (0), at the cursor (1) or after the cursor (2). */
  EnableNotification(Event: MSMQEvent, Cursor?: OrNumber<MQMSGCURSOR> | null, ReceiveTimeout?: number | null): void;
  EnableNotification(named: Timed & { Event: MSMQEvent; Cursor?: OrNumber<MQMSGCURSOR> | null }): void;
  EnableNotification(...args: unknown[]): void {
    const [event, cursor, timeout] = positional(args, methods.EnableNotification);
    if (!(event instanceof MSMQEvent)) {
      throw new MSMQError("E_INVALIDARG", `Event must be an MSMQEvent, not ${describeValue(event)}.`);
    }
    const watch = { queue: this, event, cursor: toLong(cursor ?? 0, "Cursor"), timeoutMs: toTimeoutMs(timeout) };
    if (watch.cursor < 0 || watch.cursor > 2)
      throw new MSMQError("E_INVALIDARG", `Cursor must be 0, 1 or 2, not ${watch.cursor}.`);
    arm(watch, this.#openReader(), this.#opened().manager);
  }
}
