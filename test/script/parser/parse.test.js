import { expect } from "chai";
import fc from "fast-check";
import { describe, it } from "mocha";
import { MAX_SOURCE_LENGTH, parse, parseExpression } from "../../../dist/script/parser/parse.js";
import { VBSyntaxError } from "../../../dist/script/parser/syntax-error.js";
import { parseVb6 } from "../../../dist/script/parser/vb6.js";

/** An expression with every grouping made visible. */
function show(node) {
  if (node === null) return "_";
  const args = () => node.args.map(({ name, value }) => (name ? `${name}:=` : "") + show(value)).join(", ");
  switch (node.kind) {
    case "Binary":
      return `[${show(node.left)} ${node.operator} ${show(node.right)}]`;
    case "Unary":
      return `[${node.operator} ${show(node.operand)}]`;
    case "Parentheses":
      return `(${show(node.operand)})`;
    case "Member":
      return `${node.object ? show(node.object) : ""}.${node.name}`;
    case "Call":
      return `${show(node.callee)}(${args()})`;
    case "Invoke":
      return `${show(node.callee)} <${args()}>`;
    case "Assign":
      return `${show(node.target)} := ${show(node.value)}`;
    default:
      return node.name ?? JSON.stringify(node.value);
  }
}

function failure(parser, source) {
  try {
    parser(source);
  } catch (error) {
    if (error instanceof VBSyntaxError) return error;
    throw error;
  }
  return undefined;
}

