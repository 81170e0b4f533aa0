import { expect } from "chai";
import { before, describe, it } from "mocha";
import { folderWith, mqoaRun } from "../support.js";
import { mqoaPort, ported } from "./support.js";

const OPEN = 'Set info = CreateObject("MSMQ.MSMQQueueInfo")\ninfo.PathName = ".\\private$\\q"\n';

describe("a translation keeps VB6's meaning", () => {
  const cases = [
    ["an Integer product that is stored in a Long", "n% = 300: big& = n * n: Debug.Print CStr(big)", "error 6"],
    ["a product halfway through", 'n& = 100000: Debug.Print "" & n * n / n', "error 6"],
    ["a product of literals", "big& = 24 * 60 * 60", "error 6"],
    ["a product that fits", 'n% = 300: Debug.Print "" & 1& * n * n', "90000"],
    ["counting past a Long", "n& = 2147483647: n = n + 1", "error 6"],
    ["negating the least Integer", 'n% = -32767 - 1: Debug.Print "" & -n', "error 6"],
    ["Abs of the least Integer", 'n% = -32767 - 1: Debug.Print "" & Abs(n)', "error 6"],
    ["a For loop's step", "For n& = 2147483646 To 2147483647: Next", "error 6"],
    ["a counter that the body moves", "For n& = 1 To 2: n = 2147483647: Next", "error 6"],
    ["a Byte counter", "Dim b As Byte: For b = 250 To 255: Next", "error 6"],
    ["a limit that the counter cannot hold", 'For n% = 1 To 40000: Debug.Print "ran": Exit For: Next', "error 6"],
    ["a limit with a fraction", 'For n& = 1 To 2.6: Next: Debug.Print "" & n', "4"],
    ["a Double product", "x# = 1E+308: x = x * 10", "error 6"],
    ["a Byte array with no bounds", 'Dim b() As Byte: Debug.Print "" & UBound(b)', "error 9"],
    ["an empty Byte array", 'Dim b() As Byte: b = "": Debug.Print "" & UBound(b)', "-1"],
    ["the right side before the left", 'Dim m As MSMQMessage: m.Label = CStr(CLng("x"))', "error 13"],
    ["Err.Source", "On Error Resume Next: Error 5: Debug.Print Err.Source", "Shop"],
  ];
  let result;
  let lines;
  before(() => {
    const procedures = cases.map(
      ([, code], index) =>
        `Sub Case${index}()\nOn Error GoTo Failed\n${code}\nExit Sub\nFailed:\nDebug.Print "error " & Err.Number\nEnd Sub`,
    );
    const plain = `Sub Plain(s As String, a() As Long)
      Dim i As Long
      For i = 0 To UBound(a) - 1: Debug.Print Mid$(s, i + 1, Len(s) - 1): Next
      End Sub`;
    const main = `Sub Main()\n${cases.map((_, index) => `Case${index}`).join("\n")}\nEnd Sub`;
    result = ported(["Shop.vbp"], {
      "Shop.vbp": 'Module=Cases; Cases.bas\nName="Shop"',
      "Cases.bas": [...procedures, plain, main].join("\n"),
    });
    lines = result.run("Cases").stdout.split("\n");
  });

  for (const [index, [name, , expected]] of cases.entries()) it(name, () => expect(lines[index]).to.equal(expected));

  it("checks nothing that cannot overflow", () => {
    expect(result.code("Cases")).to.include("last = UBound(a) - 1; i <= last; i++").and.include("i + 1, s.length - 1)");
  });
});

