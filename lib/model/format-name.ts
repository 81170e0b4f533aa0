import { MSMQError, quote } from "./errors.js";
import { type Guid, parseGuid } from "./guid.js";
import { computerNameFault, nameFault, type PathName, printPathName, readPathName } from "./path-name.js";

/** The computer's own queues. REFUSED, the list of refused messages, is ours. */
export const SYSTEM_QUEUES = ["JOURNAL", "DEADLETTER", "DEADXACT", "REFUSED"] as const;
export type SystemQueue = (typeof SYSTEM_QUEUES)[number];

export type DirectProtocol = "OS" | "TCP" | "IPX";

/** What follows `;` in a queue's name: its journal, a subqueue, or ("") neither. */
export type Suffix = string;
export const JOURNAL: Suffix = "JOURNAL";

/** One element of a format name. */
export type FormatName =
  | { readonly kind: "public"; readonly guid: Guid; readonly suffix: Suffix }
  | { readonly kind: "private"; readonly machine: Guid; readonly number: number; readonly suffix: Suffix }
  | { readonly kind: "direct"; readonly protocol: DirectProtocol; readonly path: PathName; readonly suffix: Suffix }
  | { readonly kind: "http"; readonly url: string; readonly port: number | null; readonly path: PathName }
  | {
      readonly kind: "system";
      readonly protocol: DirectProtocol;
      readonly computer: string;
      readonly queue: SystemQueue;
    }
  | { readonly kind: "machine"; readonly machine: Guid; readonly queue: SystemQueue }
  | { readonly kind: "list"; readonly guid: Guid; readonly domain: string }
  | { readonly kind: "multicast"; readonly address: string }
  | { readonly kind: "connector"; readonly guid: Guid; readonly transactionalOnly: boolean };

const MAX_FORMAT_NAME_LENGTH = 1024 * 1024;
const MAX_SUBQUEUE_NAME_LENGTH = 32;
const MAX_PORT = 65535;

/** Reads a format name of one or more elements. */
export function parseFormatNames(text: string): FormatName[] {
  if (text.length > MAX_FORMAT_NAME_LENGTH) {
    throw illegalFormatName(text, `it has ${text.length} characters, and the limit is ${MAX_FORMAT_NAME_LENGTH}`);
  }
  return text.split(",").map(parseFormatName);
}

/** Reads a format name of exactly one element. */
export function parseFormatName(text: string): FormatName {
  const name = readFormatName(text);
  if (typeof name === "string") throw illegalFormatName(text, name);
  return name;
}

function illegalFormatName(text: string, cause: string): MSMQError {
  return new MSMQError("MQ_ERROR_ILLEGAL_FORMATNAME", `The format name ${quote(text)} is not valid: ${cause}.`);
}

// Each reader gives the name, or the reason why the text is not one.
function readFormatName(text: string): FormatName | string {
  const [, keyword = "", rest = ""] = /^([a-z]+)=(.*)$/is.exec(text) ?? [];
  const [subject = "", suffix] = splitAtFirst(rest, ";");
  switch (keyword.toUpperCase()) {
    case "DIRECT":
      return /^https?:/i.test(rest) ? readHttp(rest) : readDirect(subject, suffix);
    case "PUBLIC": {
      const guid = parseGuid(subject);
      return guid ? withSuffix({ kind: "public", guid }, suffix) : "PUBLIC= takes a GUID with no braces";
    }
    case "PRIVATE": {
      const [, guid = "", number = ""] = /^(.*)\\([0-9a-f]{1,8})$/i.exec(subject) ?? [];
      const machine = parseGuid(guid);
      if (!machine) return "PRIVATE= takes a computer's GUID, a backslash and 1 to 8 hexadecimal digits";
      return withSuffix({ kind: "private", machine, number: Number.parseInt(number, 16) }, suffix);
    }
    case "MACHINE": {
      const machine = parseGuid(subject);
      const queue = systemQueue(suffix);
      return machine && queue ? { kind: "machine", machine, queue } : `MACHINE= takes a GUID and ${SYSTEM_SUFFIXES}`;
    }
    case "DL": {
      const [list = "", domain] = splitAtFirst(rest, "@");
      const guid = parseGuid(list);
      if (!guid) return "DL= takes a GUID with no braces, and may add @domain";
      return (domain === undefined ? null : computerNameFault(domain)) ?? { kind: "list", guid, domain: domain ?? "" };
    }
    case "MULTICAST": {
      const address = parseMulticastAddress(rest);
      return address ? { kind: "multicast", address } : `MULTICAST= takes ${MULTICAST_SYNTAX}`;
    }
    case "CONNECTOR": {
      const guid = parseGuid(subject);
      const transactionalOnly = suffix?.toUpperCase() === "XACTONLY";
      if (guid && (transactionalOnly || suffix === undefined)) return { kind: "connector", guid, transactionalOnly };
      return "CONNECTOR= takes a GUID, and may add ;XACTONLY";
    }
    default:
      if (/^formatname:/i.test(text)) return 'leave out "FormatName:", which belongs to .NET';
      return "it should start with DIRECT=, PUBLIC=, PRIVATE=, MACHINE=, DL= or MULTICAST= (a path belongs in PathName)";
  }
}

