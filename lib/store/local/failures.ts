import { MSMQError, messageOf, quote, UnknownOutcome } from "../../model/errors.js";

/** A mapping does not say why it failed. With less than this free, it was for want of room. */
const NEARLY_FULL_BYTES = 4 * 1024 * 1024;

/** Words a store's failures for its user. */
export class Failures {
  constructor(
    private readonly path: string,
    private readonly freeBytes: () => number,
  ) {}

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
