import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { quote } from "../model/errors.js";

const require = createRequire(import.meta.url);

/** A byte order mark decides. Without one or a stated encoding, what is not UTF-8 is Western Windows's "ANSI". */
export function decodeText(bytes: Uint8Array, encoding = isUtf8(bytes) ? "utf-8" : "windows-1252"): string {
  // Loading the library would add a third to a short script's time.
  if (encoding === "utf-8") return new TextDecoder().decode(bytes);
  const library: typeof import("@exodus/bytes/encoding.js") = require("@exodus/bytes/encoding.js");
  const name = library.normalizeEncoding(encoding);
  if (!name)
    throw new Error(
      `There is no encoding named ${quote(encoding)}. Try a name such as windows-1251, gbk or shift_jis.`,
    );
  return library.legacyHookDecode(bytes, name);
}

export function readSource(path: string, encoding?: string): string {
  return decodeText(readFileSync(path), encoding);
}
