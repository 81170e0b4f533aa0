// Finding damage, and carrying on without what it took. Neither happens unasked: a lost removal brings a message back.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { hasCode } from "../../model/errors.js";
import { BAND_SPAN, BEFORE_FIRST, type Key, type QueueId } from "../store.js";
import { ignoring } from "./failures.js";
import { Folder, type Segment } from "./folder.js";
import { Among, Field, HEADER_BYTES, Kind, Result, SEEK_AFTER, Status } from "./format.js";
import type { Log } from "./log.js";
import { join, type LocalStoreOptions, withLog } from "./open.js";
import { exclusively, survey } from "./recovery.js";
import type { Space } from "./space.js";
import { Stage } from "./stage.js";
import { Writer } from "./writer.js";

/** How far salvage moves each counter on: beyond the reservations that a lost stretch of log can have held. */
const COUNTER_GAP = 2 ** 24;
const LONGEST_FILLER = 2 ** 30;

export interface Damage {
  readonly file: string;
  readonly offset: number;
  /** What is wrong there, in a few words. */
  readonly problem: string;
  /** Set when exactly one entry is affected. */
  readonly entry?: { readonly queue: QueueId; readonly key: Key };
}

export interface StoreReport {
  /** How many entries are whole. Null if the store is too damaged to tell without salvaging it. */
  readonly entries: number | null;
  readonly damage: readonly Damage[];
}

/** Reads the whole log and every entry. Others may be using the store. */
export function checkStore(folder: string, options: LocalStoreOptions = {}): StoreReport {
  return withExisting(folder, options, (log, space) => {
    const { engine } = log;
    engine.pin();
    let isRefused = false;
    try {
      join(log, space);
      engine.freeze();
    } catch (error) {
      if (!hasCode(error, "MQ_ERROR_MESSAGE_STORAGE_FAILED")) throw error;
      isRefused = true;
    }
    if (!isRefused) {
      // Entries first: the search for gaps reads past the tail, and spoils the mapping if a writer cuts the file there.
      const { whole, bad } = readEntries(log);
      const gaps = findGaps(log, engine.logStart(), log.applied);
      return { entries: whole, damage: [...gaps.map(describeGap), ...bad] };
    }
    if (log.segments.length === 0) log.begin(log.folder.segments());
    const damage = findGaps(log).map(describeGap);
    return { entries: null, damage: damage.length > 0 ? damage : [missingStart(log)] };
  });
}

/**
 * Makes a damaged store usable again, keeping all that is whole, and reports what it gave up. Each damaged file is
 * first copied, if there is room, to a name that ends in ".damaged". Nobody else may have the store open.
 */
export function salvageStore(folder: string, options: LocalStoreOptions = {}): StoreReport {
  return withExisting(folder, options, (log, space) => {
    if (!log.engine.first)
      throw log.folder.failures.unavailable("it is in use. Stop the programs that use it, and try again");
    log.salvaging = true;
    log.begin(log.folder.segments());
    const damage: Damage[] = [];
    if (log.segments.length === 0 && log.shared[Field.Synced] > 0) {
      damage.push(missingStart(log));
      log.shared[Field.Synced] = 0;
    }
    const gaps = findGaps(log);
    damage.push(...gaps.map(describeGap));
    keepCopies(log.folder, damage);
    // Reading resumes where the checkpoint ends, so a frame must begin there.
    for (const gap of gaps.flatMap((each) => splitAt(log.applied, each))) fill(log, gap);

    join(log, space);
    const writer = new Writer(log, space);
    const firstBase = log.segments[0]?.base ?? 0;
    if (firstBase > log.engine.logStart()) damage.push(missingStart(log));
    const { whole, bad, highestSequence } = readEntries(log);
    keepCopies(log.folder, bad);
    if (damage.length > 0) writer.counters.skip(highestSequence, COUNTER_GAP);
    exclusively(log, () => {
      const stage = new Stage();
      for (const { queue, key } of bad.flatMap(({ entry }) => entry ?? []))
        stage.addEntryChange(Kind.Discard, queue, key);
      writer.append(stage, true);
      // A checkpoint may know what the damaged log no longer says, and it is only the log that lasts.
      if (damage.length > 0) space.rewrite();
      writer.sync();
    });
    return { entries: whole, damage: [...damage, ...bad] };
  });
}

