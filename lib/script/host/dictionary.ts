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
}

/** Scripting.Dictionary */
export class Dictionary extends Counted {
  readonly #entries = new Map<Variant, Entry>();
  /** A renamed key keeps its place here, though it moves to the end of the map. */
  readonly #inOrder = new Set<Entry>();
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
      return;
    }
    const added = { key: retain(key), item: stored };
    this.#entries.set(identity, added);
    this.#inOrder.add(added);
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
    release(entry.key);
    entry.key = retain(newKey);
  }

  Keys(): Variant[] {
    return Array.from(this.#inOrder, (entry) => entry.key);
  }

  Items(): Variant[] {
    return Array.from(this.#inOrder, (entry) => copy(entry.item));
  }

  Remove(key: Variant): void {
    const entry = this.#existing(key);
    releaseEntry(entry);
    this.#inOrder.delete(entry);
    this.#entries.delete(this.#identity(key));
  }

  RemoveAll(): void {
    this.#inOrder.forEach(releaseEntry);
    this.#entries.clear();
    this.#inOrder.clear();
  }

  terminate(): void {
    if (!this.#ended) this.#inOrder.forEach(releaseEntry);
    this.#ended = true;
  }

  *[Symbol.iterator](): Iterator<Variant> {
    for (const { key } of this.#inOrder) yield key;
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
