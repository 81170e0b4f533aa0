// What not every script needs loads on first use, so that scripts start fast.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Gives a function that loads a module the first time it is called. `path` starts from this folder. */
export function lazily<Module>(path: string): () => Module {
  let loaded: Module | undefined;
  return () => {
    loaded ??= require(path) as Module;
    return loaded;
  };
}

export const msmqClasses = lazily<typeof import("../../com/classes.js")>("../../com/classes.js");
export const notifications = lazily<typeof import("../../com/notifications.js")>("../../com/notifications.js");
