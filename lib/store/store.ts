/**
 * What the queue manager needs from storage: ordered entries, keyed rows and atomic batches. No MSMQ rule lives
 * below this interface. The manager reads, decides, commits a guarded batch, and decides again if it conflicts.
 *
 * Each open store is an owner. Its claims and owned rows are orphans once it closes or dies.
 * Failures are MSMQErrors: MQ_ERROR_INSUFFICIENT_RESOURCES for a full disk, MQ_ERROR_MESSAGE_STORAGE_FAILED for
 * damage or a failed write or sync, MQ_ERROR_SERVICE_NOT_AVAILABLE when the store cannot be opened or reached.
 */
export interface Store {
  /** Where the data is, for messages to the user. Never holds a password. */
  readonly location: string;

  /** Finds an entry that is free or claimed as peekable. */
  peek(queue: QueueId, seek: Seek, key: Key): Entry | null;
  peekAsync(queue: QueueId, seek: Seek, key: Key): Promise<Entry | null>;

  /**
   * Finds a free entry and, in the same step, claims it or removes it, so that competing receivers do not collide.
   * "conflict" means that the guard failed and nothing was done. Claims are not synced.
   */
  take(queue: QueueId, seek: Seek, key: Key, mode: TakeMode, guard: RowGuard | null): Entry | null | "conflict";
  takeAsync(
    queue: QueueId,
    seek: Seek,
    key: Key,
    mode: TakeMode,
    guard: RowGuard | null,
  ): Promise<Entry | null | "conflict">;

  /** Entries after `key` in order, claimed ones too. Stops at `limit`, or after the one that passes LIST_BYTES. */
  scan(queue: QueueId, key: Key, limit: number): Entry[];
  /** Free entries of any queue whose `expiresAt` is `now` or earlier. Bounded as `scan` is. */
  due(now: number, limit: number): Entry[];
  /** The earliest `expiresAt` of a free entry, or Infinity. It may be too early, never too late. */
  nextExpiry(): number;
  /**
   * Takes over entries claimed by dead owners, and returns them as this owner's claims. Bounded as `scan` is.
   * Also deletes dead owners' rows. Cheap when no other owner holds anything.
   */
  adoptOrphans(limit: number): Entry[];

  /** Applies the whole batch, or none of it. Other owners see the result at once. */
  commit(batch: Batch): Outcome;
  /** As `commit`, without blocking the event loop. Batches apply in the order of the calls, and share syncs. */
  commitAsync(batch: Batch): Promise<Outcome>;
  /** Resolves when everything that this owner has read or written is durable. */
  flush(): Promise<void>;

  row(table: string, key: string): Row | null;
  /** The rows whose key starts with `prefix`, in no order. Rows of dead owners are left out, here and in `row`. */
  rows(table: string, prefix?: string): Row[];
  /** Counts free and claimed entries, in one queue or in all. */
  usage(queue?: QueueId): Usage;
  /** The usage of every queue that holds entries. */
  usageByQueue(): Map<QueueId, Usage>;
  /** How many entries any owner has put in each queue, from some starting point. The counts may begin again from 0. */
  arrivals?(): Map<QueueId, number>;
  /**
   * The first of `count` consecutive numbers, from 1, that this counter never gives again, even after a power cut.
   * Successive calls give rising numbers, with gaps.
   */
  reserve(counter: string, count: number): number;

  /** Take this before looking at a queue, and give it to `wait` or `changed` if nothing was there. */
  token(queue: QueueId): number;
  /**
   * Blocks until the queue gets a put, a release or a wake after `token`, or the time is up. It may return early.
   * Callers wait in slices of at most a second.
   */
  wait(queue: QueueId, token: number, timeoutMs: number): void;
  /** As `wait`, with no time limit; it resolves on abort too. Keeps the process alive while pending, and no longer. */
  changed(queue: QueueId, token: number, signal: AbortSignal): Promise<void>;

  /** Runs `read` against one unchanging state of the store while other owners carry on. It must not write. */
  snapshot<T>(read: (view: StoreView) => Promise<T>): Promise<T>;
  /** Gives back storage that is no longer needed. */
  tidy(): void;
  /** Ends this owner. Pending `changed` calls resolve. */
  close(): void;
}

export type StoreView = Pick<Store, "scan" | "row" | "rows" | "usageByQueue">;

/** From 1 to 2^32 - 1. A queue needs no creating: it is there while it has entries. */
export type QueueId = number;

