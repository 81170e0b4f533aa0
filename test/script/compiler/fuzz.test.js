import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import { VbScriptEngine } from "../../../dist/script/compiler/engine.js";
import * as functions from "../../../dist/script/runtime/functions.js";
import { SIGNATURES } from "../../../dist/script/signatures.js";

const SETTINGS = { seed: 5, numRuns: 1500 };
/** What a JavaScript error that is none of VB's is reported as. */
const UNEXPECTED = 507;

const words = (text) => fc.constantFrom(...text.split(" "));
const name = words("a b list grid box F Missing vbCr");
const literal = words(
  '0 1 -1 2.5 40000 1E300 "" "x" "1" "d" "1/2/3" True Empty Null Nothing #1/2/1800# CByte(9) CCur(1) CSng(3)',
);
const SLOW = ["Space", "StringOf", "FormatNumber", "FormatPercent", "FormatCurrency"];
const builtin = fc.constantFrom(...Object.entries(functions).filter(([each]) => !SLOW.includes(each)));

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    literal,
    name,
    fc
      .tuple(tie("expression"), words("+ - * / \\ Mod ^ & = < And Or Imp Is"), tie("expression"))
      .map((parts) => `(${parts.join(" ")})`),
    fc.tuple(words("- Not"), tie("expression")).map((parts) => `(${parts.join(" ")})`),
    fc
      .tuple(fc.oneof(name, words("box.Item box.Field")), fc.array(tie("expression"), { maxLength: 2 }))
      .map(([callee, args]) => `${callee}(${args})`),
    fc.tuple(builtin, fc.array(tie("expression"), { minLength: 5, maxLength: 5 })).map(([[callee, code], args]) => {
      return `${callee}(${args.slice(0, SIGNATURES.get(callee.toLowerCase())?.most ?? (callee === "ArrayOf" ? 5 : code.length))})`;
    }),
  ),
}));

const statement = fc
  .tuple(name, expression, expression)
  .chain(([target, x, y]) =>
    fc.constantFrom(
      `${target} = ${x}`,
      `Set ${target} = ${x}`,
      `${target}(${x}) = ${y}`,
      `ReDim Preserve ${target}(${x} Mod 9)`,
      `Erase ${target}`,
      `If ${x} Then a = ${y}`,
      `For ${target} = ${x} To ${y} : Exit For : Next`,
      `For Each b In ${x} : Call F(b) : Next`,
      `Select Case ${x} : Case ${y} : a = 1 : End Select`,
      `With ${x} : .Field = ${y} : End With`,
      `Execute "${target} = ${x.replaceAll('"', '""')}"`,
    ),
  );

const DECLARATIONS = `
  Class Holder
    Public Field
    Public Default Property Get Item(i) : Item = i : End Property
  End Class
  Function F(x) : F = x : End Function
  Dim grid(1, 1) : list = Array(1, "a", Array()) : Set box = New Holder`;

describe("the VBScript compiler, fuzzed", () => {
  it("gives any program a result or one of VB's errors, at the top level and in a procedure", () => {
    const property = fc.property(fc.array(statement, { maxLength: 4 }), fc.boolean(), (statements, inProcedure) => {
      const body = `On Error Resume Next\n${statements.map((line) => `${line}\nCheck Err.Number, Err.Description`).join("\n")}`;
      const errors = [];
      const Check = (number, text) => errors.push({ number: Number(number), text });
      const source = `${DECLARATIONS}\n${inProcedure ? `Sub Main\n${body}\nEnd Sub\nMain` : body}`;
      new VbScriptEngine({ Check }).compile(source, "fuzz.vbs")();
      expect(errors).to.have.lengthOf(statements.length);
      expect(errors.filter(({ number }) => number === UNEXPECTED)).to.deep.equal([]);
    });
    fc.assert(property, SETTINGS);
  });
});
