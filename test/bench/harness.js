import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Runs the contenders in turn, `rounds` times, so that noise falls on all alike. Gives each one's median figure. */
export async function sideBySide(contenders, rounds = 5) {
  const figures = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) figures[name].push(await run());
  }
  return Object.fromEntries(Object.entries(figures).map(([name, values]) => [name, median(values)]));
}

/** Seconds that `work` takes. */
export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Operations a second, where `work` does `count` of them. */
export async function rate(count, work) {
  return count / (await seconds(work));
}

/** A new folder that is removed at exit. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "mqoa-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const digits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/**
 * Prints one Markdown table row. With a peer, `atLeast` and `atMost` bound the ratio of ours to the peer's figure;
 * without one, they bound ours.
 */
export function report({ work, unit, ours, peer, peerFigure, atLeast, atMost }) {
  const judged = peer ? ours / peerFigure : ours;
  const scale = peer ? "x" : unit;
  const bound = atLeast ?? atMost;
  const met = atLeast === undefined ? judged <= atMost : judged >= atLeast;
  const target = `${atLeast === undefined ? "at most" : "at least"} ${digits.format(bound)}${scale}`;
  const cells = [
    work,
    `${digits.format(ours)}${unit}`,
    peer ? `${peer}: ${digits.format(peerFigure)}${unit}` : "",
    peer ? `${judged.toFixed(2)}x` : "",
    bound === undefined ? "" : `${target}: ${met ? "met" : "**missed**"}`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

/** Says that a row could not be measured, and why. */
export function skipped(work, reason) {
  console.log(`| ${work} | not measured: ${reason} | | | |`);
}
