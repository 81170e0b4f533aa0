import { MSMQError, quote } from "../model/errors.js";
import { positional, toText } from "./arguments.js";
import { ComObject } from "./com-object.js";
import { TYPE_LIBRARY } from "./type-library.js";

export type CollectionItem = string | number | Date | MSMQCollection;

/** Named values, from the management classes. Going through it gives the keys, as in MSMQ. */
export class MSMQCollection extends ComObject {
  #items: Readonly<Record<string, CollectionItem>> = {};

  /** @internal */
  static of(items: Readonly<Record<string, CollectionItem>>): MSMQCollection {
    const collection = new MSMQCollection();
    collection.#items = items;
    return collection;
  }

  /** The number of keys. */
  get Count(): number {
    return Object.keys(this.#items).length;
  }

  /** The value under a key, in any letter case. */
  Item(Index: string): CollectionItem;
  Item(named: { Index: string }): CollectionItem;
  Item(...args: unknown[]): CollectionItem {
    const key = toText(positional(args, TYPE_LIBRARY.MSMQCollection.methods.Item)[0], "Index");
    const found = Object.entries(this.#items).find(([name]) => name.toLowerCase() === key.toLowerCase());
    if (found) return found[1];
    const known = [...this].join(", ") || "none";
    throw new MSMQError(
      "MQ_ERROR_INVALID_PARAMETER",
      `The collection has no key ${quote(key)}. Its keys are: ${known}.`,
    );
  }

  /** An iterator over the keys. */
  _NewEnum(): IterableIterator<string> {
    return Object.keys(this.#items).values();
  }

  /** Goes through the keys. */
  [Symbol.iterator](): IterableIterator<string> {
    return this._NewEnum();
  }
}
