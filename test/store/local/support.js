import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";

/** `npm run proof` sets this, to run the long form of each test. */
export const LONG = process.env.MQOA_PROOF === "long";
/** MQOA_SEED replays a failure. The long form takes a new seed each time. */
export const SEED = Number(process.env.MQOA_SEED ?? (LONG ? Date.now() % 1e9 : 1));

const roots = new Map();

function folderUnder(parent) {
  if (!roots.has(parent)) {
    roots.set(parent, mkdtempSync(join(parent, "mqoa-store-")));
    process.on("exit", () => rmSync(roots.get(parent), { recursive: true, force: true }));
  }
  return mkdtempSync(join(roots.get(parent), "store-"));
}

/** A new, empty folder that is removed at exit. */
export const freshFolder = () => folderUnder(tmpdir());

/** The same in memory where there is such a place, for tests that make thousands and need no real sync. */
export const memoryFolder = () => folderUnder(existsSync("/dev/shm") ? "/dev/shm" : tmpdir());

export function logFiles(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".log"));
  return names.sort().map((name) => join(folder, name));
}

export function bytesOnDisk(folder) {
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0);
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Gives the MSMQError that `work` must throw. */
export function failure(code, work) {
  let thrown;
  try {
    work();
  } catch (error) {
    thrown = error;
  }
  expect(thrown?.code, thrown?.stack ?? "nothing was thrown").to.equal(code);
  return thrown;
}

/** Mulberry32. */
export function seeded(seed) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { next, below, chance: (odds) => next() < odds, pick: (items) => items[below(items.length)] };
}

/** Runs `work`, and names the seed in its failure. */
export async function replayable(seed, work) {
  try {
    return await work(seed);
  } catch (error) {
    error.message = `${error.message}\nReplay with MQOA_SEED=${seed}`;
    throw error;
  }
}

/** Bytes that say whose they are from end to end. */
export const bodyOf = (id, length) => Buffer.alloc(Math.max(length, `${id};`.length), `${id};`);

/** Throws if the bytes are not as `bodyOf` made them. */
export function idOf(bytes) {
  const id = bytes.toString("latin1", 0, bytes.indexOf(";"));
  if (!id || !bytes.equals(bodyOf(id, bytes.length)))
    throw new Error(`A damaged body was delivered: ${id.slice(0, 40)}`);
  return id;
}
