const CAPACITY = 256;

/** Keeps the results of a pure function. Messages in a row have the same few names and dates. */
export function remembered<Key, Value>(convert: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size === CAPACITY) known.clear();
      value = convert(key);
      known.set(key, value);
    }
    return value;
  };
}
