// Questions, progress and Ctrl-C. All of it goes to standard error, so that output stays clean.
import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import type { SingleBar } from "cli-progress";
import { printable } from "../model/errors.js";
import type { Common } from "./commands/define.js";
import { endWith, withContext } from "./exit.js";

/** Throws unless the user agrees. With nobody to ask, only --yes will do. */
export async function confirm({ yes }: Common, action: string): Promise<void> {
  if (yes) return;
  if (!isatty(0) || !isatty(2)) throw new Error(`This would ${action}. Add --yes to go ahead.`);
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`This will ${printable(action)}. Go ahead? [y/N] `);
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!/^y(es)?$/i.test(String(value).trim())) throw new Error("Nothing was changed.");
}

export type Progress = (done: number, total?: number) => void;

const QUIET_MS = 500;

/** On a terminal, work that takes more than a moment shows how many messages it has done. */
export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  if (!isatty(2)) return work(() => {});
  const { SingleBar } = await import("cli-progress");
  const showAt = performance.now() + QUIET_MS;
  let bar: SingleBar | undefined;
  try {
    return await work((done, total) => {
      if (performance.now() < showAt) return;
      if (!bar) {
        const format = total ? "{bar} {value} of {total} messages, {eta_formatted} left" : "{value} messages";
        bar = new SingleBar({ format, clearOnComplete: true, linewrap: true });
        bar.start(total ?? Number.MAX_SAFE_INTEGER, done);
      }
      bar.update(done);
    });
  } finally {
    bar?.stop();
  }
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

/**
 * For work that commits as it goes, and waits only between commits. If it fails or is interrupted, the error starts
 * with `howFar`, so that the user knows what is left to do.
 */
export async function withAccount<T>({ json }: Common, howFar: () => string, work: () => Promise<T>): Promise<T> {
  const accounted = (error: unknown): Error => withContext(error, (cause) => `${howFar()}: ${cause}`);
  const interrupt = (signal: NodeJS.Signals): void => {
    // Progress may be on the line.
    if (isatty(2)) process.stderr.write("\r\x1b[K");
    endWith(accounted(`Interrupted by ${signal}.`), json === true);
    // A shell stops its script only if the command died of the signal.
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    return await work();
  } catch (error) {
    throw accounted(error);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}

/** Aborts at Ctrl-C or SIGTERM, so that work can end at a safe point. A second one ends the process. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => controller.abort());
  return controller.signal;
}
