import { MSMQError } from "../../model/errors.js";
import { BAND_SPAN, type ByteLimit, MAX_BATCH_BYTES, type Operation, type Put } from "../store.js";
import { Flag, HEADER_BYTES, Kind, MAX_ENTRY_BYTES } from "./format.js";

const FIRST_BYTES = 16 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;
/** The engine puts this owner's number in its place. */
const THIS_OWNER = 1;

/** Lays a batch out as the frames that the engine checks, completes and appends. */
export class Stage {
  bytes = Buffer.alloc(0);
  /** The bytes of frames. */
  size = 0;
  /** How many doubles follow them. */
  limitNumbers = 0;
  #words = new Uint32Array(0);
  #doubles = new Float64Array(0);

  clear(): void {
    this.size = 0;
    this.limitNumbers = 0;
    if (this.bytes.length > KEPT_BYTES) this.#allocate(FIRST_BYTES);
  }

  fill(operations: readonly Operation[], limits: readonly ByteLimit[]): void {
    this.clear();
    if (operations.length > 1) this.#makeRoomFor(operations);
    for (const operation of operations) this.#add(operation);
    for (const { queues, maxBytes } of limits) {
      this.#addNumber(maxBytes);
      this.#addNumber(queues ? queues.length : -1);
      if (queues) for (const queue of queues) this.#addNumber(queue);
    }
  }

  addEntryChange(kind: Kind, queue: number, key: number, owner = 0, aborts = 0): void {
    this.#addFrame(kind | (aborts << 16), 0, queue, owner, key, 0);
  }

  /** A null value deletes the row. */
  addRow(name: string, value: string | null, owned: boolean): void {
    const nameLength = Buffer.byteLength(name);
    const length = nameLength + Buffer.byteLength(value ?? "");
    const kind = value === null ? Kind.Delete : Kind.Set;
    const at = this.#addFrame(kind, length, nameLength, owned ? THIS_OWNER : 0, 0, 0);
    this.bytes.write(name, at);
    if (value) this.bytes.write(value, at + nameLength);
  }

  #add(operation: Operation): void {
    switch (operation.kind) {
      case "put":
        this.#addPut(operation);
        break;
      case "remove":
        this.addEntryChange(Kind.Remove, operation.queue, operation.key, operation.claimed ? THIS_OWNER : 0);
        break;
      case "release":
        this.addEntryChange(Kind.Release, operation.queue, operation.key, 0, Number(operation.countAbort));
        break;
      case "doom":
        this.addEntryChange(Kind.Doom, operation.queue, operation.key);
        break;
      case "wake":
        this.addEntryChange(Kind.Wake, operation.queue, 0);
        break;
      case "set":
        this.addRow(rowName(operation.table, operation.key), operation.value, operation.owned);
        break;
      case "delete":
        this.addRow(rowName(operation.table, operation.key), null, false);
    }
  }

  #addPut({ queue, band, head, body, expiresAt, durable, plain, aborts }: Put): void {
    const length = head.length + body.length;
    if (length > MAX_ENTRY_BYTES) throw tooLarge("An entry", length, MAX_ENTRY_BYTES);
    const flags = (durable ? Flag.Durable : 0) | (plain ? Flag.Plain : 0);
    const traits = Kind.Put | (flags << 8) | (Math.min(aborts, 0xffff) << 16);
    const at = this.#addFrame(traits, length, queue, 0, band * BAND_SPAN, expiresAt);
    this.bytes.set(head, at);
    this.bytes.set(body, at + head.length);
  }

  /** `traits` holds the kind, flags and aborts. Gives the place for the payload. */
  #addFrame(traits: number, length: number, queue: number, owner: number, key: number, expiresAt: number): number {
    const at = this.size;
    const end = at + HEADER_BYTES + ((length + 7) & ~7);
    if (end > this.bytes.length) this.#allocate(Math.max(2 * this.bytes.length, end + FIRST_BYTES));
    const words = this.#words;
    const word = at >>> 2;
    words[word + 2] = length;
    words[word + 3] = traits;
    words[word + 4] = queue;
    words[word + 5] = owner;
    words[word + 6] = key;
    words[word + 7] = key / 2 ** 32;
    this.#doubles[(at >>> 3) + 4] = expiresAt;
    this.size = end;
    return at + HEADER_BYTES;
  }

  #addNumber(value: number): void {
    const index = (this.size >>> 3) + this.limitNumbers++;
    if (index >= this.#doubles.length) this.#allocate(2 * this.bytes.length + FIRST_BYTES);
    this.#doubles[index] = value;
  }

  #makeRoomFor(operations: readonly Operation[]): void {
    let bytes = 0;
    for (const operation of operations) {
      if (operation.kind === "put") bytes += operation.head.length + operation.body.length;
    }
    if (bytes > MAX_BATCH_BYTES) throw tooLarge("A batch", bytes, MAX_BATCH_BYTES);
    const size = bytes + operations.length * (HEADER_BYTES + 8);
    if (size > this.bytes.length) this.#allocate(size + FIRST_BYTES);
  }

  #allocate(size: number): void {
    const memory = Buffer.allocUnsafeSlow(Math.ceil(size / 8) * 8);
    this.bytes.copy(memory, 0, 0, this.size + 8 * this.limitNumbers);
    this.bytes = memory;
    this.#words = new Uint32Array(memory.buffer);
    this.#doubles = new Float64Array(memory.buffer);
  }
}

export function rowName(table: string, key: string): string {
  return `${table}\0${key}`;
}

function tooLarge(what: string, bytes: number, most: number): MSMQError {
  return new MSMQError("MQ_ERROR_INSUFFICIENT_RESOURCES", `${what} of ${bytes} bytes is over the limit of ${most}.`);
}
