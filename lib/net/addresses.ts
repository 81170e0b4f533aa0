/** Endpoints and address ranges as users and the directory write them. */
import { BlockList, isIP, isIPv6 } from "node:net";
import { quote } from "../model/errors.js";
import { DEFAULT_PORTS, PROTOCOLS, type Protocol } from "./transport/greeting.js";

export interface Listener {
  readonly protocol: Protocol;
  readonly host: string;
  readonly port: number;
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

/** Null for a URL that is not of message traffic. */
export function parseListener(text: string): Listener | null {
  if (!URL.canParse(text)) return null;
  const url = new URL(text);
  const protocol = PROTOCOLS.find((each) => url.protocol === `${each}:`);
  if (!protocol || !url.hostname) return null;
  return { protocol, host: withoutBrackets(url.hostname), port: Number(url.port) || DEFAULT_PORTS[protocol] };
}

/** Reads `name=url,url` entries into the listeners of each name. */
export function parsePeers(entries: readonly string[]): Map<string, Listener[]> {
  const peers = new Map<string, Listener[]>();
  for (const entry of entries) {
    const [, name = "", urls = ""] = /^([^=]+)=(.*)$/.exec(entry) ?? [];
    for (const url of urls.split(",")) {
      const listener = parseListener(url.trim());
      if (!listener)
        throw new Error(`The peer ${quote(entry)} should be NAME=tcp://host[:port], or http:// or https://.`);
      const key = name.trim().toLowerCase();
      peers.set(key, [...(peers.get(key) ?? []), listener]);
    }
  }
  return peers;
}

export const LOOPBACK_RANGES = ["127.0.0.0/8", "::1"];

export class AddressRanges {
  readonly #list = new BlockList();

  constructor(ranges: readonly string[]) {
    for (const range of ranges) {
      const [, address = "", bits] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(range.trim()) ?? [];
      const allBits = isIPv6(address) ? 128 : 32;
      if (!isIP(address) || Number(bits) > allBits) {
        throw new Error(`${quote(range)} should be an IP address, or a range such as 10.0.0.0/24.`);
      }
      this.#list.addSubnet(address, Number(bits ?? allBits), familyOf(address));
    }
  }

  has(address: string): boolean {
    return this.#list.check(address, familyOf(address));
  }
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv6(address) ? "ipv6" : "ipv4";
}

/** Connecting to the unspecified address reaches this computer too. */
export const THIS_HOST = new AddressRanges([...LOOPBACK_RANGES, "0.0.0.0/8", "::"]);
export const LOOPBACK = new AddressRanges(LOOPBACK_RANGES);
