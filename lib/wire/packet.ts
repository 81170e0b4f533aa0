import type { Guid } from "../model/guid.js";
import type { Extras, Message } from "../model/message.js";

/** A place in an exactly-once stream. Numbers rise, and may have gaps. */
export interface StreamPosition {
  /** The computer that sends the stream. */
  readonly machine: Guid;
  readonly id: bigint;
  readonly number: number;
  /** The number of the nearest earlier message that the sender still holds, or 0. */
  readonly previous: number;
}

/** What either protocol carries in one piece. */
export interface Packet {
  readonly message: Message;
  /** Present exactly when the message is transactional. */
  readonly position?: StreamPosition;
  /** Binary only: the sender asks for a final acknowledgment though it keeps no journal copy or dead letter. */
  readonly asksForOutcome?: true;
  /** SRMP only: the envelope gave no time of sending, so the message has that of its arrival. */
  readonly isUndated?: true;
  /** SRMP only: the URL for the stream's receipts. */
  readonly receiptsTo?: string;
  /**
   * Makes the message a stream receipt. With class ORDER_ACK it covers the stream up to this position. With any
   * other it tells what finally became of the message at this position, whose id is the correlation id.
   */
  readonly receipt?: StreamPosition;
}

export const ORDER_ACK = 0xff;
export const STREAM_RECEIPT_LABEL = "QM Ordering Ack";
export const ORDER_QUEUE = "order_queue$";

export function isOrderAck({ message, receipt }: Packet): boolean {
  return receipt !== undefined && message.messageClass === ORDER_ACK;
}

export const MAX_LABEL_LENGTH = 249;
export const MAX_NAME_LENGTH = 2048;
export const MAX_INT32 = 0x7fff_ffff;
export const MAX_UINT32 = 0xffff_ffff;

/** Extras that a decoder is still filling in. */
export type DraftExtras = { -readonly [Name in keyof Extras]: Extras[Name] };

/** Bytes that break the protocol or pass a limit. Decoders throw nothing else. */
export class MalformedPacket extends Error {
  override readonly name = "MalformedPacket";
}

export function limited(text: string, maxLength: number, what: string): string {
  if (text.length > maxLength) throw new MalformedPacket(`${what} is longer than ${maxLength} characters`);
  return text;
}

export function inRange(value: unknown, min: number, max: number, what: string): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw new MalformedPacket(`${what} is not a whole number from ${min} to ${max}`);
}

/** The record's form of a correlation id, in which null stands for all zero. */
export function correlationOrNull(bytes: Buffer): Buffer | null {
  return bytes.some((byte) => byte !== 0) ? bytes : null;
}
