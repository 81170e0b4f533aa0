// Questions, progress and Ctrl-C. All of it goes to standard error, so that output stays clean.
import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import type { SingleBar } from "cli-progress";
import { printable } from "../model/errors.js";
import type { Common } from "./commands/define.js";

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

/** Aborts at Ctrl-C or SIGTERM, so that work can end at a safe point. A second one ends the process. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
  return controller.signal;
}
