// The console's port: its page, the page's calls, metrics and the health check.
import { readFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import { json } from "node:stream/consumers";
import type { Logger } from "pino";
import { MSMQError, messageOf } from "../model/errors.js";
import { type Api, createApi, type Sources } from "./api.js";
import type { Guard, Role } from "./guard.js";
import type { Metrics } from "./metrics.js";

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

/** Those that change something, and so are logged. */
const CHANGES: readonly string[] = [
  "create",
  "update",
  "deleteQueue",
  "command",
  "send",
  "handle",
] satisfies (keyof Api)[];

interface Answer {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
}

function inJson(status: number, value: unknown): Answer {
  return { status, type: "application/json", body: JSON.stringify(value ?? null) };
}

function refusal(status: number, error: string): Answer {
  return inJson(status, { error });
}

export function routes(sources: Sources, metrics: Metrics, guard: Guard, log: Logger): RequestListener {
  const calls = new Map<string, (input: never) => unknown>(Object.entries(createApi(sources)));
  const files = new Map<string, Answer>(
    FILES.map(([path, file, type]) => {
      const body = readFileSync(new URL(`browser/${file}`, import.meta.url));
      return [path, { status: 200, type: `${type}; charset=utf-8`, body }];
    }),
  );

  async function get(path: string, role: Role): Promise<Answer> {
    if (path === "/health") {
      const verdict = await sources.health.check();
      // The reason can name folders and hosts.
      return inJson(
        verdict.status === "ok" ? 200 : 503,
        role === "stranger" ? { ...verdict, reason: undefined } : verdict,
      );
    }
    if (path !== "/metrics") return files.get(path) ?? refusal(404, "There is nothing at this address.");
    if (role === "stranger") return refusal(401, "Send the setting MQOA_METRICS_TOKEN as a bearer token.");
    return { status: 200, type: metrics.contentType, body: await metrics.text() };
  }

  async function post(path: string, role: Role, request: IncomingMessage): Promise<Answer> {
    if (role !== "operator")
      return refusal(401, "The console needs the token that `mqoa serve` printed when it started.");
    const name = /^\/api\/(\w+)$/.exec(path)?.[1] ?? "";
    const call = calls.get(name);
    if (!call) return refusal(404, "There is no such call.");
    if (!(Number(request.headers["content-length"]) <= MAX_REQUEST_BYTES)) {
      return refusal(413, `A request must state its length, which is limited to ${MAX_REQUEST_BYTES} bytes.`);
    }
    const input = await json(request).catch(() => undefined);
    if (input === undefined) return refusal(400, "The request is not JSON.");
    const result = await call(input as never);
    if (CHANGES.includes(name)) {
      const { queue, name: created, action, command, target }: Record<string, unknown> = Object(input);
      const peer = request.socket.remoteAddress;
      log.info(
        { call: name, action: action ?? command, queue: queue ?? created, target, peer },
        "changed from the console",
      );
    }
    return inJson(200, result);
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { headers, method, url = "" } = request;
    const objection = guard.objection(headers);
    if (objection) return refusal(403, objection);
    const [path = ""] = url.split("?");
    try {
      if (method === "GET" || method === "HEAD") return await get(path, guard.roleOf(headers));
      return method === "POST" ? await post(path, guard.roleOf(headers), request) : refusal(405, "Use GET or POST.");
    } catch (error) {
      if (error instanceof MSMQError) return inJson(422, { error: error.message, code: error.code });
      log.error({ err: error, path }, "a console request failed");
      return refusal(500, messageOf(error));
    }
  }

  return async (request, response) => {
    const { status, type, body } = await answer(request);
    if (status === 401) response.setHeader("WWW-Authenticate", "Bearer");
    response
      .writeHead(status, { ...HEADERS, "Content-Type": type, "Content-Length": Buffer.byteLength(body) })
      .end(body);
  };
}
