// When messages are signed, verified, encrypted and decrypted (AUTH, PRIV). lib/security does the cryptography.
import { MQMSG_CLASS_NACK_BAD_ENCRYPTION, MQMSG_CLASS_NACK_BAD_SIGNATURE } from "../model/constants.js";
import { hasCode, MSMQError, messageOf } from "../model/errors.js";
import type { Message } from "../model/message.js";
import { decodeRecord, encodeRecord, isEncrypted } from "../model/record.js";
import type { SigningContext } from "../security/protector.js";
import type { Entry } from "../store/store.js";
import type { Failure } from "./failures.js";
import type { QueueManager } from "./manager.js";
import type { Parcel } from "./parcel.js";
import { roleOf } from "./queue-ids.js";
import type { Delivery } from "./reading.js";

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

  constructor(
    private readonly manager: QueueManager,
    private readonly signing: Signing | null,
  ) {}

  apply(parcel: Parcel, isSrmp: boolean): void {
    const { message, route } = parcel;
    // A signature from the caller goes as it is (AUTH-17).
    if (this.signing && !message.extras.signature) this.#sign(message, this.signing, isSrmp);
    if (route.kind !== "outgoing") parcel.flaw = examine(this.manager, [message])[0] ?? null;
    // Under this computer's key even in an outgoing queue, so that journal copies and dead letters can be read here.
    if (message.privLevel && !message.extras.symmetricKey) parcel.message = seal(this.manager, message);
  }

  #sign(message: Message, { authLevel, context }: Signing, isSrmp: boolean): void {
    if (message.extras.symmetricKey) {
      throw new MSMQError(
        "MQ_ERROR_PROPERTIES_CONFLICT",
        "AuthLevel cannot be used with DestinationSymmetricKey: a signature covers the clear body, which was not given.",
      );
    }
    const form = isSrmp
      ? "xml"
      : message.extras.destinationList?.split(",").includes(message.destination)
        ? "list"
        : "single";
    if (form === "list" && this.#signedForList) {
      message.hashAlgorithm = this.#signedForList.hashAlgorithm;
      message.extras = this.#signedForList.extras;
      return;
    }
    this.manager.protector.sign(message, authLevel, form, context);
    if (form === "list") this.#signedForList = message;
  }
}

/** Encrypts the body under this computer's own key. */
function seal(manager: QueueManager, clear: Message): Message {
  return manager.protector.encrypt(clear, manager.protector.publicKey());
}

/** Checks arriving messages' encryption and signatures, and sets `authenticatedAs`. Gives each one's flaw, or null. */
export function examine(manager: QueueManager, messages: readonly Message[]): (Failure | null)[] {
  const signed: { index: number; message: Message; clear: Message }[] = [];
  const flaws = messages.map((message, index): Failure | null => {
    message.authenticatedAs = 0;
    try {
      const clear = message.extras.symmetricKey ? manager.protector.decrypt(message, true) : message;
      if (message.extras.signature) signed.push({ index, message, clear });
      return null;
    } catch (error) {
      if (!(error instanceof MSMQError) || hasCode(error, "MQ_ERROR_NO_DS")) throw error;
      return { messageClass: MQMSG_CLASS_NACK_BAD_ENCRYPTION, reason: messageOf(error) };
    }
  });
  if (signed.length === 0) return flaws;
  const verdicts = manager.protector.verifyAll(signed.map(({ clear }) => clear));
  for (const [at, { index, message }] of signed.entries()) {
    const verdict = verdicts[at] ?? { refusal: "the signature was not verified" };
    if ("refusal" in verdict) flaws[index] = { messageClass: MQMSG_CLASS_NACK_BAD_SIGNATURE, reason: verdict.refusal };
    else message.authenticatedAs = verdict.authenticatedAs;
  }
  return flaws;
}

/** The entry as its reader gets it. */
export function reveal(manager: QueueManager, entry: Entry, wantBody: boolean): Delivery {
  if (!wantBody || !isEncrypted(entry.bytes)) return entry;
  const message = decodeRecord(entry.bytes);
  try {
    return { key: entry.key, aborts: entry.aborts, bytes: encodeRecord(manager.protector.decrypt(message)) };
  } catch (error) {
    // A body that was never for this computer's key stays ciphertext, so that the queue can still be read.
    const role = roleOf(entry.queue);
    const isForeign = message.extras.connectorType || message.messageClass === MQMSG_CLASS_NACK_BAD_ENCRYPTION;
    if (isForeign && (role === "system" || role === "outgoing")) return entry;
    throw error;
  }
}
