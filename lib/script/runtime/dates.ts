import { toOleDate } from "../../model/variant.js";
import { CBool, CDbl, CInt, CLng, CStr, dateFromDays, toDays, unlessNull } from "./convert.js";
import { daysAt, fullYear, MONTHS, MS_PER_DAY, WEEKDAYS, wallClock } from "./date-text.js";
import { vbError } from "./errors.js";
import { Null, type OrNull, type Variant } from "./values.js";

export function clockOf(date: Variant): Date {
  const days = toDays(date);
  if (!(date instanceof Date)) dateFromDays(days);
  return wallClock(days);
}

function dateAt(wallClockMs: number): Date {
  const year = new Date(wallClockMs).getUTCFullYear();
  if (!(year >= 100 && year <= 9999)) throw vbError(5);
  return dateFromDays(daysAt(wallClockMs));
}

const dayNumber = (clock: Date) => Math.floor(clock.getTime() / MS_PER_DAY);

export const Now = (): Date => dateFromDays(toOleDate(new Date(Math.floor(Date.now() / 1000) * 1000)));
/** VB's Date(). */
export const Today = (): Date => DateValue(Now());
export const Time = (): Date => TimeValue(Now());
export const Timer = (): number => Math.fround((toOleDate(new Date()) % 1) * 86_400);

export const DateValue = (date: Variant): Date => dateAt(dayNumber(clockOf(date)) * MS_PER_DAY);

export function TimeValue(date: Variant): Date {
  const clock = clockOf(date);
  return TimeSerial(clock.getUTCHours(), clock.getUTCMinutes(), clock.getUTCSeconds());
}

export function DateSerial(year: Variant, month: Variant, day: Variant): Date {
  const number = CInt(year);
  return dateAt(new Date(0).setUTCFullYear(number < 0 ? 2000 + number : fullYear(number), CInt(month) - 1, CInt(day)));
}

export function TimeSerial(hour: Variant, minute: Variant, second: Variant): Date {
  return dateFromDays(((CInt(hour) * 60 + CInt(minute)) * 60 + CInt(second)) / 86_400);
}

function field(read: (clock: Date) => number) {
  return <When extends Variant>(date: When) => unlessNull(date, (value) => read(clockOf(value)));
}

export const Year = field((clock) => clock.getUTCFullYear());
export const Month = field((clock) => clock.getUTCMonth() + 1);
export const Day = field((clock) => clock.getUTCDate());
export const Hour = field((clock) => clock.getUTCHours());
export const Minute = field((clock) => clock.getUTCMinutes());
export const Second = field((clock) => clock.getUTCSeconds());

function within(least: number, most: number, value: Variant): number {
  const number = CLng(value);
  if (number < least || number > most) throw vbError(5);
  return number;
}

/** From 0 for Sunday, which is also the system's choice. */
const weekStart = (firstDay: Variant) => Math.max(within(0, 7, firstDay) - 1, 0);
const daysIntoWeek = (clock: Date, firstDay: Variant) => (clock.getUTCDay() - weekStart(firstDay) + 7) % 7;

export function Weekday<When extends Variant>(date: When, firstDay: Variant = 1): OrNull<When, number> {
  const first = within(0, 7, firstDay);
  return unlessNull(date, (value) => daysIntoWeek(clockOf(value), first) + 1);
}

const shortened = (name = "", abbreviate: Variant) => (CBool(abbreviate) ? name.slice(0, 3) : name);

export function MonthName(month: Variant, abbreviate: Variant = false): string {
  return shortened(MONTHS[within(1, 12, month) - 1], abbreviate);
}

export function WeekdayName(weekday: Variant, abbreviate: Variant = false, firstDay: Variant = 1): string {
  return shortened(WEEKDAYS[(within(1, 7, weekday) - 1 + weekStart(firstDay)) % 7], abbreviate);
}

const MONTHS_IN = new Map(Object.entries({ yyyy: 12, q: 3, m: 1 }));
const SECONDS_IN = new Map(Object.entries({ ww: 604_800, w: 86_400, y: 86_400, d: 86_400, h: 3600, n: 60, s: 1 }));

function msIn(interval: string): number {
  const seconds = SECONDS_IN.get(interval);
  if (!seconds) throw vbError(5);
  return seconds * 1000;
}

export function DateAdd<When extends Variant>(interval: Variant, count: Variant, date: When): OrNull<When, Date> {
  return unlessNull(date, (value) => {
    const [unit, steps, clock] = [CStr(interval).toLowerCase(), Math.trunc(CDbl(count)), clockOf(value)];
    const months = MONTHS_IN.get(unit);
    if (!months) return dateAt(clock.getTime() + steps * msIn(unit));
    const day = clock.getUTCDate();
    clock.setUTCMonth(clock.getUTCMonth() + steps * months + 1, 0);
    return dateAt(clock.setUTCDate(Math.min(day, clock.getUTCDate())));
  });
}

/** Counts the boundaries that lie between two dates, not whole intervals. */
export function DateDiff<When extends Variant>(
  interval: Variant,
  from: When,
  to: When,
  firstDay?: Variant,
  firstWeek?: Variant,
): OrNull<When, number>;
export function DateDiff(interval: Variant, from: Variant, to: Variant, firstDay: Variant = 1): Variant {
  if (from === Null || to === Null) return Null;
  const unit = CStr(interval).toLowerCase();
  const months = MONTHS_IN.get(unit);
  const ordinal = (clock: Date) => {
    if (months) return Math.floor((clock.getUTCFullYear() * 12 + clock.getUTCMonth()) / months);
    if (unit === "ww") return dayNumber(clock) - daysIntoWeek(clock, firstDay);
    return Math.floor(clock.getTime() / msIn(unit));
  };
  const difference = ordinal(clockOf(to)) - ordinal(clockOf(from));
  return CLng(unit.startsWith("w") ? Math.trunc(difference / 7) : difference);
}

function weekOfYear(clock: Date, firstDay: Variant, firstWeek: Variant, year = clock.getUTCFullYear()): number {
  const anchorDay = [1, 1, 4, 7][within(0, 3, firstWeek)];
  const anchor = new Date(Date.UTC(year, 0, anchorDay));
  const days = dayNumber(clock) - (dayNumber(anchor) - daysIntoWeek(anchor, firstDay));
  return days < 0 ? weekOfYear(clock, firstDay, firstWeek, year - 1) : Math.floor(days / 7) + 1;
}

const FIELDS = new Map(Object.entries({ yyyy: Year, m: Month, d: Day, h: Hour, n: Minute, s: Second }));

export function DatePart<When extends Variant>(
  interval: Variant,
  date: When,
  firstDay: Variant = 1,
  firstWeek: Variant = 1,
): OrNull<When, number> {
  return unlessNull(date, (value) => {
    const [unit, clock] = [CStr(interval).toLowerCase(), clockOf(value)];
    if (unit === "q") return Math.floor(clock.getUTCMonth() / 3) + 1;
    if (unit === "y") return dayNumber(clock) - dayNumber(new Date(Date.UTC(clock.getUTCFullYear(), 0, 0)));
    if (unit === "w") return daysIntoWeek(clock, firstDay) + 1;
    if (unit === "ww") return weekOfYear(clock, firstDay, firstWeek);
    const read = FIELDS.get(unit);
    if (!read) throw vbError(5);
    return read(toDays(value));
  });
}
