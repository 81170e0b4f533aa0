import { X509Certificate } from "node:crypto";
import { currentManager } from "../../com/home.js";
import * as security from "../../com/security.js";
import { nameOf, sidOf } from "../../com/tools/rights.js";
import { quote } from "../../model/errors.js";
import type { Common } from "../commands/define.js";
import { readBytes, readText } from "../input.js";
import { say, write } from "../output.js";
import { printRows } from "../table.js";
import { confirm } from "../terminal.js";

const LARGEST_FILE = 1024 * 1024;

function pemOf(certificate: Buffer): string {
  return new X509Certificate(certificate).toString();
}

function print(infos: readonly security.CertificateInfo[], options: Common): Promise<void> {
  const rows = infos.map((info) => ({ ...info, Certificate: pemOf(info.Certificate) }));
  return printRows(options, rows, {
    FINGERPRINT: (row) => row.Fingerprint,
    "VALID TO": (row) => row.ValidTo.toJSON().slice(0, 10),
    STANDING: (row) =>
      row.IsRevoked
        ? "revoked"
        : [row.Personal, row.IsTrusted && "trusted", ...row.Users.map(nameOf)].filter(Boolean).join(", "),
    SUBJECT: (row) => row.Subject.replaceAll("\n", ", "),
  });
}

function fileOrFingerprint(text: string): Promise<Buffer> | string {
  return /^([\da-f]{2}:?){32}$/i.test(text) ? text : readBytes(text, LARGEST_FILE);
}

export function list(options: Common): Promise<void> {
  return print(security.getCertificates(), options);
}

export function show(fingerprint: string | undefined, options: Common): Promise<void> {
  // This makes the internal certificate if there is none yet.
  if (fingerprint === undefined) currentManager().protector.signingContext(undefined);
  const wanted = fingerprint?.replaceAll(":", "").toLowerCase();
  const info = security
    .getCertificates()
    .find((each) => (wanted === undefined ? each.Personal === "internal" : each.Fingerprint.toLowerCase() === wanted));
  if (!info) throw new Error(`No certificate has the fingerprint ${quote(fingerprint ?? "")}.`);
  return options.json ? print([info], options) : write(pemOf(info.Certificate));
}

export async function importFile(file: string, options: Common & { key?: string; passphraseFile?: string }) {
  const privateKey = options.key === undefined ? undefined : await readBytes(options.key, LARGEST_FILE);
  const [passphrase] = options.passphraseFile
    ? (await readText(options.passphraseFile, LARGEST_FILE)).split(/[\r\n]/)
    : [];
  await print([security.importCertificate(await readBytes(file, LARGEST_FILE), { privateKey, passphrase })], options);
}

export async function trust(certificate: string, options: Common & { user?: string }): Promise<void> {
  const sid = options.user === undefined ? undefined : sidOf(options.user);
  await print([security.trustCertificate(await fileOrFingerprint(certificate), sid)], options);
}

export async function revoke(certificate: string, options: Common): Promise<void> {
  const contents = await fileOrFingerprint(certificate);
  await confirm(options, `revoke the certificate ${quote(certificate)} for good`);
  await print([security.revokeCertificate(contents)], options);
}

export async function renew(options: Common & { keyType?: security.KeyType }): Promise<void> {
  await confirm(options, "replace your internal certificate and its key");
  await print([security.renewInternalCertificate(options.keyType)], options);
}

export function rotateKey(options: Common): Promise<void> {
  const PublicKey = security.rotateEncryptionKey().toString("base64");
  return say(options, { PublicKey }, `Made a new key in ${currentManager().settings.keysFolder}.`);
}
