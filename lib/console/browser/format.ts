const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

export const count = (value: number): string => whole.format(value);
export const compact = (value: number): string => (value < 10 ? rounded : short).format(value);

export function messages(value: number): string {
  return `${count(value)} ${value === 1 ? "message" : "messages"}`;
}

function inUnits(value: number, units: readonly (readonly [size: number, name: string])[]): string {
  const [size, name] = units.findLast(([least], index) => index === 0 || value >= least) ?? [1, ""];
  return `${rounded.format(value / size >= 10 || size === 1 ? Math.round(value / size) : value / size)} ${name}`;
}

export function bytes(value: number): string {
  return inUnits(
    value,
    ["B", "KiB", "MiB", "GiB", "TiB"].map((name, power) => [1024 ** power, name]),
  );
}

export function age(seconds: number): string {
  return inUnits(seconds, [
    [1, "s"],
    [60, "min"],
    [3600, "h"],
    [86_400, "d"],
  ]);
}

/** Local time, as 2027-01-31 14:05:09. */
export function time(when: string | number): string {
  return new Date(when).toLocaleString("sv-SE");
}

const STATES: Readonly<Record<string, string>> = { onhold: "paused", nonactive: "idle", needvalidate: "connecting" };

export function state(name: string): string {
  return STATES[name] ?? name;
}

export function hexDump(hex: string): string {
  const lines = (hex.match(/.{1,32}/g) ?? []).map((line, index) => {
    const pairs: string[] = line.match(/../g) ?? [];
    const text = String.fromCharCode(...pairs.map((pair) => Number.parseInt(pair, 16))).replace(/[^ -~]/g, ".");
    return `${(index * 16).toString(16).padStart(4, "0")}  ${pairs.join(" ").padEnd(47)}  ${text}`;
  });
  return lines.join("\n");
}
