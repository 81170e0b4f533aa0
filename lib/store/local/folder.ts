import { fs, makePrivateFolder, syncFolderIfOurs, syncPath } from "../../platform/files.js";
import { Failures, ignoring } from "./failures.js";
import { FORMAT_VERSION } from "./format.js";

export interface Segment {
  readonly path: string;
  /** The position of its first byte in the log. */
  readonly base: number;
  /** A random number that goes into the checksum of each of its frames. */
  readonly epoch: number;
}

/** By the kernel's magic number: those whose locks or mappings do not reach every process that can see the files. */
const UNFIT_FILE_SYSTEMS = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xfe534d42, "SMB"],
  [0xff534d42, "CIFS"],
  [0x01021997, "9p"],
  [0x53464846, "DrvFs"],
  [0x65735546, "FUSE"],
  [0x00c36400, "CephFS"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x73757245, "Coda"],
  [0x0bd00bd0, "Lustre"],
  [0x01161970, "GFS2"],
  [0x7461636f, "OCFS2"],
  [0x47504653, "GPFS"],
  [0x786f4256, "VirtualBox shared folder"],
]);

/** A store's files. Every change that TypeScript makes to them goes through here. */
export class Folder {
  readonly checkpoint: string;
  readonly reserve: string;
  readonly failures: Failures;

  constructor(
    readonly path: string,
    readonly intercept: MqoaNative.Intercept | undefined,
  ) {
    this.checkpoint = `${path}/checkpoint`;
    this.reserve = `${path}/reserve`;
    this.failures = new Failures(path, () => this.freeBytes());
  }

  /** Makes the folder if need be, and refuses one that cannot hold a store of this version. */
  prepare(): void {
    makePrivateFolder(this.path);
    const unfit = UNFIT_FILE_SYSTEMS.get(Number(BigInt.asUintN(32, fs.statfsSync(this.path, { bigint: true }).type)));
    if (unfit) {
      throw this.failures.unavailable(
        `it is on a ${unfit} file system, where its locks cannot be trusted. Set MQOA_HOME to a folder on a local ` +
          "disk, or MQOA_STORE to a PostgreSQL URL",
      );
    }
    this.segments();
  }

  checkVersion(version: number): void {
    if (version === FORMAT_VERSION) return;
    throw this.failures.unavailable(
      `it has format version ${version}, and this mqoa knows only ${FORMAT_VERSION}. Upgrade mqoa`,
    );
  }

  /** Oldest first. */
  segments(): Segment[] {
    const found = [];
    for (const name of this.names().sort()) {
      const version = /\.v(\d+)\.log$/.exec(name)?.[1];
      if (version) this.checkVersion(Number(version));
      const [, base, epoch] = /^([0-9a-f]{16})-([0-9a-f]{12})\.v\d+\.log$/.exec(name) ?? [];
      if (base && epoch) found.push(this.segment(Number.parseInt(base, 16), Number.parseInt(epoch, 16)));
    }
    return found;
  }

  segment(base: number, epoch: number): Segment {
    const name = `${base.toString(16).padStart(16, "0")}-${epoch.toString(16).padStart(12, "0")}`;
    return { path: `${this.path}/${name}.v${FORMAT_VERSION}.log`, base, epoch };
  }

  names(): string[] {
    return fs.readdirSync(this.path);
  }

  /** 0 if there is no such file. */
  size(path: string): number {
    return fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  freeBytes(): number {
    const { bavail, bsize } = fs.statfsSync(this.path);
    return bavail * bsize;
  }

  read(path: string, offset: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    return this.#using(path, "r", (fd) => bytes.subarray(0, fs.readSync(fd, bytes, 0, length, offset)));
  }

  /** Makes the file if need be. */
  write(path: string, offset: number, bytes: Uint8Array): void {
    this.#using(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => {
      for (let done = 0; done < bytes.length; ) {
        done += this.#change("write", path, () => fs.writeSync(fd, bytes, done, bytes.length - done, offset + done));
      }
    });
  }

  /** Leaves a synced copy or, if it fails, none. */
  copy(from: string, to: string): void {
    this.#change("write", to, () => fs.copyFileSync(from, to));
    this.syncFile(to);
    this.sync();
  }

  resize(path: string, size: number): void {
    this.#change("truncate", path, () => fs.truncateSync(path, size));
  }

  remove(path: string): void {
    this.#change("remove", path, () => ignoring(["ENOENT"], () => fs.unlinkSync(path)));
  }

  syncFile(path: string): void {
    this.#change("sync", path, () => syncPath(path));
  }

  sync(): void {
    this.#change("syncFolder", this.path, () => syncPath(this.path));
  }

  /** Makes a new store's own name durable, with those of the folders that may have been made for it. */
  syncAncestors(): void {
    const parts = fs.realpathSync(this.path).split("/");
    while (parts.pop()) syncFolderIfOurs(`${parts.join("/")}/`);
  }

  #using<T>(path: string, flags: string | number, use: (fd: number) => T): T {
    const fd = fs.openSync(path, flags, 0o600);
    try {
      return use(fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  #change<T>(syscall: string, path: string, change: () => T): T {
    const errno = this.intercept?.(syscall, path);
    if (errno) throw Object.assign(new Error(`${syscall} failed`), { errno: -errno, syscall, path });
    return change();
  }
}
