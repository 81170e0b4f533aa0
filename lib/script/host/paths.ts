// Windows scripts' paths on this file system.
import { existsSync, readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import type { Variant } from "../runtime/values.js";

export const errorCode = (error: unknown): unknown => Object(error).code;

function statOf(path: string): Stats | undefined {
  return existsSync(path) ? statSync(path) : undefined;
}

interface Listing {
  folder: string;
  /** By their lower case. */
  names: Map<string, Set<string>>;
  expiry: number;
}

const LARGE_FOLDER = 300;
/** How many times as long as it took to read, a large folder's listing is trusted. */
const REUSE_FACTOR = 20;
let largeListing: Listing | undefined;

function spellingsOf(name: string, { names }: Listing): Set<string> {
  const spellings = names.get(name.toLowerCase()) ?? new Set();
  names.set(name.toLowerCase(), spellings);
  return spellings;
}

/** Each new file's name is looked for first, so filling a folder would otherwise take quadratic time. */
function listingOf(folder: string): Listing {
  const start = performance.now();
  if (largeListing?.folder === folder && start < largeListing.expiry) return largeListing;
  const listing: Listing = { folder, names: new Map(), expiry: 0 };
  for (const name of namesIn(folder)) spellingsOf(name, listing).add(name);
  listing.expiry = start + (performance.now() - start) * REUSE_FACTOR;
  if (listing.names.size >= LARGE_FOLDER) largeListing = listing;
  return listing;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** A name in the wrong letter case finds its file if only one fits. */
export function inAnyCase(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const [folder, name] = [inAnyCase(dirname(path)), basename(path)];
  // The caller may be about to create it.
  const candidates = [...spellingsOf(name, listingOf(folder)).add(name)].map((spelling) => join(folder, spelling));
  const [only, another] = candidates.filter((candidate) => existsSync(candidate));
  return only !== undefined && another === undefined ? only : join(folder, name);
}

export const withSlashes = (path: Variant): string => CStr(path).replaceAll("\\", "/");

export function localPath(path: Variant): string {
  // An empty path would be the current folder, which DeleteFolder must never get by accident.
  if (CStr(path) === "") throw vbError(5);
  return inAnyCase(resolve(withSlashes(path)));
}

export type Kind = "file" | "folder";

export function isKind(kind: Kind, path: string): boolean {
  return statOf(path)?.isDirectory() === (kind === "folder");
}

export function notFound(kind: Kind, path: string): Error {
  return vbError(kind === "file" && existsSync(dirname(path)) ? 53 : 76, path);
}

export function childrenOf(kind: Kind, folder: string): string[] {
  return withFileErrors(folder, () => readdirSync(folder))
    .sort(new Intl.Collator("en").compare)
    .map((name) => join(folder, name))
    .filter((path) => isKind(kind, path));
}

export const hasWildcard = (path: Variant): boolean => /[*?]/.test(basename(withSlashes(path)));

/** The files or folders that a path names; its last part may have wildcards. There is at least one. */
export function matching(kind: Kind, pattern: Variant): string[] {
  const path = localPath(pattern);
  let found = isKind(kind, path) ? [path] : [];
  if (hasWildcard(pattern) && existsSync(dirname(path))) {
    const literal = basename(path)
      .replace(/^\*\.\*$/, "*")
      .replace(/[^\w*?]/g, "\\$&");
    const expression = new RegExp(`^${literal.replace(/\*+/g, ".*").replaceAll("?", ".")}$`, "is");
    found = childrenOf(kind, dirname(path)).filter((child) => expression.test(basename(child)));
  }
  if (found.length === 0) throw notFound(kind, path);
  return found;
}

const VB_ERRORS = new Map<unknown, number>(
  Object.entries({
    EEXIST: 58,
    ERR_FS_CP_EEXIST: 58,
    EACCES: 70,
    EPERM: 70,
    EROFS: 70,
    EISDIR: 70,
    ENOSPC: 61,
    EMFILE: 67,
    ENOTDIR: 76,
    ENAMETOOLONG: 52,
  }),
);

export function withFileErrors<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (errorCode(error) === "ENOENT") throw notFound("file", path);
    const number = VB_ERRORS.get(errorCode(error));
    throw number ? vbError(number, path) : error;
  }
}
