// VB's own functions.
import type { Argument } from "../parser/ast.js";
import { RUNTIME_NAMES, SIGNATURES, type Signature } from "../signatures.js";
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

type BuiltIn = Omit<Signature, "type"> & { type: Type };

const builtIns = new Map<string, BuiltIn>(
  [...SIGNATURES].map(([key, signature]) => [key, { ...signature, type: libraryType(signature.type) }]),
);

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
  const code = `${scope.unit.import("mqoa/vb", RUNTIME_NAMES[name] ?? name)}${typeArgument}(${list})`;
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
