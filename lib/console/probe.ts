// Whether the store can take a message now.
import { randomUUID } from "node:crypto";
import { statfs } from "node:fs/promises";
import { MSMQError, messageOf } from "../model/errors.js";
import { MAX_MESSAGE_BYTES } from "../model/message.js";
import { Table } from "../store/rows.js";
import type { Store } from "../store/store.js";
import type { Verdict } from "./health.js";

const PROBES = new Table<true>("service.probe");

/** A small write can still succeed on a disk that refuses messages. */
async function checkRoom(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  // A file system with no limit may report no blocks at all.
  if (blocks === 0 || bavail * bsize >= MAX_MESSAGE_BYTES) return;
  throw new MSMQError(
    "MQ_ERROR_INSUFFICIENT_RESOURCES",
    `The disk of ${folder} has only ${bavail * bsize} bytes free.`,
  );
}

/** A new, synced row meets what a recoverable message would: damage, a failed sync, a lost database. */
export async function probeStore(store: Store, folder: string | null): Promise<Verdict> {
  const key = randomUUID();
  try {
    if (folder) await checkRoom(folder);
    await store.commitAsync({
      operations: [PROBES.set(key, true, true)],
      guards: [],
      limits: [],
      durable: true,
    });
    await store.commitAsync({ operations: [PROBES.delete(key)], guards: [], limits: [], durable: false });
    return { status: "ok" };
  } catch (error) {
    return {
      status: "failing",
      code: error instanceof MSMQError ? error.code : "MQ_ERROR",
      reason: messageOf(error),
    };
  }
}
