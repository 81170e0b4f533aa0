/** The flags and fixed values of [MS-MQMQ] 2.2.19 and 2.2.20. */
import { MAX_MESSAGE_BYTES } from "../../model/message.js";
import type { Writer } from "./bytes.js";

export const VERSION = 0x10;
export const SIGNATURE = 0x524f_494c;
export const BASE_HEADER_SIZE = 16;
export const PACKET_SIZE_OFFSET = 8;
export const SESSION_HEADER_SIZE = 16;

/** Windows stops at the limit of a message. Here names and lists are counted in another way, so there is room to spare. */
export const MAX_PACKET_BYTES = 2 * MAX_MESSAGE_BYTES;

export const BASE = { priority: 0x7, internal: 0x8, session: 0x10, debug: 0x20, trace: 0x100 } as const;

export const USER = {
  recoverable: 1 << 5,
  journalShift: 8,
  destinationShift: 10,
  adminShift: 13,
  responseShift: 16,
  security: 1 << 19,
  transaction: 1 << 20,
  properties: 1 << 21,
  connector: 1 << 22,
  multiQueue: 1 << 23,
  soap: 1 << 28,
} as const;

export const TRANSACTION = { connector: 1, finalAck: 2, first: 4, last: 8, numberShift: 4, numbers: 1 << 20 } as const;
export const SECURITY = { senderIdType: 0xf, encrypted: 0x20, defaultProvider: 0x40 } as const;
export const SECTION = {
  destinations: 0x64,
  admins: 0xc8,
  responses: 0x12c,
  signature: 0x15e,
  soapHeader: 0x320,
  soapBody: 0x384,
} as const;

export const RECEIPT_BODY_SIZE = 36;

/** The header holds the low 20 bits of a transaction's number, and 0 would mean that there is no transaction. */
export function transactionFromBits(bits: number): number {
  return bits % TRANSACTION.numbers || TRANSACTION.numbers;
}

export function writeBaseHeader(out: Writer, flags: number, size: number, timeToReachQueue: number): void {
  out.u16(VERSION).u16(flags).u32(SIGNATURE).u32(size).u32(timeToReachQueue);
}
