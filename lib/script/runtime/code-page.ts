// Windows's "ANSI" code page: that of Chr and Asc, and of text files that are not opened as Unicode.
import { decoderFor, encoderFor, encodingNamed, isMultiByte, WESTERN } from "../encodings.js";
import { vbError } from "./errors.js";

let stated: string | undefined;
const characters = new Map<number, string>();
const codes = new Map<string, number>();

/** What `--encoding` does for a script. UTF-16 is no code page, and changes nothing. */
export function useCodePage(label: string): void {
  const name = encodingNamed(label);
  stated = name.startsWith("utf-16") ? undefined : name;
  characters.clear();
  codes.clear();
}

export const statedCodePage = (): string | undefined => stated;

export const characterSet = (): string => (stated === undefined || stated === "utf-8" ? WESTERN : stated);

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, find: () => Value, otherwise: Value): Value {
  let value = known.get(key);
  if (value !== undefined) return value;
  try {
    value = find();
  } catch {
    value = otherwise;
  }
  known.set(key, value);
  return value;
}

/** Two bytes make one code, which may be given as a negative Integer. */
export function characterWith(code: number): string {
  const isPair = code < 0 || code > 0xff;
  if (isPair && (!isMultiByte(characterSet()) || code < -0x8000 || code > 0xffff)) throw vbError(5);
  const decode = () => decoderFor(characterSet(), "")(isPair ? Uint8Array.of(code >> 8, code) : Uint8Array.of(code));
  return remembered(characters, code, decode, "?");
}

/** An Integer, so negative for two bytes. A character that the code page lacks is a question mark. */
export function codeOf(character: string): number {
  const encode = () => {
    const bytes = Buffer.from(encoderFor(characterSet())(character));
    return bytes.length === 1 ? bytes.readUInt8() : bytes.readInt16BE();
  };
  return remembered(codes, character, encode, "?".charCodeAt(0));
}
