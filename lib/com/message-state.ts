// What an MSMQMessage knows: the message as it was read, what its owner has set since, and what was last sent.
import type { Delivery } from "../manager/reading.js";
import { decodeBody, type EncodedBody } from "../model/body.js";
import { INFINITE } from "../model/constants.js";
import { deadline, type Extras, type Message, NO_BYTES, NO_EXTRAS, newMessage } from "../model/message.js";
import { bodyOf, bodyTypeOf, decodeRecord } from "../model/record.js";
import type { BodyValue } from "../model/variant.js";
import type { Read } from "./read-arguments.js";

function remaining(message: Message, seconds: number): number {
  return seconds === INFINITE ? seconds : Math.max(0, Math.ceil((deadline(message, seconds) - Date.now()) / 1000));
}

/** The properties of a message that was read which its reader could have set, and so may send on. */
export function draftFrom(read: Message): Message {
  const { extension, connectorType, responseDestination } = read.extras;
  const blank = newMessage();
  return {
    ...read,
    messageClass: blank.messageClass,
    senderId: null,
    authenticatedAs: 0,
    transaction: 0,
    firstInTransaction: false,
    lastInTransaction: false,
    timeToReachQueue: remaining(read, read.timeToReachQueue),
    timeToReceive: remaining(read, read.timeToReceive),
    extras:
      (extension ?? connectorType ?? responseDestination)
        ? { extension, connectorType, responseDestination }
        : NO_EXTRAS,
  };
}

export class MessageState {
  sent: Message | null = null;
  /** Who else has the body's Buffer. The caller and a send that has not finished must never have the same one. */
  #bodyHolder: "caller" | "send" | null = null;
  #read: Message | null = null;
  #draft: Message | null = null;

  constructor(
    readonly delivery: Delivery | null,
    readonly request: Read | null,
  ) {}

  /** Decoded on first use, since many readers want only the body. */
  get read(): Message | null {
    if (this.#read || !this.delivery) return this.#read;
    const read = decodeRecord(this.delivery.bytes);
    if (!this.request?.wantBody) Object.assign(read, { bodyType: 0, body: NO_BYTES });
    if (read.extras.connectorType && !this.request?.wantConnectorType)
      read.extras = { ...read.extras, connectorType: undefined };
    this.#read = read;
    return read;
  }

  /** The properties that Send will use. */
  get draft(): Message {
    if (!this.#draft) {
      const { read } = this;
      this.#draft = read ? draftFrom(read) : newMessage();
    }
    return this.#draft;
  }

  /** For getters: the draft, without making one from a message that was only read. */
  get current(): Message {
    return this.#draft ?? this.read ?? this.draft;
  }

  /** Where the id, the sending time and the like come from. */
  get stamped(): Message | null {
    return this.sent ?? this.read;
  }

  extra<K extends keyof Extras>(name: K): Extras[K] {
    return this.current.extras[name] ?? this.read?.extras[name];
  }

  setExtra<K extends keyof Extras>(name: K, value: Extras[K]): void {
    this.draft.extras = { ...this.draft.extras, [name]: value };
  }

  /** Call before the caller is given the body's bytes. */
  shareBody(): void {
    if (this.#bodyHolder === "send") this.draft.body = Buffer.from(this.draft.body);
    this.#bodyHolder = "caller";
  }

  /** The body for a send that stores it only after the caller has had control again. */
  lendBody(): Buffer {
    if (this.#bodyHolder === "caller") return Buffer.from(this.draft.body);
    this.#bodyHolder = "send";
    return this.draft.body;
  }

  get body(): BodyValue {
    this.shareBody();
    const record = !this.#draft && this.request?.wantBody ? this.delivery?.bytes : undefined;
    return record
      ? decodeBody(bodyTypeOf(record), bodyOf(record))
      : decodeBody(this.current.bodyType, this.current.body);
  }

  setBody({ bodyType, body }: EncodedBody): void {
    const { draft } = this;
    draft.bodyType = bodyType;
    draft.body = body;
    this.#bodyHolder = null;
  }
}
