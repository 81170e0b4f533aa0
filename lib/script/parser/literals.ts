import type { NumberType } from "./ast.js";

const suffixTypes: Record<string, NumberType | "String"> = {
  "%": "Integer",
  "&": "Long",
  "!": "Single",
  "#": "Double",
  "@": "Currency",
  $: "String",
};

/** The type that a VB6 suffix stands for. */
export function suffixType(suffix: string): NumberType | "String" | undefined {
  return suffixTypes[suffix];
}

/** The value and subtype of a numeric literal, or null if it overflows. */
export function numberLiteral(text: string): { value: number; type: NumberType } | null {
  const declared = suffixType(text.slice(-1));
  const digits = declared ? text.slice(0, -1) : text;
  if (digits.startsWith("&")) {
    const bits = /^&h/i.test(digits)
      ? Number.parseInt(digits.slice(2), 16)
      : Number.parseInt(digits.replace(/&o?/i, ""), 8);
    if (!(bits <= 0xffffffff)) return null;
    if (bits <= 0xffff && declared !== "Long") return { value: (bits << 16) >> 16, type: "Integer" };
    return { value: bits | 0, type: "Long" };
  }
  const value = Number(digits.replace(/d/i, "e"));
  if (!Number.isFinite(value)) return null;
  if (declared && declared !== "String") return { value, type: declared };
  if (value > 0x7fffffff || /\D/.test(digits)) return { value, type: "Double" };
  return { value, type: value > 0x7fff ? "Long" : "Integer" };
}

const months = "january february march april may june july august september october november december".split(" ");
const timeOfDay = /(?:^|\s)(\d{1,2})(?::(\d{1,2})(?::(\d{1,2}))?\s*([ap]m?)?|\s*([ap]m?))$/;

/** The OLE date of what stands between two `#`, which is read month first in every locale; null if it is no date. */
export function dateLiteral(text: string): number | null {
  const lower = text.trim().toLowerCase();
  const time = timeOfDay.exec(lower);
  if (!time) return dayNumber(lower);

  const half = time[4] ?? time[5];
  const [clockHour, minute, second] = [Number(time[1]), Number(time[2] ?? 0), Number(time[3] ?? 0)];
  if (clockHour > 23 || minute > 59 || second > 59) return null;
  const hour = half && clockHour <= 12 ? (clockHour % 12) + (half.startsWith("p") ? 12 : 0) : clockHour;
  const fraction = (hour * 3600 + minute * 60 + second) / 86400;
  const day = time.index === 0 ? 0 : dayNumber(lower.slice(0, time.index).trim());
  if (day === null) return null;
  return day < 0 ? day - fraction : day + fraction;
}

function dayNumber(text: string): number | null {
  const parts = text.split(/[\s,/-]+/);
  const named = months.findIndex((month) => parts.some((part) => part.length >= 3 && month.startsWith(part))) + 1;
  const numbers = parts.filter((part) => /^\d+$/.test(part)).map(Number);
  if (numbers.length + (named ? 1 : 0) !== parts.length || parts.length < 2 || parts.length > 3) return null;

  const [a = 0, b = 0, c = 0] = numbers;
  const thisYear = new Date().getFullYear();
  if (parts.length === 2) {
    if (named) return calendarDay(thisYear, named, a) ?? calendarDay(a, named, 1);
    return calendarDay(thisYear, a, b) ?? calendarDay(thisYear, b, a) ?? calendarDay(b, a, 1) ?? calendarDay(a, b, 1);
  }
  if (named) return calendarDay(b, named, a) ?? calendarDay(a, named, b);
  return calendarDay(c, a, b) ?? calendarDay(a, b, c) ?? calendarDay(c, b, a);
}

function calendarDay(year: number, month: number, day: number): number | null {
  const fullYear = year >= 100 ? year : year + (year < 30 ? 2000 : 1900);
  const date = new Date(Date.UTC(fullYear, month - 1, day));
  if (fullYear > 9999 || date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return null;
  return date.getTime() / 86400000 + 25569;
}
