import { MQMSG_AUTHENTICATED_SIG10, MQMSG_AUTHENTICATED_SIG20 } from "../model/constants.js";
import { GUID_SIZE, ID_SIZE, NULL_GUID, writeGuid } from "../model/guid.js";
import { type Message, NO_BYTES } from "../model/message.js";

/** Added to a level for a signature that serves every queue of a list, and so leaves out the single destination. */
export const FOR_EVERY_ELEMENT = 0x80;

const HEADING = Buffer.from("mqoa signed message 1\0");
const NO_CORRELATION = Buffer.alloc(ID_SIZE);
// More than the numbers, GUIDs and lengths of any level need.
const FIXED_BYTES = 192;

class Frame {
  private readonly buffer: Buffer;
  private size = HEADING.length;

  constructor(capacity: number) {
    this.buffer = Buffer.allocUnsafe(capacity);
    this.buffer.set(HEADING);
  }

  number(value: number): void {
    this.size = this.buffer.writeInt32LE(value | 0, this.size);
  }

  guid(value: string): void {
    writeGuid(this.buffer, this.size, value);
    this.size += GUID_SIZE;
  }

  bytes(value: Buffer): void {
    this.number(value.length);
    this.buffer.set(value, this.size);
    this.size += value.length;
  }

  // UTF-16, because UTF-8 would give every lone surrogate the same bytes.
  text(value: string): void {
    this.number(2 * value.length);
    // For text as short as a label or a name, this beats the call into Buffer.write.
    let at = this.size;
    for (let index = 0; index < value.length; index++) {
      const unit = value.charCodeAt(index);
      this.buffer[at++] = unit;
      this.buffer[at++] = unit >> 8;
    }
    this.size = at;
  }

  finish(): Buffer {
    return this.buffer.subarray(0, this.size);
  }
}

/**
 * The bytes that are signed before the body. Each field has a fixed size or follows its length, and the first one
 * says which fields there are, so no two different sets of values give the same bytes.
 *
 * `kind` is an MQMSGAUTHENTICATION level, perhaps with FOR_EVERY_ELEMENT. docs/security.md lists the fields.
 */
export function signedFields(message: Message, kind: number): Buffer {
  const { extras } = message;
  const level = kind & ~FOR_EVERY_ELEMENT;
  const names = [
    kind === level ? message.destination : "",
    extras.destinationList ?? "",
    message.adminQueue,
    message.responseQueue,
    extras.responseDestination ?? "",
  ].map((name) => name.toLowerCase());
  const senderId = message.senderId ?? NO_BYTES;
  const correlationId = message.correlationId ?? NO_CORRELATION;
  const { extension = NO_BYTES, soapHeader = "", soapBody = "" } = extras;
  const characters = names.reduce(
    (sum, name) => sum + name.length,
    message.label.length + soapHeader.length + soapBody.length,
  );
  const frame = new Frame(FIXED_BYTES + 2 * characters + senderId.length + correlationId.length + extension.length);

  frame.number(kind);
  // MSMQ signs none of these. Without them a copy could be sent again as new, or elsewhere, or under another name.
  frame.guid(message.sourceMachine);
  frame.number(message.ordinal);
  frame.number(Math.floor(message.sentAt / 1000));
  frame.number(message.timeToReachQueue);
  frame.number(message.transaction === 0 ? 0 : 1);
  frame.bytes(senderId);
  for (const name of names) frame.text(name);

  frame.bytes(correlationId);
  frame.number(message.appSpecific);
  frame.text(message.label);
  if (level !== MQMSG_AUTHENTICATED_SIG10) {
    frame.number(message.delivery);
    frame.number(message.priority);
    frame.number(message.journal);
    frame.number(message.ack);
    frame.number(message.messageClass);
    frame.number(message.bodyType);
    frame.guid(extras.connectorType ?? NULL_GUID);
    frame.number(message.privLevel);
    frame.number(message.timeToReceive);
  }
  if (level !== MQMSG_AUTHENTICATED_SIG10 && level !== MQMSG_AUTHENTICATED_SIG20) {
    frame.bytes(extension);
    frame.text(soapHeader);
    frame.text(soapBody);
  }
  frame.number(message.body.length);
  return frame.finish();
}
