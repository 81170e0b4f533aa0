import { meaningOf } from "../../com/tools/meanings.js";
import { COMERROR, MQERROR, MQMSGCLASS, MQWARNING } from "../../model/constants.js";
import { quote } from "../../model/errors.js";
import type { Common } from "../commands/define.js";
import { printProperties } from "../output.js";

// Codes of Windows itself that turn up in the logs of programs that use MSMQ.
const GENERAL = {
  E_FAIL: 0x80004005,
  E_POINTER: 0x80004003,
  E_NOINTERFACE: 0x80004002,
  E_ABORT: 0x80004004,
  E_UNEXPECTED: 0x8000ffff,
  E_ACCESSDENIED: 0x80070005,
  E_OUTOFMEMORY: 0x8007000e,
  REGDB_E_CLASSNOTREG: 0x80040154,
};

const KINDS = [
  ["error", { ...MQERROR, ...COMERROR, ...GENERAL }],
  ["warning", MQWARNING],
  ["message class", MQMSGCLASS],
] as const;

/** Decimal, signed or not; or hex, as 0xC00E0003, &HC00E0003, C00E0003h or, with eight digits, bare. */
function readings(code: string): number[] {
  const hex = /^(?:0x|&h)([\da-f]{1,8})[&l]?$|^([\da-f]{1,8})h$|^([\da-f]{4}|[\da-f]{8})$/i
    .exec(code)
    ?.findLast(Boolean);
  const numbers = [/^-?\d+$/.test(code) ? Number(code) : Number.NaN, Number.parseInt(hex ?? "", 16)];
  return numbers.filter((number) => number >= -(2 ** 31) && number < 2 ** 32).map((number) => number | 0);
}

export function explain(given: string, options: Common): Promise<void> {
  const code = given.trim();
  const numbers = readings(code);
  for (const [Kind, names] of KINDS) {
    for (const [Name, value] of Object.entries(names)) {
      if (typeof value !== "number" || !(numbers.includes(value | 0) || Name === code.toUpperCase())) continue;
      const Hex = `0x${(value >>> 0).toString(16).toUpperCase().padStart(4, "0")}`;
      const Meaning = meaningOf(Name);
      return printProperties(options, { Name, Kind, Number: value | 0, Hex, ...(Meaning && { Meaning }) });
    }
  }
  throw new Error(`${quote(given)} is not an HRESULT or a message class that MSMQ uses.`);
}
