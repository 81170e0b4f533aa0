/** The packets that open and acknowledge a session ([MS-MQQB] 2.2). */
import { INFINITE } from "../../model/constants.js";
import type { Guid } from "../../model/guid.js";
import { MalformedPacket } from "../packet.js";
import { Reader, type Writer } from "./bytes.js";
import { BASE, BASE_HEADER_SIZE, PACKET_SIZE_OFFSET, writeBaseHeader } from "./layout.js";

export interface Establish {
  readonly kind: "establish";
  readonly refused: boolean;
  readonly initiator: Guid;
  readonly acceptor: Guid;
  readonly timestamp: number;
  readonly system: number;
  /** Text in the padding, which the initiator may fill with anything. "" stands for the usual filler. */
  readonly note: string;
}

export interface Parameters {
  readonly kind: "parameters";
  readonly refused: boolean;
  readonly recoverableAckTimeoutMs: number;
  readonly ackTimeoutMs: number;
  readonly window: number;
}

/** Counts travel modulo 65,536. */
export interface SessionAck {
  readonly kind: "ack";
  readonly received: number;
  /** Bit k of `storedFlags` says that recoverable packet `storedBase + k` is on disk. */
  readonly storedBase: number;
  readonly storedFlags: number;
  readonly sent: number;
  readonly recoverableSent: number;
  readonly window: number;
}

export type Control = Establish | Parameters | SessionAck;

/** The operating-system word of a server that sent no ping first. */
export const SERVER_WITHOUT_PING = 0x0310;
export const MAX_NOTE_BYTES = 511;

const TYPE = { ack: 1, establish: 2, parameters: 3 } as const;
const REFUSED = 0x10;
const CONTROL_PRIORITY = 3;
const PADDING_SIZE = 512;
const FILLER = 0x5a;

export function writeControl(out: Writer, control: Control): void {
  const start = out.at;
  writeBaseHeader(out, CONTROL_PRIORITY | BASE.internal | (control.kind === "ack" ? BASE.session : 0), 0, INFINITE);
  out.u16(0).u16(TYPE[control.kind] | (control.kind !== "ack" && control.refused ? REFUSED : 0));
  if (control.kind === "establish") {
    const padding = Buffer.alloc(PADDING_SIZE, FILLER);
    if (control.note) padding.write(`${control.note}\0`);
    out.guid(control.initiator).guid(control.acceptor).u32(control.timestamp).u32(control.system).bytes(padding);
  } else if (control.kind === "parameters") {
    out.u32(control.recoverableAckTimeoutMs).u32(control.ackTimeoutMs).u16(0).u16(control.window);
  } else {
    out.u16(control.received).u16(control.storedBase).u32(control.storedFlags);
    out.u16(control.sent).u16(control.recoverableSent).u32(control.window);
  }
  out.sizeSince(start, start + PACKET_SIZE_OFFSET);
}

export function readControl(bytes: Buffer): Control {
  const input = new Reader(bytes, BASE_HEADER_SIZE);
  const flags = input.u32() >>> 16;
  const refused = (flags & REFUSED) !== 0;
  switch (flags & 0xf) {
    case TYPE.establish: {
      const [initiator, acceptor, timestamp, system] = [input.guid(), input.guid(), input.u32(), input.u32() & 0xffff];
      const padding = input.bytes(PADDING_SIZE);
      const note = padding.toString("utf8", 0, Math.max(padding.indexOf(0), 0));
      return { kind: "establish", refused, initiator, acceptor, timestamp, system, note };
    }
    case TYPE.parameters: {
      const [recoverableAckTimeoutMs, ackTimeoutMs, window] = [input.u32(), input.u32(), input.u32() >>> 16];
      return { kind: "parameters", refused, recoverableAckTimeoutMs, ackTimeoutMs, window };
    }
    case TYPE.ack:
      return readSessionHeader(input);
    default:
      throw new MalformedPacket(`an internal packet has the unknown type ${flags & 0xf}`);
  }
}

export function readSessionHeader(input: Reader): SessionAck {
  return {
    kind: "ack",
    received: input.u16(),
    storedBase: input.u16(),
    storedFlags: input.u32(),
    sent: input.u16(),
    recoverableSent: input.u16(),
    window: input.u32() & 0xffff,
  };
}
