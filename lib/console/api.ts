// The calls that the console's page makes. Each checks its arguments, and leaves the rules to the shared tools.
import * as v from "valibot";
import { bodyFromData } from "../com/tools/body-text.js";
import { browse, messageAt } from "../com/tools/browse.js";
import { Job } from "../com/tools/handling.js";
import { meaningOf } from "../com/tools/meanings.js";
import type { MessageData } from "../com/tools/message-data.js";
import { ownName, shortName, toolName } from "../com/tools/names.js";
import { familiarNames } from "../com/tools/places.js";
import { sendMessage } from "../com/tools/sending.js";
import type { QueueManager } from "../manager/manager.js";
import { SYSTEM_QUEUE_IDS } from "../manager/queue-ids.js";
import { MSMQError } from "../model/errors.js";
import { DEFAULT_QUEUE_PROPERTIES } from "../model/queue-properties.js";
import { parseCertificate } from "../security/certificate.js";
import type { Census } from "./census.js";
import type { Health } from "./health.js";
import type { History } from "./history.js";
import { queueList, queueSettings, queueView } from "./views.js";

const MESSAGES_PER_PAGE = 50;
const PREVIEW_LENGTH = 160;
const SHOWN_BODY_LENGTH = 64 * 1024;

const queue = v.string();
const lookupId = v.string();
const between = (least: number, most: number) => v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const kilobytes = between(-1, 2 ** 31 - 1);
const PROPERTY_CHANGES = v.partial(
  v.strictObject({
    label: v.string(),
    serviceType: v.string(),
    journal: v.boolean(),
    authenticate: v.boolean(),
    privLevel: between(0, 2),
    basePriority: between(-32_768, 32_767),
    quota: kilobytes,
    journalQuota: kilobytes,
    multicastAddress: v.string(),
  }),
);
/** Never by omission: a mistake must not select a whole queue. */
const SELECTION = v.union([
  v.strictObject({ lookupIds: v.array(lookupId) }),
  v.strictObject({ allMatching: v.string() }),
]);

function call<Fields extends v.ObjectEntries, Result>(
  fields: Fields,
  run: (input: v.InferOutput<v.StrictObjectSchema<Fields, undefined>>) => Result,
) {
  const schema = v.strictObject(fields);
  return (input: v.InferInput<typeof schema>): Result => {
    const parsed = v.safeParse(schema, input, { abortEarly: true });
    if (parsed.success) return run(parsed.output);
    const [issue] = parsed.issues;
    throw new MSMQError("E_INVALIDARG", `${v.getDotPath(issue) ?? "The request"}: ${issue.message.slice(0, 200)}.`);
  };
}

function reasonOf({ RefusalReason, MsgClassName = "" }: MessageData): string {
  if (RefusalReason) return `${RefusalReason.charAt(0).toUpperCase()}${RefusalReason.slice(1)}.`;
  return meaningOf(MsgClassName) ?? MsgClassName;
}

function shown(message: MessageData, bodyLength: number) {
  const whole = String(message.Body);
  return { ...message, Body: whole.slice(0, bodyLength), isCut: whole.length > bodyLength, reason: reasonOf(message) };
}

/** A private body is shown only when its message is opened. */
function listed(message: MessageData, nameOf: (formatName: string) => string) {
  const { Signature, SenderCertificate, SoapEnvelope, Extension, ...rest } = shown(
    message,
    message.PrivLevel ? 0 : PREVIEW_LENGTH,
  );
  return { ...rest, destination: message.MsgClass ? nameOf(message.DestinationQueueInfo) : "" };
}

function signerOf({ SenderCertificate }: MessageData): string | null {
  try {
    return SenderCertificate ? parseCertificate(Buffer.from(SenderCertificate, "hex")).subject : null;
  } catch {
    return "an unreadable certificate";
  }
}

export interface Sources {
  readonly manager: QueueManager;
  readonly census: Census;
  readonly history: History;
  readonly health: Health;
}

