// What the store, the keys and the logins all need of the file system.
import { dirname } from "node:path";
import { quote } from "../model/errors.js";

// Importing node:fs would load its streams and promises too, which every short script would pay for.
export const fs = process.getBuiltinModule("node:fs");

export function failedWith(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

export function syncPath(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A read-only mount has nothing to sync, and a folder that we may not list is not one that we made. */
export function syncFolderIfOurs(path: string): void {
  try {
    syncPath(path);
  } catch (error) {
    if (!failedWith(error, "EINVAL", "EROFS", "EACCES")) throw error;
  }
}

function refuseRootIn(folder: string): void {
  const uid = fs.statSync(folder, { throwIfNoEntry: false })?.uid;
  if (!uid || process.geteuid?.() !== 0) return;
  const reason =
    `${quote(folder)} belongs to user ${uid}, who could not read the files that root would make there. ` +
    `Run as that user, with sudo -u '#${uid}'`;
  throw Object.assign(new Error(reason), { code: "EPERM", errno: -1 });
}

/** Makes a folder for files that only their owner can read, if need be. Throws if root would lock another user out. */
export function makePrivateFolder(path: string): void {
  refuseRootIn(fs.existsSync(path) ? path : dirname(path));
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** The file appears whole and synced, or not at all. With "create", one that is there stays, so one of several wins. */
export function savePrivately(how: "create" | "replace", folder: string, name: string, text: string): void {
  const draft = `${folder}/.${crypto.randomUUID()}.tmp`;
  makePrivateFolder(folder);
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    (how === "create" ? fs.linkSync : fs.renameSync)(draft, `${folder}/${name}`);
  } catch (error) {
    if (!failedWith(error, "EEXIST")) throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
  syncNames(folder);
}

/** Makes durable the names in a folder, and its own. */
export function syncNames(folder: string): void {
  for (const path of [folder, `${folder}/..`]) syncFolderIfOurs(path);
}