function splitAtFirst(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

const SYSTEM_SUFFIXES = ";JOURNAL, ;DEADLETTER, ;DEADXACT or ;REFUSED";

function systemQueue(suffix: string | undefined): SystemQueue | undefined {
  return SYSTEM_QUEUES.find((queue) => queue === suffix?.toUpperCase());
}

export function subqueueNameFault(name: string): string | null {
  if (/^(journal|deadletter|deadxact)$/i.test(name)) return `${name} cannot be the name of a subqueue`;
  return nameFault("subqueue name", name, MAX_SUBQUEUE_NAME_LENGTH);
}

function withSuffix<T>(name: T, suffix: string | undefined): (T & { suffix: Suffix }) | string {
  if (suffix === undefined) return { ...name, suffix: "" };
  if (suffix.toUpperCase() === JOURNAL) return { ...name, suffix: JOURNAL };
  return subqueueNameFault(suffix) ?? { ...name, suffix: suffix.toLowerCase() };
}

function readDirect(subject: string, suffix: string | undefined): FormatName | string {
  const [keyword, address = ""] = splitAtFirst(subject, ":");
  const protocol = keyword.toUpperCase();
  if (protocol !== "OS" && protocol !== "TCP" && protocol !== "IPX") {
    return "DIRECT= takes OS:, TCP:, HTTP:// or HTTPS:// and then the queue's path";
  }
  const [computer, queueName] = splitAtFirst(address, "\\");
  if (protocol === "TCP" && !parseIpv4(computer)) return "TCP: takes an IPv4 address with no port; use OS: for a name";
  if (queueName?.toUpperCase() === "SYSTEM$") {
    const queue = systemQueue(suffix);
    if (!queue) return `SYSTEM$ takes ${SYSTEM_SUFFIXES}`;
    return computerNameFault(computer) ?? { kind: "system", protocol, computer, queue };
  }
  const path = readPathName(address);
  return typeof path === "string" ? path : withSuffix({ kind: "direct", protocol, path } as const, suffix);
}

function readHttp(url: string): FormatName | string {
  const match =
    /^https?:\/\/([\w.\u00a1-\uffff-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?[/\\]msmq[/\\](private\$[/\\])?(.*)$/is.exec(url);
  if (!match) return "it should be DIRECT=HTTP://host[:port]/msmq/[private$/]name";
  const [, host, port, privateMark, name] = match;
  if (Number(port) > MAX_PORT) return `the port is over ${MAX_PORT}`;
  const path = readPathName(`${host}\\${privateMark ? "private$\\" : ""}${name}`);
  return typeof path === "string" ? path : { kind: "http", url, port: port ? Number(port) : null, path };
}

function parseIpv4(text: string): number[] | null {
  const octets = /^\d{1,3}(\.\d{1,3}){3}$/.test(text) ? text.split(".").map(Number) : null;
  return octets?.every((octet) => octet <= 255) ? octets : null;
}

export const MULTICAST_SYNTAX =
  "address:port, with an address from 224.0.0.0 to 239.255.255.255 and a port up to 65535";

/** `a.b.c.d:port` with no leading zeros, or null if the text is not a multicast address. */
export function parseMulticastAddress(text: string): string | null {
  const [host, port = ""] = splitAtFirst(text, ":");
  const octets = parseIpv4(host);
  const first = octets?.[0] ?? 0;
  const valid = first >= 224 && first <= 239 && /^\d{1,5}$/.test(port) && Number(port) <= MAX_PORT;
  return valid ? `${octets?.join(".")}:${Number(port)}` : null;
}

export function printFormatName(name: FormatName): string {
  const suffix = "suffix" in name && name.suffix ? `;${name.suffix}` : "";
  switch (name.kind) {
    case "public":
      return `PUBLIC=${name.guid}${suffix}`;
    case "private":
      return `PRIVATE=${name.machine}\\${name.number.toString(16).padStart(8, "0")}${suffix}`;
    case "direct":
      return `DIRECT=${name.protocol}:${printPathName(name.path)}${suffix}`;
    case "http":
      return `DIRECT=${name.url}`;
    case "system":
      return `DIRECT=${name.protocol}:${name.computer}\\SYSTEM$;${name.queue}`;
    case "machine":
      return `MACHINE=${name.machine};${name.queue}`;
    case "list":
      return `DL=${name.guid}${name.domain && `@${name.domain}`}`;
    case "multicast":
      return `MULTICAST=${name.address}`;
    case "connector":
      return `CONNECTOR=${name.guid}${name.transactionalOnly ? ";XACTONLY" : ""}`;
  }
}
