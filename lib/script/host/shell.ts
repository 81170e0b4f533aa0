import { createRequire } from "node:module";
import { statedCodePage } from "../runtime/code-page.js";
import { CBool, CLng, CStr } from "../runtime/convert.js";
import { VbError } from "../runtime/errors.js";
import { HostObject } from "../runtime/objects.js";
import type { Variant } from "../runtime/values.js";
import { MsgBox } from "./dialogs.js";
import { childEnvironment, variable, WshEnvironment } from "./environment.js";
import { lazily } from "./lazy.js";
import { localPath, withFileErrors } from "./paths.js";
import { stdErr } from "./standard-streams.js";
import { streamOfText, type TextStream } from "./text-stream.js";
import { scriptFolder } from "./wscript.js";

const childProcess = lazily<typeof import("node:child_process")>("node:child_process");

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
