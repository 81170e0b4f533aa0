// Windows scripts' paths on this file system.
import { existsSync, readdirSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import type { Variant } from "../runtime/values.js";

export const errorCode = (error: unknown): unknown => Object(error).code;

export function statOf(path: string): Stats | undefined {
  return existsSync(path) ? statSync(path) : undefined;
}

function inAnyCase(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const [folder, name] = [inAnyCase(dirname(path)), basename(path)];
  const [only, another] = namesIn(folder).filter((entry) => entry.toLowerCase() === name.toLowerCase());
  return join(folder, only !== undefined && another === undefined ? only : name);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export const withSlashes = (path: Variant): string => CStr(path).replaceAll("\\", "/");

/** Backslashes separate, and a name in the wrong letter case finds its file if only one fits. */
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
    .sort((a, b) => a.localeCompare(b, "en"))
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
