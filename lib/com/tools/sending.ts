// Sending messages that are given as plain data, such as `messageData` makes.
import { Courier, deliver } from "../../manager/courier.js";
import type { Failure } from "../../manager/failures.js";
import type { QueueManager } from "../../manager/manager.js";
import type { Parcel } from "../../manager/parcel.js";
import { commit } from "../../manager/plan.js";
import { MSMQError, messageClassName, quote } from "../../model/errors.js";
import { VARENUM } from "../../model/variant.js";
import { illegalValue, toRange, toText } from "../arguments.js";
import { STATE } from "../message-properties.js";
import { MessageSecurity, SIGNING } from "../message-security.js";
import { MessageState } from "../message-state.js";
import { BODY_ENCODINGS, bodyFromData, fromHex } from "./body-text.js";
import { idText } from "./message-data.js";
import { toolName } from "./names.js";

const AS_GIVEN = [
  "Label",
  "Priority",
  "Delivery",
  "Journal",
  "Ack",
  "Trace",
  "AppSpecific",
  "MaxTimeToReachQueue",
  "MaxTimeToReceive",
  "AuthLevel",
  "PrivLevel",
  "HashAlgorithm",
  "EncryptAlgorithm",
  "SenderIdType",
  "ConnectorTypeGuid",
  "SoapHeader",
  "SoapBody",
];
const IN_HEX = ["CorrelationId", "Extension"];
const QUEUES = ["AdminQueueInfo", "ResponseQueueInfo", "ResponseDestination"];
const BODY = ["Body", "BodyEncoding", "BodyType"];
/** What only a queue manager sets. These are passed over, so that a message that was read can be sent again. */
const STAMPED = `LookupId BodyLength Id MsgClass MsgClassName SentTime ArrivedTime DestinationQueueInfo Destination
  SourceMachineGuid IsAuthenticated AbortCount SenderId TransactionId IsFirstInTransaction IsLastInTransaction
  ReceivedAuthenticationLevel SenderCertificate Signature SoapEnvelope RefusalReason`.split(/\s+/);

const PROPERTIES = new Map<string, { name: string; kind: readonly string[] }>();
for (const kind of [AS_GIVEN, IN_HEX, QUEUES, BODY, STAMPED]) {
  for (const name of kind) PROPERTIES.set(name, { name, kind }).set(name.toLowerCase(), { name, kind });
}

export type MessageFields = Readonly<Record<string, unknown>>;

export function refusalText({ messageClass, reason }: Failure): string {
  return `${reason} (${messageClassName(messageClass)})`;
}

/** Sends to one destination, many messages to a commit. */
export class Outbox {
  readonly #courier: Courier;
  readonly #transactional: boolean;
  readonly #formatNames = new Map<unknown, string>();
  #waiting: Parcel[][] = [];

  /** `transactional` matters for a queue on another computer, whose mode cannot be told from here. */
  constructor(
    private readonly manager: QueueManager,
    name: string,
    transactional?: boolean,
  ) {
    this.#courier = new Courier(manager, toolName(manager, name));
    this.#transactional = transactional ?? this.#courier.transactional ?? false;
  }

  #formatName(value: unknown, what: string): string {
    const { resolver } = this.manager;
    const name =
      this.#formatNames.get(value) ??
      resolver
        .elements(toolName(this.manager, toText(value, what)))
        .map((element) => resolver.absolute(element))
        .join(",");
    this.#formatNames.set(value, name);
    return name;
  }

  #draft(fields: MessageFields): MessageSecurity {
    const message = new MessageSecurity(new MessageState(null, null));
    const state = message[STATE];
    const body: Record<string, unknown> = {};
    for (const key in fields) {
      const value = fields[key];
      const property = PROPERTIES.get(key) ?? PROPERTIES.get(key.toLowerCase());
      if (!property) throw new MSMQError("E_INVALIDARG", `A message has no property ${quote(key)} that can be sent.`);
      const { name, kind } = property;
      if (value === undefined || value === null || kind === STAMPED) continue;
      if (kind === BODY) body[name] = value;
      else if (kind === AS_GIVEN) Reflect.set(message, name, value);
      else if (kind === IN_HEX) Reflect.set(message, name, fromHex(toText(value, name), name));
      else if (name === "AdminQueueInfo") state.draft.adminQueue = this.#formatName(value, name);
      else if (name === "ResponseQueueInfo") state.draft.responseQueue = this.#formatName(value, name);
      else state.setExtra("responseDestination", this.#formatName(value, name));
    }
    if (body.Body !== undefined) state.setBody(bodyFromData(body.Body, encodingOf(body), typeOf(body)));
    return message;
  }

  /** Checks a message and holds it for `flush`. Gives its Id. Property names ignore case. */
  add(fields: MessageFields): string {
    const message = this.#draft(fields);
    const { draft } = message[STATE];
    this.#waiting.push(this.#courier.pack(draft, message[SIGNING](this.manager), this.#transactional, Date.now()));
    return idText(draft.sourceMachine, draft.ordinal);
  }

  /** Sends what is held, up to the first message that a queue refuses. That one and those after it are dropped. */
  flush(): { sent: number; refusal: string | null } {
    const waiting = this.#waiting;
    this.#waiting = [];
    let result: ReturnType<Outbox["flush"]> = { sent: 0, refusal: null };
    if (waiting.length === 0) return result;
    commit(
      this.manager,
      (plan) => {
        result = { sent: 0, refusal: null };
        for (const parcels of waiting) {
          const failure = deliver(plan, parcels);
          if (failure) {
            result.refusal = refusalText(failure);
            return;
          }
          result.sent++;
        }
      },
      this.manager.enter(),
    );
    return result;
  }

  close(): void {
    this.#courier.close();
  }
}

function encodingOf({ BodyEncoding }: MessageFields) {
  if (BodyEncoding === undefined) return undefined;
  const encoding = BODY_ENCODINGS.find((each) => each === BodyEncoding || each === String(BodyEncoding).toLowerCase());
  if (!encoding) throw illegalValue("BodyEncoding", BODY_ENCODINGS.join(", "), BodyEncoding);
  return encoding;
}

function typeOf({ BodyType }: MessageFields): number | undefined {
  if (BodyType === undefined) return undefined;
  const named = typeof BodyType === "string" ? Reflect.get(VARENUM, BodyType.toUpperCase()) : undefined;
  return toRange(typeof named === "number" ? named : BodyType, "BodyType", 0, 0xffff);
}

/** Sends one message, in the queue's own transactional mode. A refusal is an error, and leaves nothing behind. */
export function sendMessage(
  manager: QueueManager,
  name: string,
  fields: MessageFields,
  transactional?: boolean,
): string {
  const outbox = new Outbox(manager, name, transactional);
  try {
    const id = outbox.add(fields);
    const { refusal } = outbox.flush();
    if (refusal) throw new MSMQError("MQ_ERROR", `The queue ${quote(name)} refused the message: ${refusal}.`);
    return id;
  } finally {
    outbox.close();
  }
}
