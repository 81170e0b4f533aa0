import { basename, dirname, resolve } from "node:path";
import { CLng, comText } from "../runtime/convert.js";
import { scalar } from "../runtime/dispatch.js";
import { vbError } from "../runtime/errors.js";
import { DEFAULT_MEMBER, HostObject } from "../runtime/objects.js";
import { Null, type Variant } from "../runtime/values.js";
import { WshArguments } from "./arguments.js";
import { CreateObject, GetObject } from "./create-object.js";
import { connect, disconnect, type Handler, sleep } from "./events.js";
import { stdErr, stdIn, stdOut } from "./standard-streams.js";
import type { TextStream } from "./text-stream.js";

/** The script that is running. Translated code is its own script, and has no handlers to find by name. */
export const script: {
  path: string;
  args: string[];
  usage?: string;
  findHandler?: (name: string) => Handler | undefined;
} = {
  path: process.argv[1] ?? "",
  args: process.argv.slice(2),
};

export const scriptFolder = (): string => dirname(resolve(script.path));

/** A prefix for the names of the script's procedures, or in TypeScript the handlers themselves. */
export type EventHandlers = string | Readonly<Record<string, Handler>>;

function echoText(value: Variant): string {
  const plain = scalar(value);
  return plain === Null ? "null" : comText(plain);
}

export class WindowsScriptHost extends HostObject {
  static override readonly typeName = "Object";
  static override readonly [DEFAULT_MEMBER] = "Name";
  readonly Name = "Windows Script Host";
  readonly Version = "5.8";
  readonly BuildVersion = 16384;
  readonly StdIn: TextStream = stdIn;
  readonly StdOut: TextStream = stdOut;
  readonly StdErr: TextStream = stdErr;
  Interactive = true;

  get Application(): this {
    return this;
  }
  get Arguments(): WshArguments {
    return new WshArguments(script.args, script.usage ?? `Usage: ${this.ScriptName}`);
  }
  /** Scripts find their own folder by cutting this at its last backslash. */
  get ScriptFullName(): string {
    return `${scriptFolder()}\\${this.ScriptName}`;
  }
  get ScriptName(): string {
    return basename(script.path);
  }
  get Path(): string {
    return dirname(process.execPath);
  }
  /** Scripts look at the end of this to learn whether they have a console. */
  get FullName(): string {
    return `${this.Path}\\cscript.exe`;
  }

  Echo(...values: Variant[]): void {
    stdOut.WriteLine(values.map(echoText).join(" "));
  }

  /** The system keeps only 8 bits of an exit code, which must not turn a failure such as 256 into success. */
  Quit(exitCode: Variant = 0): never {
    const code = CLng(exitCode);
    return process.exit(code === 0 ? 0 : code & 0xff || 1);
  }

  Sleep(milliseconds: Variant): void {
    sleep(milliseconds);
  }

  CreateObject(progId: Variant, handlers: EventHandlers = ""): object {
    const object = CreateObject(progId);
    if (handlers !== "") this.ConnectObject(object, handlers);
    return object;
  }

  GetObject(moniker: Variant, progId: Variant = ""): object {
    return GetObject(moniker, progId);
  }

  ConnectObject(object: Variant, handlers: EventHandlers): void {
    if (typeof handlers !== "string") connect(object, (event) => handlers[event], false);
    else if (script.findHandler) connect(object, (event) => script.findHandler?.(handlers + event), true);
    else throw vbError(5, "outside mqoa run, give handlers in place of a prefix");
  }

  DisconnectObject(object: Variant): void {
    disconnect(object);
  }
}

export const WScript: WindowsScriptHost = new WindowsScriptHost();
