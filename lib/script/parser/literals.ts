import type { NumberType } from "./ast.js";

const suffixTypes: Record<string, NumberType | "String"> = {
  "%": "Integer",
  "&": "Long",
  "!": "Single",
  "#": "Double",
  "@": "Currency",
  $: "String",
};

/** The type that a VB6 suffix stands for. */
export function suffixType(suffix: string): NumberType | "String" | undefined {
  return suffixTypes[suffix];
}

/** The value and subtype of a numeric literal, or null if it overflows. */
export function numberLiteral(text: string): { value: number; type: NumberType } | null {
  const declared = suffixType(text.slice(-1));
  const digits = declared ? text.slice(0, -1) : text;
  if (digits.startsWith("&")) {
    const bits = /^&h/i.test(digits)
      ? Number.parseInt(digits.slice(2), 16)
      : Number.parseInt(digits.replace(/&o?/i, ""), 8);
    if (!(bits <= 0xffffffff)) return null;
    if (bits <= 0xffff && declared !== "Long") return { value: (bits << 16) >> 16, type: "Integer" };
    return { value: bits | 0, type: "Long" };
  }
  const value = Number(digits.replace(/d/i, "e"));
  if (!Number.isFinite(value)) return null;
  if (declared && declared !== "String") return { value, type: declared };
  if (value > 0x7fffffff || /\D/.test(digits)) return { value, type: "Double" };
  return { value, type: value > 0x7fff ? "Long" : "Integer" };
}
