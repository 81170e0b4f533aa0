import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { MSMQError, messageOf, quote } from "../model/errors.js";
import { computerNameFault } from "../model/path-name.js";
import { fs } from "./files.js";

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

const SETTINGS_FILE = "settings.env";

/** All but MQOA_HOME, by which the file is found. */
const SETTINGS_IN_FILE = [
  "MQOA_COMPUTER_NAME",
  "MQOA_CONSOLE_TOKEN",
  "MQOA_DIRECTORY",
  "MQOA_KEYS",
  "MQOA_METRICS_TOKEN",
  "MQOA_QUOTA",
  "MQOA_REMOTE_TIMEOUT",
  "MQOA_STORE",
  "MQOA_TICKETS",
];

export function isPostgresUrl(text: string): boolean {
  return /^postgres(ql)?:\/\//i.test(text);
}

function badSetting(name: string, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_SERVICE_NOT_AVAILABLE", `The setting ${name} cannot be used: ${cause}.`);
}

function readSettingsFile(path: string): Map<string, string> {
  if (!fs.existsSync(path)) return new Map();
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(path));
  } catch (error) {
    throw badSetting(`file ${path}`, `it must be readable, and saved as UTF-8 (${messageOf(error)})`);
  }
  const lines = text.split(/\r\n|\r|\n/).map((line) => line.trim());
  const settings = new Map<string, string>();
  for (const [index, line] of lines.entries()) {
    if (line === "" || line.startsWith("#")) continue;
    // A line that is passed over could leave a program on the wrong store.
    const [name = "", value = ""] = Object.entries(parseEnv(line))[0] ?? [];
    const fault = (cause: string) => badSetting(`file ${path}`, `line ${index + 1} ${cause}`);
    if (!/^MQOA_\w+$/i.test(name)) throw fault("is not MQOA_NAME=value in UTF-8");
    if (!SETTINGS_IN_FILE.includes(name.toUpperCase()))
      throw fault(`sets ${name}, and the file takes ${SETTINGS_IN_FILE.join(", ")}`);
    // Node would cut a password short there, and a shell would not.
    if (/^[^=]*=\s*([^\s"'`#][^#]*)?(?<!\s)#/.test(line)) throw fault("has # in its value. Put the value in quotes");
    settings.set(name.toUpperCase(), String(value));
  }
  return settings;
}

/** Only a shell expands ~ and $HOME. Taken as they stand, they would put the data where nobody meant it to be. */
function folderSetting(name: string, value: string | undefined): string | undefined {
  if (!value || !/^[~$]/.test(value)) return value || undefined;
  throw badSetting(name, `${quote(value)} is not expanded. Give the whole path`);
}

/** As the XDG rules say, a relative XDG_DATA_HOME does not count. */
function defaultHome({ XDG_DATA_HOME = "" }: NodeJS.ProcessEnv): string {
  return join(isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(homedir(), ".local", "share"), "mqoa");
}

export function loadSettings(environment: NodeJS.ProcessEnv = process.env): Settings {
  const home = resolve(folderSetting("MQOA_HOME", environment.MQOA_HOME) ?? defaultHome(environment));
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
    keysFolder: resolve(home, folderSetting("MQOA_KEYS", get("MQOA_KEYS")) ?? "keys"),
    quotaBytes: quota === undefined ? Number.POSITIVE_INFINITY : Number(quota) * 1024,
    get,
  };
}
