// A body as text or a plain value, in a form that gives back the same bytes.
import { isUtf8 } from "node:buffer";
import { decodeTypedBody, type EncodedBody, encodeBody } from "../../model/body.js";
import { MSMQError, quote } from "../../model/errors.js";
import { VARENUM, Variant } from "../../model/variant.js";

/** With "value", Body is what COM gives for BodyType: a number, a boolean, or text for a date or a currency. */
export const BODY_ENCODINGS = ["utf-16", "utf-8", "hex", "value"] as const;
export type BodyEncoding = (typeof BODY_ENCODINGS)[number];

export interface BodyData {
  readonly Body: string | number | boolean;
  readonly BodyEncoding: BodyEncoding;
}

const NOT_TEXT = /[^\P{Cc}\t\r\n]|\p{Cs}/u;
const BYTE_TYPES: readonly number[] = [VARENUM.VT_BYTE_ARRAY, VARENUM.VT_BYTE_VECTOR, VARENUM.VT_EMPTY];

/** Any even number of bytes decodes to something, so most of it must be alphabetic scripts, or follow a mark. */
function readsAsUtf16(text: string): boolean {
  if (NOT_TEXT.test(text.replace(/\0$/, ""))) return false;
  return text.startsWith("\ufeff") || text.replace(/[\u0800-\uffff]/g, "").length * 2 > text.length;
}

function plainValue(bodyType: number, body: Buffer): BodyData["Body"] | undefined {
  const { value } = decodeTypedBody(bodyType, body);
  const plain = value instanceof Date ? value.toJSON() : value;
  const fitsJson = typeof plain === "number" ? Number.isFinite(plain) && !Object.is(plain, -0) : plain !== null;
  if (!fitsJson || plain === undefined || typeof plain === "object") return undefined;
  return bodyFromData(plain, "value", bodyType).body.equals(body) ? plain : undefined;
}

/** null for a body that has no better form than hex. */
export function readableBody(bodyType: number, body: Buffer): BodyData | null {
  const isEven = body.length % 2 === 0;
  if (bodyType === VARENUM.VT_BSTR && isEven) return { Body: body.toString("utf16le"), BodyEncoding: "utf-16" };
  const value = BYTE_TYPES.includes(bodyType) ? undefined : plainValue(bodyType, body);
  if (value !== undefined) return { Body: value, BodyEncoding: "value" };
  const narrow = isUtf8(body) ? body.toString() : null;
  if (narrow !== null && !NOT_TEXT.test(narrow)) return { Body: narrow, BodyEncoding: "utf-8" };
  const wide = isEven ? body.toString("utf16le") : null;
  if (wide !== null && readsAsUtf16(wide)) return { Body: wide, BodyEncoding: "utf-16" };
  return null;
}

export function bodyData(bodyType: number, body: Buffer): BodyData {
  return readableBody(bodyType, body) ?? { Body: body.toString("hex"), BodyEncoding: "hex" };
}

export function fromHex(text: string, what: string): Buffer {
  const bytes = Buffer.from(text, "hex");
  if (bytes.length * 2 === text.length) return bytes;
  throw new MSMQError("E_INVALIDARG", `${what} must be pairs of hexadecimal digits, not ${quote(text)}.`);
}

/** The reverse of `bodyData`. With no encoding and no type, text is a COM string. */
export function bodyFromData(body: unknown, encoding: BodyEncoding | undefined, type: number | undefined): EncodedBody {
  if (typeof body === "string" && (encoding ? encoding !== "value" : type === undefined)) {
    const isWide = encoding === undefined || encoding === "utf-16";
    const bytes = encoding === "hex" ? fromHex(body, "Body") : Buffer.from(body, isWide ? "utf16le" : "utf8");
    return { bodyType: type ?? (isWide ? VARENUM.VT_BSTR : VARENUM.VT_BYTE_ARRAY), body: bytes };
  }
  if (type === undefined && Number.isInteger(body) && !Number.isSafeInteger(body)) {
    throw new MSMQError("E_INVALIDARG", `Body is the number ${body}, which may have lost digits. Put it in quotes.`);
  }
  if (type === undefined) return encodeBody(body);
  const value = type === VARENUM.VT_DATE && typeof body === "string" ? new Date(body) : body;
  return encodeBody(new Variant(type, value as Variant["value"]));
}
