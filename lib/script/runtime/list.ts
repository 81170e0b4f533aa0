import { element } from "./arrays.js";
import { HostObject } from "./objects.js";
import type { Variant } from "./values.js";

/** A read-only collection that counts from 0. */
export class List<Item extends Variant> extends HostObject {
  readonly #items: readonly Item[];

  constructor(items: readonly Item[]) {
    super();
    this.#items = items;
  }

  get Count(): number {
    return this.#items.length;
  }

  Item(index: Variant): Item {
    return element(this.#items, index);
  }

  [Symbol.iterator](): Iterator<Item> {
    return this.#items[Symbol.iterator]();
  }
}