function withExisting<T>(path: string, options: LocalStoreOptions, use: (log: Log, space: Space) => T): T {
  if (!existsSync(path)) throw new Folder(resolve(path), undefined).failures.unavailable("there is no such folder");
  return withLog(resolve(path), options, (log, space) => {
    const result = use(log, space);
    log.close();
    return result;
  });
}

/** A stretch of one segment, from frame boundary to frame boundary, that was synced and cannot be read. */
interface Gap {
  readonly segment: Segment;
  readonly from: number;
  readonly to: number;
}

function findGaps(log: Log, logStart = 0, tail = Infinity): Gap[] {
  const { segments } = log;
  const { gaps, synced } = survey(log, Math.max(logStart, segments[0]?.base ?? 0));
  const end = Math.min(tail, Math.max(synced, log.applied));
  return gaps.flatMap(([from, to]) =>
    segments.flatMap((segment, index) => {
      const limit = Math.min(to, end, segments[index + 1]?.base ?? Infinity);
      const start = Math.max(from, segment.base);
      return start < limit ? [{ segment, from: start, to: limit }] : [];
    }),
  );
}

function splitAt(position: number, gap: Gap): Gap[] {
  if (position <= gap.from || position >= gap.to) return [gap];
  return [
    { ...gap, to: position },
    { ...gap, from: position },
  ];
}

function describeGap({ segment, from, to }: Gap): Damage {
  return { file: segment.path, offset: from - segment.base, problem: `${to - from} bytes are damaged or missing` };
}

function missingStart({ segments, folder }: Log): Damage {
  return { file: segments[0]?.path ?? folder.path, offset: 0, problem: "the log's first files are missing" };
}

/** Covers a gap with frames that say nothing, so that the log reads on. */
function fill({ engine, folder }: Log, { segment: { path, base, epoch }, from, to }: Gap): void {
  if (folder.size(path) < to - base) folder.resize(path, to - base);
  for (let position = from; position < to; ) {
    const size = to - position > LONGEST_FILLER + HEADER_BYTES ? LONGEST_FILLER : to - position;
    folder.write(path, position - base, engine.filler(position, epoch, size));
    position += size;
  }
  folder.syncFile(path);
}

function keepCopies(folder: Folder, damage: readonly Damage[]): void {
  const logFiles = new Set(folder.segments().map(({ path }) => path));
  for (const file of new Set(damage.map((each) => each.file))) {
    const copy = `${file}.damaged`;
    if (!logFiles.has(file) || existsSync(copy)) continue;
    ignoring(["ENOSPC", "EDQUOT"], () => folder.copy(file, copy));
  }
}

function readEntries(log: Log): { whole: number; bad: Damage[]; highestSequence: number } {
  const { engine, results } = log;
  let target = Buffer.alloc(0);
  const found = { whole: 0, bad: [] as Damage[], highestSequence: 0 };
  for (const queue of engine.queues()) {
    for (let key = BEFORE_FIRST; ; ) {
      const status = engine.peek(queue, SEEK_AFTER, key, Among.All, target, 0);
      if (status === Status.SmallBuffer) {
        target = Buffer.allocUnsafeSlow(2 * results[Result.Length]);
        continue;
      }
      if (status !== Status.Done && status !== Status.BadEntry) break;
      key = results[Result.Key];
      found.highestSequence = Math.max(found.highestSequence, key % BAND_SPAN);
      if (status === Status.Done) found.whole++;
      else
        found.bad.push({ ...placeOf(log, results[Result.Detail]), problem: "a damaged entry", entry: { queue, key } });
    }
  }
  return found;
}

function placeOf({ segments, folder }: Log, position: number): { file: string; offset: number } {
  const segment = segments.findLast(({ base }) => base <= position);
  return segment ? { file: segment.path, offset: position - segment.base } : { file: folder.path, offset: 0 };
}
