// Calls that need not wait resolve as microtasks, so a loop of them would keep timers and sockets from ever running.
const LONGEST_RUN_MS = 4;

let runStartedAt = 0;
let nextTurn: Promise<void> | undefined;

/** A promise of the event loop's next turn if this one has gone on too long. */
export function pace(): Promise<void> | undefined {
  if (nextTurn) return Date.now() - runStartedAt > LONGEST_RUN_MS ? nextTurn : undefined;
  runStartedAt = Date.now();
  nextTurn = new Promise((resolve) =>
    setImmediate(() => {
      nextTurn = undefined;
      resolve();
    }),
  );
  return undefined;
}
