import { NO_BYTES } from "./message.js";
import { type BodyValue, cutAtNul, fromOleDate, invalidBody, toOleDate, VARENUM, Variant } from "./variant.js";

/** A body as it travels: its VARIANT subtype and its bytes. */
export interface EncodedBody {
  readonly bodyType: number;
  readonly body: Buffer;
}

const INTEGERS: Readonly<Partial<Record<number, { size: number; signed: boolean }>>> = {
  [VARENUM.VT_I1]: { size: 1, signed: true },
  [VARENUM.VT_UI1]: { size: 1, signed: false },
  [VARENUM.VT_I2]: { size: 2, signed: true },
  [VARENUM.VT_UI2]: { size: 2, signed: false },
  [VARENUM.VT_I4]: { size: 4, signed: true },
  [VARENUM.VT_UI4]: { size: 4, signed: false },
};

const CURRENCY_SCALE = 10_000n;

/** Copies a value into a body. Refuses what COM refuses (BODY-7). */
export function encodeBody(value: unknown): EncodedBody {
  if (value instanceof Variant) return { bodyType: value.type, body: encodeAs(value.type, value.value) };
  const bodyType = naturalType(value);
  return { bodyType, body: encodeAs(bodyType, value) };
}

function naturalType(value: unknown): VARENUM {
  if (typeof value === "string") return VARENUM.VT_BSTR;
  if (value instanceof Uint8Array) return VARENUM.VT_BYTE_ARRAY;
  if (typeof value === "number") return Object.is(value | 0, value) ? VARENUM.VT_I4 : VARENUM.VT_R8;
  if (typeof value === "boolean") return VARENUM.VT_BOOL;
  if (value instanceof Date) return VARENUM.VT_DATE;
  const kind = value === null ? "null" : Array.isArray(value) ? "an array" : `a value of type ${typeof value}`;
  throw invalidBody(`${kind} cannot be sent. Give a string, Buffer, number, boolean, Date or Variant`);
}

function filled(size: number, write: (bytes: Buffer) => void): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  write(bytes);
  return bytes;
}

function encodeAs(type: VARENUM, value: unknown): Buffer {
  if (typeof value === "string") {
    if (type === VARENUM.VT_BSTR) return Buffer.from(cutAtNul(value), "utf16le");
    if (type === VARENUM.VT_LPWSTR) return Buffer.from(`${cutAtNul(value)}\0`, "utf16le");
    if (type === VARENUM.VT_CY) return encodeCurrency(value);
  } else if (value instanceof Uint8Array) {
    // Bytes go under any subtype, so that a body we cannot interpret can still be passed on.
    if ((type & 0xffff) === type) return filled(value.length, (bytes) => bytes.set(value));
  } else if (typeof value === "number") {
    const integer = INTEGERS[type];
    if (integer) return encodeInteger(type, value, integer.size, integer.signed);
    if (type === VARENUM.VT_R4) return filled(4, (bytes) => bytes.writeFloatLE(value));
    if (type === VARENUM.VT_R8 || type === VARENUM.VT_DATE) return filled(8, (bytes) => bytes.writeDoubleLE(value));
    if (type === VARENUM.VT_CY) return encodeCurrency(value.toFixed(4));
  } else if (typeof value === "boolean") {
    if (type === VARENUM.VT_BOOL) return Buffer.alloc(2, value ? 0xff : 0);
  } else if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw invalidBody("the Date is not valid");
    if (type === VARENUM.VT_DATE) return encodeAs(type, toOleDate(value));
  } else if (value === undefined && type === VARENUM.VT_EMPTY) {
    return NO_BYTES;
  }
  throw invalidBody(`a Variant of subtype ${VARENUM[type] ?? type} cannot hold a value of type ${typeof value}`);
}

function encodeInteger(type: VARENUM, value: number, size: number, signed: boolean): Buffer {
  const min = signed ? -(2 ** (size * 8 - 1)) : 0;
  const max = min + 2 ** (size * 8) - 1;
  if (!Number.isInteger(value) || value < min || value > max) {
    throw invalidBody(`${VARENUM[type]} takes a whole number from ${min} to ${max}, not ${value}`);
  }
  return filled(size, (bytes) => (signed ? bytes.writeIntLE(value, 0, size) : bytes.writeUIntLE(value, 0, size)));
}

function encodeCurrency(text: string): Buffer {
  const [, whole, fraction = ""] = /^(-?\d{1,15})(?:\.(\d{1,4}))?$/.exec(text) ?? [];
  const units = whole === undefined ? null : BigInt(whole + fraction.padEnd(4, "0"));
  if (units === null || BigInt.asIntN(64, units) !== units) {
    throw invalidBody("VT_CY takes a number within 922337203685477.5807 of zero, with at most four decimals");
  }
  return filled(8, (bytes) => bytes.writeBigInt64LE(units));
}

function currencyText(bytes: Buffer): string {
  const units = bytes.readBigInt64LE();
  const size = units < 0n ? -units : units;
  const fraction = String(size % CURRENCY_SCALE).padStart(4, "0");
  return `${units < 0n ? "-" : ""}${size / CURRENCY_SCALE}.${fraction}`.replace(/\.?0*$/, "");
}

/** The body's value. One whose subtype is unknown, or does not fit its length, reads as its bytes. */
export function decodeBody(type: number, bytes: Buffer): BodyValue {
  const size = bytes.length;
  switch (type) {
    case VARENUM.VT_BYTE_ARRAY:
      return bytes;
    case VARENUM.VT_BSTR:
      return size % 2 === 0 ? bytes.toString("utf16le") : bytes;
    case VARENUM.VT_LPWSTR:
      return size % 2 === 0 ? cutAtNul(bytes.toString("utf16le")) : bytes;
    case VARENUM.VT_EMPTY:
      return size === 0 ? undefined : bytes;
    case VARENUM.VT_R4:
      return size === 4 ? bytes.readFloatLE() : bytes;
    case VARENUM.VT_R8:
      return size === 8 ? bytes.readDoubleLE() : bytes;
    case VARENUM.VT_CY:
      return size === 8 ? Number(currencyText(bytes)) : bytes;
    case VARENUM.VT_DATE:
      return size === 8 ? fromOleDate(bytes.readDoubleLE()) : bytes;
    case VARENUM.VT_BOOL:
      return size === 1 || size === 2 ? bytes.some(Boolean) : bytes;
  }
  const integer = INTEGERS[type];
  if (integer?.size !== size) return bytes;
  return integer.signed ? bytes.readIntLE(0, size) : bytes.readUIntLE(0, size);
}

/** The body with its subtype, in a form that `encodeBody` takes back. */
export function decodeTypedBody(type: number, bytes: Buffer): Variant {
  const value = decodeBody(type, bytes);
  return new Variant(type, type === VARENUM.VT_CY && typeof value === "number" ? currencyText(bytes) : value);
}
