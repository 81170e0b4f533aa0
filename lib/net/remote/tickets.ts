// A ticket lets its holder log in to one computer, and know that it is that computer. Logins are the tickets held here.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { MSMQError, quote } from "../../model/errors.js";
import { makePrivateFolder, savePrivately } from "../../platform/files.js";
import type { Settings } from "../../platform/settings.js";
import { withoutBrackets } from "../addresses.js";
import { DEFAULT_PORT, SCHEME } from "./protocol.js";

const TICKET = v.object({
  computer: v.string(),
  guid: v.pipe(v.string(), v.uuid()),
  /** Of the computer's TLS key. */
  fingerprint: v.pipe(v.string(), v.base64()),
  user: v.string(),
  secret: v.string(),
  /** `host` or `host:port`, where the directory and the computer's name would not do. */
  address: v.optional(v.string()),
  /** Other names that programs call the computer by. */
  aliases: v.optional(v.array(v.string())),
});

export type Ticket = v.InferOutput<typeof TICKET>;

const PREFIX = "mqoa1.";
const SUFFIX = ".ticket";

export function printTicket(ticket: Ticket): string {
  return PREFIX + Buffer.from(JSON.stringify(ticket)).toString("base64url");
}

/** `source` says where the text is from. The text itself is never shown. */
export function parseTicket(text: string, source: string): Ticket {
  // Mail programs and terminals break long lines.
  const joined = text.replace(/\s/g, "");
  try {
    const [, encoded = ""] = /^mqoa1\.([\w-]+)$/.exec(joined) ?? [];
    return v.parse(TICKET, JSON.parse(Buffer.from(encoded, "base64url").toString()));
  } catch {
    throw new MSMQError(
      "MQ_ERROR_INVALID_PARAMETER",
      `There is no whole ticket in ${source}. A ticket is the line from \`mqoa remote add-user\` that begins with ${PREFIX}`,
    );
  }
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

export function parseAddress(text: string): Address {
  const written = text.startsWith(`${SCHEME}//`) ? text : `${SCHEME}//${text}`;
  const url = URL.canParse(written) ? new URL(written) : null;
  if (!url?.hostname || url.pathname || url.username) {
    throw new MSMQError("MQ_ERROR_INVALID_PARAMETER", `The address ${quote(text)} should be host or host:port.`);
  }
  return { host: withoutBrackets(url.hostname).toLowerCase(), port: Number(url.port) || DEFAULT_PORT };
}

/** Whether a name, an address or a GUID means the ticket's computer. */
export function isTicketFor({ computer, guid, address, aliases = [] }: Ticket, name: string): boolean {
  const names = [computer, guid, ...aliases, ...(address ? [parseAddress(address).host] : [])];
  return names.some((each) => each.toLowerCase() === name.toLowerCase());
}

/** One file for each computer, beside the private keys. */
export class Logins {
  readonly #folder: string;

  constructor(private readonly settings: Settings) {
    this.#folder = join(settings.keysFolder, "logins");
  }

  /** Those in the setting MQOA_TICKETS come first. */
  all(): Ticket[] {
    const set = this.settings.get("MQOA_TICKETS")?.match(/[^\s,]+/g) ?? [];
    return [...set.map((text) => parseTicket(text, "the setting MQOA_TICKETS")), ...this.#saved().values()];
  }

  #saved(): Map<string, Ticket> {
    const files = existsSync(this.#folder) ? readdirSync(this.#folder).filter((file) => file.endsWith(SUFFIX)) : [];
    const paths = files.map((file) => join(this.#folder, file));
    return new Map(paths.map((path) => [path, parseTicket(readFileSync(path, "utf8"), path)]));
  }

  /** Replaces the login to any computer of the same name. */
  save(ticket: Ticket): void {
    makePrivateFolder(this.settings.keysFolder);
    savePrivately("replace", this.#folder, encodeURIComponent(ticket.computer) + SUFFIX, `${printTicket(ticket)}\n`);
  }

  /** False if no login to the computer was saved. */
  remove(computer: string): boolean {
    const matching = [...this.#saved()].filter(([, ticket]) => isTicketFor(ticket, computer));
    for (const [path] of matching) rmSync(path);
    return matching.length > 0;
  }
}
