import { type SaxesAttributeNSIncomplete, SaxesParser, type SaxesTagNS } from "saxes";
import { messageOf, printable } from "../../model/errors.js";
import { limited, MalformedPacket } from "../packet.js";
import { SUPPLEMENT_NAMESPACE } from "../supplement.js";
import { MAX_TEMPLATE_LENGTH, Template } from "./template.js";

export const SOAP = "http://schemas.xmlsoap.org/soap/envelope/";
export const SRMP = "http://schemas.xmlsoap.org/srmp/";
export const ROUTING = "http://schemas.xmlsoap.org/rp/";
export const MSMQ = "msmq.namespace.xml";

export const MAX_ENVELOPE_LENGTH = 2 * 1024 * 1024;
const MAX_XML_DEPTH = 64;
/** In the header entries that we read. */
const MAX_FIELDS = 256;
/** The parser makes a copy of the namespace's name for each attribute of an element. */
const MAX_NAMESPACE_LENGTH = 1024;
const MAX_ATTRIBUTES = 1024;

const ENTRY_NAMESPACES = new Map<string, readonly string[]>([
  ["path", [ROUTING]],
  ["properties", [SRMP]],
  ["services", [SRMP]],
  ["stream", [SRMP]],
  ["Stream", [SRMP]],
  ["deliveryReceipt", [SRMP]],
  ["commitmentReceipt", [SRMP]],
  ["streamReceipt", [SRMP]],
  ["Msmq", [MSMQ]],
  ["Supplement", [SUPPLEMENT_NAMESPACE]],
  ["Signature", ["http://www.w3.org/2000/02/xmldsig#", "http://www.w3.org/2000/09/xmldsig#"]],
]);

/** An element in a header entry that the protocol defines. */
export interface Field {
  readonly name: string;
  text: string;
  readonly children: Field[];
}

export interface Outline {
  /** The protocol's header entries, but for the signature. */
  readonly entries: Field[];
  /** The source text of the signature, of the rest of the header, and of the body's content. */
  signature: string;
  otherHeaders: string;
  body: string;
}

const [ENVELOPE_DEPTH, SECTION_DEPTH, ENTRY_DEPTH] = [1, 2, 3];

class OutlineReader {
  readonly #parser = new SaxesParser({ xmlns: true, position: false });
  #xml = "";
  #outline = emptyOutline();
  #template = new Template("");
  /** For each open element, its field, or null if it is not one that we read. */
  readonly #open: (Field | null)[] = [];
  /** The name of the envelope's open child, and of those before it. */
  #section = "";
  readonly #sections = new Set<string>();
  #entryNamespace = "";
  #fieldCount = 0;
  #attributeCount = 0;
  /** Where the source text that is not yet in the outline begins. */
  #mark = 0;

  constructor() {
    this.#parser.on("doctype", () => this.#parser.fail("a DTD is not allowed"));
    this.#parser.on("attribute", (attribute) => this.#checkAttribute(attribute));
    this.#parser.on("opentag", (tag) => this.#open.push(this.#enter(tag, this.#open.length + 1)));
    this.#parser.on("closetag", (tag) => this.#leave(tag, this.#open.length, this.#open.pop()));
    this.#parser.on("text", (text) => this.#append(text));
    this.#parser.on("cdata", (text) => this.#append(text));
  }

