import type { QueueManager } from "../../manager/manager.js";
import type { Transfer } from "../../manager/transfer.js";
import type { Peers } from "../peers.js";
import type { Host } from "../transport/transport.js";
import type { Idlers } from "./idlers.js";
import type { Outcomes } from "./outcomes.js";
import type { Turns } from "./turns.js";

/** What a sender works with. All but the signal is shared by the senders of one service. */
export interface SendingContext {
  readonly manager: QueueManager;
  readonly transfer: Transfer;
  readonly peers: Peers;
  readonly outcomes: Outcomes;
  readonly turns: Turns;
  readonly idlers: Idlers;
  readonly host: Host;
  /** Aborted when the service stops. */
  readonly signal: AbortSignal;
}
