// Writes valid VBScript at random, mixing types and control flow in ways that people's examples do not.
import fc from "fast-check";

const LITERALS = {
  number: ["0", "1", "2", "3", "-1", "7", "32767", "100000", "2.5", "0.1", "&HFF", "LIMIT", "CLng(4)"],
  string: ['""', '"a"', '"B"', '"12"', '" 3 "', '"`$" & "{x}\\"', "vbTab", "TITLE"],
  boolean: ["True", "False"],
  other: ["Empty", "Null", "#1/2/2003#", "CSng(1.1)", "CCur(2.25)", "CByte(9)", 'Array(1, "b")', 'Split("p q")'],
};
const VARIABLES = { number: ["n", "m"], string: ["s", "t"], boolean: ["b"], other: ["v", "w"] };
const FORMS = {
  number: `N + N|N - N|N * N|N / N|N \\ N|N Mod N|-N|Len(S)|InStr(S, S)|CInt(N)|CLng(S)|Abs(N)|Int(N)|Round(N)|N And N|N Or N
    |Not N|Twice(N)|Bump(n)|UBound(list)|box.Size|N ^ 2|VarType(A)|book.Count`,
  string:
    "S & A|A & A|S + S|Left(S, N)|Mid(S, N)|UCase(S)|Trim(A)|CStr(A)|TypeName(A)|Hex(N)|Replace(S, S, S)|Join(list)|box.Name",
  boolean: `N < N|N = N|N <> N|S = S|S > S|A = A|A <= A|B And B|B Or B|Not B|B Xor B|B = B|IsEmpty(A)|IsNumeric(A)|IsNull(A)
    |box Is Nothing|Err.Number = N|book.Exists(S)`,
  other: "A + A|A * A|Same(A)|list(N)|book(S)|A And A|v(N)",
};
const KINDS = { N: "number", S: "string", B: "boolean" };

export function randomScript(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 5000 });
  let [next, loops] = [0, 0];
  const roll = (sides) => rolls[next++ % rolls.length] % sides;
  const pick = (items) => items[roll(items.length)];
  const wildness = pick([3, 12, 1000]);
  const anyKind = () => (roll(wildness) === 0 ? "other" : pick(Object.values(KINDS)));

  function expression(wanted, depth) {
    const kind = roll(wildness) === 0 ? anyKind() : wanted;
    if (depth === 0 || roll(4) === 0) return pick(roll(2) ? LITERALS[kind] : VARIABLES[kind]);
    return `(${fill(pick(FORMS[kind].split("|")).trim(), depth - 1)})`;
  }
  const fill = (form, depth) => form.replace(/\b[NSBA]\b/g, (letter) => expression(KINDS[letter] ?? anyKind(), depth));
  const block = (depth, exits) => Array.from({ length: 1 + roll(3) }, () => statement(depth, exits)).join("\n");

  function statement(depth, exits) {
    const inner = (...more) => block(depth - 1, [...exits, ...more]);
    const [kind, counter] = [anyKind(), `i${loops++}`];
    const simple = [
      () => `${pick(VARIABLES[kind])} = ${expression(kind, 2)}`,
      () => `${pick(VARIABLES[kind])} = ${expression(kind, 1)}`,
      () => fill("WScript.Echo A, A", 2),
      () => fill("WScript.Echo Err.Number & S", 1),
      () =>
        fill(
          pick([
            "list(N) = A",
            "book(S) = A",
            "box.Size = N",
            "box.Name = S",
            "Bump m",
            "Bump (m)",
            "Call box.Grow(N)",
          ]),
          1,
        ),
      () =>
        pick([
          "Set box = New Crate",
          "Set box = New Crate",
          "Set box = Nothing",
          "ReDim Preserve list(4)",
          "Err.Clear",
          "w = list",
          "On Error Resume Next",
        ]),
      () => (exits.length > 0 ? `${fill("If B Then", 1)} Exit ${pick(exits)}` : "Work"),
    ];
    const compound = [
      () => `${fill("If B Then", 2)}\n${inner()}\nEnd If`,
      () => `${fill("If B Then", 1)}\n${inner()}\n${fill("ElseIf B Then", 1)}\n${inner()}\nElse\n${inner()}\nEnd If`,
      () =>
        `For ${counter} = 1 To ${pick(["2", "0", "Len(TITLE)", "-1 Step -1"])}\n${inner("For")}\nWScript.Echo ${counter}\nNext`,
      () =>
        `For Each ${counter} In ${pick(["list", 'Split("a b")', "book.Keys"])}\n${inner("For")}\nNext${pick(["", `\nWScript.Echo ${counter}`])}`,
      () => `${counter} = 0\nDo\n${counter} = ${counter} + 1\n${inner("Do")}\nLoop Until ${counter} >= 2`,
      () =>
        `Select Case ${expression(kind, 1)}\nCase ${pick(LITERALS[kind])}, ${expression(kind, 0)}\n${inner()}\nCase Else\n${inner()}\nEnd Select`,
      () => `With box\n${fill(".Size = N", 1)}\n${inner()}\nEnd With`,
    ];
    return pick(depth > 0 && roll(3) === 0 ? compound : simple)();
  }

  const body = (count, exits) => Array.from({ length: count }, () => statement(2, exits)).join("\n");
  const start = () =>
    ["n = 1", "m = 2", 's = "x"', 't = "5"', "b = True", "Set box = New Crate"].filter(() => roll(8) > 0).join("\n");
  const resume = () => (roll(4) > 0 ? "On Error Resume Next" : "");
  return `Const LIMIT = 3, TITLE = "abc"
Dim n, m, s, t, b, v, w, box, book, list()
Class Crate
  Public Size, Name
  Sub Class_Initialize: Size = 1: End Sub
  Sub Grow(by): Size = Size + by: End Sub
End Class
Function Twice(x): Twice = x * 2: End Function
Function Same(ByVal x): Same = x: End Function
Function Bump(x): x = x + 1: Bump = x: End Function
Sub Work
${pick(["", `Dim n, s, b, v, box\n${start()}`])}
${resume()}
${body(6, ["Sub"])}
End Sub
ReDim list(3)
Set book = CreateObject("Scripting.Dictionary")
${start()}
${resume()}
${body(14, [])}
`;
}
