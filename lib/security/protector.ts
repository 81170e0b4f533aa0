import { MQCERT_REGISTER_ALWAYS, MQCERT_REGISTER_IF_NOT_EXIST } from "../model/constants.js";
import { MSMQError } from "../model/errors.js";
import type { Message } from "../model/message.js";
import type { RowStore } from "../store/rows.js";
import { type Credential, parseCertificate } from "./certificate.js";
import { CertificateAdmin } from "./certificate-admin.js";
import { readCertificate } from "./certificate-files.js";
import { BodyCipher } from "./encryption.js";
import { ExchangeKeys } from "./exchange-keys.js";
import { localCaller } from "./identity.js";
import { KeyFolder } from "./key-folder.js";
import { PersonalStore } from "./personal-store.js";
import { Registry } from "./registry.js";
import { type SignatureForm, sign } from "./signature.js";
import { type Verdict, verify, verifyAll } from "./verifier.js";

export type { SignatureForm, Verdict };

/** A user, and the certificate and key that the user signs with. */
export interface SigningContext extends Credential {
  readonly sid: string;
}

/** One queue manager's cryptography: signatures, private bodies, and the keys and certificates behind them. */
export class Protector {
  readonly certificates: CertificateAdmin;
  private readonly registry: Registry;
  private readonly personalStore: PersonalStore;
  private readonly keys: ExchangeKeys;
  private readonly cipher: BodyCipher;

  /** `store` is the queue manager's own, and `directory` may be shared with other computers. */
  constructor({ keysFolder, directory, store }: { keysFolder: string; directory: RowStore; store: RowStore }) {
    const folder = new KeyFolder(keysFolder);
    this.registry = new Registry(directory);
    this.personalStore = new PersonalStore(folder, this.registry);
    this.certificates = new CertificateAdmin(this.registry, this.personalStore);
    this.keys = new ExchangeKeys(folder, store);
    this.cipher = new BodyCipher(this.keys);
  }

  /** With no certificate, the caller's internal one (AUTH-11, AUTH-12). */
  signingContext(certificate: Buffer | undefined): SigningContext {
    const { sid } = localCaller();
    if (certificate === undefined) return { sid, ...this.personalStore.internal(sid) };
    return { sid, ...this.personalStore.holding(sid, parseCertificate(certificate)) };
  }

  /** Sets `hashAlgorithm`, and replaces `extras`. The body is clear, and the other fields are final. */
  sign(message: Message, authLevel: number, form: SignatureForm, context: SigningContext): void {
    sign(message, authLevel, form, context);
  }

  verify(clear: Message): Verdict {
    return verify(clear, this.registry);
  }

  verifyAll(clear: readonly Message[]): Verdict[] {
    return verifyAll(clear, this.registry);
  }

  /** This queue manager's key, as SPKI DER. */
  publicKey(): Buffer {
    return this.keys.publicKey();
  }

  rotateKey(): Buffer {
    return this.keys.rotate();
  }

  /** A copy that only the holder of that key can open. It is bound to `clear.destination`. */
  encrypt(clear: Message, destinationPublicKey: Buffer): Message {
    return this.cipher.encrypt(clear, destinationPublicKey);
  }

  /** As `encrypt`, under this queue manager's own key. */
  seal(clear: Message): Message {
    return this.cipher.encrypt(clear, this.keys.recentPublicKey());
  }

  /** A copy with the clear body. An `arriving` message must also be for the destination that it names. */
  decrypt(message: Message, arriving = false): Message {
    return this.cipher.decrypt(message, arriving);
  }

  /** AUTH-15. */
  registerCertificate(flags: number, external: Buffer | undefined): void {
    const { sid } = localCaller();
    if (flags === MQCERT_REGISTER_ALWAYS) {
      if (external === undefined) this.personalStore.renewInternal(sid);
      else this.registry.register(readCertificate(external), sid);
    } else if (flags === MQCERT_REGISTER_IF_NOT_EXIST && external === undefined) {
      this.personalStore.internal(sid);
    } else {
      throw new MSMQError(
        "MQ_ERROR_INVALID_PARAMETER",
        "Flags must be MQCERT_REGISTER_ALWAYS or, with no ExternalCertificate, MQCERT_REGISTER_IF_NOT_EXIST; " +
          `it is ${flags}.`,
      );
    }
  }
}
