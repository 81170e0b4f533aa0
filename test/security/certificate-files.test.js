import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import { readCertificate, readCredential } from "../../dist/security/certificate-files.js";
import { expectError, openssl, pemPair } from "./support.js";

const INVALID = "MQ_ERROR_INVALID_CERTIFICATE";
const PASSPHRASE = "pässwörd";

describe("certificate files", () => {
  let pair;
  let der;
  const made = (command) => openssl(command, pair).output;
  const pkcs12 = (options, passphrase = PASSPHRASE) =>
    made(`pkcs12 -export -in certificate -inkey key -passout pass:${passphrase}${options}`);
  const expectOurs = (files, passphrase = "") => expect(readCredential(files, passphrase).certificate.der).to.eql(der);

  before(() => {
    pair = pemPair("Payroll", "rsa:2048");
    der = new X509Certificate(pair.certificate).raw;
  });

  for (const [name, save] of Object.entries({
    "CRLF line ends": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "CR line ends": (text) => Buffer.from(text.replaceAll("\n", "\r")),
    "a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
    "UTF-16, as PowerShell writes": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "indented lines": (text) => Buffer.from(text.replace(/^/gm, "\t  ")),
    "empty lines": (text) => Buffer.from(text.replaceAll("\n", "\n\n")),
    "one line, as in an environment variable": (text) => Buffer.from(text.replaceAll("\n", " ")),
    "notes above it": (text) => Buffer.from(`Bag Attributes\n    friendlyName: Lohnbüro\n${text}`),
  })) {
    it(`reads PEM with ${name}`, () => {
      expectOurs([save(`${pair.key}${pair.certificate}`)]);
      expect(readCertificate(save(`${pair.certificate}`)).der).to.eql(der);
    });
  }

  it("reads a DER certificate beside its key, and finds the key's certificate in a chain", () => {
    expectOurs([der, pair.key]);
    expectOurs([Buffer.concat([pemPair("Issuer", "ed25519").certificate, pair.certificate, pair.key])]);
  });

  for (const form of ["", " -traditional"]) {
    it(`reads a key that openssl rsa${form} encrypted`, () => {
      const files = [pair.certificate, made(`rsa -in key -aes256 -passout pass:${PASSPHRASE}${form}`)];
      expectOurs(files, PASSPHRASE);
      expectError(() => readCredential(files, ""), INVALID, /needs a passphrase/);
    });
  }

  it("reads PKCS #12 under AES, under the RC2 and 3DES of older Windows, and with no passphrase", () => {
    expectOurs([pkcs12("")], PASSPHRASE);
    expectOurs([pkcs12(" -legacy")], PASSPHRASE);
    expectOurs([pkcs12("", "")]);
  });

  it("reads the certificate in a PKCS #12 file that has no key", () => {
    const file = made("pkcs12 -export -nokeys -in certificate -passout pass:");
    expect(readCertificate(file).der).to.eql(der);
    expectOurs([file, pair.key]);
  });

  it("names what is wrong", () => {
    const refuses = (files, cause, passphrase = "") =>
      expectError(() => readCredential(files, passphrase), INVALID, cause);
    refuses([pkcs12("")], /needs a passphrase/);
    refuses([pkcs12("")], /passphrase is wrong/, "guess");
    refuses([pair.certificate], /no private key/);
    refuses([pair.key], /no certificate/);
    refuses([Buffer.from("payroll.pfx")], /contents of a PEM, DER or PKCS #12 file/);
    refuses([pair.certificate, pemPair("Other").key], /does not belong/);
    refuses([pair.certificate, pair.key, pair.key], /several private keys/);
    refuses([pair.certificate.subarray(0, 600)], /cut short/);
    refuses([Buffer.alloc(2_000_000)], /limit/);
    refuses(Object.values(pemPair("Weak", "rsa:1024")), /key is rsa 1024\. Use RSA of 2048/);
    refuses(Object.values(pemPair("Unusual", "ed25519")), /key is ed25519\. Use/);
  });
});
