// What MSMQ leaves to its C API and its management console. A queue is named by a path name or a format name.
import { createRequire } from "node:module";
import { destinationKey, publicKeyOf } from "../manager/protection.js";
import { queueName } from "../manager/resolver.js";
import { newMessage } from "../model/message.js";
import type { KeyType } from "../security/certificate.js";
import type { CertificateInfo } from "../security/certificate-admin.js";
import { localCaller, parseSid, sidFromBytes } from "../security/identity.js";
import type { SecurityDescriptor } from "../security/permissions.js";
import { illegalValue, isOmitted, toBytes, toText } from "./arguments.js";
import { currentManager } from "./home.js";

export {
  type AccessEntry,
  MQSEC_CHANGE_QUEUE_PERMISSIONS,
  MQSEC_DELETE_JOURNAL_MESSAGE,
  MQSEC_DELETE_MESSAGE,
  MQSEC_DELETE_QUEUE,
  MQSEC_GET_QUEUE_PERMISSIONS,
  MQSEC_GET_QUEUE_PROPERTIES,
  MQSEC_PEEK_MESSAGE,
  MQSEC_QUEUE_GENERIC_ALL,
  MQSEC_QUEUE_GENERIC_EXECUTE,
  MQSEC_QUEUE_GENERIC_READ,
  MQSEC_QUEUE_GENERIC_WRITE,
  MQSEC_RECEIVE_JOURNAL_MESSAGE,
  MQSEC_RECEIVE_MESSAGE,
  MQSEC_SET_QUEUE_PROPERTIES,
  MQSEC_TAKE_QUEUE_OWNERSHIP,
  MQSEC_WRITE_MESSAGE,
} from "../security/permissions.js";
export type { CertificateInfo, KeyType, SecurityDescriptor };

const require = createRequire(import.meta.url);
const sddl = (): typeof import("../security/sddl.js") => require("../security/sddl.js");
const descriptors = (): typeof import("../security/descriptor.js") => require("../security/descriptor.js");

/** The SID of the account that this process runs as: `S-1-22-1-` and its user id. */
export function currentUserSid(): string {
  return localCaller().sid;
}

/** A message's `SenderId` as text; null if it has none. */
export function senderSid(senderId: Uint8Array): string | null {
  return sidFromBytes(toBytes(senderId, "senderId"));
}

/** A queue's owner and permissions. */
export function getQueueSecurity(queue: string): SecurityDescriptor {
  const manager = currentManager();
  return structuredClone(manager.queues.security(queueName(toText(queue, "queue")), manager.caller));
}

/** A queue's owner and permissions in SDDL. */
export function getQueueSddl(queue: string): string {
  return sddl().toSddl(getQueueSecurity(queue));
}

/** Replaces a queue's owner, its entries or both, given as an object or in SDDL. */
export function setQueueSecurity(queue: string, security: Partial<SecurityDescriptor> | string): void {
  const change =
    typeof security === "string" ? sddl().parseSddl(security) : descriptors().checkSecurityChange(security);
  const manager = currentManager();
  manager.queues.setSecurity(queueName(toText(queue, "queue")), change, manager.caller);
}

/** The RSA key, as SPKI DER, under which session keys are wrapped for a computer: by default this one. */
export function getPublicKey(computer = "."): Buffer {
  const manager = currentManager();
  const name = toText(computer, "computer");
  const { guid } = manager.computer.isCalled(name) ? manager.computer : manager.computerNamed(name);
  return Buffer.from(publicKeyOf(manager, guid));
}

/** Encrypts as the application, for the queue opened by this name. Assign both results to the message. */
export function encryptBody(queue: string, body: Uint8Array): { Body: Buffer; DestinationSymmetricKey: Buffer } {
  const manager = currentManager();
  const { destination, publicKey } = destinationKey(manager, queueName(toText(queue, "queue")));
  const clear = { ...newMessage(), destination, body: toBytes(body, "body"), sentAt: Date.now() };
  const sealed = manager.protector.encrypt(clear, publicKey);
  return { Body: sealed.body, DestinationSymmetricKey: Buffer.from(sealed.extras.symmetricKey ?? []) };
}

/** Gives this computer a new key for private messages, and returns it. The old keys still open those that wait. */
export function rotateEncryptionKey(): Buffer {
  const manager = currentManager();
  const publicKey = manager.protector.rotateKey();
  manager.publishKey();
  return Buffer.from(publicKey);
}

function toFile(value: unknown, what: string): Buffer {
  return typeof value === "string" ? Buffer.from(value) : toBytes(value, what);
}

/** Puts a certificate and its key, from PEM or PKCS #12 contents, in the caller's store, so that Send can sign with it. */
export function importCertificate(
  contents: Uint8Array | string,
  { privateKey, passphrase }: { privateKey?: Uint8Array | string; passphrase?: string } = {},
): CertificateInfo {
  const files = [toFile(contents, "contents"), ...(isOmitted(privateKey) ? [] : [toFile(privateKey, "privateKey")])];
  return currentManager().protector.certificates.import(files, toText(passphrase, "passphrase"));
}

/** The caller's own certificates, and every one that is registered, trusted or revoked. */
export function getCertificates(): CertificateInfo[] {
  return currentManager().protector.certificates.list();
}

/** Replaces the caller's internal certificate. The kind of key stays as it was unless one is given. */
export function renewInternalCertificate(keyType?: KeyType): CertificateInfo {
  if (keyType !== undefined && keyType !== "RSA-2048" && keyType !== "P-256") {
    throw illegalValue("keyType", '"RSA-2048" or "P-256"', keyType);
  }
  return currentManager().protector.certificates.renewInternal(keyType);
}

/**
 * Has a certificate (PEM, DER or a fingerprint) authenticate messages that carry no SenderId.
 * With `sid`, it is registered to that user, and so authenticates messages with that SenderId too.
 */
export function trustCertificate(certificate: Uint8Array | string, sid?: string): CertificateInfo {
  const user = isOmitted(sid) ? null : parseSid(toText(sid, "sid"));
  if (user === null && !isOmitted(sid)) throw illegalValue("sid", "a SID such as S-1-22-1-1000", sid);
  return currentManager().protector.certificates.trust(toFile(certificate, "certificate"), user);
}

/** From now on, and for good, a certificate (PEM, DER or a fingerprint) authenticates nothing. */
export function revokeCertificate(certificate: Uint8Array | string): CertificateInfo {
  return currentManager().protector.certificates.revoke(toFile(certificate, "certificate"));
}
