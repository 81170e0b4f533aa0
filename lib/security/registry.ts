import type { Row, Store } from "../store/store.js";
import { BoundedMap } from "./cache.js";
import { type Certificate, parseCertificate } from "./certificate.js";

export type Rows = Pick<Store, "row" | "rows" | "commit">;

/** What the directory says of one certificate. */
export interface Standing {
  /** The SIDs of the users it is registered to. */
  readonly users: readonly string[];
  /** Whether it authenticates messages that name no sender. */
  readonly trusted: boolean;
  /** Outranks the others, for good. */
  readonly revoked: boolean;
}

interface Listing extends Standing {
  /** Base64 DER. */
  readonly certificate: string;
}

const TABLE = "certificates";
const CACHED_LISTINGS = 256;
const UNLISTED: Standing = { users: [], trusted: false, revoked: false };

/** The registered, trusted and revoked certificates. Each question goes to the directory, so changes count at once. */
export class Registry {
  private readonly parsed = new BoundedMap<string, { readonly version: number; readonly listing: Listing }>(
    CACHED_LISTINGS,
  );

  constructor(private readonly directory: Rows) {}

  /** Null for a certificate that was never listed. */
  standing(certificate: Certificate): Standing | null {
    const row = this.directory.row(TABLE, certificate.fingerprint);
    return row && this.listing(row);
  }

  list(): Certificate[] {
    return this.directory
      .rows(TABLE)
      .map((row) => parseCertificate(Buffer.from(this.listing(row).certificate, "base64")));
  }

  register(certificate: Certificate, sid: string): void {
    this.change(certificate, ({ users }) => ({ users: [...new Set([...users, sid])] }));
  }

  /** Registers it unless it was ever listed, so that a certificate that was withdrawn does not come back. */
  registerIfNew(certificate: Certificate, sid: string): void {
    if (this.standing(certificate) !== null) return;
    this.change(certificate, (standing) => (standing === UNLISTED ? { users: [sid] } : {}));
  }

  unregister(certificate: Certificate, sid: string): void {
    this.change(certificate, ({ users }) => ({ users: users.filter((user) => user !== sid) }));
  }

  trust(certificate: Certificate): void {
    this.change(certificate, () => ({ trusted: true }));
  }

  revoke(certificate: Certificate): void {
    this.change(certificate, () => ({ revoked: true }));
  }

  private listing({ key, value, version }: Row): Listing {
    const known = this.parsed.get(key);
    if (known?.version === version) return known.listing;
    const listing: Listing = JSON.parse(value);
    this.parsed.set(key, { version, listing });
    return listing;
  }

  private change(certificate: Certificate, changes: (standing: Standing) => Partial<Standing>): void {
    const key = certificate.fingerprint;
    for (;;) {
      const row = this.directory.row(TABLE, key);
      const standing = row ? this.listing(row) : UNLISTED;
      const listing: Listing = { ...standing, ...changes(standing), certificate: certificate.der.toString("base64") };
      const outcome = this.directory.commit({
        operations: [{ kind: "set", table: TABLE, key, value: JSON.stringify(listing), owned: false }],
        guards: [{ table: TABLE, key, version: row?.version ?? 0 }],
        limits: [],
        durable: true,
      });
      if (outcome === "committed") return;
    }
  }
}
