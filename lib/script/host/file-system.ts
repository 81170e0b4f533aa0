import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { posix, resolve } from "node:path";
import { CBool, CLng, CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { duplicate, File, Folder, move, remove, transfers } from "./files.js";
import { isKind, localPath, matching, withFileErrors, withSlashes } from "./paths.js";
import { stdErr, stdIn, stdOut } from "./standard-streams.js";
import { createText, openText } from "./text-files.js";
import type { TextStream } from "./text-stream.js";

const TEMPORARY_FOLDER = 2;

/** Scripting.FileSystemObject */
export class FileSystemObject extends HostObject {
  FileExists(path: Variant): boolean {
    return CStr(path) !== "" && isKind("file", localPath(path));
  }

  FolderExists(path: Variant): boolean {
    return CStr(path) !== "" && isKind("folder", localPath(path));
  }

  GetFile(path: Variant): File {
    return new File(localPath(path));
  }

  GetFolder(path: Variant): Folder {
    return new Folder(localPath(path));
  }

  CreateFolder(path: Variant): Folder {
    const folder = localPath(path);
    withFileErrors(folder, () => mkdirSync(folder));
    return new Folder(folder);
  }

  CreateTextFile(path: Variant, overwrite: Variant = true, unicode: Variant = false): TextStream {
    return createText(localPath(path), overwrite, unicode);
  }

  OpenTextFile(path: Variant, ioMode: Variant = 1, create: Variant = false, format: Variant = 0): TextStream {
    return openText(localPath(path), ioMode, CBool(create), format);
  }

  DeleteFile(path: Variant, force: Variant = false): void {
    remove(matching("file", path), force);
  }

  DeleteFolder(path: Variant, force: Variant = false): void {
    remove(matching("folder", path), force);
  }

  CopyFile(source: Variant, destination: Variant, overwrite: Variant = true): void {
    for (const transfer of transfers("file", source, destination)) duplicate(transfer, overwrite);
  }

  CopyFolder(source: Variant, destination: Variant, overwrite: Variant = true): void {
    for (const transfer of transfers("folder", source, destination)) duplicate(transfer, overwrite);
  }

  MoveFile(source: Variant, destination: Variant): void {
    transfers("file", source, destination).forEach(move);
  }

  MoveFolder(source: Variant, destination: Variant): void {
    transfers("folder", source, destination).forEach(move);
  }

  /** Keeps to backslashes if the folder has them. */
  BuildPath(folder: Variant, name: Variant): string {
    const [head, tail] = [CStr(folder), CStr(name)];
    if (head === "" || tail === "") return head + tail;
    return head.replace(/[\\/]$/, "") + (head.includes("\\") ? "\\" : "/") + tail.replace(/^[\\/]/, "");
  }

  GetAbsolutePathName(path: Variant): string {
    return resolve(withSlashes(path));
  }

  GetParentFolderName(path: Variant): string {
    const parent = posix.parse(withSlashes(path)).dir;
    return this.GetFileName(path) === "" ? "" : CStr(path).slice(0, parent.length + (parent.endsWith(":") ? 1 : 0));
  }

  GetFileName(path: Variant): string {
    return posix.basename(withSlashes(path).replace(/^[a-z]:/i, ""));
  }

  GetBaseName(path: Variant): string {
    return this.GetFileName(path).replace(/\.[^.]*$/, "");
  }

  GetExtensionName(path: Variant): string {
    return this.GetFileName(path).slice(this.GetBaseName(path).length + 1);
  }

  GetDriveName(path: Variant): string {
    return /^([a-z]:|\\\\[^\\]+\\[^\\]+)/i.exec(CStr(path))?.[0] ?? "";
  }

  GetTempName(): string {
    return `rad${crypto.randomUUID().slice(0, 5).toUpperCase()}.tmp`;
  }

  GetSpecialFolder(which: Variant): Folder {
    if (CLng(which) !== TEMPORARY_FOLDER) throw vbError(76, "the Windows and System folders");
    return new Folder(tmpdir());
  }

  GetStandardStream(which: Variant): TextStream {
    const stream = [stdIn, stdOut, stdErr][CLng(which)];
    if (!stream) throw vbError(5);
    return stream;
  }
}
