// Dates as US English writes them. The arithmetic is on a wall clock: a JavaScript Date whose UTC fields are the
// local ones, so that no hour is skipped or repeated.
export const MS_PER_DAY = 86_400_000;
const EPOCH_MS = Date.UTC(1899, 11, 30);

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** To the nearest second. Before the epoch the days count back while the time of day counts forward. */
export function wallClock(days: number): Date {
  const wholeDays = Math.trunc(days);
  return new Date(EPOCH_MS + wholeDays * MS_PER_DAY + Math.round(Math.abs(days - wholeDays) * 86_400) * 1000);
}

export function daysAt(wallClockMs: number): number {
  const wholeDays = Math.floor((wallClockMs - EPOCH_MS) / MS_PER_DAY);
  const time = (wallClockMs - EPOCH_MS - wholeDays * MS_PER_DAY) / MS_PER_DAY;
  return wholeDays < 0 ? wholeDays - time : wholeDays + time;
}

export const twoDigits = (number: number): string => String(number).padStart(2, "0");

export function shortDate(clock: Date): string {
  return `${clock.getUTCMonth() + 1}/${clock.getUTCDate()}/${clock.getUTCFullYear()}`;
}

export function longTime(clock: Date): string {
  const hours = clock.getUTCHours();
  const time = `${hours % 12 || 12}:${twoDigits(clock.getUTCMinutes())}:${twoDigits(clock.getUTCSeconds())}`;
  return `${time} ${hours < 12 ? "AM" : "PM"}`;
}

export function dateText(days: number): string {
  const clock = wallClock(days);
  if (Math.trunc(days) === 0) return longTime(clock);
  return clock.getTime() % MS_PER_DAY === 0 ? shortDate(clock) : `${shortDate(clock)} ${longTime(clock)}`;
}

export function fullYear(year: number): number {
  if (year < 0 || year >= 100) return year;
  return year + (year < 50 ? 2000 : 1900);
}

function calendarMs(year = 0, month = 0, day = 0): number | undefined {
  const date = new Date(Date.UTC(fullYear(year), month - 1, day));
  return year <= 9999 && date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

const isNameOf = (word: string) => (name: string) => [name, name.slice(0, 3)].some((n) => n.toLowerCase() === word);

/** Month first; an order that gives no date yields to one that does, as in VB. */
function parseDay(text: string): number | undefined {
  const words = text.split(/[\s,/-]+/).filter((word) => word !== "" && !WEEKDAYS.some(isNameOf(word)));
  const [a, b, c, ...extra] = words.filter((word) => /^\d+$/.test(word)).map(Number);
  const names = words.filter((word) => !/^\d+$/.test(word));
  const thisYear = new Date().getFullYear();
  if (a === undefined || extra.length > 0 || names.length > 1) return undefined;
  if (names[0] !== undefined) {
    const month = MONTHS.findIndex(isNameOf(names[0])) + 1;
    if (c !== undefined) return undefined;
    if (b === undefined) return calendarMs(thisYear, month, a) ?? calendarMs(a, month, 1);
    return calendarMs(b, month, a) ?? calendarMs(a, month, b);
  }
  if (b === undefined) return undefined;
  if (c !== undefined) return calendarMs(c, a, b) ?? (a > 31 ? calendarMs(a, b, c) : calendarMs(c, b, a));
  return calendarMs(thisYear, a, b) ?? calendarMs(thisYear, b, a) ?? calendarMs(b, a, 1) ?? calendarMs(a, b, 1);
}

const TIME = /(?<!\d)(\d{1,2})(?:\s*:\s*(\d{1,2})(?:\s*:\s*(\d{1,2}))?(?:\s*([ap])m?\b)?|\s*([ap])m?\b)/;
const LONGEST_DATE = 200;

/** The days that text spells, if it spells a date, a time or both. */
export function parseDate(text: string): number | undefined {
  if (text.length > LONGEST_DATE) return undefined;
  const lower = text.toLowerCase();
  const time = TIME.exec(lower);
  const rest = lower.replace(TIME, " ").trim();
  const dayMs = time && rest === "" ? EPOCH_MS : parseDay(rest);
  if (dayMs === undefined) return undefined;
  const [hours = 0, minutes = 0, seconds = 0] = [1, 2, 3].map((group) => Number(time?.[group] ?? 0));
  if (hours > 23 || minutes > 59 || seconds > 59) return undefined;
  const half = time?.[4] ?? time?.[5];
  const hourOfDay = half && hours <= 12 ? (hours % 12) + (half === "p" ? 12 : 0) : hours;
  return daysAt(dayMs + ((hourOfDay * 60 + minutes) * 60 + seconds) * 1000);
}
