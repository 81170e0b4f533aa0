import type { QueueManager } from "../manager/manager.js";
import type { Signing } from "../manager/protection.js";
import type {
  MQCALG,
  MQMSGAUTHENTICATION,
  MQMSGAUTHLEVEL,
  MQMSGCLASS,
  MQMSGPRIVLEVEL,
  MQMSGSENDERIDTYPE,
} from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import { bracedGuid, NULL_GUID, parseBracedGuid } from "../model/guid.js";
import { NO_BYTES, NO_EXTRAS } from "../model/message.js";
import type { SigningContext } from "../security/protector.js";
import { illegalValue, type OrNumber, toBytes, toLong, toOneOf, toRange, toText } from "./arguments.js";
import { currentManager } from "./home.js";
import { MessageProperties, STATE } from "./message-properties.js";

/** @internal */
export const SIGNING: unique symbol = Symbol("signing");

const PROV_RSA_FULL = 1;
const BASE_PROVIDER = "Microsoft Base Cryptographic Provider, v1.0";

function toOptionalBytes(value: unknown, what: string): Buffer | undefined {
  const bytes = toBytes(value, what);
  return bytes.length > 0 ? bytes : undefined;
}

/** MSMQMessage's properties for identity, signing, privacy and connector applications. */
export class MessageSecurity extends MessageProperties {
  #authLevel = 0;
  #hasOwnClass = false;
  #attached: SigningContext | undefined;

