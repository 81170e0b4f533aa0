import { MSMQError } from "./errors.js";

/** The VARIANT subtypes that a message body can have. */
export enum VARENUM {
  VT_EMPTY = 0,
  /** VB's Integer. */
  VT_I2 = 2,
  /** VB's Long. */
  VT_I4 = 3,
  /** VB's Single. */
  VT_R4 = 4,
  /** VB's Double. */
  VT_R8 = 5,
  /** VB's Currency. */
  VT_CY = 6,
  VT_DATE = 7,
  /** VB's String. */
  VT_BSTR = 8,
  VT_BOOL = 11,
  VT_I1 = 16,
  /** VB's Byte. */
  VT_UI1 = 17,
  VT_UI2 = 18,
  VT_UI4 = 19,
  VT_LPWSTR = 31,
  /** An object's saved state, as bytes. */
  VT_STREAMED_OBJECT = 68,
  VT_STORED_OBJECT = 69,
  /** VT_VECTOR | VT_UI1, which .NET writes. */
  VT_BYTE_VECTOR = 0x1011,
  /** VT_ARRAY | VT_UI1: VB's Byte(). */
  VT_BYTE_ARRAY = 0x2011,
}

/** What a body reads as. `undefined` is VB's Empty. */
export type BodyValue = string | Buffer | number | boolean | Date | undefined;

/**
 * A body with its VARIANT subtype stated: `new Variant(VARENUM.VT_I2, 7)` is a VB Integer.
 * A Currency can be given as decimal text, and is read back as text, since a number cannot hold all its digits.
 */
export class Variant {
  constructor(
    readonly type: VARENUM,
    readonly value: BodyValue | Uint8Array,
  ) {}
}

const MS_PER_DAY = 86_400_000;
const OLE_EPOCH_MS = Date.UTC(1899, 11, 30);

/** An instant as VB's Date: days of local time since 1899-12-30. Before that day the time still counts forward. */
export function toOleDate(date: Date): number {
  const wallClock = new Date(0);
  wallClock.setUTCFullYear(date.getFullYear(), date.getMonth(), date.getDate());
  wallClock.setUTCHours(date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds());
  const days = (wallClock.getTime() - OLE_EPOCH_MS) / MS_PER_DAY;
  return days >= 0 ? days : 2 * Math.floor(days) - days;
}

export function fromOleDate(days: number): Date {
  const wholeDays = Math.trunc(days);
  const timeMs = Math.round(Math.abs(days - wholeDays) * MS_PER_DAY);
  return new Date(1899, 11, 30 + wholeDays, 0, 0, 0, timeMs);
}

/** COM strings end at their first NUL (GEN-4). */
export function cutAtNul(text: string): string {
  const end = text.indexOf("\0");
  return end < 0 ? text : text.slice(0, end);
}

export function invalidBody(cause: string): MSMQError {
  return new MSMQError("E_INVALIDARG", `Body: ${cause}.`);
}