export function createApi({ manager, census, history, health }: Sources) {
  const { queues, caller, store } = manager;
  const textFilter = (text: string) => (text === "" ? undefined : { text });
  const existing = (name: string, id: string): MessageData => {
    const message = messageAt(manager, name, id);
    if (message) return message;
    throw new MSMQError(
      "MQ_ERROR_MESSAGE_NOT_FOUND",
      "That message is not in this queue now, or a transaction has it locked.",
    );
  };
  const changing = <T>(result: T): T => {
    census.forget();
    return result;
  };

  return {
    status: call({}, async () => ({
      computer: manager.computer.name,
      health: await health.check(),
      countsArrivals: history.countsArrivals,
      refused: store.usage(SYSTEM_QUEUE_IDS.REFUSED).count,
      deadLetters: store.usage(SYSTEM_QUEUE_IDS.DEADLETTER).count,
      transactionalDeadLetters: store.usage(SYSTEM_QUEUE_IDS.DEADXACT).count,
    })),
    queues: call(
      {
        filter: v.string(),
        sort: v.picklist(["Name", "MessageCount", "BytesInQueue", "OldestAge"]),
        page: between(1, 2 ** 31),
      },
      async (request) => queueList(manager, history, await census.recent(), request),
    ),
    queue: call({ queue }, ({ queue }) => queueView(manager, history, queue)),
    settings: call({ queue }, ({ queue }) => queueSettings(manager, queue)),

    create: call(
      { name: v.string(), isPrivate: v.boolean(), transactional: v.boolean(), label: v.string() },
      (wanted) => {
        const { name, isPrivate, transactional, label } = wanted;
        const properties = { ...DEFAULT_QUEUE_PROPERTIES, label };
        const path = `.\\${isPrivate ? "private$\\" : ""}${name}`;
        const { record } = queues.create(path, { transactional, worldReadable: false, properties }, caller);
        return changing(shortName(isPrivate, record.name));
      },
    ),
    update: call({ queue, changes: PROPERTY_CHANGES }, ({ queue, changes }) => {
      changing(queues.update(ownName(manager, queue), changes, caller));
    }),
    deleteQueue: call({ queue }, ({ queue }) => changing(queues.delete(ownName(manager, queue), caller))),
    command: call({ queue, command: v.picklist(["pause", "resume"]) }, ({ queue, command }) =>
      changing(manager.administration(".").command(toolName(manager, queue).text, command)),
    ),

    messages: call({ queue, from: v.optional(lookupId), backwards: v.boolean(), search: v.string() }, (request) => {
      const { from, backwards, search } = request;
      const page = browse(manager, request.queue, {
        from,
        backwards,
        limit: MESSAGES_PER_PAGE,
        filter: textFilter(search),
      });
      const nameOf = familiarNames(manager);
      return { messages: page.messages.map((message) => listed(message, nameOf)), next: page.next };
    }),
    message: call({ queue, lookupId }, ({ queue, lookupId }) => {
      const message = existing(queue, lookupId);
      return { ...shown(message, SHOWN_BODY_LENGTH), signer: signerOf(message) };
    }),
    /** The body's bytes, in base64. */
    body: call({ queue, lookupId }, ({ queue, lookupId }) => {
      const { Body, BodyEncoding, BodyType } = existing(queue, lookupId);
      return bodyFromData(Body, BodyEncoding, BodyType).body.toString("base64");
    }),
    send: call({ queue, message: v.record(v.string(), v.unknown()) }, ({ queue, message }) =>
      sendMessage(manager, queue, message),
    ),
    handle: call(
      {
        action: v.picklist(["copy", "move", "resend", "remove"]),
        queue,
        target: v.nullable(queue),
        selection: SELECTION,
      },
      ({ action, queue, target, selection }) => {
        if (!target && (action === "copy" || action === "move"))
          throw new MSMQError("E_INVALIDARG", `Name a queue to ${action} to.`);
        const chosen = "lookupIds" in selection ? selection : { filter: textFilter(selection.allMatching) };
        return new Job(manager, action, queue, target, chosen).run();
      },
    ),
  };
}

export type Api = ReturnType<typeof createApi>;
