// The export file: a signature, a version, then checksummed frames. docs/command-line.md gives the layout.
// To change the layout, a carried table or the record of a message: raise VERSION, and keep reading the old one.
import { crc32 } from "node:zlib";
import { BAND_SPAN, type Entry, LIST_BYTES, type QueueId } from "../../store/store.js";

// The line ends and the last byte show whether the file has been through a transfer as text.
const SIGNATURE = Buffer.from("MQOA export\r\n\n\x1a\xff", "latin1");
const VERSION = 1;
const PREAMBLE_BYTES = SIGNATURE.length + 4;
const FRAME_HEAD_BYTES = 9;
const LARGEST_FRAME = 4 * LIST_BYTES;

/** One header, then entries, then rows, then one end. All but entries are JSON. */
export enum Kind {
  Header = 1,
  Entries = 2,
  Rows = 3,
  End = 4,
}

export interface Header {
  /** Different for each export. */
  readonly id: string;
  readonly exportedAt: string;
  readonly entries: number;
  /** For each counter, a number above all that it had given. */
  readonly counters: Readonly<Record<string, number>>;
}

export interface Rows {
  readonly table: string;
  readonly rows: readonly (readonly [key: string, value: string])[];
}

/** The end frame. */
export interface Summary {
  readonly Computer: string;
  readonly MachineGuid: string;
  readonly QueueCount: number;
  readonly MessageCount: number;
  readonly PrivateMessageCount: number;
  readonly HasDirectory: boolean;
}

export interface Frame {
  readonly kind: Kind;
  readonly payload: Buffer;
}

export function preamble(): Buffer {
  const bytes = Buffer.concat([SIGNATURE], PREAMBLE_BYTES);
  bytes.writeUInt32LE(VERSION, SIGNATURE.length);
  return bytes;
}

/** Each checksum goes on from the one before, so a frame that is missing or out of place shows too. */
export class FrameWriter {
  #checksum = 0;

  #frame(kind: Kind, size: number, fill: (payload: Buffer) => void): Buffer {
    const frame = Buffer.allocUnsafe(FRAME_HEAD_BYTES + size);
    frame.writeUInt32LE(size, 4);
    frame[8] = kind;
    fill(frame.subarray(FRAME_HEAD_BYTES));
    this.#checksum = crc32(frame.subarray(4), this.#checksum);
    frame.writeUInt32LE(this.#checksum);
    return frame;
  }

  json(kind: Kind, value: Header | Rows | Summary): Buffer {
    const text = JSON.stringify(value);
    return this.#frame(kind, Buffer.byteLength(text), (payload) => payload.write(text));
  }

  entries(entries: readonly Entry[]): Buffer {
    const size = entries.reduce((sum, { bytes }) => sum + AT.bytes + bytes.length, 0);
    return this.#frame(Kind.Entries, size, (payload) => {
      const view = new DataView(payload.buffer, payload.byteOffset, size);
      let at = 0;
      for (const { queue, key, expiresAt, aborts, durable, bytes } of entries) {
        view.setUint32(at + AT.queue, queue, true);
        view.setFloat64(at + AT.key, key, true);
        view.setFloat64(at + AT.expiresAt, expiresAt, true);
        view.setUint16(at + AT.aborts, aborts, true);
        view.setUint8(at + AT.durable, Number(durable));
        view.setUint32(at + AT.size, bytes.length, true);
        payload.set(bytes, at + AT.bytes);
        at += AT.bytes + bytes.length;
      }
    });
  }
}

const AT = { queue: 0, key: 4, expiresAt: 12, aborts: 20, durable: 22, size: 23, bytes: 27 } as const;

export interface ExportedEntry extends Pick<Entry, "key" | "expiresAt" | "aborts" | "durable" | "bytes"> {
  readonly queue: QueueId;
  readonly band: number;
}

export function entriesIn(payload: Buffer): ExportedEntry[] {
  const view = new DataView(payload.buffer, payload.byteOffset, payload.length);
  const entries: ExportedEntry[] = [];
  for (let at = 0; at < payload.length; ) {
    const end = at + AT.bytes + view.getUint32(at + AT.size, true);
    const key = view.getFloat64(at + AT.key, true);
    entries.push({
      queue: view.getUint32(at + AT.queue, true),
      key,
      band: Math.floor(key / BAND_SPAN),
      expiresAt: view.getFloat64(at + AT.expiresAt, true),
      aborts: view.getUint16(at + AT.aborts, true),
      durable: view.getUint8(at + AT.durable) !== 0,
      bytes: payload.subarray(at + AT.bytes, end),
    });
    at = end;
  }
  return entries;
}

function checkPreamble(bytes: Buffer): void {
  if (bytes.length < PREAMBLE_BYTES || !bytes.subarray(0, SIGNATURE.length).equals(SIGNATURE)) {
    const isOurs = bytes.toString("latin1").replaceAll("\0", "").includes("MQOA");
    throw new Error(
      isOurs
        ? "It is an export that was cut short, or changed by being saved or copied as text. Copy it again as binary."
        : 'It is not a file that "mqoa export" wrote. If it is compressed, unpack it first.',
    );
  }
  const version = bytes.readUInt32LE(SIGNATURE.length);
  if (version !== VERSION)
    throw new Error(`It has format ${version}, and this mqoa reads format ${VERSION}. Upgrade mqoa.`);
}

/** Each frame once its checksum holds, up to and with the end. */
export async function* framesIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  const source = chunks[Symbol.asyncIterator]();
  let rest: Buffer = Buffer.alloc(0);
  let offset = 0;
  /** Fewer only at the end of the input. */
  const take = async (size: number): Promise<Buffer> => {
    const taken = Buffer.allocUnsafe(size);
    let filled = 0;
    for (;;) {
      const copied = rest.copy(taken, filled);
      rest = rest.subarray(copied);
      filled += copied;
      const next = filled < size ? await source.next() : null;
      if (!next || next.done) break;
      rest = next.value;
    }
    offset += filled;
    return taken.subarray(0, filled);
  };
  const need = async (size: number): Promise<Buffer> => {
    const bytes = await take(size);
    if (bytes.length < size) throw new Error(`It is cut short, at byte ${offset}.`);
    return bytes;
  };

  try {
    checkPreamble(await take(PREAMBLE_BYTES));
    for (let checksum = 0, kind = Kind.Header; kind !== Kind.End; ) {
      const damaged = new Error(`It is damaged, in the part that starts at byte ${offset}.`);
      const head = await need(FRAME_HEAD_BYTES);
      if (head.readUInt32LE(4) > LARGEST_FRAME) throw damaged;
      const payload = await need(head.readUInt32LE(4));
      checksum = crc32(payload, crc32(head.subarray(4), checksum));
      if (checksum !== head.readUInt32LE(0)) throw damaged;
      kind = head.readUInt8(8);
      yield { kind, payload };
    }
  } finally {
    await source.return?.();
  }
}
