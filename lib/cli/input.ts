// Reading a file, or standard input for "-", as bytes, as text or line by line.
import { createReadStream } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { messageOf, quote } from "../model/errors.js";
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
function decoderFor(file: string, start: Buffer, encoding = "utf-8"): (bytes: Buffer, stream: boolean) => string {
  if (!normalizeEncoding(encoding))
    throw new Error(`${quote(encoding)} is not a known --encoding, such as windows-1252 or utf-16le.`);
  const decoder = new TextDecoder(getBOMEncoding(start) ?? encoding, { fatal: true });
  const notText = (): Error =>
    new Error(
      `${inputName(file)} is not text in ${decoder.encoding}. Name its --encoding, such as windows-1252 or utf-16le.`,
    );
  return (bytes, stream) => {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream });
    } catch {
      throw notText();
    }
    if (text.includes("\0")) throw notText();
    return text;
  };
}

export async function readText(file: string, maxBytes: number, encoding?: string): Promise<string> {
  const bytes = await readBytes(file, maxBytes);
  return decoderFor(file, bytes, encoding)(bytes, false);
}

export const LINE_END = /\r\n?|\n/;

/** The lines that each read completes. */
export async function* linesOf(file: string, maxLength: number, encoding?: string): AsyncGenerator<string[]> {
  let decode: ReturnType<typeof decoderFor> | undefined;
  let unfinished = "";
  let endedInReturn = false;
  for await (const chunk of chunksOf(file)) {
    decode ??= decoderFor(file, chunk, encoding);
    const text = decode(chunk, true);
    const lines = text.slice(endedInReturn && text.startsWith("\n") ? 1 : 0).split(LINE_END);
    endedInReturn = text.endsWith("\r");
    lines[0] = unfinished + lines[0];
    if (lines[0].length > maxLength) throw new Error(`A line is over the limit of ${maxLength} characters.`);
    unfinished = lines.pop() ?? "";
    yield lines;
  }
  // Ctrl-C ends the writer too, perhaps within a line. This lets the signal be heard first.
  await setImmediate();
  yield [unfinished + (decode?.(Buffer.alloc(0), false) ?? "")];
}
