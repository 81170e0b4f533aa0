import { SILENCE_MS } from "./protocol.js";

/** Bounds on what remote readers can make the service hold. docs/remote-reading.md lists them. */
export const REMOTE_LIMITS = {
  /** On one connection. */
  handles: 1024,
  reads: 256,
  transactions: 4096,
  /** Messages that have been received but not committed, on all connections together. */
  claimedBytes: 256 * 1024 * 1024,
  /** Reads that are fetching a message at one time, on all connections together. */
  looks: 16,
  /** Replies that a client has yet to take, above which its calls wait. */
  pausingBytes: 1024 * 1024,
  /** The same on all connections together, above which the slowest client is cut off. */
  unsentBytes: 256 * 1024 * 1024,
  /** For a client to take the replies that hold its calls up. */
  drainMs: 120_000,
  silenceMs: SILENCE_MS,
};

export type RemoteLimits = Readonly<typeof REMOTE_LIMITS>;
