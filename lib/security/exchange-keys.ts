import { createPublicKey, type KeyObject, privateDecrypt } from "node:crypto";
import { newPrivateKey } from "./certificate.js";
import type { KeyFolder } from "./key-folder.js";

const PREFIX = "exchange-";
const GENERATION_DIGITS = 6;
const ROTATION_NOTICED_MS = 1000;

/** This queue manager's RSA keys. The newest is published, and the older ones still open the messages that wait. */
export class ExchangeKeys {
  private readonly keys = new Map<string, { readonly privateKey: KeyObject; readonly publicKey: Buffer }>();
  private newest: Buffer | undefined;
  private listedAt = 0;

  constructor(readonly folder: KeyFolder) {}

  /** SPKI DER. The first key is made on first use. */
  publicKey(): Buffer {
    if (this.newest === undefined || Math.abs(Date.now() - this.listedAt) > ROTATION_NOTICED_MS) this.list();
    return this.newest ?? this.make(1);
  }

  /** Whether this is the very buffer that `publicKey` last gave. */
  isNewest(publicKey: Buffer): boolean {
    return publicKey === this.newest;
  }

  rotate(): Buffer {
    const generations = this.folder.names(PREFIX).map((name) => Number.parseInt(name.slice(PREFIX.length), 10) || 0);
    return this.make(Math.max(0, ...generations) + 1);
  }

  /** What RSA-OAEP wrapped for any of these keys; null if it is for none of them. */
  unwrap(wrapped: Buffer): Buffer | null {
    for (const key of this.list().reverse()) {
      try {
        return privateDecrypt({ key, oaepHash: "sha256" }, wrapped);
      } catch {
        // It is for another key.
      }
    }
    return null;
  }

  private make(generation: number): Buffer {
    const name = PREFIX + String(generation).padStart(GENERATION_DIGITS, "0");
    this.folder.create(name, { privateKey: newPrivateKey("RSA-2048"), certificate: null });
    this.newest = undefined;
    return this.publicKey();
  }

  // Oldest first.
  private list(): KeyObject[] {
    const keys = this.folder.names(PREFIX).flatMap((name) => this.keys.get(name) ?? this.load(name) ?? []);
    this.newest = keys.at(-1)?.publicKey ?? this.newest;
    this.listedAt = Date.now();
    return keys.map(({ privateKey }) => privateKey);
  }

  private load(name: string) {
    const privateKey = this.folder.read(name)?.privateKey;
    if (privateKey === undefined) return undefined;
    const key = { privateKey, publicKey: createPublicKey(privateKey).export({ type: "spki", format: "der" }) };
    this.keys.set(name, key);
    return key;
  }
}
