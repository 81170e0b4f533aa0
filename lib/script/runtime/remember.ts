const LONG_TEXT = 256;

/** A loop that walks a long text asks for the same conversion of it each time round, which would take quadratic time. */
export function rememberingLast<Result>(convert: (text: string) => Result): (text: string) => Result {
  let last: { text: string; result: Result } | undefined;
  return (text) => {
    if (text.length < LONG_TEXT) return convert(text);
    if (last?.text !== text) last = { text, result: convert(text) };
    return last.result;
  };
}
