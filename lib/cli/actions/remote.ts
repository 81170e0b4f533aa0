import { currentManager } from "../../com/home.js";
import { toolName } from "../../com/tools/names.js";
import { printable, quote } from "../../model/errors.js";
import { RemoteClient } from "../../net/remote/client.js";
import { Logins, parseAddress, parseTicket, printTicket } from "../../net/remote/tickets.js";
import { addUser, REMOTE_USERS, removeUser } from "../../net/remote/users.js";
import { MQSEC_PEEK_MESSAGE, MQSEC_QUEUE_GENERIC_READ } from "../../security/permissions.js";
import { readText } from "../input.js";
import { toJson } from "../output.js";

const LARGEST_FILE = 1024 * 1024;

interface UserOptions {
  readonly receive?: string[];
  readonly peek?: string[];
  readonly administrator?: boolean;
  readonly sid?: string;
  readonly address?: string;
}

export function add(name: string, { receive = [], peek = [], administrator, sid, address }: UserOptions): void {
  const manager = currentManager();
  if (address !== undefined) parseAddress(address);
  const grants = [
    ...receive.map((queue) => ({ queue: toolName(manager, queue), rights: MQSEC_QUEUE_GENERIC_READ })),
    ...peek.map((queue) => ({ queue: toolName(manager, queue), rights: MQSEC_PEEK_MESSAGE })),
  ];
  const user = addUser(manager, { name, sid, administrator, grants });
  console.log(printTicket({ ...user.ticket, address }));
  console.error(`Permissions know ${user.ticket.user} as ${user.sid}. The ticket is a secret, and is not shown again.`);
}

export function remove(name: string): void {
  removeUser(currentManager(), name);
}

function list(rows: readonly Record<string, string | boolean>[], json: boolean | undefined): void {
  for (const row of rows) {
    const cells = Object.entries(row).map(([name, value]) => (value === true ? name.toLowerCase() : value || ""));
    console.log(json ? toJson(row) : cells.map(printable).join("\t").trimEnd());
  }
}

export function users({ json }: { json?: boolean }): void {
  const users = REMOTE_USERS.values(currentManager().store).sort((a, b) => a.name.localeCompare(b.name));
  list(
    users.map((user) => ({ Name: user.name, Sid: user.sid, Administrator: user.administrator })),
    json,
  );
}

export function logins({ json }: { json?: boolean }): void {
  const rows = new Logins(currentManager().settings).all().map(({ computer, user, address = "", aliases = [] }) => {
    return { Computer: computer, User: user, Address: address, Aliases: aliases.join(",") };
  });
  list(rows, json);
}

export async function login(
  file: string | undefined,
  options: { address?: string; alias?: string[]; offline?: boolean },
): Promise<void> {
  const manager = currentManager();
  const isPiped = file === undefined || file === "-";
  if (file?.startsWith("mqoa1."))
    throw new Error("Give the ticket in a file or on standard input: others can see arguments.");
  if (isPiped && process.stdin.isTTY) console.error("Paste the ticket, then press Enter and Ctrl-D.");
  const text = await readText(file ?? "-", LARGEST_FILE);
  const given = parseTicket(text, isPiped ? "standard input" : quote(file));
  const ticket = { ...given, address: options.address ?? given.address, aliases: options.alias };
  if (ticket.address !== undefined) parseAddress(ticket.address);
  if (ticket.guid === manager.computer.guid)
    throw new Error("That ticket is for this computer. Log in on the other one.");
  if (!options.offline) new RemoteClient(manager).link(ticket);
  new Logins(manager.settings).save(ticket);
  console.log(printable(`Programs of this account now reach ${ticket.computer} as ${ticket.user}.`));
}

export function logout(computer: string): void {
  if (!new Logins(currentManager().settings).remove(computer))
    throw new Error(`No login to ${quote(computer)} is saved.`);
}
