/** Intl's limit. */
export const MOST_DECIMALS = 20;

// Making a formatter takes far longer than using it.
const formatters = new Map<string, Intl.NumberFormat>();

/** A number in US English, with between `least` and `most` decimals. */
export function decimalText(number: number, least: number, most: number, useGrouping: boolean): string {
  const key = `${least} ${most} ${useGrouping}`;
  const formatter =
    formatters.get(key) ??
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: Math.min(least, MOST_DECIMALS),
      maximumFractionDigits: Math.min(most, MOST_DECIMALS),
      useGrouping,
    });
  formatters.set(key, formatter);
  return formatter.format(Number(number.toPrecision(15)));
}
