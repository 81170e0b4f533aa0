import { createHash } from "node:crypto";
import { MQMSG_AUTHENTICATED_SIGXML } from "../model/constants.js";
import { type Message, NO_BYTES } from "../model/message.js";
import type { Certificate } from "./certificate.js";
import { signedFields } from "./signed-fields.js";

// The draft that [MC-MQSRM] 2.2.7 names. It has no canonical form, so a signature has exactly one spelling here.
const NAMESPACE = "http://www.w3.org/2000/02/xmldsig#";

export type Hash = "sha256" | "sha512";

/** The element that is signed. Beside MSMQ's references to the body and the extension is one to the properties. */
export function signedInfo(message: Message, hash: Hash, certificate: Certificate): string {
  const parts: [string, Buffer][] = [
    [`cid:body@${message.sourceMachine}`, message.body],
    [`cid:extension@${message.sourceMachine}`, message.extras.extension ?? NO_BYTES],
    ["urn:mqoa:properties", signedFields(message, MQMSG_AUTHENTICATED_SIGXML)],
  ];
  const references = parts
    .filter(([, bytes]) => bytes.length > 0)
    .map(
      ([uri, bytes]) =>
        `<Reference URI="${uri}"><DigestMethod Algorithm="http://www.w3.org/2001/04/xmlenc#${hash}"></DigestMethod>` +
        `<DigestValue>${createHash(hash).update(bytes).digest("base64")}</DigestValue></Reference>`,
    );
  const scheme = certificate.keyType.startsWith("RSA") ? "rsa" : "ecdsa";
  const method = `<SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#${scheme}-${hash}"></SignatureMethod>`;
  return `<SignedInfo>${method}${references.join("")}</SignedInfo>`;
}

export function signatureElement(info: string, value: Buffer): Buffer {
  const valueElement = `<SignatureValue>${value.toString("base64")}</SignatureValue>`;
  return Buffer.from(`<Signature xmlns="${NAMESPACE}">${info}${valueElement}</Signature>`);
}

/** The element's value, if the element is exactly the one that `info` and that value make. */
export function signatureValue(element: Buffer, info: string): Buffer | null {
  const value = Buffer.from(/<SignatureValue>([^<]*)/.exec(element.toString("latin1"))?.[1] ?? "", "base64");
  return signatureElement(info, value).equals(element) ? value : null;
}
