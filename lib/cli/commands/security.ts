import { type Command, Option } from "commander";
import { command, lazily, YES } from "./define.js";

const permissions = () => import("../actions/permissions.js");
const certificates = () => import("../actions/certificates.js");

const TERMS = `
Who: user:NAME, group:NAME, everyone, anonymous, authenticated, administrators, or a SID.
Rights: send, peek, receive, receive-journal, get-properties, set-properties, get-permissions,
  set-permissions, take-ownership, delete, or the sets read, write and full.`;

function registerPermissions(program: Command): void {
  const group = program
    .command("permissions")
    .description("show or change who may use a queue")
    .addHelpText("after", "\nExample:\n  mqoa permissions grant orders group:billing receive");
  const change = (usage: string, description: string, example: string): Command =>
    command(group, usage, description, `mqoa permissions ${example}`).addHelpText("after", TERMS);
  command(group, "show <queue>", "print the owner and the entries", "mqoa permissions show orders").action(
    lazily(permissions, "show"),
  );
  change("grant <queue> <who> <rights...>", "allow rights", "grant orders group:billing receive").action(
    lazily(permissions, "grant"),
  );
  change(
    "deny <queue> <who> <rights...>",
    "deny rights, whatever else allows them",
    "deny orders user:guest send",
  ).action(lazily(permissions, "deny"));
  change(
    "revoke <queue> <who> [rights...]",
    "drop rights from the entries, or all of them",
    "revoke orders anonymous",
  ).action(lazily(permissions, "revoke"));
  change("owner <queue> <who>", "give the queue another owner", "owner orders user:billing").action(
    lazily(permissions, "owner"),
  );
  command(
    group,
    "set <queue> <sddl>",
    "replace the owner or the entries",
    "mqoa permissions set orders 'D:(A;;GA;;;BA)'",
  ).action(lazily(permissions, "set"));
}

function registerCertificates(program: Command): void {
  const group = program
    .command("certificates")
    .description("manage the certificates that sign messages, and the key for private ones")
    .addHelpText("after", "\nExample:\n  mqoa certificates trust partner.pem");
  const add = (usage: string, description: string, example: string): Command =>
    command(group, usage, description, `mqoa certificates ${example}`);
  add("list", "list your own, and those that are registered, trusted or revoked", "list").action(
    lazily(certificates, "list"),
  );
  add("show [fingerprint]", "print one in PEM; by default your internal one", "show > mine.pem").action(
    lazily(certificates, "show"),
  );
  add(
    "import <file>",
    "take a certificate and its key, in PEM or PKCS #12, to sign with",
    "import me.pfx --passphrase-file pw",
  )
    .option("--key <file>", "the private key, if it is apart")
    .option("--passphrase-file <file>", "a file whose first line is the passphrase, or - for standard input")
    .action(lazily(certificates, "importFile"));
  add(
    "trust <certificate>",
    "let a certificate, as a file or a fingerprint, authenticate messages",
    "trust partner.pem",
  )
    .option("--user <who>", "register it to this user: user:NAME or a SID")
    .action(lazily(certificates, "trust"));
  add("revoke <certificate>", "stop a certificate from authenticating anything, for good", "revoke partner.pem --yes")
    .option(...YES)
    .action(lazily(certificates, "revoke"));
  add("renew", "replace your internal certificate", "renew --key-type P-256 --yes")
    .addOption(new Option("--key-type <type>", "by default as before").choices(["RSA-2048", "P-256"]))
    .option(...YES)
    .action(lazily(certificates, "renew"));
  add(
    "rotate-key",
    "make a new key for private messages; the old ones still open those that wait",
    "rotate-key",
  ).action(lazily(certificates, "rotateKey"));
}

export function registerSecurity(program: Command): void {
  program.commandsGroup("Security:");
  registerPermissions(program);
  registerCertificates(program);
}
