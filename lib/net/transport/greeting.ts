/** How one of our services tells another who it is and where it listens. Windows sends none, and ignores ours. */
import { type Guid, parseGuid } from "../../model/guid.js";
import { MAX_NOTE_BYTES } from "../../wire/binary/index.js";
import { remembered } from "../../wire/remembered.js";

export const PROTOCOLS = ["tcp", "http", "https"] as const;
export type Protocol = (typeof PROTOCOLS)[number];
export type Ports = Partial<Record<Protocol, number>>;

/** Those that Windows listens on, and that a name with no port means. */
export const DEFAULT_PORTS = { tcp: 1801, http: 80, https: 443 } as const;

export interface Greeting {
  readonly machine: Guid;
  readonly name: string;
  readonly ports: Ports;
}

export function printGreeting({ machine, name, ports }: Greeting): string {
  const fields = new URLSearchParams({ mqoa: machine });
  for (const [protocol, port] of Object.entries(ports)) fields.set(protocol, String(port));
  fields.set("name", name);
  return fields.toString().slice(0, MAX_NOTE_BYTES);
}

export const parseGreeting = remembered((text: string): Greeting | null => {
  const fields = new URLSearchParams(text);
  const machine = parseGuid(fields.get("mqoa") ?? "");
  if (!machine) return null;
  const ports: Ports = {};
  for (const protocol of PROTOCOLS) {
    const port = Number(fields.get(protocol));
    if (Number.isInteger(port) && port > 0 && port <= 0xffff) ports[protocol] = port;
  }
  return { machine, name: (fields.get("name") ?? "").toLowerCase(), ports };
});
