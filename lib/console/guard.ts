// Who may use the console: the holder of a token, on a page that came from here.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { withoutBrackets } from "../net/addresses.js";
import type { Settings } from "../platform/settings.js";

export type Role = "operator" | "monitor" | "stranger";

function tokenSetting(settings: Settings, name: string): string | undefined {
  const token = settings.get(name)?.trim();
  if (token === undefined || /^[!-~]{16,}$/.test(token)) return token;
  throw new Error(`The setting ${name} must be 16 or more ASCII characters with no spaces: try openssl rand -hex 24.`);
}

/** `isMade` says that the operator's token is for this run alone. One from the settings is never logged. */
export function tokensOf(settings: Settings) {
  const chosen = tokenSetting(settings, "MQOA_CONSOLE_TOKEN");
  const operator = chosen ?? randomBytes(24).toString("base64url");
  return { operator, monitor: tokenSetting(settings, "MQOA_METRICS_TOKEN"), isMade: !chosen };
}

export interface Access {
  readonly tokens: ReturnType<typeof tokensOf>;
  readonly ownNames: readonly string[];
  readonly proxyNames: readonly string[];
}

function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

function parseUrl(text: string): URL | null {
  return URL.canParse(text) ? new URL(text) : null;
}

export class Guard {
  readonly #tokens = new Map<Role, Buffer>();
  readonly #proxyNames: readonly string[];
  readonly #names: ReadonlySet<string>;

  constructor({ tokens, ownNames, proxyNames }: Access) {
    this.#tokens.set("operator", digest(tokens.operator));
    if (tokens.monitor) this.#tokens.set("monitor", digest(tokens.monitor));
    this.#proxyNames = proxyNames.map((name) => name.toLowerCase());
    this.#names = new Set(["localhost", hostname().toLowerCase(), ...ownNames, ...this.#proxyNames]);
  }

  /** Why the request must be refused whatever its token; null if it need not be. */
  objection({ host = "", origin }: IncomingHttpHeaders): string | null {
    const own = parseUrl(`http://${host}`);
    // A stranger's DNS name can be pointed at this computer. An address cannot.
    if (!own || !(isIP(withoutBrackets(own.hostname)) || this.#names.has(own.hostname))) {
      return "The console does not answer to that host name. Allow it with --console-host.";
    }
    if (origin === undefined) return null;
    const page = parseUrl(origin);
    const isOurs = page && (page.host === host.toLowerCase() || this.#proxyNames.includes(page.host));
    return isOurs ? null : "The console takes no requests from other sites' pages.";
  }

  roleOf({ authorization = "" }: IncomingHttpHeaders): Role {
    const given = digest(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
    for (const [role, token] of this.#tokens) if (timingSafeEqual(given, token)) return role;
    return "stranger";
  }
}
