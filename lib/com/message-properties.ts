import { lookupIdOf } from "../manager/lookup-id.js";
import { decodeTypedBody, encodeBody } from "../model/body.js";
import {
  MQ_MAX_MSG_LABEL_LEN,
  MQ_MAX_PRIORITY,
  type MQMSGACKNOWLEDGEMENT,
  type MQMSGDELIVERY,
  type MQMSGJOURNAL,
  type MQMSGTRACE,
} from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import { ID_SIZE, idBytes, NULL_GUID } from "../model/guid.js";
import { NO_BYTES } from "../model/message.js";
import type { BodyValue, Variant } from "../model/variant.js";
import { type OrNumber, toBytes, toLimit, toLong, toRange, toText } from "./arguments.js";
import { ObjectWithProperties } from "./com-object.js";
import type { MessageState } from "./message-state.js";

/** @internal */
export const STATE: unique symbol = Symbol("state");

function toSecond(milliseconds = 0): Date {
  return new Date(Math.floor(milliseconds / 1000) * 1000);
}

/** MSMQMessage's everyday properties. */
export class MessageProperties extends ObjectWithProperties {
  readonly #state: MessageState;

  /** @internal */
  constructor(state: MessageState) {
    super();
    this.#state = state;
  }

  /** @internal */
  get [STATE](): MessageState {
    return this.#state;
  }

  /** A string, Buffer, number, boolean or Date, which the receiver gets back as such. A Variant picks another subtype. */
  get Body(): BodyValue {
    return this.#state.body;
  }
  set Body(value: BodyValue | Uint8Array | Variant) {
    this.#state.setBody(encodeBody(value));
  }

  /** The body with its VARIANT subtype. Assign it to another message's Body to keep that subtype. Not in MSMQ. */
  get TypedBody(): Variant {
    this.#state.shareBody();
    const { bodyType, body } = this.#state.current;
    return decodeTypedBody(bodyType, body);
  }

  /** The body's size in bytes. A string takes two for each character. */
  get BodyLength(): number {
    return this.#state.current.body.length;
  }

  /** A description of up to 249 characters. */
  get Label(): string {
    return this.#state.current.label;
  }
  set Label(value: string) {
    const label = toText(value, "Label");
    if (label.length > MQ_MAX_MSG_LABEL_LEN) {
      throw new MSMQError(
        "MQ_ERROR_LABEL_TOO_LONG",
        `Label has ${label.length} characters, ${label.length - MQ_MAX_MSG_LABEL_LEN} over the limit of ${MQ_MAX_MSG_LABEL_LEN}.`,
      );
    }
    this.#state.draft.label = label;
  }

  /** From 0 to 7, and 3 by default. Higher ones are read first. A transaction makes it 0. */
  get Priority(): number {
    return this.#state.current.priority;
  }
  set Priority(value: number) {
    this.#state.draft.priority = toRange(value, "Priority", 0, MQ_MAX_PRIORITY);
  }

  /** Express (0, the default) survives the death of any process; recoverable (1) survives a power cut too. */
  get Delivery(): OrNumber<MQMSGDELIVERY> {
    return this.#state.current.delivery;
  }
  set Delivery(value: OrNumber<MQMSGDELIVERY>) {
    this.#state.draft.delivery = toRange(value, "Delivery", 0, 1);
  }

  /** MQMSG_DEADLETTER (1) keeps the message if it fails, and MQMSG_JOURNAL (2) a copy if it succeeds. */
  get Journal(): OrNumber<MQMSGJOURNAL> {
    return this.#state.current.journal;
  }
  set Journal(value: OrNumber<MQMSGJOURNAL>) {
    this.#state.draft.journal = toRange(value, "Journal", 0, 3);
  }

  /** Which acknowledgments go to AdminQueueInfo. */
  get Ack(): OrNumber<MQMSGACKNOWLEDGEMENT> {
    return this.#state.current.ack;
  }
  set Ack(value: OrNumber<MQMSGACKNOWLEDGEMENT>) {
    this.#state.draft.ack = toRange(value, "Ack", 0, 15);
  }

  /** Travels with the message. No report messages are made. */
  get Trace(): OrNumber<MQMSGTRACE> {
    return this.#state.current.trace;
  }
  set Trace(value: OrNumber<MQMSGTRACE>) {
    this.#state.draft.trace = toRange(value, "Trace", 0, 1);
  }

  /** A 32-bit number for your own use. */
  get AppSpecific(): number {
    return this.#state.current.appSpecific;
  }
  set AppSpecific(value: number) {
    this.#state.draft.appSpecific = toLong(value, "AppSpecific");
  }

