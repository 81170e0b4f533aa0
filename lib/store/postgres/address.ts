import { type ErrorCode, MSMQError, printable } from "../../model/errors.js";

export type Role = "store" | "directory";

/** A URL, taken apart. Only `url` holds the password. */
export interface Address {
  readonly url: string;
  readonly role: Role;
  readonly location: string;
  readonly schema: string;
  /** How long calls wait for a server that has gone, before they fail. */
  readonly patienceMs: number;
  /** How long a server may say nothing before it counts as gone. */
  readonly silenceMs: number;
}

export const UNREACHABLE: Readonly<Record<Role, ErrorCode>> = {
  store: "MQ_ERROR_SERVICE_NOT_AVAILABLE",
  directory: "MQ_ERROR_NO_DS",
};

// Stricter than a URL parser, which takes what follows a bare / ? or # in a password for a part that errors may show.
const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:(?<user>[^:/?#]*)(?::[^/?#]*)?@)?(?<place>(?:\[[\da-f:.]+\]|[^:/?#@]*)(?::\d+)?(?:\/[^?#@]*)?)(?:\?(?<query>[^#@]*))?$/i;

export function parseAddress(url: string, role: Role): Address {
  function refuse(problem: string): never {
    throw new MSMQError(UNREACHABLE[role], `The PostgreSQL URL in MQOA_${role.toUpperCase()} ${problem}.`);
  }
  const parts =
    URL_PARTS.exec(url)?.groups ??
    refuse(
      "is not of the form postgres://user:password@host:port/database. Percent-encode any / ? # or @ within a part",
    );
  const query = new URLSearchParams(parts.query);

  function milliseconds(name: string, least: number, usual: number): number {
    const seconds = Number(query.get(name) || usual);
    return seconds >= least && seconds <= 3600 ? seconds * 1000 : refuse(`needs ${least} to 3600 seconds for ${name}`);
  }

  const name = query.get("schema") ?? "mqoa";
  if (!/^(?!pg_)[a-z_][a-z\d_]{0,52}$/.test(name)) {
    refuse("needs a schema of at most 53 lower-case letters, digits and underscores, not starting with a digit or pg_");
  }
  const isStore = role === "store";
  const schema = isStore ? name : `${name}_directory`;
  return {
    url,
    role,
    schema,
    location: printable(`postgres://${parts.user ? `${parts.user}@` : ""}${parts.place} (schema ${schema})`),
    patienceMs: isStore ? milliseconds("reconnect_timeout", 0, 30) : 0,
    silenceMs: milliseconds("connect_timeout", 1.5, isStore ? 10 : 3),
  };
}
