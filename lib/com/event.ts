import { EventEmitter } from "node:events";
import { notImplemented } from "./com-object.js";
import type { MSMQQueue } from "./queue.js";

export interface MSMQEvents {
  /** There is a message to read. It is not reserved, and the notification must be armed again for the next. */
  Arrived: [Queue: MSMQQueue, Cursor: number];
  /** The wait failed or timed out. `ErrorCode` is the HRESULT. */
  ArrivedError: [Queue: MSMQQueue, ErrorCode: number, Cursor: number];
}

/** Emits "Arrived" and "ArrivedError" for `MSMQQueue.EnableNotification`. One can serve many queues. */
export class MSMQEvent extends EventEmitter<MSMQEvents> {
  /** Raises E_NOTIMPL, as in MSMQ. */
  get Properties(): never {
    throw notImplemented("MSMQEvent.Properties");
  }
}
