import { sign as signBytes } from "node:crypto";
import {
  MQMSG_AUTH_LEVEL_SIG10,
  MQMSG_AUTH_LEVEL_SIG20,
  MQMSG_AUTHENTICATED_SIG10,
  MQMSG_AUTHENTICATED_SIG20,
  MQMSG_AUTHENTICATED_SIG30,
  MQMSG_AUTHENTICATED_SIGXML,
  MQMSG_CALG_SHA_256,
  MQMSG_CALG_SHA_512,
} from "../model/constants.js";
import { hasCode } from "../model/errors.js";
import { type Message, NO_BYTES } from "../model/message.js";
import { type Certificate, type Credential, parseCertificate } from "./certificate.js";
import { FOR_EVERY_ELEMENT, signedFields } from "./signed-fields.js";
import { type Hash, signatureElement, signatureValue, signedInfo } from "./xml-signature.js";

/** "list" makes one signature that holds for each queue that `extras.destinationList` names outright. */
export type SignatureForm = "single" | "list" | "xml";

const LIST_KIND = MQMSG_AUTHENTICATED_SIG30 | FOR_EVERY_ELEMENT;
const KINDS: readonly number[] = [
  MQMSG_AUTHENTICATED_SIG10,
  MQMSG_AUTHENTICATED_SIG20,
  MQMSG_AUTHENTICATED_SIG30,
  LIST_KIND,
];
const XML_START = "<".charCodeAt(0);

// AUTH-3 and AUTH-4.
function kindOf(message: Message, authLevel: number, form: SignatureForm): number {
  if (form === "list") return LIST_KIND;
  if (message.extras.destinationList !== undefined) return MQMSG_AUTHENTICATED_SIG30;
  if (authLevel === MQMSG_AUTH_LEVEL_SIG10) return MQMSG_AUTHENTICATED_SIG10;
  return authLevel === MQMSG_AUTH_LEVEL_SIG20 ? MQMSG_AUTHENTICATED_SIG20 : MQMSG_AUTHENTICATED_SIG30;
}

function hashOf(message: Message): Hash {
  return message.hashAlgorithm === MQMSG_CALG_SHA_512 ? "sha512" : "sha256";
}

/** A binary signature starts with one byte that says which fields it covers, so that it is verified only once. */
export function sign(message: Message, authLevel: number, form: SignatureForm, credential: Credential): void {
  const { certificate, privateKey } = credential;
  const hash = hashOf(message);
  let signature: Buffer;
  if (form === "xml") {
    const info = signedInfo(message, hash, certificate);
    signature = signatureElement(info, signBytes(hash, Buffer.from(info), privateKey));
  } else {
    const kind = kindOf(message, authLevel, form);
    const value = signBytes(hash, Buffer.concat([signedFields(message, kind), message.body]), privateKey);
    signature = Buffer.concat([Uint8Array.of(kind), value]);
  }
  if (hash === "sha256") message.hashAlgorithm = MQMSG_CALG_SHA_256;
  message.extras = { ...message.extras, signature, senderCertificate: certificate.der };
}

/** Whether a signature of the "list" form would hold for this copy. A member of a distribution list needs its own. */
function isListElement({ destination, extras }: Message): boolean {
  return extras.destinationList?.toLowerCase().split(",").includes(destination.toLowerCase()) ?? false;
}

/** @internal What a signed message claims, and the check that would prove it. */
export interface Claim {
  readonly level: number;
  readonly certificate: Certificate;
  readonly check: MqoaNative.SignatureCheck;
}

export const MISMATCH = "The signature does not match the message.";

/** @internal The claim, or why the signature is bad on its face. */
export function claimOf(message: Message, signature: Buffer): Claim | string {
  const { hashAlgorithm } = message;
  if (hashAlgorithm !== MQMSG_CALG_SHA_256 && hashAlgorithm !== MQMSG_CALG_SHA_512) {
    return `The signature's hash algorithm is ${hashAlgorithm}, and only SHA-256 and SHA-512 are accepted.`;
  }
  const certificate = certificateOf(message);
  if (typeof certificate === "string") return certificate;
  const hash = hashOf(message);
  const claim = (level: number, head: Buffer, body: Buffer, value: Buffer): Claim => ({
    level,
    certificate,
    check: [certificate.publicKey, hash === "sha512", head, body, value],
  });

  const kind = signature[0] ?? 0;
  if (kind === XML_START) {
    const info = signedInfo(message, hash, certificate);
    const value = signatureValue(signature, info);
    return value ? claim(MQMSG_AUTHENTICATED_SIGXML, Buffer.from(info), NO_BYTES, value) : MISMATCH;
  }
  if (!KINDS.includes(kind)) return "The signature is not in a form that mqoa makes.";
  if (kind === LIST_KIND && !isListElement(message))
    return "The signature is for a list that does not name this queue.";
  return claim(kind & ~FOR_EVERY_ELEMENT, signedFields(message, kind), message.body, signature.subarray(1));
}

function certificateOf({ extras: { senderCertificate } }: Message): Certificate | string {
  if (senderCertificate === undefined) return "The message has a signature but no certificate.";
  try {
    const certificate = parseCertificate(senderCertificate);
    // Otherwise a receiver that parses SenderCertificate could be shown a second certificate beside the one that signed.
    return certificate.der.equals(senderCertificate) ? certificate : "The certificate is not exactly one in DER.";
  } catch (error) {
    if (hasCode(error, "MQ_ERROR_INVALID_CERTIFICATE")) return error.message;
    throw error;
  }
}
