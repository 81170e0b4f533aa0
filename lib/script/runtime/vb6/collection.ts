import { copy } from "../arrays.js";
import { CLng } from "../convert.js";
import { vbError } from "../errors.js";
import { DEFAULT_MEMBER, HostObject } from "../objects.js";
import { lowerCase } from "../strings.js";
import type { Variant } from "../values.js";

interface Entry {
  item: Variant;
  key: string | undefined;
}

/** VB6's Collection: counted from 1, with keys that ignore case. */
export class Collection extends HostObject {
  static override readonly [DEFAULT_MEMBER] = "Item";
  readonly #entries: Entry[] = [];
  /** How many entries at the front are removed. Programs drain a Collection from there, and moving the rest is slow. */
  #gone = 0;
  readonly #byKey = new Map<string, Entry>();

  get Count(): number {
    return this.#entries.length - this.#gone;
  }

  Add(item: Variant, key: Variant = undefined, before: Variant = undefined, after: Variant = undefined): void {
    if (key !== undefined && typeof key !== "string") throw vbError(13);
    if (before !== undefined && after !== undefined) throw vbError(5);
    const entry = { item: copy(item), key: key === undefined ? key : lowerCase(key) };
    if (entry.key !== undefined && this.#byKey.has(entry.key)) throw vbError(457);
    const neighbour = before ?? after;
    const position = neighbour === undefined ? this.Count : this.#positionOf(neighbour) + (after === undefined ? 0 : 1);
    this.#entries.splice(this.#gone + position, 0, entry);
    if (entry.key !== undefined) this.#byKey.set(entry.key, entry);
  }

  Item(index: Variant): Variant {
    return this.#entryAt(index).item;
  }

  Remove(index: Variant): void {
    const [{ key }, position] = [this.#entryAt(index), this.#positionOf(index)];
    if (key !== undefined) this.#byKey.delete(key);
    if (position > 0) this.#entries.splice(this.#gone + position, 1);
    else if (++this.#gone > this.Count) {
      this.#entries.splice(0, this.#gone);
      this.#gone = 0;
    }
  }

  /** The loop may remove the item that it is at. */
  *[Symbol.iterator](): Iterator<Variant> {
    for (let position = 0, entry = this.#at(0); entry; entry = this.#at(position)) {
      yield entry.item;
      if (this.#at(position) === entry) position++;
    }
  }

  #at(position: number): Entry | undefined {
    return position < 0 ? undefined : this.#entries[this.#gone + position];
  }

  #entryAt(index: Variant): Entry {
    const entry = typeof index === "string" ? this.#byKey.get(lowerCase(index)) : this.#at(CLng(index) - 1);
    if (!entry) throw vbError(typeof index === "string" || this.Count === 0 ? 5 : 9);
    return entry;
  }

  #positionOf(index: Variant): number {
    const entry = this.#entryAt(index);
    return typeof index === "string" ? this.#entries.indexOf(entry, this.#gone) - this.#gone : CLng(index) - 1;
  }
}
