import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "../../model/errors.js";
import { systemReason } from "../exit.js";

type Fill<T> = (append: (bytes: Buffer) => void) => Promise<T>;

async function replace<T>(file: string, fill: Fill<T>): Promise<T> {
  const partial = join(dirname(file), `mqoa-${randomUUID()}.partial`);
  const descriptor = openSync(partial, "wx", 0o600);
  try {
    const result = await fill((bytes) => writeFileSync(descriptor, bytes));
    fsyncSync(descriptor);
    renameSync(partial, file);
    const folder = openSync(dirname(file), "r");
    fsyncSync(folder);
    closeSync(folder);
    return result;
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}

/** The file appears under its name only once it is whole and on disk, so a failure leaves the last one as it was. */
export async function writeWhole<T>(given: string, fill: Fill<T>): Promise<T> {
  // A link stays a link.
  const file = existsSync(given) ? realpathSync(given) : given;
  try {
    return await replace(file, fill);
  } catch (error) {
    const reason = systemReason(error);
    throw reason ? new Error(`It cannot be written in the folder ${quote(dirname(file))}: ${reason}.`) : error;
  }
}
