// An open queue of another computer. The cursor, the share mode and the claims are there.
import type { QueueManager } from "../../manager/manager.js";
import type { Delivery, QueueReader, ReadRequest } from "../../manager/reading.js";
import type { Transaction } from "../../manager/transaction.js";
import { cancelled } from "../../manager/waiting.js";
import { hasCode, messageOf, quote } from "../../model/errors.js";
import type { Key } from "../../store/store.js";
import { warnOfRedelivery } from "../../store/unconfirmed.js";
import type { CallOf, TransactionReference } from "./calls.js";
import { type Link, nextNumber } from "./link.js";
import type { WireDelivery } from "./protocol.js";

function toDelivery({ key, aborts, bytes }: WireDelivery): Delivery {
  return { key, aborts, bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) };
}

/**
 * A receive outside a transaction takes two steps: the other computer holds the message until we confirm that we have
 * it. Whichever reply is lost, the message is not.
 */
export class RemoteReader implements QueueReader {
  #isOpen = true;

  constructor(
    private readonly manager: QueueManager,
    private readonly link: Link,
    private readonly handle: number,
  ) {}

  #join(transaction: Transaction | null): TransactionReference {
    this.manager.assertOpen();
    transaction?.join(this.manager);
    return transaction && this.link.enlist(transaction);
  }

  #callFor(
    { position, key, action, wantBody, timeoutMs }: ReadRequest,
    transaction: Transaction | null,
  ): CallOf<"read"> {
    const read = nextNumber();
    const within = this.#join(transaction) ?? (action === "peek" ? null : ({ id: read, kind: "anyQueue" } as const));
    const limit = Number.isFinite(timeoutMs) ? timeoutMs : null;
    return {
      method: "read",
      handle: this.handle,
      read,
      position,
      key,
      action,
      wantBody,
      timeoutMs: limit,
      transaction: within,
    };
  }

  read(request: ReadRequest, transaction: Transaction | null): Delivery | null {
    const { link } = this;
    const call = this.#callFor(request, transaction);
    const isInterruptible = request.timeoutMs > 0 && process.listenerCount("SIGINT") > 0;
    const found: WireDelivery | null = isInterruptible ? link.readInterruptibly(call) : link.call(call);
    if (found && call.transaction && !transaction) {
      try {
        link.call({ method: "commit", transaction: call.transaction.id });
      } catch (error) {
        this.#unconfirmed(error);
      }
    }
    return found && toDelivery(found);
  }

  async readAsync(
    request: ReadRequest,
    transaction: Transaction | null,
    signal?: AbortSignal,
  ): Promise<Delivery | null> {
    const { link } = this;
    signal?.throwIfAborted();
    if (!this.#isOpen) throw cancelled("The queue was closed during the read");
    const call = this.#callFor(request, transaction);
    // If the connection is gone, the read fails by itself.
    const cancel = (): void => void link.callAsync({ method: "cancel", read: call.read }).catch(() => {});
    let found: WireDelivery | null;
    signal?.addEventListener("abort", cancel);
    try {
      found = await link.callAsync(call);
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
    if (found && call.transaction && !transaction) {
      await link
        .callAsync({ method: "commit", transaction: call.transaction.id })
        .catch((error) => this.#unconfirmed(error));
    }
    return found && toDelivery(found);
  }

  /** Unless the message is certainly still in its queue, the program must get it. */
  #unconfirmed(error: unknown): void {
    if (hasCode(error, "MQ_ERROR_INSUFFICIENT_RESOURCES") || hasCode(error, "MQ_ERROR_TRANSACTION_SEQUENCE"))
      throw error;
    warnOfRedelivery(`${quote(this.link.computer)} did not confirm the removal. ${messageOf(error)}`);
  }

  move(key: Key, subqueue: string, transaction: Transaction | null): boolean {
    return this.link.call({ method: "move", handle: this.handle, key, subqueue, transaction: this.#join(transaction) });
  }

  reset(): void {
    this.link.call({ method: "reset", handle: this.handle });
  }

  purge(): void {
    this.link.call({ method: "purge", handle: this.handle });
  }

  close(): void {
    this.#isOpen = false;
    this.link.release({ method: "close", handle: this.handle });
  }
}
