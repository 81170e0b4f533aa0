// What a client may ask. It numbers its own handles and transactions.
import * as v from "valibot";
import { AFTER_LAST } from "../../store/store.js";

const whole = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const key = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(AFTER_LAST));
const transaction = v.nullable(v.object({ id: whole, kind: v.picklist(["coordinated", "anyQueue"]) }));

function call<const Method extends string, const Fields extends v.ObjectEntries>(method: Method, fields: Fields) {
  return v.object({ method: v.literal(method), ...fields });
}

const CALL = v.variant("method", [
  call("read", {
    handle: whole,
    /** The client's number for the read, by which it can cancel it. */
    read: whole,
    position: v.picklist(["at", "after", "before", "current", "next"]),
    key,
    action: v.picklist(["peek", "receive", "receiveAllowPeek"]),
    wantBody: v.boolean(),
    /** null waits for ever. */
    timeoutMs: v.nullable(v.pipe(v.number(), v.minValue(0))),
    transaction,
  }),
  call("commit", { transaction: whole }),
  call("abort", { transaction: whole }),
  call("cancel", { read: whole }),
  call("ping", {}),
  /** `calledAs` is the name or address by which the client knows this computer. */
  call("open", { handle: whole, name: v.string(), calledAs: v.string(), access: whole, shareMode: whole }),
  call("move", { handle: whole, key, subqueue: v.string(), transaction }),
  call("reset", { handle: whole }),
  call("purge", { handle: whole }),
  call("close", { handle: whole }),
  call("queueStatus", { form: v.picklist(["path", "format"]), name: v.string(), calledAs: v.string() }),
  call("command", { name: v.string(), command: v.picklist(["pause", "resume", "resend"]) }),
  call("setConnected", { connected: v.boolean() }),
  call("activeQueues", {}),
  call("privateQueues", {}),
  call("bytesInAllQueues", {}),
  call("directoryServer", {}),
  call("isConnected", {}),
  call("tidy", {}),
]);
const NUMBERED_CALL = v.strictTuple([whole, CALL]);

export type Call = v.InferOutput<typeof CALL>;
export type CallOf<Method> = Extract<Call, { method: Method }>;
export type TransactionReference = v.InferOutput<typeof transaction>;

/** Throws if the text is not a call. */
export function parseCall(text: string): [id: number, call: Call] {
  return v.parse(NUMBERED_CALL, JSON.parse(text), { abortEarly: true });
}