describe("the parser", () => {
  for (const [source, grouped] of [
    ["a + b * c & d", "[[a + [b * c]] & d]"],
    ["Not a = b And c", "[[not [a = b]] and c]"],
    ["a \\ b * c Mod d", "[[a \\ [b * c]] mod d]"],
    ["a Or b Xor c Imp d Eqv e", "[[[a or b] xor c] imp [d eqv e]]"],
    ["-2 ^ 2", "[[- 2] ^ 2]"],
    ["a =< b >< c", "[[a <= b] <> c]"],
    ['"a""b" & [x y].End', '["a\\"b" & x y.End]'],
    ["q _\r\n  .Peek(, , 1)", "q.Peek(_, _, 1)"],
  ]) {
    it(`groups ${JSON.stringify(source)}`, () => expect(show(parseExpression(source))).to.equal(grouped));
  }

  for (const [source, meaning] of [
    ["f (a)", "f <(a)>"],
    ["f (a) * 2, b", "f <[(a) * 2], b>"],
    ["Call f(a)", "f <a>"],
    ["f -1", "f <[- 1]>"],
    ["f .x, , 2", "f <.x, _, 2>"],
    ["f(a).g b", "f(a).g <b>"],
    ["f(a) = b = c", "f(a) := [b = c]"],
    ["property = step", "property := step"],
  ]) {
    it(`reads the statement ${source}`, () => expect(show(parse(source).body[0])).to.equal(meaning));
  }

  for (const [source, value, type] of [
    ["32767", 32767, "Integer"],
    ["32768", 32768, "Long"],
    ["2147483648", 2147483648, "Double"],
    ["1.", 1, "Double"],
    ["&HFFFF", -1, "Integer"],
    ["&HFFFF&", 65535, "Long"],
    ["&HC00E0003", -1072824317, "Long"],
    ["&O17", 15, "Integer"],
    ["&H10&", 16, "Integer"],
    ["#1/2/2000#", 36527, undefined],
    ["#2000-01-02 6:00 PM#", 36527.75, undefined],
    ["#Jan 2, 2000#", 36527, undefined],
    ["#12:00:00 AM#", 0, undefined],
  ]) {
    it(`reads the literal ${source}`, () => {
      const literal = parseExpression(source);
      expect([literal.value, literal.type]).to.deep.equal([value, type]);
    });
  }

  it("keeps comments and positions under any line ends", () => {
    for (const end of ["\n", "\r\n", "\r"]) {
      const { body } = parse(["' one", "  x = _", "1 REM two"].join(end));
      expect(body[0]).to.include({ text: " one", trailing: false });
      expect(body[1]).to.include({ line: 2, column: 3, endLine: 3 });
      expect(body[2]).to.include({ text: " two", trailing: true });
    }
  });

  it("gives Else to the nearest single-line If", () => {
    const [outer] = parse("If a Then If b Then x: y Else z").body;
    const [inner] = outer.branches[0].body;
    expect([outer.otherwise, inner.branches[0].body.length, inner.otherwise.length]).to.deep.equal([null, 2, 1]);
  });

  for (const [source, number, line, column] of [
    ["x = (1", 1006, 1, 7],
    ["Dim 1", 1010, 1, 5],
    ["If a Then\nx = 1\n", 1014, 3, 1],
    ["Sub f\nEnd Function", 1016, 2, 5],
    ["If a\nEnd If", 1017, 1, 5],
    ["x = ", 1023, 1, 5],
    ["Dim x As Long", 1025, 1, 7],
    ["Dim a(n)", 1026, 1, 7],
    ["x = 1 ? 2", 1032, 1, 7],
    ['x = "abc', 1033, 1, 9],
    ["Loop", 1038, 1, 1],
    ["While a\nExit Do\nWend", 1039, 2, 6],
    ["Dim a\nConst A = 1", 1041, 2, 7],
    ["f(1, 2)", 1044, 1, 8],
    ["Property Get p\nEnd Property", 1048, 1, 1],
    ["Class C\nProperty Let p\nEnd Property\nEnd Class", 1054, 2, 1],
  ]) {
    it(`gives error ${number} for ${JSON.stringify(source)}`, () => {
      expect(failure(parse, source)).to.include({ number, line, column });
    });
  }

  it("reads VB6's own syntax", () => {
    const { body } = parseVb6(
      `Sub S(Optional ByVal n& = 1, ParamArray rest())
       10 q.Open Access:=-2 ^ 2, x:=rs!Name
       Again: For i = 1 To 2: For j = 1 To 2: Next j, i
       Print #1, a; b
       Name = Left$(s, 1)
       If n Then End
       End Sub`,
    );
    const [procedure] = body;
    expect(procedure.parameters[0].type.name).to.equal("Long");
    expect(procedure.body.map(({ kind }) => kind).join(" ")).to.equal("Label Invoke Label For Print Assign If");
    expect(show(procedure.body[1])).to.equal('q.Open <Access:=[- [2 ^ 2]], x:=rs("Name")>');
  });

  for (const [name, source] of Object.entries({
    parentheses: `x = ${"(".repeat(100_000)}`,
    signs: `x = ${"-".repeat(100_000)}1`,
    blocks: "If a Then\n".repeat(100_000),
    "single-line Ifs": "If a Then ".repeat(100_000),
    operators: `x = 1${" + 1".repeat(100_000)}`,
    members: `x = a${".b".repeat(100_000)}`,
    "chains within chains": `x = ${"(".repeat(50)}1${`${" & 1".repeat(900)})`.repeat(50)}`,
    size: " ".repeat(MAX_SOURCE_LENGTH + 1),
  })) {
    it(`refuses absurd ${name}`, () => {
      expect(failure(parse, source).number).to.equal(1001);
      expect(failure(parseVb6, source).number).to.equal(1001);
    });
  }

  it("answers any run of tokens with a tree or a placed syntax error", () => {
    const words =
      `If Then Else ElseIf End Sub Function Property Get Let Set Class For Each In To Next Do Loop While Wend
      Select Case With Dim ReDim Const As New On Error GoTo Resume Exit Not Is Type Enum Print Open Declare Public a b$
      1 &H 1e #1/2/3# # "s" " ( ) ( ) , . : := = - & ! ; _ [ ] ' \0 é`.split(/\s+/);
    const token = fc.constantFrom(...words, "\n", "\n", "\n", "\r");
    const source = fc.tuple(fc.array(token, { maxLength: 12 }), fc.constantFrom(" ", " ", ""));
    fc.assert(
      fc.property(source, ([tokens, gap]) => {
        for (const parser of [parse, parseVb6, parseExpression]) {
          const error = failure(parser, tokens.join(gap));
          if (error)
            expect([error.line >= 1, error.line <= tokens.length + 1, error.column >= 1]).not.to.include(false);
        }
      }),
      { seed: 6, numRuns: 10_000 },
    );
  });
});
