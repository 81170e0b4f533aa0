// When messages are signed, verified, encrypted and decrypted (AUTH, PRIV). lib/security does the cryptography.
import {
  MQMSG_CLASS_NACK_BAD_DST_Q,
  MQMSG_CLASS_NACK_BAD_ENCRYPTION,
  MQMSG_CLASS_NACK_BAD_SIGNATURE,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
} from "../model/constants.js";
import { hasCode, MSMQError, quote } from "../model/errors.js";
import type { Guid } from "../model/guid.js";
import type { Message } from "../model/message.js";
import { decodeRecord, encodeRecord, isEncrypted } from "../model/record.js";
import type { SigningContext, Verdict } from "../security/protector.js";
import type { Entry } from "../store/store.js";
import type { Flaw } from "./admission.js";
import type { QueueManager } from "./manager.js";
import type { Parcel } from "./parcel.js";
import { roleOf } from "./queue-ids.js";
import type { Delivery } from "./reading.js";
import { type QueueName, unsupportedName } from "./resolver.js";

export interface Signing {
  readonly authLevel: number;
  readonly context: SigningContext;
}

export function needsProtection(message: Message, signing: Signing | null): boolean {
  return signing !== null || message.privLevel !== 0 || message.extras.signature !== undefined;
}

/** Signs, verifies and encrypts the copies of one sent message. */
export class Protection {
  /** A signed copy whose signature serves every queue of the list. */
  #signedForList: Message | undefined;
  #listElements: Set<string> | undefined;

  constructor(
    private readonly manager: QueueManager,
    private readonly signing: Signing | null,
  ) {}

  apply(parcel: Parcel, isSrmp: boolean): void {
    const { message, route } = parcel;
    const hasOwnSignature = message.extras.signature !== undefined;
    if (this.signing && !hasOwnSignature) this.#sign(message, this.signing, isSrmp);
    if (route.kind !== "outgoing") parcel.flaw = examineOne(this.manager, message);
    // It goes as it is (AUTH-17), and is verified like any other.
    if (hasOwnSignature && parcel.flaw?.messageClass === MQMSG_CLASS_NACK_BAD_SIGNATURE && !parcel.flaw.isDoubt) {
      parcel.flaw = badSignature(
        "a Signature that the application sets cannot cover the Id that Send makes; use AuthLevel",
      );
    }
    // Under this computer's key even in an outgoing queue, so that journal copies and dead letters can be read here.
    if (message.privLevel && !message.extras.symmetricKey) parcel.message = this.manager.protector.seal(message);
  }

  #sign(message: Message, { authLevel, context }: Signing, isSrmp: boolean): void {
    if (message.extras.symmetricKey) {
      throw new MSMQError(
        "MQ_ERROR_PROPERTIES_CONFLICT",
        "AuthLevel cannot be used with DestinationSymmetricKey: a signature covers the clear body, which was not given.",
      );
    }
    const form = isSrmp ? "xml" : this.#isListElement(message) ? "list" : "single";
    if (form === "list" && this.#signedForList) {
      message.hashAlgorithm = this.#signedForList.hashAlgorithm;
      message.extras = this.#signedForList.extras;
      return;
    }
    this.manager.protector.sign(message, authLevel, form, context);
    if (form === "list") this.#signedForList = message;
  }

  #isListElement({ destination, extras }: Message): boolean {
    if (extras.destinationList === undefined) return false;
    this.#listElements ??= new Set(extras.destinationList.split(","));
    return this.#listElements.has(destination);
  }
}

function badSignature(reason: string): Flaw {
  return { messageClass: MQMSG_CLASS_NACK_BAD_SIGNATURE, reason };
}

// The reasons in lib/security are sentences, and a refusal's is a clause.
function clause(sentence: string): string {
  return sentence.charAt(0).toLowerCase() + sentence.slice(1).replace(/\.$/, "");
}

function abideBy(verdict: Verdict, message: Message): Flaw | null {
  if ("refusal" in verdict) return badSignature(clause(verdict.refusal));
  message.authenticatedAs = verdict.authenticatedAs;
  return verdict.doubt ? { ...badSignature(clause(verdict.doubt)), isDoubt: true } : null;
}

