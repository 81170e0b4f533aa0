// The part of the console that uses the store, and so runs on the service's own thread.
import type { Logger } from "pino";
import { MSMQError, messageOf } from "../model/errors.js";
import { type Answer, inJson, refusal } from "./answer.js";
import { type Api, createApi, type Sources } from "./api.js";
import type { Verdict } from "./health.js";
import { Metrics } from "./metrics.js";

/** No method rejects. */
export interface BackEnd {
  probe(): Promise<Verdict>;
  metrics(): Promise<Answer>;
  call(name: string, json: string, peer: string | undefined): Promise<Answer>;
  log(level: "warn" | "error", fields: object, message: string): Promise<void>;
}

/** Those that change something, and so are logged. */
const CHANGES: readonly string[] = [
  "create",
  "update",
  "deleteQueue",
  "command",
  "send",
  "handle",
] satisfies (keyof Api)[];

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function createBackEnd(sources: Sources, log: Logger): BackEnd {
  const calls = new Map<string, (input: never) => unknown>(Object.entries(createApi(sources)));
  const metrics = new Metrics(sources.manager, sources.census, sources.health);

  async function answering(request: string, answer: () => Promise<Answer>): Promise<Answer> {
    try {
      return await answer();
    } catch (error) {
      if (error instanceof MSMQError) return inJson(422, { error: error.message, code: error.code });
      log.error({ err: error, request }, "a console request failed");
      return refusal(500, messageOf(error));
    }
  }

  return {
    probe: sources.health.probe,
    metrics: () =>
      answering("metrics", async () => ({ status: 200, type: metrics.contentType, body: await metrics.text() })),
    call: (name, json, peer) =>
      answering(name, async () => {
        const call = calls.get(name);
        if (!call) return refusal(404, "There is no such call.");
        const input = parseJson(json);
        if (input === undefined) return refusal(400, "The request is not JSON.");
        const result = await call(input as never);
        if (CHANGES.includes(name)) {
          const { queue, name: created, action, command, target }: Record<string, unknown> = Object(input);
          log.info(
            { call: name, action: action ?? command, queue: queue ?? created, target, peer },
            "changed from the console",
          );
        }
        return inJson(200, result);
      }),
    log: async (level, fields, message) => log[level](fields, message),
  };
}
