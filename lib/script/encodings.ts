// Bytes as text, and back. The libraries load on first use: they would add a third to a short script's time.
import { isUtf8 } from "node:buffer";
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { quote } from "../model/errors.js";

const require = createRequire(import.meta.url);
type Standard = typeof import("@exodus/bytes/encoding.js");
const standard = (encoding = ""): Standard =>
  require(isMultiByte(encoding) ? "@exodus/bytes/encoding.js" : "@exodus/bytes/encoding-lite.js");
const singleByte = (): typeof import("@exodus/bytes/single-byte.js") => require("@exodus/bytes/single-byte.js");
const multiByte = (): typeof import("@exodus/bytes/multi-byte.js") => require("@exodus/bytes/multi-byte.js");

interface Detector {
  detectAll(
    bytes: string,
    options: { detectEncodings: string[]; minimumThreshold: number },
  ): { encoding: string | null; confidence: number }[];
}

export const WESTERN = "windows-1252";
const CODE_PAGES = [
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257].map((number) => `windows-${number}`),
  ...["cp866", "cp874", "cp932", "cp949", "gb18030", "big5hkscs"],
];
/** A few Western words often fit another code page a little better, but hardly ever this many times as well. */
const CLEARLY_BETTER = 5;
const OTHER_LATIN = ["windows-1250", "windows-1254", "windows-1257"];
const SAMPLE_BYTES = 1 << 20;

/** The standard's name for what a user typed. */
export function encodingNamed(label: string): string {
  const name = standard().normalizeEncoding(label);
  if (name && name !== "replacement") return name;
  throw new Error(`There is no encoding named ${quote(label)}. Try a name such as windows-1251, gbk or shift_jis.`);
}

let hasToldOfDoubt = false;

/** Once, and not as a process warning, which a running script would never let through. */
function tellOfDoubt(subject: string, rival: string): void {
  if (hasToldOfDoubt) return;
  hasToldOfDoubt = true;
  writeSync(2, `${subject} is not UTF-8. It is read as ${WESTERN}, but could be ${rival}: name it with --encoding.\n`);
}

function mayBeWestern(bytes: Buffer, subject: string): boolean {
  // The detector sees only the strings and comments that matter, since code outweighs them and looks like English.
  const start = bytes.findIndex((byte) => byte > 0x7f);
  const pieces = bytes.toString("latin1", Math.max(start - 200, 0), start + SAMPLE_BYTES).split(/["'\r\n]/);
  const sample = pieces.filter((piece) => /[\x80-\xff]/.test(piece)).join(" ");
  const detector: Detector = require("jschardet");
  const guesses = detector.detectAll(sample.slice(0, 10_000), { detectEncodings: CODE_PAGES, minimumThreshold: 0 });
  const least = (guesses[0]?.confidence ?? 0) / CLEARLY_BETTER;
  const names = guesses.filter(({ confidence }) => confidence >= least).map(({ encoding }) => encoding?.toLowerCase());
  if (!names.includes(WESTERN)) return false;
  // Other alphabets that come this close are chance. These share most letters with Western text, so they never win clearly.
  const [best = ""] = names.filter((name) => name === WESTERN || OTHER_LATIN.includes(name ?? ""));
  const readAs = (name: string): string => new (standard().TextDecoder)(name).decode(Buffer.from(sample, "latin1"));
  if (readAs(best) !== readAs(WESTERN)) tellOfDoubt(subject, best);
  return true;
}

/** A byte order mark decides, and then the user. Failing both, text is UTF-8 or Western "ANSI", or else is refused. */
export function encodingOf(bytes: Buffer, subject: string, stated?: string): string {
  if (!stated && isUtf8(bytes)) return "utf-8";
  const known = standard().getBOMEncoding(bytes) ?? (stated && encodingNamed(stated));
  if (known) return known;
  // What has a NUL is binary, of which the Western code page keeps every byte.
  if (bytes.includes(0) || mayBeWestern(bytes, subject)) return WESTERN;
  throw new Error(
    `${subject} is not UTF-8, and does not look like Western text. Give its code page with --encoding, such as gbk, shift_jis, windows-1251 or ${WESTERN}.`,
  );
}

/** Decodes one text, whole or piece by piece, and drops its byte order mark. Nothing is replaced. */
export function decoderFor(encoding: string, subject: string): (bytes: Uint8Array, stream?: boolean) => string {
  const decoder = new (encoding === "utf-8" ? TextDecoder : standard(encoding).TextDecoder)(encoding, { fatal: true });
  return (bytes, stream = false) => {
    try {
      return decoder.decode(bytes, { stream });
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      throw new Error(
        `${subject} is not text in ${encoding}. Give the code page that it was saved in with --encoding.`,
      );
    }
  };
}

/** In a code page, it throws for a character that the page lacks. */
export function encoderFor(encoding: string): (text: string) => Uint8Array {
  if (encoding === "utf-8" || encoding === "utf-16le") return (text) => Buffer.from(text, encoding);
  if (encoding === "utf-16be") return (text) => Buffer.from(text, "utf16le").swap16();
  return isMultiByte(encoding)
    ? multiByte().createMultibyteEncoder(encoding)
    : singleByte().createSinglebyteEncoder(encoding);
}

export const isMultiByte = (encoding: string): boolean => /^(gb|big5|euc-|shift_jis|iso-2022)/.test(encoding);
