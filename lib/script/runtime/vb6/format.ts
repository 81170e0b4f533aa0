// VB6's Format, in US English.
import { CBool, CDate, CDbl, CStr } from "../convert.js";
import { longTime, MONTHS, shortDate, twoDigits, WEEKDAYS } from "../date-text.js";
import { clockOf, DatePart } from "../dates.js";
import { decimalText } from "../decimals.js";
import { scalar } from "../dispatch.js";
import { IsDate, IsNumeric } from "../information.js";
import { Null, type Variant } from "../values.js";

const NAMED = new Map([
  ["currency", "$#,##0.00;($#,##0.00)"],
  ["fixed", "0.00"],
  ["standard", "#,##0.00"],
  ["percent", "0.00%"],
  ["scientific", "0.00E+00"],
  ["general date", "c"],
  ["long date", "dddddd"],
  ["medium date", "dd-mmm-yy"],
  ["short date", "ddddd"],
  ["long time", "ttttt"],
  ["medium time", "hh:nn AM/PM"],
  ["short time", "hh:nn"],
]);
const QUOTED = /"[^"]*"?|\\./gs;

/** The text that a quoted or escaped token stands for. */
const literal = (token: string): string => (token.startsWith("\\") ? token.slice(1) : token.replaceAll('"', ""));

