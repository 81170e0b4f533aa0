import { CDbl, CLng, toDays } from "./convert.js";
import { dateText, longTime, MONTHS, shortDate, twoDigits, WEEKDAYS } from "./date-text.js";
import { clockOf } from "./dates.js";
import { decimalText, MOST_DECIMALS } from "./decimals.js";
import { vbError } from "./errors.js";
import { atLeast } from "./strings.js";
import { Null, type Variant } from "./values.js";

const USE_DEFAULT = -2;

function chosen(option: Variant, usual: boolean): boolean {
  return CLng(option) === USE_DEFAULT ? usual : CLng(option) !== 0;
}

function numberFormat(style: { scale: number; prefix: string; suffix: string; parentheses: boolean }) {
  return (
    value: Variant,
    decimals: Variant = -1,
    leadingZero: Variant = USE_DEFAULT,
    parentheses: Variant = USE_DEFAULT,
    grouping: Variant = USE_DEFAULT,
  ): string => {
    if (value === Null) throw vbError(13);
    const [hasZero, hasParentheses] = [chosen(leadingZero, true), chosen(parentheses, style.parentheses)];
    const number = CDbl(value) * style.scale;
    const places = atLeast(-1, decimals) < 0 ? 2 : CLng(decimals);
    const digits = Math.min(places, MOST_DECIMALS);
    const plain = decimalText(Math.abs(number), digits, digits, chosen(grouping, true)) + "0".repeat(places - digits);
    const text = style.prefix + (hasZero ? plain : plain.replace(/^0\./, ".")) + style.suffix;
    if (number >= 0 || !/[1-9]/.test(plain)) return text;
    return hasParentheses ? `(${text})` : `-${text}`;
  };
}

export const FormatNumber = numberFormat({ scale: 1, prefix: "", suffix: "", parentheses: false });
export const FormatPercent = numberFormat({ scale: 100, prefix: "", suffix: "%", parentheses: false });
export const FormatCurrency = numberFormat({ scale: 1, prefix: "$", suffix: "", parentheses: true });

export function FormatDateTime(date: Variant, format: Variant = 0): string {
  if (date === Null) throw vbError(13);
  const clock = clockOf(date);
  switch (CLng(format)) {
    case 0:
      return dateText(toDays(date));
    case 1:
      return `${WEEKDAYS[clock.getUTCDay()]}, ${MONTHS[clock.getUTCMonth()]} ${clock.getUTCDate()}, ${clock.getUTCFullYear()}`;
    case 2:
      return shortDate(clock);
    case 3:
      return longTime(clock);
    case 4:
      return `${twoDigits(clock.getUTCHours())}:${twoDigits(clock.getUTCMinutes())}`;
    default:
      throw vbError(5);
  }
}
