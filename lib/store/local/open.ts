import { resolve } from "node:path";
import type { Store } from "../store.js";
import { Folder } from "./folder.js";
import { Field } from "./format.js";
import { LocalStore } from "./local-store.js";
import { Log } from "./log.js";
import { findTail, removeLeftovers, repair } from "./recovery.js";
import { SEGMENT_BYTES, Space } from "./space.js";

export interface LocalStoreOptions {
  /** The size to which segment files grow. */
  readonly segmentBytes?: number;
  /** How long to wait for a lock whose holder is alive. */
  readonly patienceMs?: number;
  /** For tests: sees every change to a file, and can make it fail. All work then stays on the calling thread. */
  readonly intercept?: MqoaNative.Intercept;
}

/** Opens the store in a folder, making it if need be. Any number of processes and threads may do so at once. */
export function openLocalStore(folder: string, options: LocalStoreOptions = {}): Store {
  return open(resolve(folder), options, false);
}

function open(path: string, options: LocalStoreOptions, frozen: boolean): LocalStore {
  return withLog(path, options, (log, space) => {
    if (frozen) log.engine.pin();
    join(log, space);
    if (frozen) log.engine.freeze();
    return new LocalStore(log, space, () => open(path, options, true));
  });
}

/** Gives `use` a log that has read nothing yet, and closes it if `use` fails. */
export function withLog<T>(path: string, options: LocalStoreOptions, use: (log: Log, space: Space) => T): T {
  const folder = new Folder(path, options.intercept);
  let log: Log | undefined;
  try {
    folder.prepare();
    log = new Log(folder, options.patienceMs ?? 60_000);
    folder.checkVersion(log.shared[Field.Version]);
    return use(log, new Space(log, options.segmentBytes ?? SEGMENT_BYTES));
  } catch (error) {
    log?.close();
    throw folder.failures.explain(error, true);
  }
}

/** Reads the log and becomes an owner. The first to come recovers the store, while the others wait at the gate. */
export function join(log: Log, space: Space): void {
  if (log.engine.first) {
    findTail(log);
    removeLeftovers(log);
    repair(log, () => {
      log.folder.syncAncestors();
      space.makeRoom(0);
    });
    // Short-lived owners must do their share of upkeep too.
    log.shared[Field.Debt] = space.step;
  }
  log.engine.join();
  log.catchUp();
}