/** The clear form of an arriving message, or why it has none. */
function unseal(manager: QueueManager, message: Message): Message | Flaw {
  message.authenticatedAs = 0;
  if (!message.extras.symmetricKey) return message;
  try {
    return manager.protector.decrypt(message, true);
  } catch (error) {
    if (!hasCode(error, "MQ_ERROR_CORRUPTED_SECURITY_DATA")) throw error;
    return { messageClass: MQMSG_CLASS_NACK_BAD_ENCRYPTION, reason: clause(error.message) };
  }
}

function examineOne(manager: QueueManager, message: Message): Flaw | null {
  const clear = unseal(manager, message);
  if ("reason" in clear) return clear;
  return clear.extras.signature ? abideBy(manager.protector.verify(clear), message) : null;
}

/** Checks arriving messages' encryption and signatures, and sets `authenticatedAs`. Gives each one's flaw, or null. */
export function examine(manager: QueueManager, messages: readonly Message[]): (Flaw | null)[] {
  const signed: { index: number; message: Message; clear: Message }[] = [];
  const flaws = messages.map((message, index) => {
    const clear = unseal(manager, message);
    if ("reason" in clear) return clear;
    if (clear.extras.signature) signed.push({ index, message, clear });
    return null;
  });
  if (signed.length === 0) return flaws;
  const verdicts = manager.protector.verifyAll(signed.map(({ clear }) => clear));
  for (const [at, { index, message }] of signed.entries()) {
    flaws[index] = abideBy(verdicts[at] ?? { refusal: "The signature was not verified." }, message);
  }
  return flaws;
}

/** A transaction's messages arrive at its commit, and their certificate may have been revoked since Send. */
export function reexamine(manager: QueueManager, parcels: readonly Parcel[]): void {
  const authenticated = parcels.filter(({ message }) => message.authenticatedAs);
  if (authenticated.length === 0) return;
  const messages = authenticated.map(({ message }) => message);
  const flaws = examine(manager, messages);
  for (const [index, parcel] of authenticated.entries()) parcel.flaw = flaws[index] ?? null;
}

/** The key under which a session key is wrapped for a computer. */
export function publicKeyOf(manager: QueueManager, machine: Guid): Buffer {
  if (machine === manager.computer.guid) {
    manager.publishKey();
    return manager.protector.publicKey();
  }
  const computer = manager.directory.computer(machine);
  if (computer?.publicKey) return Buffer.from(computer.publicKey, "base64");
  throw new MSMQError(
    "MQ_ERROR_PUBLIC_KEY_NOT_FOUND",
    `The directory has no public key for ${quote(computer?.name ?? machine)}. It is published when "mqoa serve" runs there.`,
  );
}

/** The name that a message to this queue carries, and the key of the queue's computer. */
export function destinationKey(manager: QueueManager, name: QueueName): { destination: string; publicKey: Buffer } {
  const { resolver } = manager;
  const element = resolver.single(name, "encrypted for");
  const location = resolver.locate(element);
  const destination = resolver.absolute(element);
  if (location.kind !== "remote") return { destination, publicKey: manager.protector.publicKey() };
  if (element.kind !== "public" && element.kind !== "private") {
    throw unsupportedName(name.text, "encrypted for", "it does not tell whose key to use. Use PUBLIC= or PRIVATE=");
  }
  return { destination, publicKey: publicKeyOf(manager, location.computer) };
}

// A message from the network that was refused for one of these may never have been fit to decrypt (ACK-9).
const REFUSED_UNOPENED: readonly number[] = [
  MQMSG_CLASS_NACK_BAD_DST_Q,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_Q,
  MQMSG_CLASS_NACK_NOT_TRANSACTIONAL_MSG,
  MQMSG_CLASS_NACK_BAD_ENCRYPTION,
];

/** The entry as its reader gets it. */
export function reveal(manager: QueueManager, entry: Entry, wantBody: boolean): Delivery {
  if (!wantBody || !isEncrypted(entry.bytes)) return entry;
  const message = decodeRecord(entry.bytes);
  try {
    return { key: entry.key, aborts: entry.aborts, bytes: encodeRecord(manager.protector.decrypt(message)) };
  } catch (error) {
    // A body that was never for this computer's key stays ciphertext, so that the queue can still be read.
    const role = roleOf(entry.queue);
    const { connectorType, receivedFrom } = message.extras;
    const isForeign = connectorType || (receivedFrom !== undefined && REFUSED_UNOPENED.includes(message.messageClass));
    if (isForeign && (role === "system" || role === "outgoing")) return entry;
    throw error;
  }
}
