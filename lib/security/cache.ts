/** A cache that forgets its oldest entry when it is full, so that no sender can make it grow without end. */
export class BoundedMap<K, V> extends Map<K, V> {
  constructor(private readonly capacity: number) {
    super();
  }

  override set(key: K, value: V): this {
    if (this.size >= this.capacity && !this.has(key)) {
      const [oldest] = this.keys();
      if (oldest !== undefined) this.delete(oldest);
    }
    return super.set(key, value);
  }
}

/** Remembers what `compute` gives for some bytes. A run of calls with equal bytes costs one comparison each. */
export function cachedByBytes<V extends object>(capacity: number, compute: (bytes: Buffer) => V): (bytes: Buffer) => V {
  const cache = new BoundedMap<string, { readonly bytes: Buffer; readonly value: V }>(capacity);
  let last: ReturnType<typeof cache.get>;
  return (bytes) => {
    if (last?.bytes.equals(bytes)) return last.value;
    const name = bytes.toString("latin1");
    last = cache.get(name);
    if (last === undefined) {
      // A copy, since the caller's bytes may change, or be part of a large message.
      const copy = Buffer.from(bytes);
      last = { bytes: copy, value: compute(copy) };
      cache.set(name, last);
    }
    return last.value;
  };
}
