import { Subtype } from "./values.js";

const NAMES: readonly (readonly [Subtype, string])[] = [
  [Subtype.Byte, "CByte AscB"],
  [Subtype.Long, "CLng Len LenB InStr InStrB InStrRev LBound UBound DateDiff RGB GetLocale SetLocale MsgBox"],
  [Subtype.Long, "ScriptEngineMajorVersion ScriptEngineMinorVersion ScriptEngineBuildVersion"],
  [Subtype.Single, "CSng Rnd Timer"],
  [Subtype.Double, "CDbl Atn Cos Sin Tan Exp Log Sqr"],
  [Subtype.Currency, "CCur"],
];

/** Built-in functions return plain numbers. This is the subtype that VB gives those, where it is not Integer. */
export const RESULT_TYPES: ReadonlyMap<string, Subtype> = new Map(
  NAMES.flatMap(([type, names]) => names.split(" ").map((name) => [name, type] as const)),
);
