// Reading a file, or standard input for "-", as bytes, as text or line by line.
import { createReadStream } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { messageOf, quote } from "../model/errors.js";
import { decoderFor, encodingNamed, encodingOf } from "../script/encodings.js";
import { systemReason } from "./exit.js";

export function inputName(file: string): string {
  return file === "-" ? "Standard input" : `The file ${quote(file)}`;
}

export async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* file === "-" ? process.stdin : createReadStream(file, { highWaterMark: 256 * 1024 });
  } catch (error) {
    throw new Error(`${inputName(file)} cannot be read: ${systemReason(error) ?? messageOf(error)}.`);
  }
}

export async function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(file)) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`${inputName(file)} is over the limit of ${maxBytes} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A byte order mark decides the encoding, and otherwise the user. Nothing is guessed, and nothing replaced. */
function textDecoder(file: string, start: Buffer, stated = "utf-8"): (bytes: Buffer, stream: boolean) => string {
  const decode = decoderFor(encodingOf(start, inputName(file), encodingNamed(stated)), inputName(file));
  return (bytes, stream) => {
    const text = decode(bytes, stream);
    if (!text.includes("\0")) return text;
    throw new Error(
      `${inputName(file)} is not text. If it is UTF-16 without a byte order mark, give --encoding utf-16le.`,
    );
  };
}

export async function readText(file: string, maxBytes: number, encoding?: string): Promise<string> {
  const bytes = await readBytes(file, maxBytes);
  return textDecoder(file, bytes, encoding)(bytes, false);
}

export const LINE_END = /\r\n?|\n/;

/** The lines that each read completes. */
export async function* linesOf(file: string, maxLength: number, encoding?: string): AsyncGenerator<string[]> {
  let decode: ReturnType<typeof textDecoder> | undefined;
  let unfinished = "";
  let endedInReturn = false;
  for await (const chunk of chunksOf(file)) {
    decode ??= textDecoder(file, chunk, encoding);
    const text = decode(chunk, true);
    const lines = text.slice(endedInReturn && text.startsWith("\n") ? 1 : 0).split(LINE_END);
    endedInReturn = text.endsWith("\r");
    lines[0] = unfinished + lines[0];
    if (lines[0].length > maxLength) throw new Error(`A line is over the limit of ${maxLength} characters.`);
    unfinished = lines.pop() ?? "";
    yield lines;
  }
  // Ctrl-C ends the writer too, perhaps within a line. Only the second turn is sure to have looked for the signal.
  await setImmediate();
  await setImmediate();
  yield [unfinished + (decode?.(Buffer.alloc(0), false) ?? "")];
}
