import { createRequire } from "node:module";
import { homedir, tmpdir, userInfo } from "node:os";
import { statedCodePage } from "../runtime/code-page.js";
import { CBool, CLng, CStr } from "../runtime/convert.js";
import { VbError } from "../runtime/errors.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { MsgBox } from "./dialogs.js";
import { lazily, msmqClasses } from "./lazy.js";
import { localPath, withFileErrors } from "./paths.js";
import { stdErr } from "./standard-streams.js";
import { streamOfText, type TextStream } from "./text-stream.js";
import { scriptFolder } from "./wscript.js";

const childProcess = lazily<typeof import("node:child_process")>("node:child_process");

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

function variable(name: Variant): string | undefined {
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

/** A command that has already ended. */
export class WshExec extends HostObject {
  readonly Status = 1;

  constructor(
    readonly ProcessID: number,
    readonly ExitCode: number,
    readonly StdOut: TextStream,
    readonly StdErr: TextStream,
  ) {
    super();
  }
}

const FILE_NOT_FOUND = 0x80070002 | 0;
const SCRIPT_HOST = /^[cw]script(\.exe)?$/i;

/**
 * A Windows command line as a program and its arguments. As on Windows only `cmd /c` involves a shell, so that text
 * from a message cannot become a second command.
 */
function programOf(windowsLine: string): [program: string, args: string[]] {
  const command = windowsLine.replaceAll(`${scriptFolder()}\\`, () => `${scriptFolder()}/`);
  const shellLine = /^\s*cmd(?:\.exe)?\s+\/c\s+(.*)$/is.exec(command)?.[1];
  if (shellLine) return ["/bin/sh", ["-c", shellLine]];
  const [program = "", ...args] = (command.match(/(?:[^\s"]|"[^"]*"?)+/g) ?? []).map((word) =>
    word.replaceAll('"', ""),
  );
  if (!SCRIPT_HOST.test(program)) return [program.replaceAll("\\", "/"), args];
  const [script = "", ...rest] = args.filter((word) => !/^\/\/nologo$/i.test(word));
  const codePage = statedCodePage();
  const main = createRequire(import.meta.url).resolve("../../cli/bin.js");
  return [process.execPath, [main, "run", ...(codePage ? ["--encoding", codePage] : []), localPath(script), ...rest]];
}

function cannotStart(program: string): VbError {
  return new VbError(FILE_NOT_FOUND, `The system cannot find the file specified: ${program}`, "WshShell.Run");
}

/** WScript.Shell */
export class WshShell extends HostObject {
  static override readonly typeName = "IWshShell3";

  get CurrentDirectory(): string {
    return process.cwd();
  }
  set CurrentDirectory(path: Variant) {
    withFileErrors(CStr(path), () => process.chdir(localPath(path)));
  }

  /** Every kind, "System" and "User" included, is this process's environment. */
  Environment(_kind: Variant = "Process"): WshEnvironment {
    return new WshEnvironment();
  }

  ExpandEnvironmentStrings(text: Variant): string {
    return CStr(text).replace(/%([^%\s]+)%/g, (whole, name) => variable(name) ?? whole);
  }

  Run(command: Variant, _windowStyle: Variant = 1, wait: Variant = false): number {
    if (CBool(wait)) return this.#finish(command, "inherit").status;
    const [program, args] = programOf(this.ExpandEnvironmentStrings(command));
    const child = childProcess().spawn(program, args, {
      stdio: ["ignore", "inherit", "inherit"],
      env: childEnvironment(),
    });
    // The missing process id has already told of the error that this would report.
    child.on("error", () => {}).unref();
    if (child.pid === undefined) throw cannotStart(program);
    return 0;
  }

  Exec(command: Variant): WshExec {
    const { pid, status, stdout, stderr } = this.#finish(command, "pipe");
    return new WshExec(pid, status, streamOfText(stdout), streamOfText(stderr));
  }

  Popup(text: Variant, seconds: Variant = 0, _title: Variant = "", style: Variant = 0): number {
    if (CLng(seconds) <= 0) return MsgBox(text, style);
    stdErr.WriteLine(text);
    return -1;
  }

  /** The event log is standard error. */
  LogEvent(_type: Variant, message: Variant): boolean {
    stdErr.WriteLine(message);
    return true;
  }

  #finish(command: Variant, stdio: "inherit" | "pipe") {
    const [program, args] = programOf(this.ExpandEnvironmentStrings(command));
    const result = childProcess().spawnSync(program, args, {
      stdio,
      env: childEnvironment(),
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    if (result.error) throw cannotStart(program);
    return { ...result, status: result.status ?? 1 };
  }
}

function childEnvironment(): NodeJS.ProcessEnv {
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
