import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { messageOf } from "../model/errors.js";
import { addon } from "../platform/addon.js";
import { type Certificate, type Credential, invalidCertificate, parseCertificate } from "./certificate.js";

const MAX_FILE_BYTES = 1024 * 1024;
const DER_SEQUENCE = 0x30;
const DER_LONG_LENGTH = 0x80;

interface Contents {
  readonly certificates: readonly Buffer[];
  /** Each opens one private key. */
  readonly keys: readonly (() => KeyObject)[];
}

function opened<T>(what: string, passphrase: string, open: () => T): T {
  try {
    return open();
  } catch (error) {
    const cause = passphrase === "" ? "It needs a passphrase" : "The passphrase is wrong";
    throw invalidCertificate(`The ${what} cannot be opened. ${cause}, or it is damaged (${messageOf(error)}).`, error);
  }
}

function readBinary(file: Buffer, passphrase: string): Contents {
  const archive = opened("PKCS #12 file", passphrase, () => addon().readPkcs12(file, passphrase));
  if (archive === null) return { certificates: [file], keys: [] };
  const { certificate, privateKey: key } = archive;
  return {
    certificates: certificate ? [certificate] : [],
    keys: key ? [() => createPrivateKey({ key, type: "pkcs8", format: "der" })] : [],
  };
}

function readPem(file: Buffer, passphrase: string): Contents {
  // PEM is ASCII, so this reads it in any Unicode encoding, with any line ends and indentation.
  const text = file
    .toString("latin1")
    .replace(/[^ -~\r\n]/g, "")
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .join("\n");
  const certificates: Buffer[] = [];
  const keys: (() => KeyObject)[] = [];
  for (const block of text.split("-----BEGIN ").slice(1)) {
    const [heading = "", label = ""] = /^([A-Z0-9 ]{1,40})-----/.exec(block) ?? [];
    const footer = `-----END ${label}-----`;
    const end = block.indexOf(footer);
    if (end < 0) throw invalidCertificate(`The PEM file is cut short or damaged: it has no line ${footer}`);
    const content = block.slice(heading.length, end).trim();
    if (label.endsWith("CERTIFICATE")) certificates.push(Buffer.from(content, "base64"));
    if (!label.endsWith("PRIVATE KEY")) continue;
    // Only the old form of encrypted key has headers, and needs the empty line after them.
    const key = `-----BEGIN ${heading}\n${content.includes(":") ? content : content.replace(/\s+/g, "\n")}\n${footer}\n`;
    keys.push(() => opened("private key", passphrase, () => createPrivateKey({ key, passphrase })));
  }
  return { certificates, keys };
}

function readFile(file: Buffer, passphrase: string): Contents {
  if (file.length > MAX_FILE_BYTES) {
    throw invalidCertificate(`The certificate file has ${file.length} bytes, and the limit is ${MAX_FILE_BYTES}.`);
  }
  const binary = file[0] === DER_SEQUENCE && (file[1] ?? 0) >= DER_LONG_LENGTH;
  return binary ? readBinary(file, passphrase) : readPem(file, passphrase);
}

const NO_CERTIFICATE = "There is no certificate in the data. Give the contents of a PEM, DER or PKCS #12 file.";

/** The first certificate in a PEM or DER file: in a chain, that is the subject's own. */
export function readCertificate(file: Buffer): Certificate {
  const [der] = readFile(file, "").certificates;
  if (der === undefined) throw invalidCertificate(NO_CERTIFICATE);
  return parseCertificate(der);
}

/** The private key in these PEM or PKCS #12 files, and the certificate that belongs to it. */
export function readCredential(files: readonly Buffer[], passphrase: string): Credential {
  const contents = files.map((file) => readFile(file, passphrase));
  const certificates = contents.flatMap((content) => content.certificates);
  const [openKey, ...otherKeys] = contents.flatMap((content) => content.keys);
  if (certificates.length === 0) throw invalidCertificate(NO_CERTIFICATE);
  if (openKey === undefined) {
    throw invalidCertificate("The certificate has no private key with it. Give the key's PEM file as `privateKey`.");
  }
  if (otherKeys.length > 0) throw invalidCertificate("There are several private keys. Import one at a time.");
  const privateKey = openKey();
  const der = certificates.find((candidate) => certifies(candidate, privateKey));
  if (der === undefined) throw invalidCertificate("The private key does not belong to the certificate.");
  return { privateKey, certificate: parseCertificate(der) };
}

// The issuers in a chain may have keys that could not sign a message, so this does not ask parseCertificate.
function certifies(der: Buffer, privateKey: KeyObject): boolean {
  try {
    return new X509Certificate(der).checkPrivateKey(privateKey);
  } catch (error) {
    throw invalidCertificate("The certificate is not well-formed X.509.", error);
  }
}
