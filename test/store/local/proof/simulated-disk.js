import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const SECTOR = 512;

/**
 * Watches a folder through the store's `intercept` option, and knows what a power cut could leave of it. It looks at
 * the files themselves, so it sees writes through a mapping too. Since a file was last synced, each of its sectors,
 * and its size, can be as at any moment. Since the folder was last synced, each name can be there or not.
 */
export class SimulatedDisk {
  #files = new Map();

  /** What is in the folder now is durable. */
  constructor(folder) {
    this.folder = folder;
    this.#look();
    this.#folderSynced();
    for (const file of this.#files.values()) file.versions = file.versions.slice(-1);
  }

  /** Call before each change, and then `succeeds` or `fails`. */
  before() {
    this.#look();
  }

  succeeds(call, path) {
    const file = this.#files.get(basename(path));
    if (call === "syncFolder") this.#folderSynced();
    if (!file) return;
    if (call === "truncate" && !file.present) file.versions.push(Buffer.alloc(0));
    if (call === "write") file.failed = undefined;
    if (call !== "sync") return;
    // As on Linux, pages whose write failed count as clean: a later sync passes over them unless they are rewritten.
    file.lost ??= file.failed;
    file.versions = file.versions.slice(-1);
  }

  fails(call, path) {
    const file = this.#files.get(basename(path));
    if (call === "sync" && file) file.failed ??= { onDisk: file.versions[0], inMemory: file.versions.at(-1) };
  }

  /** Writes into `target` one of the states that a power cut could leave now. */
  cut(random, target) {
    this.#look();
    const keepsNewest = random.pick([0, 0.5, 0.9, 0.99, 1]);
    const choose = (states) => (random.chance(keepsNewest) ? states.at(-1) : random.pick([states[0], ...states]));
    for (const [name, { versions, presence, lost }] of this.#files) {
      if (!choose(presence) || (name === "control" && random.chance(0.5))) continue;
      const bytes = Buffer.alloc(choose(versions).length);
      for (let at = 0; at < bytes.length; at += SECTOR) {
        const sector = (version) => version.subarray(at, at + SECTOR);
        const chosen = sector(choose(versions));
        (lost && chosen.equals(sector(lost.inMemory)) ? sector(lost.onDisk) : chosen).copy(bytes, at);
      }
      writeFileSync(join(target, name), bytes);
    }
  }

  #look() {
    const names = new Set(readdirSync(this.folder));
    for (const name of names) {
      if (!this.#files.has(name)) this.#files.set(name, { versions: [Buffer.alloc(0)], presence: [false] });
      const { versions } = this.#files.get(name);
      const bytes = readFileSync(join(this.folder, name)).subarray(0, name === "control" ? SECTOR : undefined);
      if (!bytes.equals(versions.at(-1))) versions.push(bytes);
      // The control file is never synced, and changes with every call. Only its first sector outlives its users.
      if (name === "control" && versions.length > 16) versions.splice(1, 8);
    }
    for (const [name, file] of this.#files) {
      file.present = names.has(name);
      if (file.present !== file.presence.at(-1)) file.presence.push(file.present);
    }
  }

  #folderSynced() {
    for (const [name, file] of this.#files) {
      if (file.present) file.presence = [true];
      else this.#files.delete(name);
    }
  }
}
