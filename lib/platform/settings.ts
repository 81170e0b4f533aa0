import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { MSMQError, messageOf, quote } from "../model/errors.js";
import { computerNameFault } from "../model/path-name.js";

export interface Settings {
  readonly home: string;
  /** null keeps the stored name. */
  readonly computerName: string | null;
  /** "local", "none" or a PostgreSQL URL. */
  readonly directory: string;
  /** "local" or a PostgreSQL URL. */
  readonly store: string;
  readonly keysFolder: string;
  /** The limit on all messages of this computer together. */
  readonly quotaBytes: number;
  /** Any setting by its name, from the environment or else the settings file. */
  get(name: string): string | undefined;
}

// Importing node:fs would load its streams and promises too.
const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");

const SETTINGS_FILE = "settings.env";

export function isPostgresUrl(text: string): boolean {
  return /^postgres(ql)?:\/\//i.test(text);
}

function badSetting(name: string, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_SERVICE_NOT_AVAILABLE", `The setting ${name} cannot be used: ${cause}.`);
}

function readSettingsFile(path: string): Map<string, string> {
  if (!existsSync(path)) return new Map();
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw badSetting(`file ${path}`, `it must be readable, and saved as UTF-8 (${messageOf(error)})`);
  }
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim());
  const settings = new Map<string, string>();
  for (const [index, line] of lines.entries()) {
    if (line === "" || line.startsWith("#")) continue;
    // A line that is passed over could leave a program on the wrong store.
    const [name = "", value = ""] = Object.entries(parseEnv(line))[0] ?? [];
    if (!/^MQOA_\w+$/i.test(name))
      throw badSetting(`file ${path}`, `line ${index + 1} is not MQOA_NAME=value in UTF-8`);
    settings.set(name.toUpperCase(), String(value));
  }
  return settings;
}

export function loadSettings(environment: NodeJS.ProcessEnv = process.env): Settings {
  const dataFolder = environment.XDG_DATA_HOME || join(homedir(), ".local", "share");
  const home = resolve(environment.MQOA_HOME || join(dataFolder, "mqoa"));
  const file = readSettingsFile(join(home, SETTINGS_FILE));
  const get = (name: string): string | undefined => environment[name] || file.get(name) || undefined;

  const place = (name: string, words: readonly string[]): string => {
    const value = get(name) ?? "local";
    if (isPostgresUrl(value)) return value;
    if (words.includes(value.toLowerCase())) return value.toLowerCase();
    // The value is not shown: a mistyped URL may hold a password.
    throw badSetting(name, `it must be ${words.join(", ")} or a postgres:// URL`);
  };

  const computerName = get("MQOA_COMPUTER_NAME")?.toLowerCase() ?? null;
  const nameFault = computerName === null ? null : computerNameFault(computerName);
  if (nameFault) throw badSetting("MQOA_COMPUTER_NAME", nameFault);
  const quota = get("MQOA_QUOTA");
  if (quota !== undefined && !/^\d+$/.test(quota))
    throw badSetting("MQOA_QUOTA", `${quote(quota)} is not a number of kilobytes`);

  return {
    home,
    computerName,
    directory: place("MQOA_DIRECTORY", ["local", "none"]),
    store: place("MQOA_STORE", ["local"]),
    keysFolder: resolve(home, get("MQOA_KEYS") ?? "keys"),
    quotaBytes: quota === undefined ? Number.POSITIVE_INFINITY : Number(quota) * 1024,
    get,
  };
}
