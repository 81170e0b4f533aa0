/** SRMP's form of multipart MIME, which stock parsers misread: no line break comes before a boundary. */
import { MalformedPacket } from "../packet.js";

const MAX_PARTS = 64;
const MAX_PART_HEADER_BYTES = 8192;

export interface Part {
  /** "" for the envelope. */
  readonly id: string;
  readonly content: Buffer;
}

/** The body of an HTTP request, and its Content-Type. */
export interface Entity {
  readonly contentType: string;
  readonly bytes: Buffer;
}

export function joinParts(envelope: string, attachments: readonly Part[], seed: number): Entity {
  const boundary = unusedBoundary(envelope, attachments, seed);
  const envelopeHead = `Content-Type: text/xml; charset=UTF-8\r\nContent-Length: ${Buffer.byteLength(envelope)}`;
  const pieces: Buffer[] = [];
  let text = `--${boundary}\r\n${envelopeHead}\r\n\r\n${envelope}`;
  for (const { id, content } of attachments) {
    const head = `Content-Type: application/octet-stream\r\nContent-Length: ${content.length}\r\nContent-Id: ${id}`;
    pieces.push(Buffer.from(`${text}--${boundary}\r\n${head}\r\n\r\n`), content);
    text = "";
  }
  pieces.push(Buffer.from(`${text}--${boundary}--\r\n`));
  return { contentType: `multipart/related; boundary="${boundary}"; type=text/xml`, bytes: Buffer.concat(pieces) };
}

const BOUNDARY_START = "MSMQ - SOAP boundary, ";
const BOUNDARY_START_BYTES = Buffer.from(BOUNDARY_START);

/** Parts are cut by their lengths, but a gateway on the way may search for the boundary. */
function unusedBoundary(envelope: string, attachments: readonly Part[], seed: number): string {
  const used = (text: string, bytes: Buffer) =>
    envelope.includes(text) || attachments.some(({ content }) => content.includes(bytes));
  let boundary = BOUNDARY_START + (seed % 100_000);
  if (!used(BOUNDARY_START, BOUNDARY_START_BYTES)) return boundary;
  while (used(boundary, Buffer.from(boundary)))
    boundary = BOUNDARY_START + Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
  return boundary;
}

/** Parts in one piece, to be stored: an entity with an empty envelope, which begins with its boundary. */
export function packParts(parts: readonly Part[]): Buffer {
  return joinParts("", parts, 0).bytes;
}

export function unpackParts(bytes: Buffer): Part[] {
  const boundary = bytes.toString("latin1", "--".length, bytes.indexOf("\r\n"));
  return splitParts({ contentType: `multipart/related; boundary="${boundary}"`, bytes }).slice(1);
}

/** The envelope first, then the attachments. */
export function splitParts({ contentType, bytes }: Entity): Part[] {
  if (!/^\s*multipart\//i.test(contentType)) return [{ id: "", content: bytes }];
  const [, quoted, bare] = /;\s*boundary=(?:"([^"]{1,70})"|([^\s;"]{1,70}))/i.exec(contentType) ?? [];
  const boundary = quoted ?? bare;
  if (!boundary) throw new MalformedPacket("the Content-Type names no boundary");
  const delimiter = Buffer.from(`--${boundary}`, "latin1");
  const find = (from: number) => {
    const found = bytes.indexOf(delimiter, from);
    if (found < 0) throw new MalformedPacket("a MIME boundary is missing");
    return found;
  };

  const parts: Part[] = [];
  let at = find(0) + delimiter.length;
  while (bytes.toString("latin1", at, at + 2) !== "--") {
    if (parts.length === MAX_PARTS) throw new MalformedPacket(`there are more than ${MAX_PARTS} MIME parts`);
    const headEnd = bytes.indexOf("\r\n\r\n", at, "latin1");
    if (headEnd < 0 || headEnd - at > MAX_PART_HEADER_BYTES) throw new MalformedPacket("a MIME header has no end");
    const head = bytes.toString("latin1", at, headEnd);
    const length = /\ncontent-length:[ \t]*(\d{1,9})/i.exec(head)?.[1];
    const start = headEnd + 4;
    const next = find(start + Number(length ?? 0));
    const beforeBreak = next - 2 >= start && bytes.toString("latin1", next - 2, next) === "\r\n" ? next - 2 : next;
    const end = length === undefined ? beforeBreak : start + Number(length);
    if (end !== next && end !== beforeBreak) throw new MalformedPacket("a MIME part is longer than its Content-Length");
    parts.push({ id: /\ncontent-id:[ \t]*<?([^\s>]*)/i.exec(head)?.[1] ?? "", content: bytes.subarray(start, end) });
    at = next + delimiter.length;
  }
  return parts;
}