  /** Bytes for your own use, beside the body. They are never encrypted. */
  get Extension(): Buffer {
    return Buffer.from(this.#state.current.extras.extension ?? NO_BYTES);
  }
  set Extension(value: Uint8Array) {
    const bytes = toBytes(value, "Extension");
    this.#state.setExtra("extension", bytes.length > 0 ? bytes : undefined);
  }

  /** 20 bytes that Send makes: the sending computer's GUID and a counter. */
  get Id(): Buffer {
    const { stamped } = this.#state;
    return idBytes(stamped?.sourceMachine ?? NULL_GUID, stamped?.ordinal ?? 0);
  }

  /** 20 bytes. A reply or an acknowledgment carries the Id of the message that it answers. */
  get CorrelationId(): Buffer {
    const { correlationId } = this.#state.current;
    return correlationId ? Buffer.from(correlationId) : Buffer.alloc(ID_SIZE);
  }
  set CorrelationId(value: Uint8Array) {
    const bytes = toBytes(value, "CorrelationId");
    if (bytes.length !== ID_SIZE) {
      throw new MSMQError(
        "MQ_ERROR_ILLEGAL_PROPERTY_SIZE",
        `CorrelationId must have ${ID_SIZE} bytes, not ${bytes.length}.`,
      );
    }
    this.#state.draft.correlationId = bytes.some(Boolean) ? bytes : null;
  }

  /** The message's place in the queue that it was read from, in decimal; "0" if it was not read. */
  get LookupId(): string {
    return lookupIdOf(this.#state.delivery?.key ?? 0);
  }

  /** Seconds that the message may take to reach its queue: at most, and by default, four days. Once read, what is left. */
  get MaxTimeToReachQueue(): number {
    return this.#state.draft.timeToReachQueue | 0;
  }
  set MaxTimeToReachQueue(value: number) {
    this.#state.draft.timeToReachQueue = toLimit(value, "MaxTimeToReachQueue");
  }

  /** Seconds from Send until the message expires; -1, the default, is never. Once read, what is left. */
  get MaxTimeToReceive(): number {
    return this.#state.draft.timeToReceive | 0;
  }
  set MaxTimeToReceive(value: number) {
    this.#state.draft.timeToReceive = toLimit(value, "MaxTimeToReceive");
  }

  /** When the message was sent, to the second. */
  get SentTime(): Date {
    return toSecond(this.#state.stamped?.sentAt);
  }

  /** When the message reached the queue that it was read from, to the second. */
  get ArrivedTime(): Date {
    return toSecond(this.#state.read?.arrivedAt);
  }

  /** The sending computer's GUID, with no braces. */
  get SourceMachineGuid(): string {
    return this.#state.stamped?.sourceMachine ?? NULL_GUID;
  }

  /** The version of the message format, which is always 16. */
  get SenderVersion(): number {
    return 0x10;
  }

  /** 20 bytes that the messages of one transaction share; zeros if there was none. */
  get TransactionId(): Buffer {
    const { read } = this.#state;
    return read?.transaction ? idBytes(read.sourceMachine, read.transaction) : Buffer.alloc(ID_SIZE);
  }

  /** Whether its transaction sent no earlier message to this queue. */
  get IsFirstInTransaction2(): boolean {
    return this.#state.read?.firstInTransaction ?? false;
  }

  /** IsFirstInTransaction2 as 1 or 0. */
  get IsFirstInTransaction(): number {
    return Number(this.IsFirstInTransaction2);
  }

  /** Whether its transaction sent no later message to this queue. */
  get IsLastInTransaction2(): boolean {
    return this.#state.read?.lastInTransaction ?? false;
  }

  /** IsLastInTransaction2 as 1 or 0. */
  get IsLastInTransaction(): number {
    return Number(this.IsLastInTransaction2);
  }

  /** How often a transaction that received the message has aborted, or its process died. Not in MSMQ's COM model. */
  get AbortCount(): number {
    return this.#state.delivery?.aborts ?? 0;
  }

  /** For a dead letter or a refused message, what went wrong; otherwise "". Not in MSMQ. */
  get RefusalReason(): string {
    return this.#state.read?.extras.refusal ?? "";
  }

  /** XML to add to the SOAP header of an HTTP or multicast message. It cannot be read back. */
  set SoapHeader(value: string) {
    this.#state.setExtra("soapHeader", toText(value, "SoapHeader") || undefined);
  }

  /** XML to put in the SOAP body of an HTTP or multicast message. It cannot be read back. */
  set SoapBody(value: string) {
    this.#state.setExtra("soapBody", toText(value, "SoapBody") || undefined);
  }

  /** The SOAP envelope that an HTTP or multicast message came in; otherwise "". */
  get SoapEnvelope(): string {
    return this.#state.read?.extras.soapEnvelope ?? "";
  }
}
