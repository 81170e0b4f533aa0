import { CStr } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import { Counted } from "../runtime/objects.js";
import { atLeast } from "../runtime/strings.js";
import type { Variant } from "../runtime/values.js";

/** Where a stream's text comes from or goes. */
export interface Channel {
  /** More text; "" if none is ready; null at the end. */
  read?(): string | null;
  write?(text: string): void;
  close?(): void;
  lineEnd?: string;
}

const RETRY_MS = 5;

/** Waits before a descriptor that was not ready is tried again. */
export function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
}

export class TextStream extends Counted {
  #channel: Channel;
  #unread = "";
  #line = 1;
  #column = 1;

  constructor(channel: Channel) {
    super();
    this.#channel = channel;
  }

  get Line(): number {
    return this.#line;
  }
  get Column(): number {
    return this.#column;
  }
  get AtEndOfStream(): boolean {
    return this.#unread === "" && this.#more() === null;
  }
  get AtEndOfLine(): boolean {
    return this.AtEndOfStream || /^[\r\n]/.test(this.#unread);
  }

  Read(characters: Variant): string {
    const count = atLeast(0, characters);
    while (this.#unread.length < count && this.#more() !== null);
    return this.#take(count);
  }

  ReadAll(): string {
    while (this.#more() !== null);
    return this.#take(this.#unread.length);
  }

  ReadLine(): string {
    for (let fresh: string | null = this.#unread; fresh !== null && !fresh.includes("\n"); ) fresh = this.#more();
    return this.#take(this.#unread.indexOf("\n") + 1 || this.#unread.length).replace(/\r?\n$/, "");
  }

  Skip(characters: Variant): void {
    this.Read(characters);
  }

  SkipLine(): void {
    this.ReadLine();
  }

  Write(text: Variant): void {
    if (!this.#channel.write) throw vbError(54);
    const written = CStr(text);
    this.#channel.write(written);
    this.#advance(written);
  }

  WriteLine(text: Variant = ""): void {
    this.Write(CStr(text) + (this.#channel.lineEnd ?? "\r\n"));
  }

  WriteBlankLines(lines: Variant): void {
    for (let left = atLeast(0, lines); left > 0; left--) this.WriteLine();
  }

  Close(): void {
    if (!this.#channel.close) return;
    this.#channel.close();
    this.#channel = {};
    this.#unread = "";
  }

  terminate(): void {
    this.Close();
  }

  /** Whether a read would return at once. It does not wait if the channel does not. */
  isReady(): boolean {
    if (this.#unread !== "") return true;
    const text = this.#channel.read?.();
    this.#unread = text ?? "";
    return text !== "";
  }

  #more(): string | null {
    if (!this.#channel.read) throw vbError(54);
    let text = this.#channel.read();
    for (; text === ""; text = this.#channel.read()) pause();
    this.#unread += text ?? "";
    return text;
  }

  #take(count: number): string {
    if (this.AtEndOfStream) throw vbError(62);
    const text = this.#unread.slice(0, count);
    this.#unread = this.#unread.slice(count);
    this.#advance(text);
    return text;
  }

  #advance(text: string): void {
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) this.#line++;
    const lastBreak = text.lastIndexOf("\n");
    this.#column = lastBreak < 0 ? this.#column + text.length : text.length - lastBreak;
  }
}

export function streamOfText(text: string): TextStream {
  const pieces = text === "" ? [] : [text];
  return new TextStream({ read: () => pieces.pop() ?? null, close() {} });
}
