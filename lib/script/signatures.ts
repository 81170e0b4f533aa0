// VB's functions and operators, as both the compiler and the translator call them in the runtime.
import type { BinaryOperator } from "./parser/ast.js";

/**
 * By result type: each function with the least and the most arguments it takes, then its traits. `n` gives Null for
 * Null, `q` cannot fail on a plain value, `x` shows its argument's subtype, and `6` is VB6's alone.
 */
const BY_TYPE: Record<string, string> = {
  String: `LCase11nq UCase11nq LTrim11nq RTrim11nq Trim11nq Left22n Right22n Mid23n LeftB22n RightB22n MidB23n Hex11nx Oct11nx
    Replace36 Join12 StrReverse11q Space11 String22 Chr11 ChrW11 ChrB11 Escape11q Unescape11q FormatNumber15 FormatPercent15
    FormatCurrency15 FormatDateTime12 MonthName12 WeekdayName13 TypeName11qx ScriptEngine00q Format12-6 Str11-6 Environ11q6
    Command00q6 Error01-6 CurDir00q6 Dir01-6 InputBox17`,
  Long: `Len11nq LenB11nq InStr24nq InStrB24n InStrRev24 LBound12 UBound12 DateDiff35n RGB33 GetLocale00q SetLocale11 MsgBox15
    ScriptEngineMajorVersion00q ScriptEngineMinorVersion00q ScriptEngineBuildVersion00q FileLen11-6 LOF11-6`,
  Integer: `StrComp23nq Asc11 AscW11 Year11n Month11n Day11n Hour11n Minute11n Second11n Weekday12n DatePart24n Sgn11 VarType11qx
    DoEvents00q6 FreeFile01q6`,
  Byte: "AscB11",
  Single: "Rnd01q Timer00q",
  Double: "Atn11 Cos11 Sin11 Tan11 Exp11 Log11 Sqr11 Val11q6",
  Date: "Now00q Date00q Time00q DateAdd33n DateSerial33 DateValue11 TimeSerial33 TimeValue11",
  Boolean: "IsObject11q IsArray11q IsEmpty11q IsNull11q IsNumeric11q IsDate11q EOF11-6",
  Strings: "Split14 Filter24",
  Variant: "Abs11 Int11 Fix11 Round12 IIf33-6 Choose29-6 Switch29-6 StrConv22-6 CVar11x6",
  "": "Randomize01q Kill11-6 MkDir11-6 FileCopy22-6 Beep00q6",
};

export interface Signature {
  name: string;
  type: string;
  least: number;
  most: number;
  traits: string;
}

/** By lower-case name. The conversions, and what makes arrays, objects or code, are each tool's own business. */
export const SIGNATURES: ReadonlyMap<string, Signature> = new Map(
  Object.entries(BY_TYPE).flatMap(([type, list]) =>
    [...list.matchAll(/([A-Za-z]+)(\d)(\d)(\S*)/g)].map(([, name = "", least, most, traits = ""]) => [
      name.toLowerCase(),
      { name, type, least: Number(least), most: Number(most), traits },
    ]),
  ),
);

/** The functions whose VB name JavaScript has taken. */
export const RUNTIME_NAMES: Readonly<Record<string, string>> = {
  Array: "ArrayOf",
  Date: "Today",
  Error: "ErrorText",
  String: "StringOf",
};

/** The name of the runtime's function for each operator. */
export const OPERATOR_NAMES = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "\\": "intDivide",
  mod: "mod",
  "^": "power",
  "&": "concat",
  "=": "eq",
  "<>": "ne",
  "<": "lt",
  "<=": "le",
  ">": "gt",
  ">=": "ge",
  is: "is",
  like: "like",
  and: "and",
  or: "or",
  xor: "xor",
  eqv: "eqv",
  imp: "imp",
} as const satisfies Record<BinaryOperator, string>;
