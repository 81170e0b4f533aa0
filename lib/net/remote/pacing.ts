// Each look at a queue can bring a whole message into memory, and one arrival wakes every peek that waits for it.
import type { Reader } from "../../manager/reader.js";
import type { Delivery, ReadRequest } from "../../manager/reading.js";
import type { Transaction } from "../../manager/transaction.js";
import { awaitEnd, waitsOn } from "../../manager/waiting.js";
import type { Store } from "../../store/store.js";

/** Lets so many looks go on at once, in the order in which they asked. */
export class Places {
  readonly #waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async take(): Promise<void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  giveBack(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.free++;
  }
}

/** Whoever asked for a read. */
export interface Recipient {
  /** Runs `look` when there is room for what it may find. */
  inTurn(look: () => Promise<boolean>): Promise<boolean>;
  deliver(found: Delivery): void;
}

export interface PacedRead {
  readonly store: Store;
  readonly reader: Reader;
  readonly request: ReadRequest;
  readonly signal: AbortSignal;
  readonly recipient: Recipient;
}

/** False if the time runs out. */
export async function readPaced(read: PacedRead, transaction: Transaction | null): Promise<boolean> {
  const { store, reader, request, signal, recipient } = read;
  const { id } = reader.source;
  const deadline = Date.now() + request.timeoutMs;
  let { position } = request;
  const look = async (timeoutMs: number): Promise<boolean> => {
    const found = await reader.readAsync({ ...request, position, timeoutMs }, transaction, signal);
    if (found) recipient.deliver(found);
    return found !== null;
  };
  for (let token: number | undefined; !(await recipient.inTurn(() => look(0))); token = store.token(id)) {
    signal.throwIfAborted();
    const leftMs = deadline - Date.now();
    if (leftMs <= 0) return false;
    if (position === "next") position = "current";
    // A message goes to only one receive, and counts among the claimed bytes.
    if (request.action !== "peek") return look(leftMs);
    const since = token;
    if (since !== undefined) await awaitEnd(leftMs, [waitsOn(signal)], (ended) => store.changed(id, since, ended));
  }
  return true;
}
