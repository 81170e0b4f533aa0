// FileSystemObject's File and Folder, and the operations that it shares with them.
import { cpSync, existsSync, renameSync, rmSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CBool, CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import { List } from "../runtime/list.js";
import { DEFAULT_MEMBER, HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import {
  childrenOf,
  errorCode,
  hasWildcard,
  isKind,
  type Kind,
  localPath,
  matching,
  notFound,
  withFileErrors,
  withSlashes,
} from "./paths.js";
import { createText, FOR_READING, openText } from "./text-files.js";
import type { TextStream } from "./text-stream.js";

const OWNER_MAY_WRITE = 0o200;

export function remove(paths: string[], force: Variant): void {
  for (const path of paths) {
    // A script that puts an empty variable before a backslash names the root, or what is in it.
    if (dirname(path) === "/" && isKind("folder", path)) throw vbError(70, path);
    if (!CBool(force) && (statSync(path).mode & OWNER_MAY_WRITE) === 0) throw vbError(70, path);
    withFileErrors(path, () => rmSync(path, { recursive: true }));
  }
}

type Transfer = [from: string, to: string];

/** A destination that ends in a separator is a folder to go into. */
function transfer(from: string, destination: Variant, into = withSlashes(destination).endsWith("/")): Transfer {
  const to = into ? join(localPath(destination), basename(from)) : localPath(destination);
  if (!isKind("folder", dirname(to))) throw notFound("folder", to);
  return [from, to];
}

/** With wildcards, the destination is always a folder to go into. */
export function transfers(kind: Kind, source: Variant, destination: Variant): Transfer[] {
  return matching(kind, source).map((from) => transfer(from, destination, hasWildcard(source) || undefined));
}

export function duplicate([from, to]: Transfer, overwrite: Variant): void {
  if (isKind("file", from) && isKind("folder", to)) throw vbError(70, to);
  const options = { recursive: true, force: CBool(overwrite), errorOnExist: true, preserveTimestamps: true };
  withFileErrors(to, () => cpSync(from, to, options));
}

/** Gives the new path. */
export function move([from, to]: Transfer): string {
  if (existsSync(to)) throw vbError(58, to);
  try {
    withFileErrors(to, () => renameSync(from, to));
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    duplicate([from, to], false);
    remove([from], true);
  }
  return to;
}

abstract class Entry extends HostObject {
  static override readonly [DEFAULT_MEMBER] = "Path";
  #path: string;

  constructor(
    private readonly kind: Kind,
    path: string,
  ) {
    super();
    if (!isKind(kind, path)) throw notFound(kind, path);
    this.#path = path;
  }

  get Path(): string {
    return this.#path;
  }
  get Name(): string {
    return basename(this.#path);
  }
  set Name(name: Variant) {
    this.#path = move([this.#path, join(dirname(this.#path), CStr(name))]);
  }
  get ParentFolder(): Folder | null {
    return dirname(this.#path) === this.#path ? null : new Folder(dirname(this.#path));
  }
  get DateCreated(): Date {
    return this.stats().birthtime;
  }
  get DateLastModified(): Date {
    return this.stats().mtime;
  }
  get DateLastAccessed(): Date {
    return this.stats().atime;
  }
  /** Read-only is 1, hidden 2, a folder 16 and a file 32. */
  get Attributes(): number {
    return (
      (this.stats().mode & OWNER_MAY_WRITE ? 0 : 1) +
      (this.Name.startsWith(".") ? 2 : 0) +
      (this.kind === "file" ? 32 : 16)
    );
  }

  Delete(force: Variant = false): void {
    remove([this.#path], force);
  }

  Copy(destination: Variant, overwrite: Variant = true): void {
    duplicate(transfer(this.#path, destination), overwrite);
  }

  Move(destination: Variant): void {
    this.#path = move(transfer(this.#path, destination));
  }

  protected stats(): Stats {
    return withFileErrors(this.#path, () => statSync(this.#path));
  }
}

export class File extends Entry {
  constructor(path: string) {
    super("file", path);
  }

  get Size(): number {
    return this.stats().size;
  }

  OpenAsTextStream(ioMode: Variant = FOR_READING, format: Variant = 0): TextStream {
    return openText(this.Path, ioMode, false, format);
  }
}

class EntryList<Item extends Entry> extends List<Item> {
  override Item(name: Variant): Item {
    const found = [...this].find((entry) => entry.Name.toLowerCase() === CStr(name).toLowerCase());
    if (!found) throw vbError(53, CStr(name));
    return found;
  }
}

class Files extends EntryList<File> {}
class Folders extends EntryList<Folder> {}

export class Folder extends Entry {
  constructor(path: string) {
    super("folder", path);
  }

  get IsRootFolder(): boolean {
    return this.ParentFolder === null;
  }
  get Files(): List<File> {
    return new Files(childrenOf("file", this.Path).map((path) => new File(path)));
  }
  get SubFolders(): List<Folder> {
    return new Folders(childrenOf("folder", this.Path).map((path) => new Folder(path)));
  }
  get Size(): number {
    return [...this.Files, ...this.SubFolders].reduce((total, entry) => total + entry.Size, 0);
  }

  CreateTextFile(name: Variant, overwrite: Variant = true, unicode: Variant = false): TextStream {
    return createText(localPath(join(this.Path, CStr(name))), overwrite, unicode);
  }
}
