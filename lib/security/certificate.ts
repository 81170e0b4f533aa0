import { createHash, generateKeyPairSync, type KeyObject, X509Certificate } from "node:crypto";
import { MSMQError, printable } from "../model/errors.js";
import { addon } from "../platform/addon.js";
import { cachedByBytes } from "./cache.js";

/** An X.509 certificate whose key is of a kind that may sign messages. */
export interface Certificate {
  readonly der: Buffer;
  /** SHA-256 of `der`, in lower-case hexadecimal. */
  readonly fingerprint: string;
  readonly subject: string;
  /** SPKI DER. */
  readonly publicKey: Buffer;
  readonly keyType: string;
  /** Milliseconds since 1970. */
  readonly validFrom: number;
  readonly validTo: number;
}

/** A certificate with its private key. */
export interface Credential {
  readonly certificate: Certificate;
  readonly privateKey: KeyObject;
}

export type KeyType = "RSA-2048" | "P-256";

// The binary protocol's limit.
const MAX_CERTIFICATE_BYTES = 0xffff;
const CACHED_CERTIFICATES = 256;
const CURVES = new Map([
  ["prime256v1", "P-256"],
  ["secp384r1", "P-384"],
  ["secp521r1", "P-521"],
]);

export function invalidCertificate(reason: string, cause?: unknown): MSMQError {
  return new MSMQError("MQ_ERROR_INVALID_CERTIFICATE", reason, { cause });
}

// The upper bounds keep a sender from choosing a key that is slow to verify with.
function keyTypeOf(key: KeyObject): string {
  const { modulusLength = 0, publicExponent = 0n, namedCurve = "" } = key.asymmetricKeyDetails ?? {};
  const soundRsa = modulusLength >= 2048 && modulusLength <= 8192 && publicExponent >= 3n && publicExponent < 2n ** 32n;
  const keyType = key.asymmetricKeyType === "rsa" && soundRsa ? `RSA-${modulusLength}` : CURVES.get(namedCurve);
  if (keyType !== undefined) return keyType;
  throw invalidCertificate(
    `The certificate's key is ${key.asymmetricKeyType} ${namedCurve || modulusLength || ""}`.trimEnd() +
      ". Use RSA of 2048 to 8192 bits with an ordinary exponent, or P-256, P-384 or P-521.",
  );
}

/** Takes DER, or PEM as Node reads it. Throws MQ_ERROR_INVALID_CERTIFICATE. */
export const parseCertificate = cachedByBytes(CACHED_CERTIFICATES, (bytes): Certificate => {
  if (bytes.length > MAX_CERTIFICATE_BYTES) {
    throw invalidCertificate(`The certificate has ${bytes.length} bytes, and the limit is ${MAX_CERTIFICATE_BYTES}.`);
  }
  try {
    const { raw, subject, publicKey, validFrom, validTo } = new X509Certificate(bytes);
    return {
      der: raw,
      fingerprint: createHash("sha256").update(raw).digest("hex"),
      subject: printable((subject ?? "").replaceAll("\n", ", ")),
      publicKey: publicKey.export({ type: "spki", format: "der" }),
      keyType: keyTypeOf(publicKey),
      validFrom: Date.parse(validFrom),
      validTo: Date.parse(validTo),
    };
  } catch (error) {
    throw error instanceof MSMQError ? error : invalidCertificate("The certificate is not well-formed X.509.", error);
  }
});

export function newPrivateKey(keyType: KeyType): KeyObject {
  const pair =
    keyType === "P-256"
      ? generateKeyPairSync("ec", { namedCurve: "P-256" })
      : generateKeyPairSync("rsa", { modulusLength: 2048 });
  return pair.privateKey;
}

const DAY_SECONDS = 86_400;
// As on Windows.
const LIFETIME_SECONDS = 8 * 365 * DAY_SECONDS;

/** A new key and a self-signed certificate, dated from yesterday for the sake of receivers whose clocks are slow. */
export function newCredential(name: string, keyType: KeyType): Credential {
  const privateKey = newPrivateKey(keyType);
  const now = Math.floor(Date.now() / 1000);
  const pkcs8 = privateKey.export({ type: "pkcs8", format: "der" });
  const der = addon().selfSign(pkcs8, name, now - DAY_SECONDS, now + LIFETIME_SECONDS);
  return { certificate: parseCertificate(der), privateKey };
}