  /** @internal Checks that the properties go together (MSG-7), and tells how to sign the message. */
  [SIGNING](manager: QueueManager): Signing | null {
    const { extras, senderId } = this[STATE].draft;
    if (extras !== NO_EXTRAS || senderId || this.#hasOwnClass) this.#checkConnectorProperties();
    if (!this.#authLevel || extras.signature) return null;
    return {
      authLevel: this.#authLevel,
      context: this.#attached ?? manager.protector.signingContext(extras.senderCertificate),
    };
  }

  #checkConnectorProperties(): void {
    const { extras, senderId, privLevel } = this[STATE].draft;
    const set = Object.entries({
      MsgClass: this.#hasOwnClass,
      SenderId: senderId,
      DestinationSymmetricKey: extras.symmetricKey,
      Signature: extras.signature,
      AuthenticationProviderName: extras.providerName !== undefined,
    }).find(([, value]) => value);
    if (set && !extras.connectorType) {
      throw new MSMQError(
        "MQ_ERROR_MISSING_CONNECTOR_TYPE",
        `${set[0]} was set, so ConnectorTypeGuid must be set too.`,
      );
    }
    if ((extras.providerName === undefined) !== (extras.providerType === undefined)) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_PROPERTIES",
        "AuthenticationProviderName and AuthenticationProviderType must be set together.",
      );
    }
    if (extras.symmetricKey && !privLevel) {
      throw new MSMQError(
        "MQ_ERROR_INSUFFICIENT_PROPERTIES",
        "DestinationSymmetricKey was set, so PrivLevel must be set too.",
      );
    }
  }

  /** A normal message (0), or which acknowledgment it is; -1 before it is sent. Setting it needs ConnectorTypeGuid. */
  get MsgClass(): OrNumber<MQMSGCLASS> {
    return (this.#hasOwnClass ? this[STATE].draft : this[STATE].stamped)?.messageClass ?? -1;
  }
  set MsgClass(value: OrNumber<MQMSGCLASS>) {
    this[STATE].draft.messageClass = toRange(value, "MsgClass", 0, 0xffff);
    this.#hasOwnClass = true;
  }

  /** MSMQ 1.0's name for MsgClass. */
  get Class(): OrNumber<MQMSGCLASS> {
    return this.MsgClass;
  }

  /** Marks an application that sets properties which MSMQ otherwise sets. Read only with WantConnectorType. */
  get ConnectorTypeGuid(): string {
    return bracedGuid(this[STATE].current.extras.connectorType ?? NULL_GUID);
  }
  set ConnectorTypeGuid(value: string) {
    const guid = parseBracedGuid(toText(value, "ConnectorTypeGuid"));
    if (!guid) throw illegalValue("ConnectorTypeGuid", "a GUID in braces", value);
    this[STATE].setExtra("connectorType", guid === NULL_GUID ? undefined : guid);
  }

  /** The sender's SID. It proves nothing unless the message is authenticated. */
  get SenderId(): Buffer {
    const state = this[STATE];
    return Buffer.from(state.draft.senderId ?? state.stamped?.senderId ?? NO_BYTES);
  }
  set SenderId(value: Uint8Array) {
    const sid = toOptionalBytes(value, "SenderId");
    if (sid && sid.length > 0xffff)
      throw new MSMQError("MQ_ERROR_ILLEGAL_PROPERTY_SIZE", "SenderId is too long for a SID.");
    this[STATE].draft.senderId = sid ?? null;
  }

  /** Whether Send attaches the sender's SID (1, the default) or not (0). */
  get SenderIdType(): OrNumber<MQMSGSENDERIDTYPE> {
    return this[STATE].current.senderIdType;
  }
  set SenderIdType(value: OrNumber<MQMSGSENDERIDTYPE>) {
    this[STATE].draft.senderIdType = toRange(value, "SenderIdType", 0, 1);
  }

  /** Any value but 0 has Send sign the message. It reads 0 on a message that was read. */
  get AuthLevel(): OrNumber<MQMSGAUTHLEVEL> {
    return this.#authLevel;
  }
  set AuthLevel(value: OrNumber<MQMSGAUTHLEVEL>) {
    this.#authLevel = toOneOf(value, "AuthLevel", [0, 1, 2, 4, 8]);
  }

  /** Which kind of signature authenticated the message; 0 if none did. */
  get ReceivedAuthenticationLevel(): OrNumber<MQMSGAUTHENTICATION> {
    return this[STATE].read?.authenticatedAs ?? 0;
  }

  /** Whether the message had a valid signature by a registered or trusted certificate. */
  get IsAuthenticated2(): boolean {
    return this.ReceivedAuthenticationLevel !== 0;
  }

  /** IsAuthenticated2 as 1 or 0. */
  get IsAuthenticated(): number {
    return Number(this.IsAuthenticated2);
  }

  /** The hash asked for. A weak one is replaced by SHA-256, which the receiver then reads here. */
  get HashAlgorithm(): OrNumber<MQCALG> {
    return this[STATE].current.hashAlgorithm;
  }
  set HashAlgorithm(value: OrNumber<MQCALG>) {
    this[STATE].draft.hashAlgorithm = toLong(value, "HashAlgorithm");
  }

  /** The signer's X.509 certificate, in DER. Set it to sign with an external certificate. */
  get SenderCertificate(): Buffer {
    return Buffer.from(this[STATE].extra("senderCertificate") ?? NO_BYTES);
  }
  set SenderCertificate(value: Uint8Array) {
    this[STATE].setExtra("senderCertificate", toOptionalBytes(value, "SenderCertificate"));
    this.#attached = undefined;
  }

  /** The message's signature. One that you set is sent as it is, and needs ConnectorTypeGuid. */
  get Signature(): Buffer {
    return Buffer.from(this[STATE].extra("signature") ?? NO_BYTES);
  }
  set Signature(value: Uint8Array) {
    this[STATE].setExtra("signature", toOptionalBytes(value, "Signature"));
  }

  /** Travels with the message. Setting it needs AuthenticationProviderType and ConnectorTypeGuid. */
  get AuthenticationProviderName(): string {
    return this[STATE].extra("providerName") ?? BASE_PROVIDER;
  }
  set AuthenticationProviderName(value: string) {
    this[STATE].setExtra("providerName", toText(value, "AuthenticationProviderName"));
  }

  /** Travels with the message. Setting it needs AuthenticationProviderName. */
  get AuthenticationProviderType(): number {
    return this[STATE].extra("providerType") ?? PROV_RSA_FULL;
  }
  set AuthenticationProviderType(value: number) {
    this[STATE].setExtra("providerType", toLong(value, "AuthenticationProviderType"));
  }

  /** Any value but 0 has the body encrypted, on disk and between computers. */
  get PrivLevel(): OrNumber<MQMSGPRIVLEVEL> {
    return this[STATE].current.privLevel;
  }
  set PrivLevel(value: OrNumber<MQMSGPRIVLEVEL>) {
    this[STATE].draft.privLevel = toOneOf(value, "PrivLevel", [0, 1, 3]);
  }

  /** The cipher asked for. AES is what is used, and what the receiver reads here. */
  get EncryptAlgorithm(): OrNumber<MQCALG> {
    return this[STATE].current.encryptAlgorithm;
  }
  set EncryptAlgorithm(value: OrNumber<MQCALG>) {
    this[STATE].draft.encryptAlgorithm = toLong(value, "EncryptAlgorithm");
  }

  /** For a body that the application has encrypted: its key, wrapped for the destination. It needs ConnectorTypeGuid. */
  get DestinationSymmetricKey(): Buffer {
    return Buffer.from(this[STATE].extra("symmetricKey") ?? NO_BYTES);
  }
  set DestinationSymmetricKey(value: Uint8Array) {
    this[STATE].setExtra("symmetricKey", toOptionalBytes(value, "DestinationSymmetricKey"));
  }

  /** Looks up the signing certificate once, for all later sends of this object. It does not turn signing on. */
  AttachCurrentSecurityContext2(): void {
    this.#attached = currentManager().protector.signingContext(this[STATE].draft.extras.senderCertificate);
  }

  /** The older name of AttachCurrentSecurityContext2. */
  AttachCurrentSecurityContext(): void {
    this.AttachCurrentSecurityContext2();
  }
}
