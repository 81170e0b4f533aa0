/** Text that the parser would change, refuse, or read as more than text. */
const NOT_VERBATIM = /[^\t\n -%'-\ufffd]|<[!?]|]]>/;
export const MAX_TEMPLATE_LENGTH = 8192;

function isVerbatim(xml: string): boolean {
  return xml.length <= MAX_TEMPLATE_LENGTH && !NOT_VERBATIM.test(xml);
}

interface Slot {
  /** The source since the slot before. */
  readonly before: string;
  readonly field: { text: string };
}

/**
 * A parsed envelope with its fields' text cut out. A sender's envelopes seldom differ in anything else, and comparing
 * the markup takes a tenth of the time of parsing it.
 */
export class Template {
  readonly #slots: Slot[] = [];
  #end = 0;
  readonly #isUsable: boolean;

  constructor(private readonly xml: string) {
    this.#isUsable = xml !== "" && isVerbatim(xml);
  }

  /** Notes that the field's text has the source from `start` to `end`. */
  cut(field: { text: string }, start: number, end: number): void {
    if (!this.#isUsable) return;
    this.#slots.push({ before: this.xml.slice(this.#end, start), field });
    this.#end = end;
  }

  /** Gives the fields the text that they have in `other`. If its markup is different, returns false and spoils them. */
  fill(other: string): boolean {
    if (!this.#isUsable || !isVerbatim(other)) return false;
    for (const { field } of this.#slots) field.text = "";
    let at = 0;
    for (const { before, field } of this.#slots) {
      const start = at + before.length;
      if (other.slice(at, start) !== before) return false;
      at = other.indexOf("<", start);
      if (at < 0) return false;
      field.text += other.slice(start, at);
    }
    return other.slice(at) === this.xml.slice(this.#end);
  }
}
