import { MSMQError, messageOf, quote, UnknownOutcome } from "../../model/errors.js";
import { fs, makePrivateFolder, syncFolderIfOurs, syncPath } from "../../platform/files.js";
import { FORMAT_VERSION } from "./format.js";

export interface Segment {
  readonly path: string;
  /** The position of its first byte in the log. */
  readonly base: number;
  /** A random number that goes into the checksum of each of its frames. */
  readonly epoch: number;
}

/** A mapping does not say why it failed. With less than this free, it was for want of room. */
const NEARLY_FULL_BYTES = 4 * 1024 * 1024;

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

  constructor(
    readonly path: string,
    readonly intercept: MqoaNative.Intercept | undefined,
  ) {
    this.checkpoint = `${path}/checkpoint`;
    this.reserve = `${path}/reserve`;
  }

  /** Makes the folder if need be, and refuses one that cannot hold a store of this version. */
  prepare(): void {
    makePrivateFolder(this.path);
    const unfit = UNFIT_FILE_SYSTEMS.get(Number(BigInt.asUintN(32, fs.statfsSync(this.path, { bigint: true }).type)));
    if (unfit) {
      throw this.unavailable(
        `it is on a ${unfit} file system, where its locks cannot be trusted. Set MQOA_HOME to a folder on a local ` +
          "disk, or MQOA_STORE to a PostgreSQL URL",
      );
    }
    this.segments();
  }

  checkVersion(version: number): void {
    if (version === FORMAT_VERSION) return;
    throw this.unavailable(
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

  unavailable(reason: string, cause?: unknown): MSMQError {
    return this.#error("MQ_ERROR_SERVICE_NOT_AVAILABLE", `cannot be used: ${reason}.`, cause);
  }

  damaged(file: string, problem: string): MSMQError {
    const cure = 'Stop the programs that use it, then run "mqoa check --salvage" to keep all that is whole.';
    return this.#error("MQ_ERROR_MESSAGE_STORAGE_FAILED", `is damaged: ${quote(file)} ${problem}. ${cure}`, undefined);
  }

  unsynced(cause: unknown): MSMQError {
    return new UnknownOutcome(
      "MQ_ERROR_MESSAGE_STORAGE_FAILED",
      `The store in ${quote(this.path)} could not be synced to disk, so the outcome of this call is unknown ` +
        `(${describe(cause)}). Nothing more is written until a sync succeeds.`,
      { cause },
    );
  }

  /** What a failed system call means to the user. Other errors pass through. */
  explain(error: unknown, opening: boolean): unknown {
    if (!isSystemError(error)) return error;
    const code = codeOf(error);
    if (error.syscall?.startsWith("sync")) return this.unsynced(error);
    if (isFull(error) || (code === "EFAULT" && this.freeBytes() < NEARLY_FULL_BYTES)) {
      const cure = "Messages can still be received. Receive some, or free some space.";
      return this.#error("MQ_ERROR_INSUFFICIENT_RESOURCES", `has no more room: the disk is full. ${cure}`, error);
    }
    if (["ENOMEM", "EMFILE", "ENFILE", "EAGAIN"].includes(code ?? "")) {
      return this.#error("MQ_ERROR_INSUFFICIENT_RESOURCES", `has met a system limit (${describe(error)}).`, error);
    }
    if (code === "EBADF") return this.unavailable("it has been closed", error);
    if (code === "ESTALE") return this.unavailable("it was deleted or moved while in use. Restart this program", error);
    if (code === "ETIMEDOUT") return this.unavailable("a process that is stopped or stuck holds its lock", error);
    if (code === "EBUSY") return this.unavailable("its control file was deleted while in use. Stop its users", error);
    if (opening && code !== "EIO") return this.unavailable(describe(error), error);
    return this.#error("MQ_ERROR_MESSAGE_STORAGE_FAILED", `could not be written (${describe(error)}).`, error);
  }

  #error(code: MSMQError["code"], text: string, cause: unknown): MSMQError {
    return new MSMQError(code, `The store in ${quote(this.path)} ${text}`, { cause });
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

type SystemError = NodeJS.ErrnoException & { errno: number };

function isSystemError(error: unknown): error is SystemError {
  return typeof error === "object" && error !== null && "errno" in error && typeof error.errno === "number";
}

/** The name of a failed system call's error, such as "ENOENT". */
export function codeOf(error: unknown): string | undefined {
  if (!isSystemError(error)) return undefined;
  const { constants } = process.getBuiltinModule("node:os");
  return Object.entries(constants.errno).find(([, errno]) => errno === -error.errno)?.[0];
}

export function isFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "");
}

function describe(error: unknown): string {
  if (!isSystemError(error) || error.code) return messageOf(error);
  const reason = codeOf(error) === "EFAULT" ? "the file was cut short, or the disk is failing" : error.message;
  return `${error.syscall} of ${quote(error.path ?? "")}: ${reason}`;
}

/** Runs `work`, and says whether it went without one of these system errors. */
export function ignoring(codes: readonly string[], work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (codes.includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}
