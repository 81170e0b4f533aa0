import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith, itEvaluates, linesOf, MQOA, mqoaRun, run, table } from "../support.js";

describe("mqoa run", () => {
  it("gives the script every argument after its name, but cscript's own", () => {
    const source = `
      For Each argument In WScript.Arguments : all = all & "[" & argument & "]" : Next
      WScript.Echo all
      With WScript.Arguments
        WScript.Echo .Named("QUEUE"), .Named.Exists("v"), TypeName(.Named("v")), .Named.Count, .Unnamed(1), .Unnamed.Count
      End With
      WScript.Echo WScript.ScriptName, Right(WScript.FullName, 11)`;
    expect(linesOf(source, { args: ["--help", "/queue:a:b", "//NoLogo", "/v", "/tmp/a b"] })).to.deep.equal([
      "[--help][/queue:a:b][/v][/tmp/a b]",
      "a:b -1 Empty 2 /tmp/a b 2",
      "test.vbs cscript.exe",
    ]);
  });

  it("exits with Quit's code, and never turns a failure into 0", () => {
    const statuses = ["", "3", "256", "-1072824317"].map(
      (code) => run(`On Error Resume Next\nWScript.Quit ${code}\nWScript.Quit 9`).status,
    );
    expect(statuses).to.deep.equal([0, 3, 1, 3]);
  });

  it("reads and writes the standard streams", () => {
    const source = `
      Do Until WScript.StdIn.AtEndOfStream : WScript.StdOut.Write "[" & WScript.StdIn.ReadLine & "]" : Loop
      WScript.StdErr.WriteLine WScript.StdIn.Line`;
    expect(run(source, { input: "a\r\n\né" })).to.deep.equal({ stdout: "[a][][é]", stderr: "3\n", status: 0 });
  });

  it("ends quietly when its reader goes", () => {
    const cwd = folderWith({ "yes.vbs": 'On Error Resume Next\nDo : WScript.Echo "y" : Loop' });
    const { stdout, stderr } = spawnSync("sh", ["-c", '"$0" "$1" run yes.vbs | head -1', process.execPath, MQOA], {
      cwd,
      encoding: "utf8",
    });
    expect({ stdout, stderr }).to.deep.equal({ stdout: "y\n", stderr: "" });
  });

  it("lets a script find its folder at the last backslash", () => {
    const source = `folder = Left(WScript.ScriptFullName, InStrRev(WScript.ScriptFullName, "\\"))
      Set shell = CreateObject("WScript.Shell") : shell.CurrentDirectory = "/"
      WScript.Echo CreateObject("Scripting.FileSystemObject").OpenTextFile(folder & "a.ini").ReadAll
      WScript.Echo shell.Exec("cat " & folder & "a.ini").StdOut.ReadAll`;
    expect(linesOf(source, { files: { "a.ini": "mine" } })).to.deep.equal(["mine", "mine"]);
  });

  it("refuses cscript's other options, which are not the script's", () => {
    const stderr = 'mqoa: cscript\'s option "//T:5" is not supported.\n';
    expect(run("WScript.Echo 1", { args: ["//T:5"] })).to.deep.equal({ stdout: "", stderr, status: 1 });
  });

  it("names a file that it cannot run", () => {
    expect(mqoaRun(folderWith(), ["gone.vbs"])).to.deep.equal({
      stdout: "",
      stderr: 'mqoa: Can not find script file "gone.vbs".\n',
      status: 1,
    });
    expect(run("", { name: "a.ps1" }).stderr).to.include("must end in .vbs, .js or .wsf");
  });
});

describe("MsgBox and InputBox", () => {
  const source = 'WScript.Echo MsgBox("a"), MsgBox("b", vbYesNoCancel + vbDefaultButton2), InputBox("c", , "preset")';

  it("take their answers from standard input", () => {
    expect(linesOf(source, { input: "what\nY\ntyped\n" })).to.deep.equal(["a", "b", "c", "1 6 typed"]);
    expect(linesOf(source, { input: "\n\n" }).at(-1)).to.equal("1 7 preset");
  });

  it("cancel when nobody answers", () => {
    expect(linesOf(source).at(-1)).to.equal("1 2 ");
  });
});

