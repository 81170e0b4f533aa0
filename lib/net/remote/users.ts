// Who may log in to this computer, and the key by which they know it.
import { createHash, createPublicKey, randomBytes, randomInt, timingSafeEqual } from "node:crypto";
import type { QueueManager } from "../../manager/manager.js";
import type { QueueName } from "../../manager/resolver.js";
import { MSMQError, quote } from "../../model/errors.js";
import { newCredential } from "../../security/certificate.js";
import { checkSecurityChange } from "../../security/descriptor.js";
import { ADMINISTRATORS, ANONYMOUS, type Caller, callerOf, parseSid } from "../../security/identity.js";
import { type KeyFile, KeyFolder } from "../../security/key-folder.js";
import { editRows, Table } from "../../store/rows.js";
import { fingerprintOf } from "./fingerprint.js";
import type { Ticket } from "./tickets.js";

export interface RemoteUser {
  readonly name: string;
  readonly sid: string;
  readonly administrator: boolean;
  /** A secret has 256 random bits, so a plain SHA-256 protects it. */
  readonly secretHash: string;
}

export const REMOTE_USERS = new Table<RemoteUser>("remote.user");

const KEY_NAME = "remote-reading";

/** Made on first use. Clients know the key itself, so the certificate's dates do not matter. */
export function serverKey({ settings }: QueueManager): KeyFile {
  const folder = new KeyFolder(settings.keysFolder);
  for (;;) {
    const file = folder.read(KEY_NAME);
    if (file) return file;
    const { privateKey, certificate } = newCredential("mqoa remote reading", "P-256");
    folder.create(KEY_NAME, { privateKey, certificate: certificate.der });
  }
}

function hashOf(secret: string): Buffer {
  return createHash("sha256").update(secret).digest();
}

function newSid(): string {
  return `S-1-5-21-${Array.from({ length: 4 }, () => randomInt(1000, 2 ** 32)).join("-")}`;
}

export interface NewUser {
  readonly name: string;
  /** By default the SID that the user had, or a new one. */
  readonly sid?: string;
  readonly administrator?: boolean;
  readonly grants?: readonly { readonly queue: QueueName; readonly rights: number }[];
}

/** Adds the user, or gives an existing one a new ticket, which ends the old one. */
export function addUser(manager: QueueManager, user: NewUser): { sid: string; ticket: Ticket } {
  const { administrator = false, grants = [] } = user;
  const name = user.name.toLowerCase();
  if (!/^[\w.@-]{1,64}$/.test(name)) throw invalid(`The user name ${quote(name)} must be 1 to 64 of a-z 0-9 . _ @ -`);
  const sid = user.sid === undefined ? (REMOTE_USERS.get(manager.store, name)?.sid ?? newSid()) : parseSid(user.sid);
  if (!sid) throw invalid(`${quote(user.sid ?? "")} is not a SID such as S-1-22-1-1000.`);
  const fingerprint = fingerprintOf(createPublicKey(serverKey(manager).privateKey));

  // A misspelt queue must neither leave rights on the others nor end a ticket that works.
  for (const { queue } of grants) manager.queues.security(queue, manager.caller);
  for (const { queue, rights } of grants) grant(manager, queue, sid, rights);
  const secret = randomBytes(32).toString("base64url");
  const secretHash = hashOf(secret).toString("hex");
  editRows(manager.store, (rows) => rows.write(REMOTE_USERS.set(name, { name, sid, administrator, secretHash })));
  return {
    sid,
    ticket: { computer: manager.computer.name, guid: manager.computer.guid, fingerprint, user: name, secret },
  };
}

function grant({ queues, caller }: QueueManager, queue: QueueName, sid: string, rights: number): void {
  const { owner, entries } = queues.security(queue, caller);
  if (entries.some((each) => each.type === "allow" && each.sid === sid && (each.rights & rights) === rights)) return;
  const security = { owner, entries: [...entries, { type: "allow", sid, rights } as const] };
  checkSecurityChange(security);
  queues.setSecurity(queue, security, caller);
}

function invalid(message: string): MSMQError {
  return new MSMQError("MQ_ERROR_INVALID_PARAMETER", message);
}

export function removeUser({ store }: QueueManager, name: string): void {
  editRows(store, (rows) => {
    if (!rows.read(REMOTE_USERS, name.toLowerCase())) throw invalid(`There is no remote user ${quote(name)}.`);
    rows.write(REMOTE_USERS.delete(name.toLowerCase()));
  });
}

/** `authorization` is the HTTP header. */
export function authenticate({ store }: QueueManager, authorization = ""): RemoteUser | null {
  const [, name, secret = ""] = /^Bearer ([\w.@-]{1,64}):([\w-]+)$/.exec(authorization) ?? [];
  const user = name ? REMOTE_USERS.get(store, name) : null;
  return user && timingSafeEqual(hashOf(secret), Buffer.from(user.secretHash, "hex")) ? user : null;
}

/** With either end in workgroup mode, MSMQ goes by what is granted to anonymous users (MODE-6), so that counts too. */
export function callerFor({ sid, administrator }: RemoteUser, isWorkgroup: boolean): Caller {
  const groups = [...(administrator ? [ADMINISTRATORS] : []), ...(isWorkgroup ? [ANONYMOUS.sid] : [])];
  return { sid, groups: [...callerOf(sid).groups, ...groups] };
}
