// Remote reading on the wire: a WebSocket over TLS. Calls and replies are JSON, and a message is a binary frame.
import type { Socket } from "node:net";
import type { WebSocket } from "ws";
import type { Failure } from "../../platform/bridge-protocol.js";

export const SCHEME = "mqoa:";
export const DEFAULT_PORT = 1882;
/** Names the protocol's version. */
export const PATH = "/remote/1";
export const WORKGROUP_HEADER = "mqoa-workgroup";

/** A peer from which nothing has come for this long is gone. It is also the time for connecting and logging in. */
export const SILENCE_MS = 20_000;
export const MAX_CALL_BYTES = 16 * 1024;
/** Calls that a client has made and that have not begun. */
export const MAX_BACKLOG = 4096;

export type Reply = readonly [id: number, result: unknown, failure?: Failure];

export interface WireDelivery {
  readonly key: number;
  readonly aborts: number;
  readonly bytes: Uint8Array;
}

const AT = { id: 0, key: 8, aborts: 16, bytes: 18 } as const;

export function encodeDelivery(id: number, { key, aborts, bytes }: WireDelivery): Buffer {
  const frame = Buffer.allocUnsafe(AT.bytes + bytes.length);
  frame.writeDoubleLE(id, AT.id);
  frame.writeDoubleLE(key, AT.key);
  frame.writeUInt16LE(aborts, AT.aborts);
  frame.set(bytes, AT.bytes);
  return frame;
}

export function decodeDelivery(frame: Buffer): Reply {
  // A copy, since a view would take all of its buffer to the calling thread.
  const bytes = new Uint8Array(frame.subarray(AT.bytes));
  return [frame.readDoubleLE(AT.id), { key: frame.readDoubleLE(AT.key), aborts: frame.readUInt16LE(AT.aborts), bytes }];
}

const BEATS_PER_SILENCE = 4;

/** Pings the peer, and calls `onSilence` if it falls silent. Counts beats, so that a pause of our own blames nobody. */
export function watchPeer(peer: WebSocket, socket: Socket, silenceMs: number, onSilence: () => void): void {
  let bytesRead = -1;
  let missed = 0;
  const timer = setInterval(() => {
    missed = socket.bytesRead === bytesRead ? missed + 1 : 0;
    bytesRead = socket.bytesRead;
    if (missed >= BEATS_PER_SILENCE) onSilence();
    else peer.ping();
  }, silenceMs / BEATS_PER_SILENCE);
  peer.once("close", () => clearInterval(timer));
}