describe("CreateObject", () => {
  it("raises 429 with the name of an unknown ProgID", () => {
    expect(
      linesOf('On Error Resume Next\nSet r = CreateObject("ADODB.Recordset")\nWScript.Echo Err, Err.Description'),
    ).to.deep.equal(["429 ActiveX component can't create object: 'ADODB.Recordset'"]);
  });

  it("makes the objects that a user registers", () => {
    const objects = `
      import { EventEmitter } from "node:events";
      class Mailer extends EventEmitter {
        events = ["Sent"];
        subject = "";
        send(to) { this.emit("Sent", to.length); return [this.subject, typeof to[0]]; }
        fail() { throw Object.assign(new Error("No server"), { number: -2147220973 }); }
      }
      export default { "CDO.Message": () => new Mailer(), "winmgmts:": () => ({ Name: "wmi" }) };`;
    const source = `
      Sub Mail_Sent(count) : WScript.Echo "sent", count : End Sub
      Set mail = WScript.CreateObject("cdo.message", "Mail_")
      mail.Subject = "Hi"
      WScript.Echo Join(mail.Send(Array(CLng(1), 2))), GetObject("winmgmts:\\\\.\\root").name
      WScript.DisconnectObject mail : mail.Send Array()
      On Error Resume Next
      mail.Fail : WScript.Echo Hex(Err), Err.Description`;
    const options = { files: { "objects.mjs": objects }, flags: ["--objects", "objects.mjs"] };
    expect(linesOf(source, options)).to.deep.equal(["sent 2", "Hi number wmi", "80040213 No server"]);
  });
});

describe("Scripting.Dictionary", () => {
  itEvaluates(
    table`
    Join(d.Keys) & "/" & Join(d.Items) => String renamed 1 1/1 number text
    d.Count => Long 3
    d(CDbl(1)) & d.Item("1") => String numbertext
    d.Exists("RENAMED") => Boolean False
    d("new") & d.Count => String 4
    d.Add(1, 0) => error 457
    d.Remove("gone") => error 32811
    d.Exists() => error 450
    walked => String abc/a1 b1 c1
    ahead => String a1Bc1
    anyCase("A") => Long 5
  `,
    `Set d = CreateObject("Scripting.Dictionary") : d.Add "a", 1 : d(1) = "number" : d.Item("1") = "text" : d.Key("a") = "renamed"
     Set anyCase = CreateObject("Scripting.Dictionary") : anyCase.CompareMode = vbTextCompare : anyCase("a") = CLng(5)
     Set r = CreateObject("Scripting.Dictionary") : r("a") = 0 : r("b") = 0 : r("c") = 0
     For Each k In r : walked = walked & k : r.Key(k) = k & 1 : Next : walked = walked & "/" & Join(r.Keys)
     For Each k In r
       ahead = ahead & k
       If k = "a1" Then r.Key("b1") = "B"
     Next`,
  );
});

describe("WScript.Shell and WScript.Network", () => {
  const shell = 'Set shell = CreateObject("WScript.Shell")\n';

  it("know the computer and the user", () => {
    const source = `${shell}Set network = CreateObject("WScript.Network")
      WScript.Echo shell.ExpandEnvironmentStrings("%ComputerName% %USERNAME% %colour% %UNSET%")
      WScript.Echo network.ComputerName, network.UserName, shell.Environment("Process")("COMPUTERNAME")`;
    const env = { MQOA_COMPUTER_NAME: "depot", COLOUR: "red", USERNAME: undefined, COMPUTERNAME: undefined };
    const { username } = userInfo();
    expect(linesOf(source, { env })).to.deep.equal([`depot ${username} red %UNSET%`, `depot ${username} depot`]);
  });

  it("run programs and other scripts, with a shell only for cmd /c", () => {
    const source = `${shell}shell.Environment("Process")("WORD") = "set"
      WScript.Echo shell.Run("%COMSPEC% /c echo $WORD; exit 4", 0, True)
      WScript.Echo shell.Run("cscript //nologo Other.vbs ""a b""", 0, True)
      WScript.Echo shell.Exec("echo $WORD; exit 4").StdOut.ReadLine
      On Error Resume Next
      shell.Run "no-such-program" : WScript.Echo Hex(Err)`;
    const files = { "other.vbs": "WScript.Echo WScript.Arguments(0) : WScript.Quit 5" };
    expect(linesOf(source, { files })).to.deep.equal(["set", "4", "a b", "5", "$WORD; exit 4", "80070002"]);
  });
});
