import { quote } from "../model/errors.js";
import { type Certificate, invalidCertificate, type KeyType } from "./certificate.js";
import { readCertificate, readCredential } from "./certificate-files.js";
import { localCaller } from "./identity.js";
import type { PersonalStore } from "./personal-store.js";
import type { Registry } from "./registry.js";

export interface CertificateInfo {
  /** X.509 in DER, for `SenderCertificate` or `RegisterCertificate`. */
  readonly Certificate: Buffer;
  /** SHA-256 of `Certificate`, in hexadecimal. */
  readonly Fingerprint: string;
  readonly Subject: string;
  /** Such as "RSA-2048" or "P-256". */
  readonly KeyType: string;
  readonly ValidFrom: Date;
  readonly ValidTo: Date;
  /** How the caller holds its private key; null if the caller cannot sign with it. */
  readonly Personal: "internal" | "imported" | null;
  /** The SIDs of the users that it is registered to. */
  readonly Users: string[];
  readonly IsTrusted: boolean;
  readonly IsRevoked: boolean;
}

/** What an administrator does with certificates. One is named by a file's contents, or by its fingerprint. */
export class CertificateAdmin {
  constructor(
    private readonly registry: Registry,
    private readonly personalStore: PersonalStore,
  ) {}

  list(): CertificateInfo[] {
    const infos = this.known().map((certificate) => this.describe(certificate));
    return infos.sort((a, b) => a.Subject.localeCompare(b.Subject) || +a.ValidFrom - +b.ValidFrom);
  }

  import(files: readonly Buffer[], passphrase: string): CertificateInfo {
    const credential = readCredential(files, passphrase);
    this.personalStore.add(localCaller().sid, credential);
    return this.describe(credential.certificate);
  }

  renewInternal(keyType: KeyType | undefined): CertificateInfo {
    return this.describe(this.personalStore.renewInternal(localCaller().sid, keyType).certificate);
  }

  trust(named: Buffer, sid: string | null): CertificateInfo {
    const certificate = this.find(named);
    if (this.registry.standing(certificate)?.revoked) {
      throw invalidCertificate(`The certificate ${certificate.fingerprint} is revoked, and cannot be trusted again.`);
    }
    if (sid === null) this.registry.trust(certificate);
    else this.registry.register(certificate, sid);
    return this.describe(certificate);
  }

  revoke(named: Buffer): CertificateInfo {
    const certificate = this.find(named);
    this.registry.revoke(certificate);
    return this.describe(certificate);
  }

  private known(): Certificate[] {
    const all = [...this.registry.list(), ...this.personalStore.list(localCaller().sid)];
    return [...new Map(all.map((certificate) => [certificate.fingerprint, certificate])).values()];
  }

  private find(named: Buffer): Certificate {
    // openssl prints a fingerprint in capitals, with colons.
    const fingerprint = named.toString("latin1").trim().replaceAll(":", "").toLowerCase();
    if (!/^[0-9a-f]{1,128}$/.test(fingerprint)) return readCertificate(named);
    const certificate = this.known().find((each) => each.fingerprint === fingerprint);
    if (certificate) return certificate;
    throw invalidCertificate(
      `No known certificate has the SHA-256 fingerprint ${quote(fingerprint)}. Give the certificate itself.`,
    );
  }

  private describe(certificate: Certificate): CertificateInfo {
    const standing = this.registry.standing(certificate);
    return {
      Certificate: Buffer.from(certificate.der),
      Fingerprint: certificate.fingerprint,
      Subject: certificate.subject,
      KeyType: certificate.keyType,
      ValidFrom: new Date(certificate.validFrom),
      ValidTo: new Date(certificate.validTo),
      Personal: this.personalStore.kindOf(localCaller().sid, certificate),
      Users: [...(standing?.users ?? [])],
      IsTrusted: standing?.trusted ?? false,
      IsRevoked: standing?.revoked ?? false,
    };
  }
}
