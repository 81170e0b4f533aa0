/** A GUID in lower case with no braces: the one form used below the COM classes. */
export type Guid = string;

export const NULL_GUID: Guid = "00000000-0000-0000-0000-000000000000";
export const GUID_SIZE = 16;

const GUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Reads a GUID with no braces; null if the text is not one. */
export function parseGuid(text: string): Guid | null {
  return GUID.test(text) ? text.toLowerCase() : null;
}

/** Reads a GUID in braces; null if the text is not one. */
export function parseBracedGuid(text: string): Guid | null {
  return text.startsWith("{") && text.endsWith("}") ? parseGuid(text.slice(1, -1)) : null;
}

/** Reads a GUID with or without braces; null if the text is not one. */
export function parseAnyGuid(text: string): Guid | null {
  return parseBracedGuid(text) ?? parseGuid(text);
}

export function newGuid(): Guid {
  // Loading node:crypto takes milliseconds, which a script that only sends should not pay.
  return process.getBuiltinModule("node:crypto").randomUUID();
}

export function bracedGuid(guid: Guid): string {
  return `{${guid.toUpperCase()}}`;
}

// Windows stores the first three groups little-endian.
function swapGroups(bytes: Buffer): Buffer {
  bytes.subarray(0, 4).swap32();
  bytes.subarray(4, 8).swap16();
  return bytes;
}

// Nearly every message names the same computer as the one before it, so the last conversion is kept.
let lastGuid: Guid = NULL_GUID;
let lastBytes: Buffer = Buffer.alloc(GUID_SIZE);

/** Writes 16 bytes in Windows order. */
export function writeGuid(target: Uint8Array, offset: number, guid: Guid): void {
  if (guid !== lastGuid) {
    lastBytes = swapGroups(Buffer.from(guid.replaceAll("-", ""), "hex"));
    lastGuid = guid;
  }
  target.set(lastBytes, offset);
}

export function readGuid(source: Uint8Array, offset: number): Guid {
  let same = 0;
  while (same < GUID_SIZE && source[offset + same] === lastBytes[same]) same++;
  if (same < GUID_SIZE) {
    const bytes = Buffer.from(source.subarray(offset, offset + GUID_SIZE));
    const hex = swapGroups(Buffer.from(bytes)).toString("hex");
    lastGuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    lastBytes = bytes;
  }
  return lastGuid;
}

export const ID_SIZE = 20;

/** The 20 bytes of a message id or a transaction id. */
export function idBytes(machine: Guid, ordinal: number): Buffer {
  const id = Buffer.allocUnsafe(ID_SIZE);
  writeGuid(id, 0, machine);
  id.writeUInt32LE(ordinal, GUID_SIZE);
  return id;
}
