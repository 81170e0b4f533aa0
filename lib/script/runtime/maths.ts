import { CDbl, CLng, finite, roundToEven, unlessNull } from "./convert.js";
import { vbError } from "./errors.js";
import { operandType, widened } from "./operators.js";
import { atLeast } from "./strings.js";
import { Subtype, type Variant } from "./values.js";

/** A plain number gives a plain number; any other value keeps its subtype. */
type SameKind<Value> = Value extends number ? number : Variant;

function sameKind<Value extends Variant>(value: Value, work: (number: number) => number): SameKind<Value> {
  if (typeof value === "number") return (work(value) + 0) as SameKind<Value>;
  return unlessNull(value, (plain) => widened(operandType(plain), work(CDbl(plain)) + 0)) as SameKind<Value>;
}

export const Abs = <Value extends Variant>(value: Value) => sameKind(value, Math.abs);
export const Int = <Value extends Variant>(value: Value) => sameKind(value, Math.floor);
export const Fix = <Value extends Variant>(value: Value) => sameKind(value, Math.trunc);

export function Round<Value extends Variant>(value: Value, decimals: Variant = 0): SameKind<Value> {
  const scale = 10 ** atLeast(0, decimals);
  if (typeof value === "boolean") return value as SameKind<Value>;
  return sameKind(value, (number) =>
    Math.abs(number * scale) < 2 ** 52 ? roundToEven(number * scale) / scale : number,
  );
}

export const Sgn = (value: Variant): number => Math.sign(CDbl(value)) + 0;
export const Atn = (value: Variant): number => Math.atan(CDbl(value));
export const Cos = (value: Variant): number => Math.cos(CDbl(value));
export const Sin = (value: Variant): number => Math.sin(CDbl(value));
export const Tan = (value: Variant): number => Math.tan(CDbl(value));
export const Exp = (value: Variant): number => finite(Math.exp(CDbl(value)));

function defined(result: number): number {
  if (!Number.isFinite(result)) throw vbError(5);
  return result;
}

export const Log = (value: Variant): number => defined(Math.log(CDbl(value)));
export const Sqr = (value: Variant): number => defined(Math.sqrt(CDbl(value)));

/** A negative number shows as many bits as its subtype has. */
function digitsOf(value: Variant, radix: number): string {
  const bits = operandType(value) === Subtype.Integer ? CLng(value) & 0xffff : CLng(value) >>> 0;
  return bits.toString(radix).toUpperCase();
}

export const Hex = <Value extends Variant>(value: Value) => unlessNull(value, (plain) => digitsOf(plain, 16));
export const Oct = <Value extends Variant>(value: Value) => unlessNull(value, (plain) => digitsOf(plain, 8));

export function RGB(red: Variant, green: Variant, blue: Variant): number {
  return [blue, green, red].reduce<number>((colour, part) => colour * 256 + Math.min(atLeast(0, part), 255), 0);
}

// VB's own 24-bit generator, so that a script that does not call Randomize gives the numbers it always gave.
const SEED_RANGE = 2 ** 24;
let seed = 0x50000;

export function Rnd(mode: Variant = 1): number {
  const number = CDbl(mode);
  if (number < 0) {
    const [bits = 0] = new Uint32Array(Float32Array.of(number).buffer);
    seed = (bits + (bits >>> 24)) % SEED_RANGE;
  }
  if (number !== 0) seed = (Math.imul(seed, 0xfd43fd) + 0xc39ec3) & (SEED_RANGE - 1);
  return seed / SEED_RANGE;
}

export function Randomize(from: Variant = Math.random()): void {
  const [, high = 0] = new Uint32Array(Float64Array.of(CDbl(from)).buffer);
  seed = (seed & 0xff) | (((high ^ (high >>> 16)) & 0xffff) << 8);
}
