// VB's own functions.
import type { Argument } from "../parser/ast.js";
import { arrayLiteral, indexed } from "./arrays.js";
import { inOrder, withoutTrailingOmissions } from "./calls.js";
import { characterOf } from "./constants.js";
import { boxed, CONVERTERS, convert, mayBeNull, scalar, text, truth } from "./convert.js";
import { createObject } from "./creation.js";
import { noteAssumption } from "./differences.js";
import { translate, valuePlace } from "./expressions.js";
import { libraryType } from "./library.js";
import { checked, INDEX, negatedRange, rangeOf, SIZE } from "./overflow.js";
import { type Place, type Scope, Untranslatable, type Value, vbFault } from "./scope.js";
import { capitalized, literalCode, quote } from "./text.js";
import { BOOLEAN, isNumber, LONG, PENDING, STRING, sameType, type Type, VARIANT } from "./types.js";
import { markEscape, noteCall } from "./variables.js";

/**
 * By result type: each function with the least and the most arguments it takes, then its traits. `n` gives Null for
 * Null, `q` cannot fail on a plain value, `x` shows its argument's subtype, and `6` is VB6's alone.
 */
const signatures: Record<string, string> = {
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

interface BuiltIn {
  name: string;
  type: Type;
  least: number;
  most: number;
  traits: string;
}

const builtIns = new Map<string, BuiltIn>(
  Object.entries(signatures).flatMap(([type, list]) =>
    [...list.matchAll(/([A-Za-z]+)(\d)(\d)(\S*)/g)].map(([, name = "", least, most, traits = ""]) => [
      name.toLowerCase(),
      { name, type: libraryType(type), least: Number(least), most: Number(most), traits },
    ]),
  ),
);

const runtimeNames: Record<string, string> = { String: "StringOf", Date: "Today", Error: "ErrorText" };
const parameterNames: Record<string, string[]> = {
  MsgBox: ["Prompt", "Buttons", "Title"],
  InputBox: ["Prompt", "Title", "Default"],
  Format: ["Expression", "Format"],
  Replace: ["Expression", "Find", "Replace", "Start", "Count", "Compare"],
  Split: ["Expression", "Delimiter", "Limit", "Compare"],
  DateAdd: ["Interval", "Number", "Date"],
  DateDiff: ["Interval", "Date1", "Date2"],
};
/** Where Option Compare Text supplies an argument. */
const comparePositions: Record<string, number> = { InStr: 3, InStrRev: 3, StrComp: 2, Replace: 5, Split: 3, Filter: 3 };
/** The arguments through which Null passes, where that is not the first. */
const nullPositions: Record<string, number[]> = {
  InStr: [0, 1],
  InStrB: [0, 1],
  StrComp: [0, 1],
  DateDiff: [1, 2],
  DateAdd: [2],
  DatePart: [1],
};
const storageSizes: Record<string, number> = {
  byte: 1,
  integer: 2,
  boolean: 2,
  long: 4,
  single: 4,
  double: 8,
  currency: 8,
  date: 8,
};
const dynamicCode = new Set(["execute", "executeglobal", "eval", "getref", "getobject", "callbyname", "loadpicture"]);

function choice(scope: Scope, nodes: (Argument["value"] | undefined)[], exact: boolean): Value | undefined {
  const [test, whenTrue, whenFalse] = nodes;
  if (!test || !whenTrue || !whenFalse) return undefined;
  const holds = truth(scope, translate(scope, test)).code;
  const { hazards } = scope;
  const [a, b] = [translate(scope, whenTrue, exact), translate(scope, whenFalse, exact)];
  for (const value of [a, b]) markEscape(scope, value);
  if (a.type.kind === "pending" || b.type.kind === "pending") return { code: "", type: PENDING };
  const type = sameType(a.type, b.type) ? a.type : VARIANT;
  const [first, second] = [a, b].map((value) => (type === VARIANT ? boxed(scope, value, exact) : value.code));
  // IIf evaluates both, which shows only if one can fail or has an effect.
  if (scope.hazards === hazards)
    return { code: `(${holds} ? ${first} : ${second})`, type, isNarrowed: a.isNarrowed && b.isNarrowed };
  return {
    code: `${scope.unit.import("mqoa/vb", "IIf")}<${scope.unit.typeCode(type)}>(${holds}, ${first}, ${second})`,
    type,
  };
}

/** What the argument's type or value settles without a call. */
function shortcut(scope: Scope, { name }: BuiltIn, value: Value, exact: boolean): Value | undefined {
  const { type, code } = value;
  const character = characterOf(name, value.constant);
  if (character !== undefined)
    return { code: literalCode(character), type: STRING, constant: character, isNarrowed: true };
  if (name === "Len" && type.kind === "string" && !type.orEmpty)
    return { code: `${code}.length`, type: LONG, range: SIZE };
  if (name === "CVar") return { code: boxed(scope, value, exact), type: VARIANT };
  if (scope.unit.isScript) return undefined;
  const size = storageSizes[type.kind];
  if (name.startsWith("Len") && size && value.variable) return { code: String(size), type: LONG, isNarrowed: true };
  if (name !== "TypeName" || type.kind !== "array" || !Object.hasOwn(CONVERTERS, type.element.kind)) return undefined;
  const constant = `${capitalized(type.element.kind)}()`;
  return { code: quote(constant), type: STRING, constant, isNarrowed: true };
}

function sameKind(scope: Scope, { name }: BuiltIn, [value, ...rest]: Value[], exact: boolean): Value | undefined {
  if (!value || !["Abs", "Int", "Fix", "Round"].includes(name)) return undefined;
  if (!isNumber(value.type) || value.type.orEmpty) {
    return {
      code: scope.call(
        name,
        exact ? scope.quiet("withSubtype", boxed(scope, value, exact)) : boxed(scope, value),
        ...rest.map(({ code }) => code),
      ),
      type: VARIANT,
      isFresh: true,
    };
  }
  if (name === "Abs") {
    const most = Math.max(rangeOf(value)[1], negatedRange(value)[1]);
    return checked(scope, { code: `Math.abs(${value.code})`, type: value.type }, [0, most]);
  }
  const native = { Int: "floor", Fix: "trunc" }[name];
  return {
    code: native ? `Math.${native}(${value.code})` : scope.call(name, value.code, ...rest.map(({ code }) => code)),
    type: value.type,
  };
}

function call(scope: Scope, builtIn: BuiltIn, args: readonly Argument[], isText: boolean, exact: boolean): Value {
  const { name, traits, least, most } = builtIn;
  const nodes = inOrder(args, parameterNames[name] ?? [], name);
  if (nodes.length < least || nodes.length > most) throw vbFault(450, name);
  const chosen = name === "IIf" && choice(scope, nodes, exact);
  if (chosen) return chosen;
  const isExact = traits.includes("x") || (exact && builtIn.type.kind === "variant");
  const inspects = /^(Is|TypeName|VarType|CVar)/.test(name);
  const values = nodes.map((node): Value => {
    const value = node ? translate(scope, node, isExact) : { code: "undefined", type: VARIANT };
    if (builtIn.type.kind === "variant") markEscape(scope, value);
    return inspects ? value : scalar(scope, value);
  });
  const parameter = values[0]?.type.kind === "variant" ? values[0].variable?.parameter : undefined;
  if (parameter?.optional && !parameter.defaultValue && /^(IsEmpty|IsNumeric|TypeName|VarType)$/.test(name))
    scope.note(`if ${parameter.name} is left out, ${name} takes it for Empty`);
  const isDependent = traits.includes("n") || builtIn.type.kind === "variant";
  if (isDependent && values.some(({ type }) => type.kind === "pending")) return { code: "", type: PENDING };
  const settled = values[0] && (shortcut(scope, builtIn, values[0], exact) ?? sameKind(scope, builtIn, values, exact));
  if (settled) return settled;
  if (/^(Format|MonthName|WeekdayName|IsDate|IsNumeric)/.test(name)) noteAssumption(scope, "locale");
  if (name === "MsgBox" || name === "DoEvents") noteCall(scope, scope.project.lateEffects);

  const comparesText = scope.unit.options.comparesText && name in comparePositions;
  if (comparesText && name === "InStr" && values.length === 2) values.unshift({ code: "1", type: LONG });
  const shift = name.startsWith("InStr") && values.length > 2 ? 1 : 0;
  const positions = traits.includes("n") ? (nullPositions[name] ?? [0]).map((position) => position + shift) : [];
  const givesNull = !isText && positions.some((position) => values[position] && mayBeNull(values[position]));
  const isMixed = positions.length > 1 && new Set(positions.map((position) => values[position]?.type.kind)).size > 1;
  const codes = values.map((value, index) => {
    const isCoerced = positions.includes(index) && !givesNull && (mayBeNull(value) ? !traits.includes("x") : isMixed);
    if (isCoerced) return convert(scope, value, name === "DateDiff" ? { kind: "date" } : STRING);
    const code = boxed(scope, value, isExact);
    const mayBeEmpty = value.type.orEmpty || ["variant", "body", "empty"].includes(value.type.kind);
    const hasDefault = index >= least && !positions.includes(index) && !traits.includes("6") && name !== "Mid";
    return hasDefault && mayBeEmpty && nodes[index] && !value.variable?.parameter?.optional
      ? scope.quiet("given", code)
      : code;
  });
  if (comparesText && (codes[comparePositions[name] ?? 0] ?? "undefined") === "undefined") {
    while (codes.length < (comparePositions[name] ?? 0)) codes.push("undefined");
    codes[comparePositions[name] ?? 0] = "1";
  }
  if (!traits.includes("q") || shift || (!inspects && values.some(mayBeNull))) scope.hazards++;
  const typeArgument = givesNull && positions.length > 1 ? `<${scope.unit.typeCode(VARIANT)}>` : "";
  const list = [...codes.slice(0, least), withoutTrailingOmissions(codes.slice(least))].filter(Boolean).join(", ");
  const code = `${scope.unit.import("mqoa/vb", runtimeNames[name] ?? name)}${typeArgument}(${list})`;
  const isVague =
    givesNull || (isText && (builtIn.type.kind !== "string" || (traits.includes("x") && values.some(mayBeNull))));
  const value: Value = {
    code: builtIn.type.kind === "empty" ? `void ${code}` : code,
    type: isVague ? VARIANT : builtIn.type,
    isFresh: true,
    range: /^(Len|InStr)/.test(name) ? SIZE : name.endsWith("Bound") && !scope.project.hasFarBounds ? INDEX : undefined,
  };
  if (givesNull && exact && builtIn.type.kind === "long") return { ...value, code: scope.quiet("asLongOrNull", code) };
  return isText ? { code: text(scope, value), type: STRING } : value;
}

function conversion(scope: Scope, kind: string, [argument]: readonly Argument[]): Value {
  if (!argument?.value) throw vbFault(450, CONVERTERS[kind]);
  const type = libraryType(kind);
  const value = translate(scope, argument.value);
  const code = convert(scope, value, type);
  return {
    code,
    type,
    isNarrowed: code === value.code && value.isNarrowed,
    number: code === `String(${value.code})` ? value.code : undefined,
  };
}

/** Undefined if VB has no function of that name. `suffix` is the `$` of `Left$`. */
export function builtInPlace(
  scope: Scope,
  { key, name, suffix }: { key: string; name: string; suffix?: string },
  args: Argument[] | undefined,
): Place | undefined {
  const given = args ?? [];
  if (dynamicCode.has(key)) throw new Untranslatable(name);
  if (key === "array") return { read: () => arrayLiteral(scope, given) };
  if (key === "createobject") return valuePlace(createObject(scope, given, false));
  if (key === "ismissing" && given[0]?.value && !scope.unit.isScript) {
    const { code, type, variable } = translate(scope, given[0].value);
    if (variable) scope.project.learn(variable, "isTestedMissing");
    const test =
      type.kind === "array" ? `(${code}.length === 0)` : type.kind === "variant" ? `(${code} === undefined)` : "false";
    return valuePlace({
      code: test,
      type: BOOLEAN,
      ...(type.kind === "variant" && { opposite: `(${code} !== undefined)` }),
    });
  }
  const kind = Object.keys(CONVERTERS).find((candidate) => CONVERTERS[candidate]?.toLowerCase() === key);
  if (kind) return { read: () => conversion(scope, kind, given) };
  const builtIn = builtIns.get(key === "spc" ? "space" : key);
  if (!builtIn || (scope.unit.isScript && (builtIn.traits.includes("6") || key === "spc"))) return undefined;
  if (builtIn.most === 0 && given.length > 0)
    return indexed(scope, { read: (exact) => call(scope, builtIn, [], false, exact) }, given);
  return { read: (exact) => call(scope, builtIn, given, suffix === "$", exact) };
}
