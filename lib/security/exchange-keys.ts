import { createPublicKey, type KeyObject, privateDecrypt } from "node:crypto";
import { MSMQError } from "../model/errors.js";
import { editRows, type RowStore, Table } from "../store/rows.js";
import { newPrivateKey } from "./certificate.js";
import type { KeyFolder } from "./key-folder.js";

const PREFIX = "exchange-";
const GENERATION_DIGITS = 6;
const ROTATION_NOTICED_MS = 1000;

/** The store says which key is in use, so that a process with the wrong folder does not quietly make another. */
const IN_USE = new Table<{ generation: number; publicKey: string }>("exchange-key");
const CURRENT = "current";

interface ExchangeKey {
  readonly generation: number;
  readonly privateKey: KeyObject;
  readonly publicKey: Buffer;
}

const nameOf = (generation: number) => PREFIX + String(generation).padStart(GENERATION_DIGITS, "0");

/** This queue manager's RSA keys. One is in use, and the older ones still open the messages that wait. */
export class ExchangeKeys {
  private readonly loaded = new Map<string, ExchangeKey>();
  private current: Buffer | undefined;
  private checkedAt = 0;

  constructor(
    readonly folder: KeyFolder,
    private readonly store: RowStore,
  ) {}

  /** SPKI DER. The first key is made on first use. */
  publicKey(): Buffer {
    return this.findCurrent() ?? this.adopt(this.list().at(-1)?.generation ?? 1);
  }

  /** As `publicKey`, but quick: it may be a moment behind another process's rotation. */
  recentPublicKey(): Buffer {
    const isRecent = Math.abs(Date.now() - this.checkedAt) <= ROTATION_NOTICED_MS;
    return (isRecent && this.current) || this.publicKey();
  }

  /** Whether this is the very buffer that was last given. */
  isCurrent(publicKey: Buffer): boolean {
    return publicKey === this.current;
  }

  rotate(): Buffer {
    const generations = this.list().map(({ generation }) => generation);
    return this.adopt(Math.max(this.recorded()?.generation ?? 0, ...generations) + 1);
  }

  /** What RSA-OAEP wrapped for any of these keys; null if it is for none of them. */
  unwrap(wrapped: Buffer): Buffer | null {
    for (const { privateKey } of this.list().reverse()) {
      try {
        return privateDecrypt({ key: privateKey, oaepHash: "sha256" }, wrapped);
      } catch {
        // It is for another key.
      }
    }
    // This throws if the fault is the folder's, and not the message's.
    this.findCurrent();
    return null;
  }

  private recorded() {
    return IN_USE.get(this.store, CURRENT);
  }

  private findCurrent(): Buffer | null {
    const recorded = this.recorded();
    if (recorded === null) return null;
    const key = this.list().find(({ publicKey }) => publicKey.toString("base64") === recorded.publicKey);
    if (key) return this.use(key);
    throw new MSMQError(
      "MQ_ERROR_CANNOT_OPEN_CERT_STORE",
      `The folder ${this.folder.path} (the setting MQOA_KEYS) lacks this queue manager's key, ` +
        `${nameOf(recorded.generation)}.pem. Restore it; hosts that share a store must share its keys. ` +
        "If the key is lost for good, call rotateEncryptionKey, and purge the private messages that wait.",
    );
  }

  /** Puts a generation in use, making its key if no other process has. */
  private adopt(generation: number): Buffer {
    const name = nameOf(generation);
    if (!this.load(name)) this.folder.create(name, { privateKey: newPrivateKey("RSA-2048"), certificate: null });
    const key = this.load(name);
    if (!key) throw this.folder.vanished(name);
    const publicKey = key.publicKey.toString("base64");
    editRows(this.store, (rows) => {
      const isNewer = generation > (rows.read(IN_USE, CURRENT)?.generation ?? 0);
      if (isNewer) rows.write(IN_USE.set(CURRENT, { generation, publicKey }));
    });
    return this.findCurrent() ?? this.use(key);
  }

  private use({ publicKey }: ExchangeKey): Buffer {
    this.current = publicKey;
    this.checkedAt = Date.now();
    return publicKey;
  }

  // Oldest first.
  private list(): ExchangeKey[] {
    return this.folder.names(PREFIX).flatMap((name) => this.loaded.get(name) ?? this.load(name) ?? []);
  }

  private load(name: string): ExchangeKey | null {
    const privateKey = this.folder.read(name)?.privateKey;
    if (privateKey === undefined) return null;
    const publicKey = createPublicKey(privateKey).export({ type: "spki", format: "der" });
    const key = { generation: Number.parseInt(name.slice(PREFIX.length), 10) || 1, privateKey, publicKey };
    this.loaded.set(name, key);
    return key;
  }
}
