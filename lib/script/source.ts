import { readFileSync } from "node:fs";
import { quote } from "../model/errors.js";
import { decoderFor, encodingOf } from "./encodings.js";

export function decodeText(bytes: Buffer, subject = "The input", stated?: string): string {
  return decoderFor(encodingOf(bytes, subject, stated), subject)(bytes);
}

/** A script, a module or other text that a person saved. */
export function readSource(path: string, encoding?: string): string {
  const text = decodeText(readFileSync(path), quote(path), encoding);
  // Some editors leave NULs after the last line.
  const firstNul = text.indexOf("\0");
  if (firstNul < 0) return text;
  if (!/[^\0\r\n]/.test(text.slice(firstNul))) return text.slice(0, firstNul);
  throw new Error(`${quote(path)} is not text. If it is UTF-16 without a byte order mark, give --encoding utf-16le.`);
}
