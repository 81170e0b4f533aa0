import { createHash, createPublicKey, publicEncrypt, randomBytes } from "node:crypto";
import { MQMSG_CALG_AES_256 } from "../model/constants.js";
import { MSMQError, messageOf } from "../model/errors.js";
import { type Message, NO_BYTES, NO_EXTRAS } from "../model/message.js";
import { addon } from "../platform/addon.js";
import { BoundedMap, cachedByBytes } from "./cache.js";
import type { ExchangeKeys } from "./exchange-keys.js";

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const WRAPPED_BYTES = 256;
const CACHED_SESSIONS = 1024;
const SESSION_MS = 60 * 60 * 1000;
const SESSION_MESSAGES = 2 ** 24;

// Wrapped along with the key, so that nobody can have a captured body opened by sending it to a queue of their own.
function bindingTo(destination: string): Buffer {
  return createHash("sha256").update(destination.toLowerCase()).digest();
}

function wrap(secret: Buffer, publicKey: Buffer): Buffer {
  try {
    const key = createPublicKey({ key: publicKey, type: "spki", format: "der" });
    const wrapped = publicEncrypt({ key, oaepHash: "sha256" }, secret);
    if (wrapped.length !== WRAPPED_BYTES) throw new Error(`it has ${8 * wrapped.length} bits`);
    return wrapped;
  } catch (error) {
    const reason = `The destination's public key is not an RSA-2048 key in SPKI DER: ${messageOf(error)}`;
    throw new MSMQError("MQ_ERROR_CORRUPTED_SECURITY_DATA", reason, { cause: error });
  }
}

/** One AES key for one destination queue, wrapped for its queue manager. */
export class Session {
  readonly extras: { readonly symmetricKey: Buffer };
  private readonly key = randomBytes(KEY_BYTES);
  private readonly startedAt = Date.now();
  // The nonce, which never repeats, because the key never leaves this object except to decrypt.
  private count = 0;

  constructor(
    destination: string,
    private readonly publicKey: Buffer,
  ) {
    const secret = Buffer.concat([this.key, bindingTo(destination)]);
    this.extras = { symmetricKey: wrap(secret, publicKey) };
  }

  serves(publicKey: Buffer, now: number): boolean {
    const fresh = this.count < SESSION_MESSAGES && now - this.startedAt < SESSION_MS;
    return fresh && (this.publicKey === publicKey || this.publicKey.equals(publicKey));
  }

  /** Nonce, ciphertext and tag. */
  seal(clear: Buffer): Buffer {
    const sealed = Buffer.allocUnsafe(NONCE_BYTES + clear.length + TAG_BYTES);
    sealed.writeUInt32BE(0, 0);
    sealed.writeUInt32BE(0, 4);
    sealed.writeUInt32BE(this.count++, 8);
    if (addon().encryptGcm(this.key, clear, sealed)) return sealed;
    throw new MSMQError("MQ_ERROR_ENCRYPTION_PROVIDER_NOT_SUPPORTED", "OpenSSL could not encrypt with AES-256-GCM.");
  }
}

/** What a session with this key sealed; null if it did not. */
function open(key: Buffer, sealed: Buffer): Buffer | null {
  const size = sealed.length - NONCE_BYTES - TAG_BYTES;
  if (size < 0) return null;
  const clear = Buffer.allocUnsafe(size);
  return addon().decryptGcm(key, clear, sealed) ? clear : null;
}

/** Encrypts and decrypts bodies. RSA is slow, so both sides keep their session keys. */
export class BodyCipher {
  // By destination. A process that both sends and transfers encrypts for one queue under two keys.
  private readonly ownSessions = new BoundedMap<string, Session>(CACHED_SESSIONS);
  private readonly otherSessions = new BoundedMap<string, Session>(CACHED_SESSIONS);
  private readonly unwrapped = cachedByBytes(CACHED_SESSIONS, (symmetricKey) => this.unwrap(symmetricKey));

  constructor(private readonly keys: ExchangeKeys) {}

  encrypt(clear: Message, publicKey: Buffer): Message {
    const sessions = this.keys.isCurrent(publicKey) ? this.ownSessions : this.otherSessions;
    let session = sessions.get(clear.destination);
    if (!session?.serves(publicKey, clear.sentAt)) {
      session = new Session(clear.destination, publicKey);
      sessions.set(clear.destination, session);
    }
    // With the signature, anyone could confirm a guess at the body.
    const signature = clear.extras.signature && { signature: session.seal(clear.extras.signature) };
    const extras = clear.extras === NO_EXTRAS ? session.extras : { ...clear.extras, ...session.extras, ...signature };
    return { ...clear, body: session.seal(clear.body), encryptAlgorithm: MQMSG_CALG_AES_256, extras };
  }

  decrypt(message: Message, arriving: boolean): Message {
    const { symmetricKey = NO_BYTES, ...extras } = message.extras;
    const secret = this.unwrapped(symmetricKey);
    if (arriving && secret.binding.length > 0 && secret.boundTo !== message.destination) {
      if (!secret.binding.equals(bindingTo(message.destination))) throw this.undecryptable();
      secret.boundTo = message.destination;
    }
    const body = open(secret.key, message.body);
    if (body === null) throw this.undecryptable();
    // One that does not open is left for the verifier to judge.
    extras.signature &&= open(secret.key, extras.signature) ?? extras.signature;
    return { ...message, body, encryptAlgorithm: MQMSG_CALG_AES_256, extras };
  }

  private unwrap(symmetricKey: Buffer): { readonly key: Buffer; readonly binding: Buffer; boundTo?: string } {
    const secret = symmetricKey.length === WRAPPED_BYTES ? this.keys.unwrap(symmetricKey) : null;
    if (secret === null || secret.length < KEY_BYTES) throw this.undecryptable();
    return { key: secret.subarray(0, KEY_BYTES), binding: secret.subarray(KEY_BYTES) };
  }

  // One answer for every cause, so that a sender learns nothing about the key from it.
  private undecryptable(): MSMQError {
    return new MSMQError(
      "MQ_ERROR_CORRUPTED_SECURITY_DATA",
      `The private body cannot be decrypted with any key in ${this.keys.folder.path} (the setting MQOA_KEYS). ` +
        "Its key file is missing, or it was damaged, encrypted for another computer or queue, or not encrypted " +
        "with AES-256-GCM under RSA-OAEP with SHA-256.",
    );
  }
}
