import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { newMessage } from "../../dist/model/message.js";
import { localCaller, sidToBytes } from "../../dist/security/identity.js";
import { Protector } from "../../dist/security/protector.js";

const root = mkdtempSync(join(tmpdir(), "mqoa-security-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(root, "test-"));

export const ME = localCaller().sid;

/** Runs the openssl command beside these files. Gives its output, and a way to read the files that it wrote. */
export function openssl(command, files = {}) {
  const cwd = newFolder();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(cwd, name), contents);
  const output = execFileSync("openssl", command.split(" "), { cwd, stdio: "pipe" });
  return { output, read: (name) => readFileSync(join(cwd, name)) };
}

export const P256 = "ec -pkeyopt ec_paramgen_curve:P-256";

/** A self-signed certificate and its key in PEM, made by openssl. */
export function pemPair(name, key = P256) {
  const { read } = openssl(`req -x509 -newkey ${key} -nodes -keyout key -out certificate -subj /CN=${name}`);
  return { certificate: read("certificate"), key: read("key") };
}

/** As `pemPair`, valid between two times written as YYYYMMDDHHMMSSZ. */
export function datedPemPair(name, from, to) {
  const { read } = openssl(`req -newkey ${P256} -nodes -keyout key -out request -subj /CN=${name}`);
  const config =
    "[ca]\ndefault_ca=x\n[x]\ndatabase=index\nserial=serial\nnew_certs_dir=.\npolicy=p\n[p]\nCN=supplied\n";
  const { output } = openssl(
    `ca -batch -notext -selfsign -config config -md sha256 -keyfile key -in request -startdate ${from} -enddate ${to}`,
    { config, index: "", serial: "01", key: read("key"), request: read("request") },
  );
  return { certificate: output, key: read("key") };
}

export function expectError(work, code, text = /./) {
  expect(work).to.throw(text).with.property("code", code);
}

/** A store of one table, for tests of the cryptography alone. */
export function memoryRows() {
  const rows = new Map();
  let version = 0;
  return {
    row: (_table, key) => rows.get(key) ?? null,
    rows: (_table, prefix = "") => [...rows.values()].filter(({ key }) => key.startsWith(prefix)),
    commit({ operations }) {
      for (const { key, value } of operations) rows.set(key, { key, value, version: ++version });
      return "committed";
    },
  };
}

export function newProtector(keysFolder = join(newFolder(), "keys"), store = memoryRows()) {
  return new Protector({ keysFolder, directory: memoryRows(), store });
}

/** A message in which every field that can be signed is set. */
export function fullMessage(changes = {}) {
  return {
    ...newMessage(),
    sourceMachine: "11111111-2222-3333-4444-555555555555",
    ordinal: 7,
    sentAt: 1_700_000_000_250,
    timeToReachQueue: 600,
    timeToReceive: 900,
    appSpecific: -5,
    label: "Order \u{1F4E6}",
    correlationId: Buffer.alloc(20, 1),
    bodyType: 8,
    body: Buffer.from("pay 100"),
    destination: "DIRECT=OS:bank\\private$\\orders",
    adminQueue: "DIRECT=OS:shop\\private$\\acks",
    responseQueue: "DIRECT=OS:shop\\private$\\replies",
    senderId: sidToBytes(ME),
    ...changes,
    extras: { extension: Buffer.from("extension"), ...changes.extras },
  };
}
