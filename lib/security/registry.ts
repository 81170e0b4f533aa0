import { editRows, type RowStore, Table } from "../store/rows.js";
import type { Row } from "../store/store.js";
import { BoundedMap } from "./cache.js";
import { type Certificate, parseCertificate } from "./certificate.js";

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

/** By fingerprint. */
const LISTINGS = new Table<Listing>("certificates");
const CACHED_LISTINGS = 256;
const UNLISTED: Standing = { users: [], trusted: false, revoked: false };

/** The registered, trusted and revoked certificates. Each question goes to the directory, so changes count at once. */
export class Registry {
  private readonly parsed = new BoundedMap<string, { readonly version: number; readonly listing: Listing }>(
    CACHED_LISTINGS,
  );

  constructor(private readonly directory: RowStore) {}

  /** Null for a certificate that was never listed. */
  standing(certificate: Certificate): Standing | null {
    const row = this.directory.row(LISTINGS.name, certificate.fingerprint);
    return row && this.listing(row);
  }

  list(): Certificate[] {
    return LISTINGS.values(this.directory).map(({ certificate }) =>
      parseCertificate(Buffer.from(certificate, "base64")),
    );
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
    editRows(this.directory, (rows) => {
      const standing = rows.read(LISTINGS, key) ?? UNLISTED;
      rows.write(
        LISTINGS.set(key, { ...standing, ...changes(standing), certificate: certificate.der.toString("base64") }),
      );
    });
  }
}