  read(xml: string): Outline {
    if (this.#outline.signature === "" && this.#template.fill(xml)) return this.#outline;
    this.#xml = xml;
    this.#template = new Template(xml);
    this.#outline = emptyOutline();
    this.#sections.clear();
    this.#fieldCount = 0;
    this.#parser.write(xml).close();
    return this.#outline;
  }

  #checkAttribute({ prefix, value }: SaxesAttributeNSIncomplete): void {
    if (++this.#attributeCount > MAX_ATTRIBUTES) this.#parser.fail(`an element has over ${MAX_ATTRIBUTES} attributes`);
    if (prefix === "xmlns") limited(value, MAX_NAMESPACE_LENGTH, "a namespace's name");
  }

  #enter(tag: SaxesTagNS, depth: number): Field | null {
    this.#attributeCount = 0;
    if (depth > MAX_XML_DEPTH) this.#parser.fail(`elements are nested more than ${MAX_XML_DEPTH} deep`);
    if (depth > ENTRY_DEPTH) {
      const parent = this.#open[depth - 2];
      const wanted = parent && parent.name !== "Signature" && tag.uri === this.#entryNamespace;
      return wanted ? this.#addField(parent.children, tag.local) : null;
    }
    if (depth === ENTRY_DEPTH) return this.#enterEntry(tag);
    const name = tag.uri === SOAP ? tag.local : "";
    if (depth === ENVELOPE_DEPTH) {
      if (name !== "Envelope") this.#parser.fail("the root is not a SOAP envelope");
    } else {
      if (this.#sections.has(name)) this.#parser.fail("a part of the envelope is repeated");
      if (name === "Header" || name === "Body") this.#sections.add(name);
      this.#section = name;
      this.#mark = this.#parser.position;
    }
    return null;
  }

  #enterEntry(tag: SaxesTagNS): Field | null {
    if (this.#section !== "Header" || !ENTRY_NAMESPACES.get(tag.local)?.includes(tag.uri)) return null;
    const { entries, signature } = this.#outline;
    const name = tag.local === "Stream" ? "stream" : tag.local;
    const repeated = name === "Signature" ? signature !== "" : entries.some((entry) => entry.name === name);
    if (repeated) this.#parser.fail(`the header has a second ${name} element`);
    this.#outline.otherHeaders += this.#takeUntil(this.#tagStart());
    this.#entryNamespace = tag.uri;
    return this.#addField(name === "Signature" ? [] : entries, name);
  }

  #leave(tag: SaxesTagNS, depth: number, field: Field | null | undefined): void {
    if (depth === ENTRY_DEPTH && field) {
      const source = this.#takeUntil(this.#parser.position);
      if (field.name === "Signature") this.#outline.signature = source;
    } else if (depth === SECTION_DEPTH && !tag.isSelfClosing) {
      const rest = this.#takeUntil(this.#tagStart());
      if (this.#section === "Header") this.#outline.otherHeaders += rest;
      if (this.#section === "Body") this.#outline.body = rest;
    }
  }

  #addField(siblings: Field[], name: string): Field {
    if (++this.#fieldCount > MAX_FIELDS) this.#parser.fail(`the header has more than ${MAX_FIELDS} fields`);
    const field = { name, text: "", children: [] };
    siblings.push(field);
    return field;
  }

  #append(text: string): void {
    const field = this.#open[this.#open.length - 1];
    if (!field) return;
    // A slice keeps its whole source in memory, and names and dates end up in caches.
    field.text += this.#xml.length > MAX_TEMPLATE_LENGTH ? structuredClone(text) : text;
    const end = this.#tagStart();
    this.#template.cut(field, end - text.length, end);
  }

  /** Where the tag that was just read begins. No "<" can stand inside a tag. */
  #tagStart(): number {
    return this.#xml.lastIndexOf("<", this.#parser.position - 1);
  }

  #takeUntil(end: number): string {
    const source = this.#xml.slice(this.#mark, end);
    this.#mark = end;
    return source;
  }
}

function emptyOutline(): Outline {
  return { entries: [], signature: "", otherHeaders: "", body: "" };
}

let reader = new OutlineReader();

/** The result is good until the next call. */
export function readOutline(xml: string): Outline {
  limited(xml, MAX_ENVELOPE_LENGTH, "the envelope");
  try {
    return reader.read(xml);
  } catch (cause) {
    // The parser stopped in the middle of a document.
    reader = new OutlineReader();
    throw new MalformedPacket(`bad XML: ${printable(messageOf(cause).slice(0, 200))}`, { cause });
  }
}

const NOT_PLAIN = /[<>&\p{Cc}\p{Cs}\ufffe\uffff]/u;

/** The text, with a stand-in for each character that XML cannot hold or would change. */
export function representable(text: string): string {
  return NOT_PLAIN.test(text) ? text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd") : text;
}

export function escapeText(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return representable(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
