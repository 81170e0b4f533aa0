/** Bounds on what the network can make the service hold or wait for. docs/network.md lists them. */
export interface Limits {
  /** Incoming connections to each port. */
  readonly connections: number;
  /** Outgoing connections to each port of a peer. */
  readonly links: number;
  /** Empty outgoing queues that are watched, each at a small cost to every change. The longest idle are polled. */
  readonly watches: number;
  /** Pairs of a sender and a destination whose place in a stream is remembered. */
  readonly streams: number;
  /** Bytes that have arrived but are not yet stored, on all connections together. */
  readonly heldBytes: number;
  /** For connecting, for a handshake or request head, and for a pause in the middle of a message. */
  readonly stallMs: number;
  /** For one whole message to arrive. */
  readonly messageMs: number;
  /** After which a quiet connection is closed. Senders close theirs in a tenth of this. */
  readonly idleMs: number;
  /** For the peer to confirm a small message, after which it is sent again on a new connection. */
  readonly confirmMs: number;
  /** The pause after a failure doubles from the first to the longest. */
  readonly firstRetryMs: number;
  readonly longestRetryMs: number;
}

export const DEFAULT_LIMITS: Limits = {
  connections: 1024,
  links: 256,
  watches: 1024,
  streams: 100_000,
  heldBytes: 256 * 1024 * 1024,
  stallMs: 20_000,
  messageMs: 600_000,
  idleMs: 300_000,
  confirmMs: 30_000,
  firstRetryMs: 100,
  longestRetryMs: 20_000,
};

/** What a sender keeps unconfirmed on one connection, and what a receiver stores in one batch. */
export const WINDOW_MESSAGES = 2048;
export const WINDOW_BYTES = 8 * 1024 * 1024;

/** The memory that a message takes beside its bytes, so that many tiny ones count too. */
export const MESSAGE_OVERHEAD_BYTES = 1024;

export class ByteBudget {
  #held = 0;

  constructor(private readonly limit: number) {}

  /** Counts the bytes even when it returns false, so that a caller gives back all that it took. */
  take(bytes: number): boolean {
    this.#held += bytes;
    return this.#held <= this.limit;
  }

  giveBack(bytes: number): void {
    this.#held -= bytes;
  }
}
