import { expect } from "chai";
import { describe, it } from "mocha";
import { linesOf, run } from "../support.js";

const js = { name: "test.js" };
const wsf = { name: "test.wsf" };

describe("JScript", () => {
  it("uses COM objects in any letter case, with Enumerator and VBArray", () => {
    const source = `
      var process = 1, d = new ActiveXObject("Scripting.Dictionary");
      d.add("a", 1); d.Item("b") = 2; d("c") = 3; d("c") += 4;
      for (var e = new Enumerator(d); !e.atEnd(); e.moveNext()) WScript.echo(e.item(), d(e.item()));
      var items = new VBArray(d.Items());
      WScript.Echo(items.ubound(), items.getItem(1), d.Keys().toArray().join(""), d.count);
      d.RemoveAll;
      WScript.Echo(d.Count, WScript.Arguments(0), WScript.Arguments.length, WScript.Arguments.Named("n"), MQ_SEND_ACCESS);`;
    expect(linesOf(source, { ...js, args: ["x", "/n:y"] })).to.deep.equal([
      "a 1",
      "b 2",
      "c 7",
      "2 2 abc 3",
      "0 x 2 y 2",
    ]);
  });

  it("gives errors a number and a description", () => {
    const source = `
      try { new ActiveXObject("No.Such"); } catch (e) { WScript.Echo(e.number & 0xffff, e instanceof Error, e.description); }
      try { throw new Error(5, "mine"); } catch (e) { WScript.Echo(e.number, e.description, e.message); }`;
    expect(linesOf(source, js)).to.deep.equal([
      "429 -1 ActiveX component can't create object: 'No.Such'",
      "5 mine mine",
    ]);
  });

  it("cannot catch Quit", () => {
    expect(run("try { WScript.Quit(4); } catch (e) {} WScript.Echo(1);", js)).to.deep.equal({
      stdout: "",
      stderr: "",
      status: 4,
    });
  });

  it("reports where it failed", () => {
    expect(run("\n  missing();", js).stderr).to.match(
      /^test\.js\(2, 3\) Microsoft JScript runtime error: missing is not defined \(error 5009,/,
    );
    expect(run("\nWScript.Arguments(0);", js).stderr).to.match(
      /^test\.js\(2, \d+\) Microsoft JScript runtime error: Subscript out of range/,
    );
    expect(run("\nvar = 1;", js).stderr).to.match(/^test\.js\(2, 5\) Microsoft JScript compilation error/);
  });
});

describe("a .wsf file", () => {
  it("shares names between its languages and included files", () => {
    const source = `<Job>
      <!-- <script language="VBScript">WScript.Echo "no"</script> -->
      <object id="d" progid="Scripting.Dictionary"/><resource id="hello">Hi</resource>
      <script language="VBScript" src=".\\Lib.vbs"/>
      <script language="JScript">var seven = 7; function half(n) { return n < 0 ? 0 : twice(n) / 4; } total += 1;</script>
      <SCRIPT LANGUAGE="VBScript">d(1) = 2 : If 1 < 2 Then WScript.Echo HALF(10) & seven & total & d(1) & getResource("hello")</SCRIPT>
    </Job>`;
    const files = { "lib.vbs": "total = 2\nFunction Twice(n) : Twice = 2 * n : End Function" };
    expect(linesOf(source, { ...wsf, files })).to.deep.equal(["5732Hi"]);
  });

  it("knows the VBScript procedures of later elements", () => {
    const source = `<job><script language="JScript">Greet("js")</script><script language="VBScript">Greet "vb"</script>
      <script language="VBScript">Sub Greet(who) : WScript.Echo who : End Sub</script></job>`;
    expect(linesOf(source, wsf)).to.deep.equal(["js", "vb"]);
  });

  it("runs the chosen job of an XML package, and counts lines from the file's top", () => {
    const source = `<?xml version="1.0"?><package>
      <job id="a"><script language="VBScript">WScript.Echo "a" &amp; 1</script></job>
      <job id="b"><script language="VBScript"><![CDATA[
x = "b" & 1 / 0
      ]]></script></job></package>`;
    expect(linesOf(source, wsf)).to.deep.equal(["a1"]);
    expect(run(source, { ...wsf, args: ["//Job:B"] }).stderr).to.match(/^test\.wsf\(4, 1\) .* Division by zero/);
    expect(run(source, { ...wsf, args: ["//Job:c"] }).stderr).to.include('has no job named "c"');
  });
});
