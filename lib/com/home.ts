// The queue manager that the settings name. Handles and transactions stay with the one that they began in.
import { createRequire } from "node:module";
import { QueueManager } from "../manager/manager.js";
import type { RemoteComputer } from "../manager/remote-access.js";
import type { RemoteClient } from "../net/remote/client.js";
import { loadSettings } from "../platform/settings.js";

const SETTINGS = ["MQOA_HOME", "MQOA_STORE", "MQOA_DIRECTORY", "MQOA_COMPUTER_NAME", "MQOA_KEYS", "MQOA_QUOTA"];

const managers = new Map<string, QueueManager>();
const remoteClients = new Map<QueueManager, RemoteClient>();

/** Loads TLS and a thread, so not before another computer is read or managed. */
function remoteAccess(manager: QueueManager, computer: string): RemoteComputer {
  const remote: typeof import("../net/remote/client.js") = createRequire(import.meta.url)("../net/remote/client.js");
  const client = remoteClients.get(manager) ?? new remote.RemoteClient(manager);
  remoteClients.set(manager, client);
  return client.computer(computer);
}

export function currentManager(): QueueManager {
  const key = SETTINGS.map((name) => process.env[name]).join("\0");
  let manager = managers.get(key);
  if (!manager) {
    manager = new QueueManager(loadSettings(), remoteAccess);
    managers.set(key, manager);
  }
  return manager;
}

/**
 * Lets go of the store, as the end of the process would: open transactions abort, and open handles raise
 * MQ_ERROR_STALE_HANDLE from then on. The next call opens the store again, and reads the settings afresh.
 */
export function shutdown(): void {
  for (const manager of managers.values()) manager.close();
  managers.clear();
  for (const client of remoteClients.values()) client.close();
  remoteClients.clear();
}

/** This computer's name in MSMQ. */
export function computerName(): string {
  return currentManager().computer.name;
}