function formatDate(value: Variant, pattern: string): string {
  const clock = clockOf(value);
  const tokens = pattern.match(/"[^"]*"?|\\.|am\/?pm|a\/p|ttttt|d{1,6}|m{1,4}|yyyy|yy?|hh?|nn?|ss?|ww?|./gis) ?? [];
  const hours = tokens.some((token) => /^a[m/]/i.test(token))
    ? ((clock.getUTCHours() + 11) % 12) + 1
    : clock.getUTCHours();
  const [weekday = "", month = ""] = [WEEKDAYS[clock.getUTCDay()], MONTHS[clock.getUTCMonth()]];
  const numbers: Record<string, number> = {
    d: clock.getUTCDate(),
    m: clock.getUTCMonth() + 1,
    h: hours,
    n: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  const texts: Record<string, () => unknown> = {
    c: () => CStr(CDate(value)),
    ddd: () => weekday.slice(0, 3),
    dddd: () => weekday,
    ddddd: () => shortDate(clock),
    dddddd: () => `${weekday}, ${month} ${clock.getUTCDate()}, ${clock.getUTCFullYear()}`,
    mmm: () => month.slice(0, 3),
    mmmm: () => month,
    yy: () => twoDigits(clock.getUTCFullYear() % 100),
    ttttt: () => longTime(clock),
    ...Object.fromEntries(["y", "yyyy", "w", "ww", "q"].map((part) => [part, () => DatePart(part, value)])),
  };
  const fields = tokens.map((token) => (/^[a-z]/i.test(token) ? token.toLowerCase() : ""));
  const parts = tokens.map((token, index) => {
    const key = fields[index] ?? "";
    if (/^a[m/]/.test(key)) return (key === "ampm" ? "AM/PM" : token).split("/")[clock.getUTCHours() < 12 ? 0 : 1];
    if (Object.hasOwn(texts, key)) return texts[key]?.();
    const isMinute =
      key.startsWith("m") &&
      (fields.slice(0, index).findLast(Boolean)?.startsWith("h") ||
        fields
          .slice(index + 1)
          .find(Boolean)
          ?.startsWith("s"));
    const number = numbers[isMinute ? "n" : key.charAt(0)];
    return number === undefined ? literal(token) : key.length > 1 ? twoDigits(number) : number;
  });
  return parts.join("");
}

/** Puts digits in the places of `0` and `#`, from the right. The first place takes any that are left over. */
function fillWhole(tokens: string[], digits: string, isGrouped: boolean): string {
  const places = tokens.filter((token) => token === "0" || token === "#").join("");
  const padded = digits.padStart(places.includes("0") ? places.length - places.indexOf("0") : 0, "0");
  const pieces = [...padded].map((digit, index) =>
    isGrouped && (padded.length - index) % 3 === 1 && index < padded.length - 1 ? `${digit},` : digit,
  );
  let left = places.length;
  const filled = tokens.toReversed().map((token) => {
    if (token !== "0" && token !== "#") return token === "," ? "" : literal(token);
    return (--left === 0 ? pieces.splice(0) : pieces.splice(-1)).join("");
  });
  return filled.reverse().join("") + pieces.join("");
}

function formatMagnitude(magnitude: number, pattern: string): string {
  const tokens: string[] = pattern.match(/"[^"]*"?|\\.|e[-+][0#]+|./gis) ?? [];
  if (!tokens.some((token) => /^[0#.]$/.test(token))) return tokens.map(literal).join("");
  const point = tokens.includes(".") ? tokens.indexOf(".") : tokens.length;
  const [whole, fraction] = [tokens.slice(0, point), tokens.slice(point + 1)];
  const shape = whole.filter((token) => /^[0#,]$/.test(token)).join("");
  const places = fraction.filter((token) => token === "0" || token === "#").join("");
  const scaled = (magnitude * (tokens.includes("%") ? 100 : 1)) / 1000 ** (/,*$/.exec(shape)?.[0].length ?? 0);
  const power = tokens.find((token) => /^e[-+]/i.test(token));
  const exponent =
    power && scaled > 0
      ? Number(scaled.toExponential(places.length + shape.length - 1).split("e")[1]) - shape.length + 1
      : 0;
  const [digits = "", decimals = ""] = decimalText(
    scaled / 10 ** exponent,
    places.lastIndexOf("0") + 1,
    places.length,
    false,
  ).split(".");
  const remaining = [...decimals];
  const after = fraction.map((token) => (token === "0" || token === "#" ? (remaining.shift() ?? "") : literal(token)));
  const text =
    fillWhole(whole, digits.replace(/^0$/, ""), /,[0#]/.test(shape)) +
    (point < tokens.length ? "." : "") +
    after.join("");
  if (!power) return text;
  const sign = exponent < 0 ? "-" : power.includes("+") ? "+" : "";
  return text.replace(power, power.charAt(0) + sign + String(Math.abs(exponent)).padStart(power.length - 2, "0"));
}

function formatNumber(number: number, [positive = "", negative, zero]: string[]): string {
  if (number === 0 && zero) return formatMagnitude(0, zero);
  if (number < 0 && negative) return formatMagnitude(-number, negative);
  const text = formatMagnitude(Math.abs(number), positive);
  return number < 0 && /[1-9]/.test(text) ? `-${text}` : text;
}

function formatText(value: string, pattern: string): string {
  const tokens: string[] = pattern.match(/"[^"]*"?|\\.|./gs) ?? [];
  const characters = [
    ...(tokens.includes(">") ? value.toUpperCase() : tokens.includes("<") ? value.toLowerCase() : value),
  ];
  let unfilled = tokens.includes("!")
    ? 0
    : tokens.filter((token) => token === "@" || token === "&").length - characters.length;
  const parts = tokens.map((token) => {
    if (token !== "@" && token !== "&") return "<>!".includes(token) ? "" : literal(token);
    return (unfilled-- > 0 ? undefined : characters.shift()) ?? (token === "@" ? " " : "");
  });
  return parts.join("") + characters.join("");
}

export function Format(expression: Variant, format: Variant = ""): string {
  const [value, name] = [scalar(expression), CStr(format)];
  const pattern = NAMED.get(name.toLowerCase()) ?? name;
  const sections = (pattern.match(/(?:"[^"]*"?|\\.|[^;])*;?/gs) ?? []).map((section) => section.replace(/;$/, ""));
  const [first = ""] = sections;
  const symbols = first.replace(QUOTED, "");
  if (value === Null) return formatMagnitude(0, sections[3] ?? "");
  if (pattern === "" || /^general number$/i.test(name)) return CStr(value);
  if (/^(yes\/no|true\/false|on\/off)$/i.test(name)) {
    return (
      name
        .toLowerCase()
        .split("/")
        .map((word) => word.charAt(0).toUpperCase() + word.slice(1))[CBool(value) ? 0 : 1] ?? ""
    );
  }
  if (/[@&<>]/.test(symbols)) return formatText(CStr(value), (CStr(value) === "" && sections[1]) || first);
  if (value === undefined || !(IsNumeric(value) || IsDate(value))) return CStr(value);
  if (!/[0#]/.test(symbols) && /[cdmyhnsqw]|ttttt/i.test(symbols)) return formatDate(value, first);
  return formatNumber(CDbl(IsNumeric(value) ? value : CDate(value)), sections);
}
