import { createPrivateKey, type KeyObject } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { MSMQError, messageOf } from "../model/errors.js";
import { failedWith, savePrivately, syncNames } from "../platform/files.js";

const FORMAT = 1;
const HEADING = /^mqoa key file, format (\d+)\s/;
const SUFFIX = ".pem";

export interface KeyFile {
  readonly privateKey: KeyObject;
  /** DER. */
  readonly certificate: Buffer | null;
}

function encode({ privateKey, certificate }: KeyFile): string {
  const key = privateKey.export({ type: "pkcs8", format: "pem" });
  const lines = certificate?.toString("base64").replace(/.{1,64}/g, "$&\n");
  const pem = lines === undefined ? "" : `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
  return `mqoa key file, format ${FORMAT}\n${key}${pem}`;
}

function decode(text: string): KeyFile {
  const format = HEADING.exec(text)?.[1];
  if (format === undefined) throw new Error("it is not a key file of mqoa's");
  if (Number(format) !== FORMAT)
    throw new Error(`it has format ${format}, and this mqoa reads ${FORMAT}; upgrade mqoa`);
  const base64 = /-----BEGIN CERTIFICATE-----([^-]*)-----END/.exec(text)?.[1];
  return { privateKey: createPrivateKey(text), certificate: base64 ? Buffer.from(base64, "base64") : null };
}

/** Private keys as PEM files that only their owner can read. A file appears whole and synced, or not at all. */
export class KeyFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  /** The names that start with `prefix`, sorted. */
  names(prefix: string): string[] {
    try {
      const files = readdirSync(this.path).filter((file) => file.startsWith(prefix) && file.endsWith(SUFFIX));
      return files.map((file) => file.slice(0, -SUFFIX.length)).sort();
    } catch (error) {
      if (failedWith(error, "ENOENT")) return [];
      const reason = `The keys folder ${this.path} cannot be read: ${messageOf(error)}`;
      throw new MSMQError("MQ_ERROR_CANNOT_OPEN_CERT_STORE", reason, { cause: error });
    }
  }

  read(name: string): KeyFile | null {
    const path = join(this.path, name + SUFFIX);
    try {
      const file = decode(readFileSync(path, "latin1"));
      // The process that made the file may not have synced its name yet, and nothing may rest on a key that can vanish.
      syncNames(this.path);
      return file;
    } catch (error) {
      if (failedWith(error, "ENOENT")) return null;
      const reason = `The key file ${path} cannot be read: ${messageOf(error)}`;
      // Not the code for a damaged message, or one that arrived now would be refused for good.
      throw new MSMQError("MQ_ERROR_CANNOT_OPEN_CERT_STORE", reason, { cause: error });
    }
  }

  /** Does nothing if the file is there, so that of several racing processes one wins. */
  create(name: string, file: KeyFile): void {
    this.write("create", name, file);
  }

  replace(name: string, file: KeyFile): void {
    this.write("replace", name, file);
  }

  /** For a file that is not there just after `create`, such as a link that leads nowhere. */
  vanished(name: string): MSMQError {
    const reason = `The key file ${join(this.path, name + SUFFIX)} can be neither read nor made.`;
    return new MSMQError("MQ_ERROR_CANNOT_CREATE_CERT_STORE", reason);
  }

  private write(how: "create" | "replace", name: string, file: KeyFile): void {
    try {
      savePrivately(how, this.path, name + SUFFIX, encode(file));
    } catch (error) {
      const reason = `A key cannot be saved in ${this.path} (the setting MQOA_KEYS): ${messageOf(error)}`;
      throw new MSMQError("MQ_ERROR_CANNOT_CREATE_CERT_STORE", reason, { cause: error });
    }
  }
}
