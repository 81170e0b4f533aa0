import { MSMQError } from "../model/errors.js";

// VB code counts on an object being released with its last reference. Garbage collection is the nearest thing here.
const registry = new FinalizationRegistry<() => void>((release) => {
  try {
    release();
  } catch (error) {
    // Nobody is there to hear of it, and the store releases everything when the process ends.
    if (!(error instanceof MSMQError)) throw error;
  }
});

/** `release` must not refer to `object`. */
export function releaseWhenCollected(object: object, release: () => void): void {
  registry.register(object, release, object);
}

export function markReleased(object: object): void {
  registry.unregister(object);
}
