import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { quote } from "../model/errors.js";

const require = createRequire(import.meta.url);

/** A byte order mark decides. Without one or a stated encoding, what is not UTF-8 is Western Windows's "ANSI". */
export function decodeText(bytes: Uint8Array, encoding = isUtf8(bytes) ? "utf-8" : "windows-1252"): string {
  // Loading the library would add a third to a short script's time.
  if (encoding === "utf-8" && isUtf8(bytes)) return new TextDecoder().decode(bytes);
  const library: typeof import("@exodus/bytes/encoding.js") = require("@exodus/bytes/encoding.js");
  const name = library.normalizeEncoding(encoding);
  if (!name)
    throw new Error(
      `There is no encoding named ${quote(encoding)}. Try a name such as windows-1251, gbk or shift_jis.`,
    );
  return library.legacyHookDecode(bytes, name);
}

/** chardet takes short Western texts for other alphabets, but not with this confidence for one of these. */
const SURE_CONFIDENCE = 50;
const EAST_ASIAN = /^(GB18030|Big5|Shift_JIS|EUC-)/;

/** A script or a module, whose user can name its encoding. */
export function readCode(path: string, encoding?: string): string {
  const bytes = readFileSync(path);
  if (!encoding && !isUtf8(bytes)) {
    const [best] = (require("chardet") as typeof import("chardet")).analyse(bytes);
    if (best && best.confidence >= SURE_CONFIDENCE && EAST_ASIAN.test(best.name)) {
      throw new Error(
        `${quote(path)} is neither UTF-8 nor Western text, and looks like ${best.name}. Give --encoding ${best.name}, or the code page that it was saved in.`,
      );
    }
  }
  return decodeText(bytes, encoding);
}

export function readSource(path: string, encoding?: string): string {
  return decodeText(readFileSync(path), encoding);
}
