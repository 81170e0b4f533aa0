import { messageOf, UnknownOutcome } from "../model/errors.js";

export function warnOfRedelivery(cause: string): void {
  process.emitWarning(`A message that was received may be delivered again. ${cause}`, {
    type: "MSMQWarning",
    code: "MQOA_UNCONFIRMED_RECEIVE",
  });
}

/** For a removal that failed. If the message may be gone, failing could lose it, and handing it out can only double it. */
export function deliverIfUnknown(error: unknown): void {
  if (!(error instanceof UnknownOutcome)) throw error;
  warnOfRedelivery(messageOf(error));
}
