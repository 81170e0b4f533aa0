import type { Administration } from "./administration.js";
import type { QueueManager } from "./manager.js";
import type { QueueReader } from "./reading.js";

/** Another computer, as the manager reaches it. The network layer supplies it. */
export interface RemoteComputer extends Administration {
  open(formatName: string, access: number, shareMode: number): QueueReader;
}

/** `computer` is a name, an address or a computer's GUID. */
export type RemoteAccess = (manager: QueueManager, computer: string) => RemoteComputer;
