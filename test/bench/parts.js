import { rate, report } from "./harness.js";

// So that servers and their folders are cleared away.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Calls `step` `count` times, with `width` calls pending at once. */
export async function inFlight(width, count, step) {
  let started = 0;
  const lane = async () => {
    while (started++ < count) await step();
  };
  await Promise.all(Array.from({ length: width }, lane));
}

/** Runs the parts that the command line names, or all of them. */
export async function runParts(parts) {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
  const unknown = chosen.find((name) => !Object.hasOwn(parts, name));
  if (unknown) throw new Error(`There is no part "${unknown}". Choose from: ${Object.keys(parts).join(", ")}.`);
  for (const name of chosen) await parts[name]();
}

/** Reports the rate of a job against that of one a tenth of its size. `prepare` gives the part to be timed. */
export async function reportGrowth(title, count, prepare) {
  const [small, large] = [await rate(count / 10, await prepare(count / 10)), await rate(count, await prepare(count))];
  const work = `${title} ${count.toLocaleString("en")}`;
  report({ work, unit: "/s", ours: large, peer: "a tenth as many", peerFigure: small, atLeast: 0.5 });
}
