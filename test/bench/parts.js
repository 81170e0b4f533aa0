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
