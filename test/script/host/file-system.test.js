import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith, itEvaluates, linesOf, mqoaRun, table } from "../support.js";

const FSO = 'Set fso = CreateObject("Scripting.FileSystemObject")\n';

describe("FileSystemObject", () => {
  itEvaluates(
    table`
    fso.BuildPath("C:\logs\", "a.txt") & " " & fso.BuildPath("/var", "a") => String C:\logs\a.txt /var/a
    fso.GetParentFolderName("C:\logs\a.txt") & " " & fso.GetParentFolderName("C:\a") & "." => String C:\logs C:\.
    fso.GetBaseName("x/a.b.txt") & " " & fso.GetExtensionName("x\a.b.txt") => String a.b txt
    fso.FileExists("TEST.vbs") And fso.FolderExists(".") And Not fso.FolderExists("") => Boolean True
    fso.OpenTextFile("gone.txt") => error 53
    fso.CreateTextFile("C:\logs\a.txt") => error 76
    fso.CreateTextFile("test.vbs", False) => error 58
    fso.OpenTextFile("empty.txt", 1, True).ReadAll => error 62
    fso.OpenTextFile("test.vbs").Write("x") => error 54
    fso.DeleteFile("*.gone") => error 53
    fso.DeleteFolder("") => error 5
    fso.MoveFile("empty.txt", "test.vbs") => error 58
    fso.CopyFile("empty.txt", "test.vbs", False) => error 58
  `,
    FSO,
  );

  it("writes as Windows does, with nothing lost if the script never closes", () => {
    const folder = folderWith({
      "test.vbs": `${FSO}fso.CreateTextFile("a.txt").WriteLine "é"
        fso.CreateTextFile("wide.txt", True, True).Write "é"
        Set file = fso.OpenTextFile("A.TXT", 8) : file.Write 2 : WScript.Quit`,
    });
    expect(mqoaRun(folder, ["test.vbs"])).to.include({ stderr: "", status: 0 });
    expect(readFileSync(join(folder, "a.txt"), "utf8")).to.equal("é\r\n2");
    expect(readFileSync(join(folder, "wide.txt"), "hex")).to.equal("fffee900");
  });

  it("reads ANSI and Unicode files", () => {
    const files = { "ansi.txt": Buffer.from("\xe9\r\nb", "latin1"), "wide.txt": Buffer.from("\ufeff订单", "utf16le") };
    const source = `${FSO}Set file = fso.OpenTextFile("ansi.txt")
      WScript.Echo file.ReadLine, file.Read(5), file.AtEndOfStream, fso.OpenTextFile("wide.txt", 1, False, -1).ReadAll`;
    expect(linesOf(source, { files })).to.deep.equal(["é b -1 订单"]);
  });

  it("finds a new file in any letter case, however large its folder", () => {
    const source = `${FSO}For i = 1 To 700
        fso.CreateTextFile("Order" & i).Write i : total = total + CLng(fso.OpenTextFile("ORDER" & i).ReadAll)
      Next
      fso.MoveFile "order1", "Done" : WScript.Echo total, fso.FileExists("Order1"), fso.FileExists("done")`;
    expect(linesOf(source)).to.deep.equal(["245350 0 -1"]);
  });

  it("copies, moves, lists and deletes", () => {
    const folder = folderWith({
      "a.log": "1",
      "b.LOG": "22",
      "test.vbs": `${FSO}fso.CreateFolder "in" : fso.CopyFile "*.log", "in" : fso.CopyFolder "in", "out"
        fso.MoveFile "out\\a.log", "out\\c.log" : fso.GetFile("out\\b.log").Name = "d.log"
        For Each file In fso.GetFolder("out").Files : WScript.Echo file.Name, file.Size, file.ParentFolder.Name : Next
        WScript.Echo fso.GetFolder("in").Size, Abs(DateDiff("h", fso.GetFile("a.log").DateLastModified, Now)) < 2
        fso.DeleteFile "?.log" : fso.DeleteFolder "in"`,
    });
    expect(mqoaRun(folder, ["test.vbs"])).to.deep.equal({
      stdout: "c.log 1 out\nd.log 2 out\n3 -1\n",
      stderr: "",
      status: 0,
    });
    expect(readdirSync(folder)).to.have.members(["out", "test.vbs"]);
  });
});
