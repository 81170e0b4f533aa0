// A lookup id is `band << 56 | sequence` (LOOKUP-4). The store's key holds the same two parts in a safe integer.
import { MQ_MAX_PRIORITY } from "../model/constants.js";
import { MSMQError, quote } from "../model/errors.js";
import type { Message } from "../model/message.js";
import { AFTER_LAST, BAND_SPAN, type Key, type Seek } from "../store/store.js";

export function bandOf(message: Message): number {
  return message.transaction ? 0 : MQ_MAX_PRIORITY - message.priority;
}

export function sequenceOf(key: Key): number {
  return key % BAND_SPAN;
}

export function bandStart(key: Key): Key {
  return key - sequenceOf(key);
}

export function lookupIdOf(key: Key): string {
  return String((BigInt(Math.floor(key / BAND_SPAN)) << 56n) + BigInt(sequenceOf(key)));
}

const WORD = 2 ** 32;
const HIGH_WORDS_PER_BAND = 2 ** 24;

function invalid(cause: string): MSMQError {
  return new MSMQError("E_INVALIDARG", `LookupId must be a whole number from 1 to 18446744073709551615: ${cause}.`);
}

/** The key to seek from. An id that no message can have gives the nearest key that leads to the same answer. */
export function keyOf(lookupId: unknown, seek: Seek): Key {
  if (typeof lookupId === "number" && Number.isInteger(lookupId) && !Number.isSafeInteger(lookupId)) {
    throw invalid(`the number ${lookupId} has lost digits. Keep the id as the string that LookupId gives`);
  }
  const text = typeof lookupId === "string" ? lookupId : String(lookupId);
  if (text === "" || typeof lookupId === "object") throw invalid(`it is ${quote(text)}`);

  // Two 32-bit words, since BigInt would take a good part of a look-up's time.
  let high = 0;
  let low = 0;
  for (let i = 0; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 0x30;
    low = low * 10 + digit;
    const carry = Math.floor(low / WORD);
    low -= carry * WORD;
    high = high * 10 + carry;
    if (digit < 0 || digit > 9 || high >= WORD) throw invalid(`it is ${quote(text)}`);
  }
  if (high === 0 && low === 0) {
    throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", "LookupId is 0, which no message in a queue has.");
  }
  const band = high >>> 24;
  const sequence = (high - band * HIGH_WORDS_PER_BAND) * WORD + low;
  // The start of a band is a key that no entry has.
  const key = band * BAND_SPAN + Math.min(sequence, BAND_SPAN);
  return Math.min(key, seek === "before" ? AFTER_LAST : AFTER_LAST - 1);
}
