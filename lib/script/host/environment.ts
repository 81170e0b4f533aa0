// Who and where a script is: its environment variables, its user and its computer.
import { homedir, tmpdir, userInfo } from "node:os";
import { CStr } from "../runtime/convert.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { msmqClasses } from "./lazy.js";

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have a number and no name.
    return String(process.getuid?.());
  }
}

/** The variables that Windows always has. */
const WINDOWS_VARIABLES = new Map<string, () => string>([
  ["COMPUTERNAME", () => msmqClasses().computerName()],
  ["USERDOMAIN", () => msmqClasses().computerName()],
  ["USERNAME", userName],
  ["USERPROFILE", homedir],
  ["TEMP", tmpdir],
  ["TMP", tmpdir],
  ["COMSPEC", () => "cmd"],
]);

/** The name as the environment spells it. */
function variableName(name: Variant): string {
  const wanted = CStr(name);
  if (Object.hasOwn(process.env, wanted)) return wanted;
  return Object.keys(process.env).find((known) => known.toUpperCase() === wanted.toUpperCase()) ?? wanted;
}

export function variable(name: Variant): string | undefined {
  const key = variableName(name);
  return Object.hasOwn(process.env, key) ? process.env[key] : WINDOWS_VARIABLES.get(key.toUpperCase())?.();
}

export class WshEnvironment extends HostObject {
  static override readonly typeName = "IWshEnvironment";

  get Count(): number {
    return Object.keys(process.env).length;
  }
  get Length(): number {
    return this.Count;
  }

  Item(name: Variant): string {
    return variable(name) ?? "";
  }

  setItem(name: Variant, value: Variant): void {
    process.env[variableName(name)] = CStr(value);
  }

  Remove(name: Variant): void {
    delete process.env[variableName(name)];
  }

  *[Symbol.iterator](): Iterator<string> {
    for (const [name, value] of Object.entries(process.env)) yield `${name}=${value}`;
  }
}

export function childEnvironment(): NodeJS.ProcessEnv {
  return { COMPUTERNAME: variable("COMPUTERNAME"), USERNAME: variable("USERNAME"), ...process.env };
}

/** WScript.Network. Its computer name is the queue manager's, so that path names made from it are local. */
export class WshNetwork extends HostObject {
  static override readonly typeName = "IWshNetwork2";

  get ComputerName(): string {
    return msmqClasses().computerName();
  }
  get UserDomain(): string {
    return this.ComputerName;
  }
  get UserName(): string {
    return userName();
  }
}
