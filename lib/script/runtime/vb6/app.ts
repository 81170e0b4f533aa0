import { dirname, parse, resolve } from "node:path";
import { WshEnvironment } from "../../host/environment.js";
import { stdErr } from "../../host/standard-streams.js";
import type { Variant } from "../values.js";

const program = resolve(process.argv[1] ?? "node");

/** The running program is the JavaScript file that Node was given. */
export const App = {
  Path: dirname(program),
  EXEName: parse(program).name,
  Title: parse(program).name,
  /** The event log is standard error. */
  LogEvent(message: Variant, _type?: Variant): void {
    stdErr.WriteLine(message);
  },
};

/** The command line as one string, with quotes around each argument that holds a space. */
export function Command(): string {
  return process.argv
    .slice(2)
    .map((argument) => (/\s/.test(argument) ? `"${argument}"` : argument))
    .join(" ");
}

/** A variable's value by name, or its whole entry by position. */
export function Environ(name: Variant): string {
  const environment = new WshEnvironment();
  return typeof name === "number" ? ([...environment][name - 1] ?? "") : environment.Item(name);
}

export const CurDir = (): string => process.cwd();

export function Beep(): void {
  if (process.stderr.isTTY) stdErr.Write("\x07");
}
