// An import notes in the store how far it has come. Until it has finished, the store is not a queue manager.
import { MSMQError } from "../model/errors.js";
import { type RowReader, Table } from "../store/rows.js";
import { SELF } from "./computer.js";

export interface ImportMark {
  /** The export's own id. */
  readonly id: string;
  /** How many of its frames are in the store. */
  readonly frames: number;
  readonly isFinished: boolean;
}

/** Under the key "self". */
export const IMPORT = new Table<ImportMark>("import");

export function assertNoImport(store: RowReader, location: string): void {
  if (IMPORT.get(store, SELF)?.isFinished !== false) return;
  throw new MSMQError(
    "MQ_ERROR_SERVICE_NOT_AVAILABLE",
    `An import into ${location} has not finished. Wait for it or, if it was stopped, run "mqoa import" again.`,
  );
}
