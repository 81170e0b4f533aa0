import { isAscii, isUtf8 } from "node:buffer";
import { readSync, writeSync } from "node:fs";
import { EOL } from "node:os";
import { decoderFor, encodingOf } from "../encodings.js";
import { statedCodePage } from "../runtime/code-page.js";
import { errorCode } from "./paths.js";
import { pause, TextStream } from "./text-stream.js";

/** What a shell reports for a program that wrote to a closed pipe. */
const BROKEN_PIPE_STATUS = 141;

/** Unbuffered, so that nothing is lost however the script ends. */
function standardOutput(descriptor: number): TextStream {
  const write = (text: string) => {
    const bytes = Buffer.from(text);
    for (let written = 0; written < bytes.length; ) {
      try {
        written += writeSync(descriptor, bytes, written);
      } catch (error) {
        if (errorCode(error) === "EPIPE") process.exit(BROKEN_PIPE_STATUS);
        if (errorCode(error) !== "EAGAIN") throw error;
        pause();
      }
    }
  };
  return new TextStream({ write, lineEnd: EOL });
}

/** The first line that is not ASCII settles the encoding. A terminal gives UTF-8 whatever the script's code page. */
function inputDecoder(): (bytes: Buffer, isLast: boolean) => string {
  const subject = "Standard input";
  let decode: ReturnType<typeof decoderFor> | undefined;
  const held: Buffer[] = [];
  return (bytes, isLast) => {
    if (decode) return decode(bytes, !isLast);
    if (held.length === 0 && isAscii(bytes)) return bytes.toString();
    held.push(Buffer.from(bytes));
    if (!isLast && !bytes.includes("\n")) return "";
    const start = Buffer.concat(held.splice(0));
    const lines = isLast ? start : start.subarray(0, start.lastIndexOf("\n") + 1);
    if (isAscii(lines)) {
      held.push(start.subarray(lines.length));
      return lines.toString();
    }
    decode = decoderFor(isUtf8(lines) ? "utf-8" : encodingOf(start, subject, statedCodePage()), subject);
    return decode(start, !isLast);
  };
}

function standardInput(): TextStream {
  const buffer = Buffer.allocUnsafe(65_536);
  const decode = inputDecoder();
  const read = () => {
    try {
      const length = readSync(0, buffer);
      return decode(buffer.subarray(0, length), length === 0) || (length === 0 ? null : "");
    } catch (error) {
      if (errorCode(error) === "EAGAIN") return "";
      throw error;
    }
  };
  return new TextStream({ read });
}

export const stdIn = standardInput();
export const stdOut = standardOutput(1);
export const stdErr = standardOutput(2);
