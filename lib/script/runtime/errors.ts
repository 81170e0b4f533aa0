import { MSMQError, messageOf } from "../../model/errors.js";

const DESCRIPTIONS: Readonly<Record<number, string>> = {
  5: "Invalid procedure call or argument",
  6: "Overflow",
  7: "Out of memory",
  9: "Subscript out of range",
  10: "This array is fixed or temporarily locked",
  11: "Division by zero",
  13: "Type mismatch",
  14: "Out of string space",
  17: "Can't perform requested operation",
  28: "Out of stack space",
  35: "Sub or Function not defined",
  48: "Error in loading DLL",
  51: "Internal error",
  52: "Bad file name or number",
  53: "File not found",
  54: "Bad file mode",
  55: "File already open",
  57: "Device I/O error",
  58: "File already exists",
  61: "Disk full",
  62: "Input past end of file",
  67: "Too many files",
  68: "Device unavailable",
  70: "Permission denied",
  71: "Disk not ready",
  74: "Can't rename with different drive",
  75: "Path/File access error",
  76: "Path not found",
  91: "Object variable not set",
  92: "For loop not initialized",
  93: "Invalid pattern string",
  94: "Invalid use of Null",
  322: "Can't create necessary temporary file",
  424: "Object required",
  429: "ActiveX component can't create object",
  430: "Class doesn't support Automation",
  432: "File name or class name not found during Automation operation",
  438: "Object doesn't support this property or method",
  440: "Automation error",
  445: "Object doesn't support this action",
  446: "Object doesn't support named arguments",
  447: "Object doesn't support current locale setting",
  448: "Named argument not found",
  449: "Argument not optional",
  450: "Wrong number of arguments or invalid property assignment",
  451: "Object not a collection",
  453: "Specified DLL function not found",
  455: "Code resource lock error",
  457: "This key is already associated with an element of this collection",
  458: "Variable uses an Automation type not supported in VBScript",
  462: "The remote server machine does not exist or is unavailable",
  481: "Invalid picture",
  500: "Variable is undefined",
  501: "Illegal assignment",
  505: "Invalid or unqualified reference",
  506: "Class not defined",
  507: "An exception occurred",
  1041: "Name redefined",
  5017: "Syntax error in regular expression",
  5018: "Unexpected quantifier",
  5019: "Expected ']' in regular expression",
  5020: "Expected ')' in regular expression",
  5021: "Invalid range in character set",
  32811: "Element not found",
};

export const RUNTIME_SOURCE = "Microsoft VBScript runtime error";

export function describeError(number: number): string {
  return DESCRIPTIONS[number] ?? (number < 0 ? "" : "Unknown runtime error");
}

/** A run-time error, as `Err` shows it. */
export class VbError extends Error {
  override readonly name = "VbError";
  helpFile = "";
  helpContext = 0;
  /** Where in a script it arose. */
  place: { file: string; line: number; column: number } | undefined;

  constructor(
    readonly number: number,
    readonly description = describeError(number),
    readonly source = RUNTIME_SOURCE,
    subject?: string,
  ) {
    super(subject === undefined ? description : `${description}: '${subject}'`);
  }
}

/** One of VB's own errors. `subject` is the name or value at fault, which Err.Description leaves out. */
export function vbError(number: number, subject?: string): VbError {
  return new VbError(number, undefined, undefined, subject);
}

/** VB's errors travel through COM as 0x800A0000 plus their number. */
const VB_FACILITY = 0x800a0000 | 0;

export function toHresult(number: number): number {
  return number > 0 && number <= 0xffff ? VB_FACILITY | number : number;
}

/** The HRESULTs that VB reports under a number of its own. */
const HRESULTS: Readonly<Record<number, number[]>> = {
  5: [0x80070057],
  6: [0x8002000a],
  7: [0x80030008, 0x8007000e],
  9: [0x8002000b, 0x80028ca1],
  10: [0x8002000d],
  11: [0x80020012],
  13: [0x80020005, 0x80028ca0],
  53: [0x800300fc],
  57: [0x80028ca2, 0x8003001d, 0x8003001e, 0x80030103],
  58: [0x80030050],
  61: [0x80030070],
  67: [0x80030004, 0x80030012],
  70: [0x80030005, 0x80030013, 0x80030021, 0x80030100, 0x80030101, 0x80070005],
  75: [0x80030020],
  76: [0x80030003],
  322: [0x80028ca3],
  429: [0x80040154, 0x800401e3, 0x800401f3, 0x800401f5, 0x800401fe, 0x80080005],
  430: [0x80004002],
  432: [0x80030002, 0x800401e6, 0x800401ea],
  438: [0x80020001, 0x80020003, 0x80020006],
  445: [0x80004001],
  446: [0x80020007],
  447: [0x8002000c],
  448: [0x80020004],
  449: [0x8002000f],
  450: [0x8002000e],
  451: [0x80020011],
  453: [0x8002802f],
  458: [0x80020008],
  462: [0x800706ba],
};

const VB_NUMBERS = new Map(
  Object.entries(HRESULTS).flatMap(([number, hresults]) => hresults.map((hresult) => [hresult, Number(number)])),
);

export function fromHresult(hresult: number): number {
  if ((hresult & 0xffff0000) === VB_FACILITY) return hresult & 0xffff;
  return VB_NUMBERS.get(hresult >>> 0) ?? hresult;
}

/** Whatever was thrown, as VB would report it. */
export function toVbError(thrown: unknown): VbError {
  if (thrown instanceof VbError) return thrown;
  if (thrown instanceof MSMQError) return new VbError(fromHresult(thrown.number), thrown.message, "MSMQ");
  if (thrown instanceof RangeError && thrown.message.includes("call stack")) return vbError(28);
  if (thrown instanceof RangeError && thrown.message.includes("string length")) return vbError(14);
  const { number, name } = Object(thrown);
  return new VbError(typeof number === "number" ? fromHresult(number) : 507, messageOf(thrown), name ?? "JavaScript");
}
