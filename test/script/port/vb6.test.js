import { join } from "node:path";
import { expect } from "chai";
import { before, describe, it } from "mocha";
import { LEGACY } from "../legacy-scenario.js";
import { FIXTURES, ported } from "./support.js";

const succeeds = (...lines) => ({ stdout: lines.map((line) => `${line}\n`).join(""), stderr: "", status: 0 });
const fixtures = (...names) => names.map((name) => join(FIXTURES, name));

describe("ported VB6", () => {
  it("runs the example project, with its events and Class_Terminate", () => {
    const { run, report, code } = ported([join(LEGACY, "orders/Orders.vbp")]);
    expect(report).to.include("Everything was translated.");
    expect(run("Startup")).to.deep.equal(
      succeeds("Sent 3 orders", "Picking 5 washers", "Picking 1,200 bolts", "Picking 800 nuts", "Picked 2005 in all"),
    );
    expect(code("Queues"))
      .to.include("info.Open({ Access, ShareMode: MQ_DENY_NONE })")
      .and.include("} catch (error) {");
    expect(code("OrderSender")).to.include("msg.Label = Details.Item;").and.include("// since this object was made");
    expect(run("Warehouse"), "a module that only imports Sub Main's").to.deep.equal(succeeds());
  });

  it("keeps the meaning of the language", () => {
    expect(ported(fixtures("Language.bas")).run("Language")).to.deep.equal(
      succeeds(
        "Hello, world 2  5            3 ",
        "2ababc[z  ]",
        "a2-b2!c21 6.5 ",
        "4 2 Long String()",
        "5/error 11/4 done 0/Type mismatch done 0/3 after 2/13***",
        "small",
        "3 66 Ax é",
        "0.3 -4 True True 12",
        "quiet",
        "firstsecond2",
        "[one 2 ]a,b3True",
        "32767 6",
        "1001 Outer first, second",
        "91",
      ),
    );
  });

  it("keeps the meaning of classes, interfaces and events", () => {
    expect(ported(fixtures("Objects.bas", "Box.cls", "IShape.cls", "ShapeList.cls")).run("Objects")).to.deep.equal(
      succeeds(
        "created 0",
        "4 True True",
        "16 True True",
        "own own created 2",
        "resizing to 5, cancelled: False",
        "resizing to 50, cancelled: True",
        "width 65",
      ),
    );
  });

  it("compiles what real projects hold", () => {
    const source = `#Const Level = CLng(Undefined)
      Public Enum Kind: Plain: End Enum
      Public Function Kind() As Long: Exit Sub: End Property
      Sub Main()
        Dim data() As Byte, names As New Collection
        data() = "a"
        Set names = Nothing
        With names: .Add UBound(data): End With
        On Error Resume Next
        Error 53
        Debug.Print names(1) & " " & Err.Number & " " & Kind & " " & ForAppending
      End Sub\n\0`;
    expect(ported(["Real.bas"], { "Real.bas": source }).run("Real")).to.deep.equal(succeeds("1 53 0 8"));
  });

  it("points out code that runs, but not quite as it did", () => {
    const files = {
      "Guard.cls": "Private Sub Class_Terminate()\nEnd Sub",
      "Use.bas": `Function Advance(i As Long): i = i + 1: End Function
        Sub Work(items() As Variant, i As Long, queue As MSMQQueue)
          On Error GoTo Failed
          items(i) = Advance(i)
          Set items(0) = New Guard
        Done:
          queue.Close
          Exit Sub
        Failed:
          Resume Done
        End Sub`,
    };
    expect(ported(Object.keys(files), files).report)
      .to.include("Guard.cls:1: some of these objects are shared")
      .and.include("Use.bas:4: the right side changes what the left side refers to")
      .and.include("Use.bas:6: an error from here on goes to the caller");
  });

  describe("with parts that have no translation", () => {
    let result;
    before(() => {
      result = ported([...fixtures("Monitor.frm"), "Start.bas"], {
        "Start.bas": 'Sub Main()\nMonitor.Log "hello"\nEnd Sub',
      });
    });

    it("lists each with its file and line", () => {
      expect(result.report)
        .to.include("Monitor.frm:14: GetTickCount, a function of the DLL kernel32")
        .and.include("Monitor.frm:19: the control txtLog (VB.TextBox)")
        .and.include("Monitor.frm:23: nothing calls Form_Load")
        .and.include("Monitor.frm:25: the class ADODB.Recordset");
    });

    it("marks each in place, with the original", () => {
      expect(result.code("Monitor")).to.match(
        /TODO\(port\): not translated: the control txtLog.*\n\s*\/\/ +txtLog.Text = Text\n/,
      );
    });

    it("throws on reaching one, even under On Error Resume Next", () => {
      const { stdout, stderr, status } = result.run("Start");
      expect({ stdout, status }).to.deep.equal({ stdout: "hello\n", status: 1 });
      expect(stderr).to.include("Not translated from VB: the control txtLog");
    });
  });
});
