// Files opened as TextStreams.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, writeFileSync } from "node:fs";
import { quote } from "../../model/errors.js";
import { decoderFor, encoderFor, encodingOf } from "../encodings.js";
import { statedCodePage } from "../runtime/code-page.js";
import { CBool, CLng } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import { temporary } from "../runtime/lifetime.js";
import type { Variant } from "../runtime/values.js";
import { notFound, withFileErrors } from "./paths.js";
import { streamOfText, TextStream } from "./text-stream.js";

export const [FOR_READING, FOR_WRITING, FOR_APPENDING] = [1, 2, 8];
const UNICODE = "utf-16le";

/** A log is often opened again for each line, and must not be read again each time. */
const appendedEncodings = new Map<string, string>();

/** What is added to a file is in the file's own encoding. */
function appendedEncoding(path: string): string {
  const encoding = appendedEncodings.get(path) ?? encodingOf(readFileSync(path), quote(path), statedCodePage());
  appendedEncodings.set(path, encoding);
  return encoding;
}

function hasUtf16Mark(path: string): boolean {
  let descriptor: number;
  try {
    descriptor = openSync(path, "r");
  } catch {
    // A log may be for writing only.
    return false;
  }
  const start = Buffer.alloc(2);
  readSync(descriptor, start);
  closeSync(descriptor);
  return ["fffe", "feff"].includes(start.toString("hex"));
}

/** `flags` are those of fs.open. Writes are unbuffered, so that nothing is lost however the script ends. */
function writeText(path: string, flags: string, unicode: boolean): TextStream {
  const descriptor = withFileErrors(path, () => openSync(path, flags));
  const isEmpty = fstatSync(descriptor).size === 0;
  if (isEmpty) appendedEncodings.delete(path);
  let encoding = unicode ? UNICODE : isEmpty ? (statedCodePage() ?? "utf-8") : undefined;
  if (!isEmpty && hasUtf16Mark(path)) encoding = appendedEncoding(path);
  let encode: ((text: string) => Uint8Array) | undefined;
  const encoded = (text: string) => {
    // ASCII is the same in every code page, so a long log that gets no other text need not be read.
    if (!encoding && !encode && !/[^\0-\x7f]/.test(text)) return text;
    encode ??= encoderFor(encoding ?? appendedEncoding(path));
    try {
      return encode(text);
    } catch {
      throw vbError(5, `a character that the code page of ${path} lacks`);
    }
  };
  const write = (text: string) => withFileErrors(path, () => writeFileSync(descriptor, encoded(text)));
  if (unicode && isEmpty) write("\ufeff");
  return temporary(new TextStream({ write, close: () => closeSync(descriptor) }));
}

export function createText(path: string, overwrite: Variant, unicode: Variant): TextStream {
  return writeText(path, CBool(overwrite) ? "w" : "wx", CBool(unicode));
}

export function openText(path: string, ioMode: Variant, create: boolean, format: Variant): TextStream {
  const [mode, unicode] = [CLng(ioMode), CLng(format) === -1];
  if (![FOR_READING, FOR_WRITING, FOR_APPENDING].includes(mode)) throw vbError(5);
  if (!existsSync(path)) {
    if (!create) throw notFound("file", path);
    writeText(path, "a", unicode).Close();
  }
  if (mode !== FOR_READING) return writeText(path, mode === FOR_WRITING ? "w" : "a", unicode);
  const bytes = withFileErrors(path, () => readFileSync(path));
  const encoding = encodingOf(bytes, quote(path), unicode ? UNICODE : statedCodePage());
  // Scripts pack binary data into strings, so half a surrogate pair is no fault.
  if (encoding === UNICODE) return streamOfText(bytes.toString(UNICODE).replace(/^\ufeff/, ""));
  return streamOfText(decoderFor(encoding, quote(path))(bytes));
}
