/** MSMQ's binary protocol on TCP 1801 ([MS-MQQB], [MS-MQMQ]). */
import { NO_BYTES } from "../../model/message.js";
import { inRange, MalformedPacket } from "../packet.js";
import { Reader, Writer } from "./bytes.js";
import { type Control, readControl, readSessionHeader, writeControl } from "./control.js";
import {
  BASE,
  BASE_HEADER_SIZE,
  MAX_PACKET_BYTES,
  PACKET_SIZE_OFFSET,
  SESSION_HEADER_SIZE,
  SIGNATURE,
  VERSION,
} from "./layout.js";
import { readMessage, type UserFrame } from "./read-message.js";
import { writeMessage } from "./write-message.js";

export type { Control, Establish, Parameters, SessionAck } from "./control.js";
export { MAX_NOTE_BYTES, SERVER_WITHOUT_PING } from "./control.js";
export { MAX_PACKET_BYTES, type UserFrame };

export type Frame = Control | UserFrame;

const USUAL_HEADER_BYTES = 320;

export function encodeFrames(frames: readonly Frame[]): Buffer {
  let expectedSize = 0;
  for (const frame of frames)
    expectedSize += USUAL_HEADER_BYTES + (frame.kind === "user" ? frame.packet.message.body.length : 0);
  const out = new Writer(expectedSize);
  for (const frame of frames) {
    if (frame.kind === "user") writeMessage(out, frame.packet, frame.destinationMachine);
    else writeControl(out, frame);
  }
  return out.finish();
}

/** Cuts a connection's bytes into frames. It holds at most one packet. */
export class FrameDecoder {
  /** Starts with the bytes that are held, and may have room for more. */
  #buffer = NO_BYTES;
  #held = 0;
  #needed = BASE_HEADER_SIZE;

  /** The bytes of an unfinished packet that are waiting for the rest. */
  get heldBytes(): number {
    return this.#held;
  }

  /** Gives each finished frame to `accept`. A session header that rides on a message follows it as a frame of its own. */
  push(chunk: Buffer, accept: (frame: Frame, size: number) => void): void {
    this.#append(chunk);
    if (this.#held < this.#needed) return;
    const bytes = this.#buffer.subarray(0, this.#held);
    let at = 0;
    for (;;) {
      this.#needed = BASE_HEADER_SIZE;
      if (bytes.length - at < this.#needed) break;
      if (bytes[at] !== VERSION || bytes.readUInt32LE(at + 4) !== SIGNATURE) {
        throw new MalformedPacket("the bytes are not an MSMQ packet");
      }
      const flags = bytes.readUInt16LE(at + 2);
      const size = inRange(
        bytes.readUInt32LE(at + PACKET_SIZE_OFFSET),
        BASE_HEADER_SIZE,
        MAX_PACKET_BYTES,
        "the packet's size",
      );
      const hasRider = (flags & (BASE.session | BASE.internal)) === BASE.session;
      this.#needed = size + (hasRider ? SESSION_HEADER_SIZE : 0);
      if (bytes.length - at < this.#needed) break;
      const packet = bytes.subarray(at, at + size);
      accept(flags & BASE.internal ? readControl(packet) : readMessage(packet, flags), size);
      if (hasRider) accept(readSessionHeader(new Reader(bytes, at + size)), SESSION_HEADER_SIZE);
      at += this.#needed;
    }
    this.#held = bytes.length - at;
    this.#buffer = this.#held > 0 ? bytes.subarray(at) : NO_BYTES;
  }

  #append(chunk: Buffer): void {
    const size = this.#held + chunk.length;
    if (this.#held === 0) {
      this.#buffer = chunk;
    } else {
      // Doubling, so that memory follows what has come and not what a header announces.
      if (size > this.#buffer.length) {
        this.#buffer = Buffer.concat([this.#buffer], Math.max(size, Math.min(2 * size, this.#needed)));
      }
      chunk.copy(this.#buffer, this.#held);
    }
    this.#held = size;
  }
}
