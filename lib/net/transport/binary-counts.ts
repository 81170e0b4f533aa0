/** The counters by which the ends of a binary session acknowledge each other's packets ([MS-MQQB] 3.1.1.4). */
import type { SessionAck } from "../../wire/binary/index.js";

const STORED_FLAG_BITS = 32;

/** The count that is at most `latest` and has these low 16 bits. */
function widen(low: number, latest: number): number {
  return latest - ((latest - low) & 0xffff);
}

export class SentCounts {
  all = 0;
  recoverable = 0;
  #arrived = 0;
  /** Recoverable numbers that are on the peer's disk although an earlier one may not be. */
  readonly #storedEarly = new Set<number>();
  #storedUpTo = 0;
  /** For each packet that is not confirmed, its recoverable number, or 0. */
  readonly #waiting: number[] = [];

  get unconfirmed(): number {
    return this.#waiting.length;
  }

  add(isRecoverable: boolean): void {
    this.all++;
    this.#waiting.push(isRecoverable ? ++this.recoverable : 0);
  }

  /** Returns how many more packets, from the oldest on, have arrived and are stored as they asked to be. */
  apply({ received, storedBase, storedFlags }: SessionAck): number {
    this.#arrived = Math.max(this.#arrived, widen(received, this.all));
    if (storedFlags !== 0) {
      const base = widen(storedBase, this.recoverable);
      this.#storedUpTo = Math.max(this.#storedUpTo, base - 1);
      for (let bit = 0; bit < STORED_FLAG_BITS && base + bit <= this.recoverable; bit++) {
        if (!(storedFlags & (1 << bit))) continue;
        if (base + bit === this.#storedUpTo + 1) this.#storedUpTo++;
        else if (base + bit > this.#storedUpTo) this.#storedEarly.add(base + bit);
      }
    }
    const arrivedWaiting = this.#arrived - (this.all - this.#waiting.length);
    let count = 0;
    for (const number of this.#waiting) {
      if (count === arrivedWaiting) break;
      if (!this.#storedEarly.delete(number) && number > this.#storedUpTo) break;
      count++;
    }
    this.#waiting.splice(0, count);
    return count;
  }
}

export class ReceivedCounts {
  #read = 0;
  #recoverableRead = 0;
  #stored = 0;
  #recoverableStored = 0;
  #reported = 0;
  #recoverableReported = 0;

  read(isRecoverable: boolean): void {
    this.#read++;
    if (isRecoverable) this.#recoverableRead++;
  }

  stored(isRecoverable: boolean): void {
    this.#stored++;
    if (isRecoverable) this.#recoverableStored++;
  }

  /** Whether all that the peer says it has sent was read here. */
  agreesWith({ sent, recoverableSent }: SessionAck): boolean {
    return sent === (this.#read & 0xffff) && recoverableSent === (this.#recoverableRead & 0xffff);
  }

  /** The acknowledgments for what was stored since the last call. Even an express packet waits to be stored. */
  report(sent: SentCounts, window: number): SessionAck[] {
    const acks: SessionAck[] = [];
    while (this.#reported < this.#stored || this.#recoverableReported < this.#recoverableStored) {
      const bits = Math.min(this.#recoverableStored - this.#recoverableReported, STORED_FLAG_BITS);
      acks.push({
        kind: "ack",
        received: this.#stored,
        storedBase: bits === 0 ? 0 : this.#recoverableReported + 1,
        storedFlags: 2 ** bits - 1,
        sent: sent.all,
        recoverableSent: sent.recoverable,
        window,
      });
      this.#reported = this.#stored;
      this.#recoverableReported += bits;
    }
    return acks;
  }
}
