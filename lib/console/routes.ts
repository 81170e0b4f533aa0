// The console's port: its page, the page's calls, metrics and the health check.
import { readFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { type Answer, inJson, refusal } from "./answer.js";
import type { BackEnd } from "./back-end.js";
import type { Guard, Role } from "./guard.js";
import { Health } from "./health.js";

/** The largest message, written in hex. */
const MAX_REQUEST_BYTES = 9 * 1024 * 1024;

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

const FILES = [
  ["/", "index.html", "text/html"],
  ["/app.js", "app.js", "text/javascript"],
  ["/app.css", "app.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

export function routes(backEnd: BackEnd, guard: Guard): RequestListener {
  const health = new Health(backEnd.probe);
  const files = new Map<string, Answer>(
    FILES.map(([path, file, type]) => {
      const body = readFileSync(new URL(`browser/${file}`, import.meta.url), "utf8");
      return [path, { status: 200, type: `${type}; charset=utf-8`, body }];
    }),
  );

  async function get(path: string, role: Role): Promise<Answer> {
    if (path === "/health") {
      const verdict = await health.check();
      // The reason can name folders and hosts.
      return inJson(
        verdict.status === "ok" ? 200 : 503,
        role === "stranger" ? { ...verdict, reason: undefined } : verdict,
      );
    }
    if (path !== "/metrics") return files.get(path) ?? refusal(404, "There is nothing at this address.");
    if (role === "stranger") return refusal(401, "Send the setting MQOA_METRICS_TOKEN as a bearer token.");
    return backEnd.metrics();
  }

  async function post(path: string, role: Role, request: IncomingMessage): Promise<Answer> {
    if (role !== "operator")
      return refusal(401, "The console needs the token that `mqoa serve` printed when it started.");
    const name = /^\/api\/(\w+)$/.exec(path)?.[1] ?? "";
    if (!(Number(request.headers["content-length"]) <= MAX_REQUEST_BYTES)) {
      return refusal(413, `A request must state its length, which is limited to ${MAX_REQUEST_BYTES} bytes.`);
    }
    const body = await text(request).catch(() => "");
    return backEnd.call(name, body, request.socket.remoteAddress);
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { headers, method, url = "" } = request;
    const objection = guard.objection(headers);
    if (objection) return refusal(403, objection);
    const [path = ""] = url.split("?");
    if (method === "GET" || method === "HEAD") return get(path, guard.roleOf(headers));
    return method === "POST" ? post(path, guard.roleOf(headers), request) : refusal(405, "Use GET or POST.");
  }

  return async (request, response) => {
    const { status, type, body } = await answer(request);
    if (status === 401) response.setHeader("WWW-Authenticate", "Bearer");
    response
      .writeHead(status, { ...HEADERS, "Content-Type": type, "Content-Length": Buffer.byteLength(body) })
      .end(body);
  };
}
