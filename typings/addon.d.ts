/** What the C++ addon exports. Each part declares its own members, in a typings/addon*.d.ts of its own. */
declare namespace MqoaNative {
  interface Addon {
    /** Returns holding a gate that keeps other openers out until `join`. Locks are awaited for `patienceMs`. */
    openEngine(folder: string, patienceMs: number, intercept: Intercept | undefined): Engine;
  }

  /** Called before each change to a file. An errno above 0 makes the change fail. */
  type Intercept = (call: string, path: string) => number;

  /**
   * One owner's view of a local store. Methods that return a status use the Status enum of lib/store/local/format.ts.
   * Failed system calls throw as Node's do, with `errno`, `syscall` and `path`. Positions count the log's bytes.
   */
  interface Engine {
    /** Whether nobody else had the store open, so that it must be recovered. */
    readonly first: boolean;
    /** The mapped control file. */
    readonly shared: ArrayBuffer;
    /** What the last call found. */
    readonly results: ArrayBuffer;

    /** Applies what others have published. */
    catchUp(): number;
    /** Copies an entry to `target`. `widest` is the last state to look in. */
    peek(queue: number, seek: number, key: number, widest: number, target: Uint8Array, offset: number): number;
    /** `rowsAt` is the position at which the caller's guards held. */
    take(
      queue: number,
      seek: number,
      key: number,
      mode: number,
      target: Uint8Array,
      offset: number,
      rowsAt: number,
    ): number;
    /** The stage holds `size` bytes of frames, and then `limitNumbers` doubles. It does not sync. */
    commit(stage: Uint8Array, size: number, limitNumbers: number, rowsAt: number, durable: boolean): number;
    /** Pairs of queue and key. */
    due(now: number, limit: number): number[];
    /** The count in a queue, or in all for 0. The bytes are left in the results. */
    usage(queue: number): number;
    queues(): number[];
    /** Pairs of queue and a running count of every owner's puts. */
    arrivals(): number[];
    /** For each row: its key, value and version, and whether it lasts only as long as another owner. */
    rows(name: string, exact: boolean): (string | number | boolean)[];

    /** Becomes an owner, and opens the gate. */
    join(): void;
    /** Runs `work` with the store's lock held. May be nested. */
    locked<T>(work: () => T): T;
    controlFaulted(): boolean;
    hasOrphans(): boolean;
    /** Pairs of queue and key. */
    orphanEntries(limit: number): number[];
    orphanRows(): string[];
    wait(queue: number, token: number, timeoutMs: number): void;
    /** Takes the lock from a holder that has died, which wakes all who wait. */
    freeAbandonedLock(): void;
    /** Calls back after a change to any token word that is marked as watched. */
    watch(callback: () => void): void;
    /** Keeps segments readable here after they retire. */
    pin(): void;
    /** Stops following the log. */
    freeze(): void;
    close(): void;

    /** Forgets the segments and the index, to read on from a position. */
    reset(position: number): void;
    /** Maps the next segment, and gives its size. */
    attach(path: string, base: number, epoch: number): number;
    /** Unmaps the segments that begin at the position or later. `headPath` names the one that is then last. */
    detachFrom(position: number, headPath: string): void;
    /** Does nothing if the checkpoint is damaged, or belongs to other segments. */
    loadCheckpoint(path: string): void;
    /** Whether a segment's mapping has failed. */
    faulted(): boolean;
    logStart(): number;
    /** The size of the frames that hold what is live. */
    liveBytes(): number;
    rowCount(): number;
    /** Follows good frames, checking entries' bytes from `checkFrom` on. */
    walk(from: number, checkFrom: number): [batchesEnd: number, framesEnd: number, synced: number];
    /** The next position with a good frame header, or 0. */
    nextFrame(after: number): number;
    /** A position, `from` or later, after which the last segment holds only zeros. */
    writtenEnd(from: number): number;
    /** The header of a frame that passes over `size` bytes. */
    filler(position: number, epoch: number, size: number): Buffer;
    /** Copies forward some of what is live before a position. */
    relocate(before: number, budget: number): number;
    appendStart(start: number): number;
    /** Makes the file if need be, and takes room on the disk for it. */
    allocate(path: string, size: number): void;

    /** Makes durable all that has been applied here. */
    sync(): void;
    /** As `sync`, even though one has failed. */
    syncRepaired(): void;
    /** Syncs, removes files and saves a checkpoint: on another thread if `done` is given. */
    chore(remove: readonly string[], checkpoint: boolean, done?: (error: Error | null) => void): void;
    pendingChores(): number;
  }
}
