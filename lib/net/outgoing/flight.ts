import type { Failure } from "../../manager/failures.js";
import type { Message } from "../../model/message.js";
import type { Entry } from "../../store/store.js";
import type { StreamPosition } from "../../wire/packet.js";

export interface Parcel {
  readonly entry: Entry;
  readonly message: Message;
  position: StreamPosition | undefined;
  failure: Failure | null;
}

/** The slowest link on which a large message is still given the time it needs. */
const SLOWEST_BYTES_PER_MS = 16;

/** Parcels that wait for one kind of answer, oldest first. */
class Line {
  readonly parcels: Parcel[] = [];
  #movedAt = 0;

  add(parcel: Parcel): void {
    if (this.parcels.push(parcel) === 1) this.#movedAt = performance.now();
  }

  take(count: number): Parcel[] {
    if (count > 0) this.#movedAt = performance.now();
    return this.parcels.splice(0, count);
  }

  isStuck(timeoutMs: number): boolean {
    const [oldest] = this.parcels;
    return (
      oldest !== undefined &&
      performance.now() - this.#movedAt > timeoutMs + oldest.entry.bytes.length / SLOWEST_BYTES_PER_MS
    );
  }
}

/** The messages that were sent on one link. A transactional one is finished by a receipt, any other by confirmation. */
export class Flight {
  readonly #unconfirmed = new Line();
  readonly #unreceipted = new Line();
  /** Those whose entries can now be removed. */
  readonly finished: Parcel[] = [];
  /** Of those that are not finished. */
  count = 0;
  bytes = 0;

  get unconfirmed(): number {
    return this.#unconfirmed.parcels.length;
  }

  get unreceipted(): readonly Parcel[] {
    return this.#unreceipted.parcels;
  }

  add(parcel: Parcel): void {
    this.#unconfirmed.add(parcel);
    if (parcel.position) this.#unreceipted.add(parcel);
    this.count++;
    this.bytes += parcel.entry.bytes.length;
  }

  confirm(count: number): void {
    for (const parcel of this.#unconfirmed.take(count)) if (!parcel.position) this.#finish(parcel);
  }

  /** Fails the oldest unconfirmed parcel, and returns it. */
  refuse(failure: Failure): Parcel | undefined {
    const [parcel] = this.#unconfirmed.take(1);
    const at = parcel?.position ? this.#unreceipted.parcels.indexOf(parcel) : null;
    if (!parcel || at === -1) return undefined;
    if (at !== null) this.#unreceipted.parcels.splice(at, 1);
    parcel.failure = failure;
    this.#finish(parcel);
    return parcel;
  }

  receipt(number: number): void {
    const { parcels } = this.#unreceipted;
    const firstLater = parcels.findIndex(({ position }) => position && position.number > number);
    for (const parcel of this.#unreceipted.take(firstLater < 0 ? parcels.length : firstLater)) this.#finish(parcel);
  }

  isStuck(timeoutMs: number): boolean {
    return this.#unconfirmed.isStuck(timeoutMs) || this.#unreceipted.isStuck(timeoutMs);
  }

  #finish(parcel: Parcel): void {
    this.finished.push(parcel);
    this.count--;
    this.bytes -= parcel.entry.bytes.length;
  }
}
