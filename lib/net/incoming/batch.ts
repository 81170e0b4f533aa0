import { isIPv4 } from "node:net";
import { enqueueOutgoing, type Flaw } from "../../manager/admission.js";
import type { Plan } from "../../manager/plan.js";
import type { Incoming, Transfer } from "../../manager/transfer.js";
import { MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT } from "../../model/constants.js";
import { isOrderAck, ORDER_QUEUE, type StreamPosition } from "../../wire/packet.js";
import { keepOutcome } from "../outgoing/outcomes.js";
import { ReturnAddresses } from "../return-addresses.js";
import { newOrderAck, printPosition, wantsOutcome } from "../stream-position.js";
import type { Arrival, Verdict } from "../transport/transport.js";
import { History } from "./history.js";
import { type IncomingStream, IncomingStreams, type StreamCensus } from "./streams.js";

export const TAKEN: Verdict = { refusal: 0 };
/** A newer receipt says more, so one that cannot be delivered soon is not worth keeping. */
const RECEIPT_LIFE_SECONDS = 600;

const FORGOTTEN: Flaw = {
  messageClass: MQMSG_CLASS_NACK_REACH_QUEUE_TIMEOUT,
  reason: "it is signed, and came after so many later messages from its sender that it cannot be told from a replay",
};

/** One try at storing some arrivals, together with all that keeps them from being stored twice. */
export class Batch {
  readonly #history: History;
  readonly #streams: IncomingStreams;
  readonly #returnAddresses: ReturnAddresses;
  /** For SRMP senders that take no receipt in the HTTP response. */
  readonly #receiptsToPost = new Map<IncomingStream, { receipt: StreamPosition; via: string }>();

  constructor(
    private readonly plan: Plan,
    private readonly transfer: Transfer,
    census: StreamCensus,
  ) {
    this.#history = new History(plan);
    this.#streams = new IncomingStreams(plan, census);
    this.#returnAddresses = new ReturnAddresses(plan);
  }

  add(arrival: Arrival, incoming: Incoming): Verdict {
    const { packet, origin, sender } = arrival;
    const { message, position, receipt } = packet;
    if (receipt) {
      if (!isOrderAck(packet)) keepOutcome(this.plan, message, receipt);
      return TAKEN;
    }
    if (sender && (message.adminQueue || message.journal)) this.#returnAddresses.learn(sender, origin.address);
    if (!position) return this.#admit(arrival, incoming);

    const stream = this.#streams.of(position, incoming);
    let verdict = TAKEN;
    if (stream.advance(position, packet)) {
      if (!sender && packet.receiptsTo) this.#returnAddresses.learnUrl(packet.receiptsTo, origin.address);
      const isAwaited = packet.asksForOutcome || wantsOutcome(message, origin.protocol);
      const transactionStatusQueue = isAwaited && orderQueueOf(arrival, stream);
      if (transactionStatusQueue && this.transfer.mayReportTo(transactionStatusQueue)) {
        message.extras = { ...message.extras, transactionStatusQueue, streamPosition: printPosition(position) };
      }
      verdict = this.#admit(arrival, incoming);
    }
    const progress = stream.receiptFor(position) ?? (sender ? stream.noticeFor(position) : undefined);
    if (progress && !sender && origin.protocol !== "tcp") {
      this.#receiptsToPost.set(stream, { receipt: progress, via: message.destination });
    }
    return { refusal: verdict.refusal, receipt: progress };
  }

  #admit({ packet }: Arrival, incoming: Incoming): Verdict {
    const novelty = this.#history.add(incoming, packet.isUndated === true);
    if (novelty === "seen") return TAKEN;
    const failure = this.transfer.admit(this.plan, novelty === "new" ? incoming : { ...incoming, flaw: FORGOTTEN });
    return failure ? { refusal: failure.messageClass } : TAKEN;
  }

  finish(): void {
    this.#history.save();
    this.#streams.save();
    this.#returnAddresses.save();
    const { computer, routes } = this.plan.manager;
    for (const [{ receiptsTo }, { receipt, via }] of this.#receiptsToPost) {
      const message = newOrderAck(computer, `DIRECT=${receiptsTo}`);
      message.responseQueue = via;
      message.timeToReachQueue = RECEIPT_LIFE_SECONDS;
      message.extras = { streamPosition: printPosition(receipt) };
      const route = this.transfer.mayReportTo(message.destination) ? routes.forReport(message.destination) : null;
      if (route?.kind !== "outgoing") continue;
      enqueueOutgoing(this.plan, route.id, { message, sender: null, flaw: null, origin: "manager" });
    }
  }
}

/** Where the sender takes final acknowledgments. Ours is named by its GUID, which no other computer answers to. */
function orderQueueOf({ origin, sender }: Arrival, stream: IncomingStream): string | undefined {
  if (sender) {
    if (sender.ports.tcp) return `DIRECT=OS:${sender.machine}\\private$\\${ORDER_QUEUE}`;
    return `DIRECT=${sender.ports.http ? "HTTP" : "HTTPS"}://${sender.machine}/msmq/private$/${ORDER_QUEUE}`;
  }
  if (origin.protocol !== "tcp") return stream.receiptsTo ? `DIRECT=${stream.receiptsTo}` : undefined;
  return `DIRECT=${isIPv4(origin.address) ? "TCP" : "OS"}:${origin.address}\\PRIVATE$\\${ORDER_QUEUE}`;
}