/** For `token` and `wait` only: a change to any queue counts. */
export const ANY_QUEUE: QueueId = 0;

/**
 * An entry's place in its queue: `band * BAND_SPAN + sequence`, which is a safe integer. The sequence is store-wide,
 * starts at 1, rises in commit order and is never reused, even after a power cut.
 */
export type Key = number;
export const BAND_SPAN = 2 ** 50;
export const BEFORE_FIRST: Key = 0;
export const AFTER_LAST: Key = 8 * BAND_SPAN;

export const LIST_BYTES = 16 * 1024 * 1024;

/** The entry at a key, or the nearest one after or before it. The key need not be in the queue. */
export type Seek = "at" | "after" | "before";

/**
 * "remove" removes the entry if it was put as `plain` and is not yet due to expire, syncing if it was put as
 * `durable`; any other entry it claims. "claim" hides the entry from `peek` and `take`, "claimPeekable" from `take`.
 */
export type TakeMode = "remove" | "claim" | "claimPeekable";

export interface Entry {
  readonly queue: QueueId;
  readonly key: Key;
  /** The head and the body that were put, joined. The caller may keep and change them. */
  readonly bytes: Buffer;
  /** Milliseconds since 1970, or Infinity. */
  readonly expiresAt: number;
  readonly durable: boolean;
  /** How many counted releases the entry has had. Stops at 65,535. */
  readonly aborts: number;
  /** After the call that returned it. */
  readonly state: "free" | "claimed" | "removed";
  readonly doomed: boolean;
}

export interface Put {
  readonly kind: "put";
  readonly queue: QueueId;
  /** 0 to 7; lower bands come first. */
  readonly band: number;
  /** Head and body are apart only to save a copy. Together at most 16 MiB. */
  readonly head: Uint8Array;
  readonly body: Uint8Array;
  readonly expiresAt: number;
  /** Whether the entry's removal must be synced. Whether this put is synced is up to the batch. */
  readonly durable: boolean;
  /** Whether `take` may remove the entry with nothing else to be done. */
  readonly plain: boolean;
  readonly aborts: number;
}

/** No batch has two operations on one entry or one row. */
export type Operation =
  | Put
  /** Conflicts unless the entry is there and is free, or is claimed by this owner, as `claimed` says. */
  | { readonly kind: "remove"; readonly queue: QueueId; readonly key: Key; readonly claimed: boolean }
  /** Frees this owner's claim. Conflicts if there is none, or if the entry is doomed. */
  | { readonly kind: "release"; readonly queue: QueueId; readonly key: Key; readonly countAbort: boolean }
  /** Marks a claimed entry as never to be released. Conflicts if it is free; does nothing if it is gone. */
  | { readonly kind: "doom"; readonly queue: QueueId; readonly key: Key }
  /** An `owned` row lasts as long as the owner that set it. Table and key have no NUL; the value is JSON text. */
  | {
      readonly kind: "set";
      readonly table: string;
      readonly key: string;
      readonly value: string;
      readonly owned: boolean;
    }
  | { readonly kind: "delete"; readonly table: string; readonly key: string }
  | { readonly kind: "wake"; readonly queue: QueueId };

export interface Row {
  readonly key: string;
  readonly value: string;
  /** Above 0, and different after each set of this row, even if it was deleted in between. */
  readonly version: number;
}

/** Holds while the row has this version; 0 asks that it be absent. A dead owner's row is absent. */
export interface RowGuard {
  readonly table: string;
  readonly key: string;
  readonly version: number;
}

/** Holds if the bytes in these queues together (in all queues, if null) are within the limit after the batch. */
export interface ByteLimit {
  readonly queues: readonly QueueId[] | null;
  readonly maxBytes: number;
}

/** A batch holds at most this many bytes of entries. */
export const MAX_BATCH_BYTES = 1024 * 1024 * 1024;

export interface Batch {
  readonly operations: readonly Operation[];
  readonly guards: readonly RowGuard[];
  readonly limits: readonly ByteLimit[];
  /** Whether the batch, and all that came before it, must survive a power cut once `commit` returns. */
  readonly durable: boolean;
}

/** A failed guard or operation is a "conflict", and outranks a broken limit, which is returned as it was given. */
export type Outcome = "committed" | "conflict" | ByteLimit;

export interface Usage {
  readonly count: number;
  readonly bytes: number;
}
