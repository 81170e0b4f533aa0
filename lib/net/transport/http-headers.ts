/** The headers that our services add to SRMP between themselves. */
import type { Guid } from "../../model/guid.js";
import type { StreamPosition } from "../../wire/packet.js";

/** In a request: the sender's greeting. */
export const GREETING_HEADER = "mqoa-computer";

/** In a request: the GUID of the computer that it is for, since addresses change hands. */
export const ADDRESSEE_HEADER = "mqoa-to";

/** In the answer to a request with a greeting: how far the message's stream has arrived, so that no call back is needed. */
export const RECEIPT_HEADER = "mqoa-receipt";
export const NO_RECEIPT = "-";

export function printReceipt(receipt: StreamPosition | undefined): string {
  return receipt ? `${receipt.id}/${receipt.number}` : NO_RECEIPT;
}

export function parseReceipt(text: string, machine: Guid): StreamPosition | null {
  const [, id, number] = /^(\d{1,20})\/(\d{1,10})$/.exec(text) ?? [];
  return id ? { machine, id: BigInt(id), number: Number(number), previous: 0 } : null;
}

/** The head of a request or response, for a recording. `headers` holds names and values in turn. */
export function printHead(startLine: string, headers: readonly unknown[]): string {
  const lines = headers.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return `${startLine}\r\n${lines.join("")}\r\n`;
}
