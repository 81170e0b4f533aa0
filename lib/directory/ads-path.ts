// The LDAP-style names that MSMQ gives directory objects. No name in one can hold a comma.
import { type Guid, parseGuid } from "../model/guid.js";

export type DirectoryObject =
  | { readonly kind: "queue"; readonly computer: string; readonly name: string }
  | { readonly kind: "list"; readonly name: string }
  | { readonly kind: "guid"; readonly guid: Guid };

export function queueAdsPath(computer: string, name: string): string {
  return `LDAP://CN=${name},CN=msmq,CN=${computer},CN=Computers,DC=mqoa`;
}

export function listAdsPath(name: string): string {
  return `LDAP://CN=${name},CN=Lists,DC=mqoa`;
}

/** Ignores the server and the containers, so that a path from the old domain finds the object of the same name. */
export function parseAdsPath(text: string): DirectoryObject | null {
  const guid = parseGuid(/^LDAP:\/\/(?:[^/=]+\/)?<GUID=([^>]*)>$/i.exec(text)?.[1] ?? "");
  if (guid) return { kind: "guid", guid };
  const [, name, computer] = /^LDAP:\/\/(?:[^/=]+\/)?CN=([^,]+)(?:, *CN=msmq, *CN=([^,]+))?(?:,|$)/i.exec(text) ?? [];
  if (name === undefined) return null;
  return computer === undefined ? { kind: "list", name } : { kind: "queue", computer, name };
}
