import { copy } from "../runtime/arrays.js";
import { CDbl, CLng } from "../runtime/convert.js";
import { vbError } from "../runtime/errors.js";
import { release, retain } from "../runtime/lifetime.js";
import { Counted } from "../runtime/objects.js";
import { lowerCase } from "../runtime/strings.js";
import { isArray, isObject, Null, type Variant } from "../runtime/values.js";

interface Entry {
  key: Variant;
  item: Variant;
  position: number;
}

/** Scripting.Dictionary */
export class Dictionary extends Counted {
  #entries = new Map<Variant, Entry>();
  #additions = 0;
  /** A renamed key keeps its position, but has moved to the end of the map. */
  #isShuffled = false;
  #compareMode = 0;
  #ended = false;

  get Count(): number {
    return this.#entries.size;
  }
  get CompareMode(): number {
    return this.#compareMode;
  }
  set CompareMode(mode: Variant) {
    if (this.Count > 0 || CLng(mode) < 0) throw vbError(5);
    this.#compareMode = CLng(mode);
  }

  Add(key: Variant, item: Variant): void {
    if (this.Exists(key)) throw vbError(457);
    this.setItem(key, item);
  }

  Exists(key: Variant): boolean {
    return this.#entries.has(this.#identity(key));
  }

  /** Reading a key that is not there adds it. */
  Item(key: Variant): Variant {
    const entry = this.#entries.get(this.#identity(key));
    if (!entry) this.setItem(key, undefined);
    return copy(entry?.item);
  }

  setItem(key: Variant, item: Variant): void {
    const identity = this.#identity(key);
    const entry = this.#entries.get(identity);
    const stored = retain(copy(item));
    if (entry) {
      release(entry.item);
      entry.item = stored;
    } else this.#entries.set(identity, { key: retain(key), item: stored, position: this.#additions++ });
  }

  /** Can only be assigned to. */
  Key(_key: Variant): never {
    throw vbError(450, "Key");
  }

  setKey(key: Variant, newKey: Variant): void {
    const entry = this.#existing(key);
    if (this.Exists(newKey) && this.#existing(newKey) !== entry) throw vbError(457);
    this.#entries.delete(this.#identity(key));
    this.#entries.set(this.#identity(newKey), entry);
    this.#isShuffled = true;
    release(entry.key);
    entry.key = retain(newKey);
  }

  Keys(): Variant[] {
    return Array.from(this.#inOrder(), (entry) => entry.key);
  }

  Items(): Variant[] {
    return Array.from(this.#inOrder(), (entry) => copy(entry.item));
  }

  Remove(key: Variant): void {
    releaseEntry(this.#existing(key));
    this.#entries.delete(this.#identity(key));
  }

  RemoveAll(): void {
    this.#entries.forEach(releaseEntry);
    this.#entries.clear();
  }

  terminate(): void {
    if (!this.#ended) this.#entries.forEach(releaseEntry);
    this.#ended = true;
  }

  *[Symbol.iterator](): Iterator<Variant> {
    let last = -1;
    for (const { key, position } of this.#inOrder()) {
      // A key that the loop renames comes round again.
      if (position <= last) continue;
      last = position;
      yield key;
    }
  }

  #inOrder(): Iterable<Entry> {
    if (this.#isShuffled) this.#entries = new Map([...this.#entries].sort(([, a], [, b]) => a.position - b.position));
    this.#isShuffled = false;
    return this.#entries.values();
  }

  #existing(key: Variant): Entry {
    const entry = this.#entries.get(this.#identity(key));
    if (!entry) throw vbError(32811);
    return entry;
  }

  /** Numbers are one key whatever their subtype, but 1 and "1" are two. */
  #identity(key: Variant): Variant {
    if (typeof key === "string") return this.#compareMode === 0 ? key : lowerCase(key);
    if (typeof key === "number" || key === Null || isObject(key)) return key;
    if (isArray(key)) throw vbError(5);
    return key === undefined ? "" : CDbl(key);
  }
}

function releaseEntry({ key, item }: Entry): void {
  release(key);
  release(item);
}
