// The numbers that TypeScript shares with native/store/. docs/file-format.md describes the files.

export const FORMAT_VERSION = 1;
export const HEADER_BYTES = 48;
export const MAX_ENTRY_BYTES = 16 * 1024 * 1024;

export enum Kind {
  Put = 1,
  Remove = 3,
  Set = 5,
  Delete = 6,
  Release = 9,
  Doom = 10,
  Adopt = 11,
  Wake = 12,
  Discard = 13,
}

export enum Flag {
  Durable = 2,
  Plain = 4,
  Doomed = 16,
}

/** How a call to the engine ended. After those from RowsChanged on, something must be put right and the call repeated. */
export enum Status {
  Done,
  Nothing,
  Conflict,
  OverLimit,
  SmallBuffer,
  RowsChanged,
  Behind,
  Unrepaired,
  NoSequence,
  NoRoom,
  NoRoomToGrow,
  BadEntry,
}

export const SEEK_AT = 0;
export const SEEK_AFTER = 1;
export const SEEK_BEFORE = 2;

/** The states that a search looks in: each includes those before it. */
export enum Among {
  Free,
  Peekable,
  All,
}

/** The doubles in the engine's results. */
export enum Result {
  Key,
  Length,
  ExpiresAt,
  Flags,
  Aborts,
  Owner,
  Detail,
  Applied,
  NextExpiry,
}

/** The doubles in the control file. native/store/control.h says what each means. */
export enum Field {
  Version,
  Tail,
  Head,
  RowChange,
  NextSequence,
  SequenceLimit,
  Debt,
  Clean,
  Scarce,
  WritesByCall,
  Synced,
  SyncedCheck,
  Failures,
  FailuresRepaired,
  CheckpointAt,
  Life,
}

/** Among the control file's 32-bit words. */
export const FIRST_TOKEN_WORD = 128;
export const TOKEN_WORDS = 4096;
export const TOKEN_SHIFT = 2;
export const TOKEN_WATCHED = 2;

/** Doubles under names, which the engine or other processes may change at any time. */
export type Numbers<Name extends number> = Record<Name, number>;

export function numbersIn<Name extends number>(buffer: ArrayBuffer): Numbers<Name> {
  return new Float64Array(buffer) as Record<number, number>;
}
