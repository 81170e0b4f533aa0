// The names that VBScript itself defines.
import * as constants from "../runtime/constants.js";
import * as functions from "../runtime/functions.js";
import { Subtype } from "../runtime/values.js";
import { RUNTIME_NAMES, SIGNATURES, type Signature } from "../signatures.js";
import type { Binding, Builtin } from "./scope.js";

const VB_NAMES = new Map(Object.entries(RUNTIME_NAMES).map(([name, runtimeName]) => [runtimeName, name]));

const OTHER_SIGNATURES: Readonly<Record<string, Partial<Signature>>> = {
  array: { least: 0, most: Infinity },
  createobject: { least: 1, most: 2 },
  getobject: { least: 0, most: 2 },
  cbyte: { type: "Byte" },
  ccur: { type: "Currency" },
  cdbl: { type: "Double" },
  clng: { type: "Long" },
  csng: { type: "Single" },
};

/** The functions return plain numbers, which get their subtype where they are called. */
const SUBTYPES = new Map(
  (["Byte", "Long", "Single", "Double", "Currency"] as const).map((type): [string, Subtype] => [type, Subtype[type]]),
);

export function builtins(all: Record<string, Builtin>): [string, Binding][] {
  return Object.entries(all).map(([name, builtin]) => {
    const key = (VB_NAMES.get(name) ?? name).toLowerCase();
    const { least = builtin.length, most = least, type = "" } = SIGNATURES.get(key) ?? OTHER_SIGNATURES[key] ?? {};
    return [key, { kind: "builtin", name, builtin, least, most, subtype: SUBTYPES.get(type) }];
  });
}

export const LANGUAGE: readonly [string, Binding][] = [
  ...builtins(functions),
  ...Object.entries(constants).map(([name, value]): [string, Binding] => [
    name.toLowerCase(),
    {
      kind: "constant",
      code: /^vb(Black|Red|MsgBoxHelpButton)$/.test(name) ? `asLong(${value})` : JSON.stringify(value),
    },
  ]),
  ["err", { kind: "constant", code: "Err" }],
  ["eval", { kind: "dynamic", name: "evaluate" }],
  ["execute", { kind: "dynamic", name: "execute" }],
];
