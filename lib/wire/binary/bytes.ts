/** Little-endian reading and writing in sequence, with bounds checked. */
import { GUID_SIZE, type Guid, NULL_GUID, readGuid, writeGuid } from "../../model/guid.js";
import { MalformedPacket } from "../packet.js";

export class Reader {
  constructor(
    readonly buffer: Buffer,
    public at = 0,
  ) {}

  get remaining(): number {
    return this.buffer.length - this.at;
  }

  /** Returns where the skipped bytes begin. */
  skip(size: number): number {
    if (size < 0 || size > this.remaining) throw new MalformedPacket("a field runs past the end of the packet");
    this.at += size;
    return this.at - size;
  }

  align(): void {
    this.at = Math.min(this.at + (-this.at & 3), this.buffer.length);
  }

  u8(): number {
    return this.buffer.readUInt8(this.skip(1));
  }

  u16(): number {
    return this.buffer.readUInt16LE(this.skip(2));
  }

  u32(): number {
    return this.buffer.readUInt32LE(this.skip(4));
  }

  u64(): bigint {
    return this.buffer.readBigUInt64LE(this.skip(8));
  }

  guid(): Guid {
    return readGuid(this.buffer, this.skip(GUID_SIZE));
  }

  bytes(size: number): Buffer {
    return this.buffer.subarray(this.skip(size), this.at);
  }

  /** Skips the bytes if they are all zero, as unset ids are. */
  #skipZeros(size: number): boolean {
    for (let at = this.at; at < this.at + size; at++) if (this.buffer[at] !== 0) return false;
    this.at += size;
    return true;
  }

  optionalGuid(): Guid {
    return this.#skipZeros(GUID_SIZE) ? NULL_GUID : this.guid();
  }

  optionalBytes(size: number): Buffer | null {
    return this.#skipZeros(size) ? null : this.bytes(size);
  }

  /** `size` counts the bytes, with the closing NUL. */
  text(size: number): string {
    if (size === 0) return "";
    if (size % 2 !== 0) throw new MalformedPacket("a string has an odd number of bytes");
    return this.buffer.toString("utf16le", this.skip(size), this.at - 2);
  }

  textUntilNul(): string {
    const start = this.at;
    while (this.u16() !== 0);
    return this.buffer.toString("utf16le", start, this.at - 2);
  }
}

/** Collects packets in one buffer, so that a batch is one write to the socket. Packets start on multiples of 4. */
export class Writer {
  buffer: Buffer;
  at = 0;

  constructor(expectedSize = 256) {
    this.buffer = Buffer.alloc(expectedSize);
  }

  /** Leaves zeros, and returns where they begin. */
  skip(size: number): number {
    if (this.at + size > this.buffer.length) this.buffer = Buffer.concat([this.buffer], (this.at + size) * 2);
    this.at += size;
    return this.at - size;
  }

  align(): this {
    this.skip(-this.at & 3);
    return this;
  }

  u8(value: number): this {
    const at = this.skip(1);
    this.buffer[at] = value;
    return this;
  }

  /** Keeps the low 16 bits. */
  u16(value: number): this {
    const at = this.skip(2);
    this.buffer.writeUInt16LE(value & 0xffff, at);
    return this;
  }

  /** Takes signed numbers too. */
  u32(value: number): this {
    const at = this.skip(4);
    this.buffer.writeUInt32LE(value >>> 0, at);
    return this;
  }

  u64(value: bigint): this {
    const at = this.skip(8);
    this.buffer.writeBigUInt64LE(value, at);
    return this;
  }

  guid(value: Guid): this {
    const at = this.skip(GUID_SIZE);
    writeGuid(this.buffer, at, value);
    return this;
  }

  bytes(value: Uint8Array): this {
    const at = this.skip(value.length);
    if (value.length > 0) this.buffer.set(value, at);
    return this;
  }

  /** With a closing NUL. */
  text(value: string): this {
    const at = this.skip(textSize(value));
    this.buffer.write(value, at, "utf16le");
    return this;
  }

  /** Fills in a u32 at `at` with the number of bytes written since `start`. */
  sizeSince(start: number, at: number): void {
    this.buffer.writeUInt32LE(this.at - start, at);
  }

  finish(): Buffer {
    return this.buffer.subarray(0, this.at);
  }
}

export function textSize(text: string): number {
  return (text.length + 1) * 2;
}
