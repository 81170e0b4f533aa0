declare namespace MqoaNative {
  /** The key is SPKI DER, RSA (PKCS #1 v1.5) or ECDSA. What is signed is `head` and then `body`. */
  type SignatureCheck = [publicKey: Buffer, sha512: boolean, head: Buffer, body: Buffer, signature: Buffer];

  interface Addon {
    /** False for a malformed key or signature too. */
    verifySignature(...check: SignatureCheck): boolean;
    /** Takes the fields of many checks, one check after another. Gives 1 for each that passes, and 0 for the rest. */
    verifySignatures(checks: readonly SignatureCheck[number][], maxThreads: number): Uint8Array;
    /** AES-256-GCM. `sealed` starts with a 12-byte nonce, and gets the ciphertext and a 16-byte tag after it. */
    encryptGcm(key: Buffer, clear: Buffer, sealed: Buffer): boolean;
    /** Fills `clear`, which must not be used if this returns false. */
    decryptGcm(key: Buffer, clear: Buffer, sealed: Buffer): boolean;
    /** A DER certificate for a PKCS #8 key. Times are seconds since 1970. */
    selfSign(privateKey: Buffer, commonName: string, notBefore: number, notAfter: number): Buffer;
    /** The PKCS #8 key and its DER certificate; null if the file is not PKCS #12. Throws if it cannot be opened. */
    readPkcs12(file: Buffer, passphrase: string): { privateKey: Buffer | null; certificate: Buffer | null } | null;
  }
}