describe("a translation keeps a script's meaning", () => {
  const cases = {
    empty: [
      `Dim none, some
      If Len(none) Then some = 3
      WScript.Echo Join(Array(1, 2), none), FormatNumber(1.25, some), Round(1.25, some), InStr(1, "aB", "b", some)
      On Error Resume Next
      For Each item In none: WScript.Echo "once": Next
      WScript.Echo Err.Number
      Err.Raise &H80030070: WScript.Echo Err.Number`,
      "12 1 1 0\nonce\n451\n61\n",
    ],
    unstarted: [
      `On Error Resume Next
      For i = 1 To UBound(none): WScript.Echo "[" & i & "]": Next
      j = "old"
      For j = CLng("x") To Loud(2): WScript.Echo j: Next
      WScript.Echo j, Err.Number
      For k = Loud(1) To Loud(2): Next
      WScript.Echo k
      Function Loud(n): WScript.Echo "loud " & n: Loud = n: End Function`,
      "[]\nold\nold 92\nloud 1\nloud 2\n3\n",
    ],
    order: [
      `On Error Resume Next
      If False Then Set m = CreateObject("MSMQ.MSMQMessage")
      m.Label = Loud("right")
      WScript.Echo Err.Number
      Dim a(1)
      a(Loud(1)) = Loud(2)
      Function Loud(n): WScript.Echo n: Loud = n: End Function`,
      "right\n424\n2\n1\n",
    ],
    labels: [
      `Set m = CreateObject("MSMQ.MSMQMessage")
      m.Label = #1/2/2020#: WScript.Echo m.Label
      m.Label = True: WScript.Echo m.Label
      For Each v In Array(CSng(1.1), #1/2/2020 3:04 PM#, 1E+20, Empty): m.Label = v: WScript.Echo m.Label: Next`,
      "1/2/2020\nTrue\n1.1\n1/2/2020 3:04:00 PM\n1E+20\n\n",
    ],
    huge: ["On Error Resume Next\nx = 1E+308\nx = x * 10\nWScript.Echo Err.Number, x", "6 1E+308\n"],
  };
  const files = Object.fromEntries(Object.entries(cases).map(([name, [source]]) => [`${name}.vbs`, source]));
  files["read.vbs"] =
    `${OPEN}Set q = info.Open(1, 0)\nWScript.Echo q.Receive(, , , 0).Body, q.Receive(, , , 0).Body + "1"`;
  let result;
  before(() => {
    result = ported(Object.keys(files), files);
  });

  for (const [name, [, stdout]] of Object.entries(cases)) {
    it(name, () => {
      expect(mqoaRun(result.folder, [`${name}.vbs`]).stdout).to.equal(stdout);
      expect(result.run(name).stdout).to.equal(stdout);
    });
  }

  it("reads the Single and Currency bodies that another program sent", () => {
    const folder = folderWith({
      "send.vbs": `${OPEN}info.Create\nSet m = CreateObject("MSMQ.MSMQMessage")
        For Each body In Array(CSng(0.1), CCur(12.5)): m.Body = body: m.Delivery = 1: m.Send info.Open(2, 0): Next`,
    });
    expect(mqoaRun(folder, ["send.vbs"]).stderr).to.equal("");
    expect(result.run("read", [], { cwd: folder }).stdout).to.equal("0.1 13.5\n");
  });
});

describe("the report lists where a translation may differ", () => {
  const files = {
    "held.vbs": `${OPEN}Set kept = info.Open(1, 0)
      Set other = kept
      info.Open(1, 0).Purge
      Set closed = info.Open(1, 0)
      Set other = closed
      closed.Close
      Set closed = Nothing
      Set dropped = info.Open(1, 0)
      Set other = dropped
      Set dropped = Nothing
      Set tx = CreateObject("MSMQ.MSMQTransactionDispenser").BeginTransaction
      Set same = tx
      Set tx = Nothing
      WScript.Sleep 1
      Function Ready(wanted)
        Dim q
        Set q = info.Open(1, 0)
        If wanted Then Set Ready = q
      End Function`,
    "walk.vbs":
      "a = Array(1)\nFor Each x In a: Next\nFor Each x In a: Grow: Next\nSub Grow: ReDim Preserve a(5): End Sub",
    "Calls.bas": `Sub Show(Optional v): Debug.Print IsMissing(v): End Sub
      Sub Relay(Optional w): Show w: End Sub
      Sub Use(x)
        Show 1
        Show x
        Relay Empty
      End Sub
      Sub Ask(Optional u): Debug.Print IsEmpty(u): End Sub
      Sub Greet(Optional who): Debug.Print "Hi " & who: End Sub
      Sub Safe(Optional who): If Not IsMissing(who) Then Debug.Print "Hi " & who
      End Sub`,
    "Money.bas": `Sub Pay(c As Currency)
        Debug.Print c
        Debug.Print c + c & Err.Source
        Open "out.txt" For Output As #1
      End Sub`,
  };
  let report;
  before(() => {
    report = mqoaPort(folderWith(files), [...Object.keys(files), "--out", "out"]).stdout;
  });

  for (const [message, places] of [
    ["no one variable holds this queue", ["held.vbs:5", "held.vbs:10", "held.vbs:19"]],
    ["no one variable holds this transaction", ["held.vbs:13"]],
    ["VB raised error 10", ["walk.vbs:3"]],
    ["it counts as left out", ["Calls.bas:5", "Calls.bas:6"]],
    ["takes it for Empty", ["Calls.bas:8"]],
    ["it reads as Empty", ["Calls.bas:9"]],
    ["a Currency is a JavaScript number", ["Money.bas:2"]],
    ["US English", ["Money.bas:2"]],
    ["Err.Source gives Project1", ["Money.bas:3"]],
    ["written as UTF-8", ["Money.bas:4"]],
  ]) {
    it(message, () => {
      const listed = report.split("\n").filter((line) => line.includes(message));
      expect(listed.map((line) => line.trim().split(": ")[0])).to.deep.equal(places);
    });
  }
});
