import { Sender } from "../manager/sender.js";
import { MSMQError } from "../model/errors.js";
import { printFormatName } from "../model/format-name.js";
import { toText } from "./arguments.js";
import { notImplemented, ObjectWithProperties } from "./com-object.js";
import { currentManager } from "./home.js";
import { markReleased, releaseWhenCollected } from "./lifetime.js";

function openSender(owner: object, formatName: string): Sender {
  const sender = new Sender(currentManager(), { form: "format", text: formatName });
  releaseWhenCollected(owner, sender.close.bind(sender));
  return sender;
}

/** Somewhere to send to: one queue, several, a distribution list or a multicast address. */
export class MSMQDestination extends ObjectWithProperties {
  #formatName = "";
  #pathName = "";
  #adsPath = "";
  #sender: Sender | undefined;

  /** @internal */
  static named(formatName: string): MSMQDestination {
    const destination = new MSMQDestination();
    destination.#formatName = formatName;
    return destination;
  }

  /** @internal */
  static senderOf(destination: MSMQDestination): Sender {
    if (!destination.#formatName) {
      throw new MSMQError(
        "MQ_ERROR_ILLEGAL_FORMATNAME",
        "The destination has no name. Set FormatName, PathName or ADsPath.",
      );
    }
    destination.#sender ??= openSender(destination, destination.#formatName);
    return destination.#sender;
  }

  #rename(formatName: string, pathName: string, adsPath: string): void {
    const wasOpen = this.IsOpen;
    this.Close();
    this.#formatName = formatName;
    this.#pathName = pathName;
    this.#adsPath = adsPath;
    if (wasOpen) this.Open();
  }

  /** Any format name that can be sent to, or several joined by commas. */
  get FormatName(): string {
    return this.#formatName;
  }
  set FormatName(value: string) {
    this.#rename(toText(value, "FormatName"), "", "");
  }

  /** A queue's path. Setting it looks the queue up at once, and fills in FormatName. */
  get PathName(): string {
    return this.#pathName;
  }
  set PathName(value: string) {
    const text = toText(value, "PathName");
    this.#rename(currentManager().resolver.elements({ form: "path", text }).map(printFormatName).join(), text, "");
  }

  /** A public queue's or a distribution list's place in the directory. Setting it fills in FormatName. */
  get ADsPath(): string {
    return this.#adsPath;
  }
  set ADsPath(value: string) {
    const text = toText(value, "ADsPath");
    this.#rename(printFormatName(currentManager().resolver.resolveAdsPath(text)), "", text);
  }

  /** True from Open, or the first Send, until Close. */
  get IsOpen(): boolean {
    return this.#sender !== undefined;
  }

  /** Raises E_NOTIMPL, as in MSMQ. */
  get IADs(): never {
    throw notImplemented("MSMQDestination.IADs");
  }
  set IADs(_value: unknown) {
    throw notImplemented("MSMQDestination.IADs");
  }

  /** Raises E_NOTIMPL, as in MSMQ. */
  get Destinations(): never {
    throw notImplemented("MSMQDestination.Destinations");
  }
  set Destinations(_value: unknown) {
    throw notImplemented("MSMQDestination.Destinations");
  }

  /** Opens every queue that the name stands for now. Send does this by itself. */
  Open(): void {
    MSMQDestination.senderOf(this);
  }

  /** Closes the destination if it is open. */
  Close(): void {
    const sender = this.#sender;
    this.#sender = undefined;
    markReleased(this);
    sender?.close();
  }

  /** The same as Close. */
  [Symbol.dispose](): void {
    this.Close();
  }
}
