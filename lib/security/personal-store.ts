import { MSMQError } from "../model/errors.js";
import {
  type Certificate,
  type Credential,
  invalidCertificate,
  type KeyType,
  newCredential,
  parseCertificate,
} from "./certificate.js";
import type { KeyFolder } from "./key-folder.js";
import type { Registry } from "./registry.js";

const internalName = (sid: string) => `internal-${sid}`;
const externalPrefix = (sid: string) => `personal-${sid}_`;

/** The certificates that users of this computer can sign with: an internal one each, and those they imported. */
export class PersonalStore {
  private readonly loaded = new Map<string, Credential>();

  constructor(
    private readonly folder: KeyFolder,
    private readonly registry: Registry,
  ) {}

  /** The user's internal certificate. It is made and registered on first use, and renewed when it expires. */
  internal(sid: string): Credential {
    const known = this.knownInternal(sid);
    const current = known ?? this.load(internalName(sid)) ?? this.createInternal(sid);
    if (!known) this.registry.registerIfNew(current.certificate, sid);
    const expired = current.certificate.validTo < Date.now();
    return expired && !this.registry.standing(current.certificate)?.revoked ? this.renewInternal(sid) : current;
  }

  /** The one that was loaded, if it still counts. Another process that replaces it also unregisters it. */
  private knownInternal(sid: string): Credential | null {
    const known = this.loaded.get(internalName(sid));
    return known && this.registry.standing(known.certificate)?.users.includes(sid) ? known : null;
  }

  /** Replaces the internal certificate and unregisters the old one, whose kind of key is the default. */
  renewInternal(sid: string, keyType?: KeyType): Credential {
    const name = internalName(sid);
    const old = this.load(name)?.certificate;
    const credential = newCredential(sid, keyType ?? (old?.keyType === "P-256" ? "P-256" : "RSA-2048"));
    this.registry.register(credential.certificate, sid);
    this.save("replace", name, credential);
    this.loaded.set(name, credential);
    if (old) this.registry.unregister(old, sid);
    return credential;
  }

  /** AUTH-11: only a certificate that this user imported with its key, or the user's internal one. */
  holding(sid: string, certificate: Certificate): Credential {
    const { fingerprint } = certificate;
    const name = externalPrefix(sid) + fingerprint;
    const ifSame = (held: Credential | null) => (held?.certificate.fingerprint === fingerprint ? held : null);
    const credential =
      this.loaded.get(name) ??
      ifSame(this.knownInternal(sid)) ??
      this.load(name) ??
      ifSame(this.load(internalName(sid)));
    if (credential) return credential;
    throw invalidCertificate(
      `The certificate of "${certificate.subject}" is not in the personal store of ${sid}, in ${this.folder.path}. ` +
        "Add it, with its private key, by calling importCertificate.",
    );
  }

  add(sid: string, credential: Credential): void {
    this.save("replace", externalPrefix(sid) + credential.certificate.fingerprint, credential);
  }

  /** Every certificate whose key the user holds. */
  list(sid: string): Certificate[] {
    const names = [internalName(sid), ...this.folder.names(externalPrefix(sid))];
    return names.flatMap((name) => this.load(name)?.certificate ?? []);
  }

  kindOf(sid: string, { fingerprint }: Certificate): "internal" | "imported" | null {
    if (this.load(externalPrefix(sid) + fingerprint)) return "imported";
    return this.load(internalName(sid))?.certificate.fingerprint === fingerprint ? "internal" : null;
  }

  private createInternal(sid: string): Credential {
    const name = internalName(sid);
    this.save("create", name, newCredential(sid, "RSA-2048"));
    // Another process's may have won.
    const credential = this.load(name);
    if (credential) return credential;
    throw this.folder.vanished(name);
  }

  private save(how: "create" | "replace", name: string, { privateKey, certificate }: Credential): void {
    this.folder[how](name, { privateKey, certificate: certificate.der });
  }

  private load(name: string): Credential | null {
    const file = this.folder.read(name);
    if (file === null) return null;
    if (file.certificate === null) {
      const reason = `The key file ${name} in ${this.folder.path} has lost its certificate.`;
      throw new MSMQError("MQ_ERROR_CORRUPTED_SECURITY_DATA", reason);
    }
    const credential = { privateKey: file.privateKey, certificate: parseCertificate(file.certificate) };
    this.loaded.set(name, credential);
    return credential;
  }
}
