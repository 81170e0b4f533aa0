import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith } from "../support.js";
import { mqoaPort, ported } from "./support.js";

const read = (...path) => readFileSync(join(...path), "utf8");

describe("mqoa port", () => {
  it("overwrites only when asked, and then writes all or nothing", () => {
    const folder = folderWith({ "a.vbs": "x = 1", "b.vbs": "x = 2", "b.ts": "mine" });
    const refused = mqoaPort(folder, ["a.vbs", "b.vbs", "--out", "."]);
    expect(refused.status).to.equal(1);
    expect(refused.stderr).to.include("b.ts would be overwritten");
    expect([read(folder, "b.ts"), existsSync(join(folder, "a.ts"))]).to.deep.equal(["mine", false]);
    expect(mqoaPort(folder, ["a.vbs", "b.vbs", "--out", ".", "--force"]).status).to.equal(0);
    expect(read(folder, "b.ts")).to.include("const x = 2;");
  });

  it("keeps the report of each run", () => {
    const folder = folderWith({ "a.vbs": 'Execute "x"', "b.vbs": '\nSet c = CreateObject("ADODB.Connection")' });
    for (const name of ["a.vbs", "b.vbs"]) mqoaPort(folder, [name, "--out", "out"]);
    expect(read(folder, "out/port-report.txt"))
      .to.include("a.vbs:1: Execute")
      .and.include("b.vbs:2: the COM class ADODB.Connection");
  });

  for (const [fault, files, message] of [
    ["a syntax error", { "a.vbs": "x = 1\ny = (2" }, "a.vbs(2, 7): error 1006: Expected ')'"],
    ["a syntax error below a header", { "a.cls": "VERSION 1.0 CLASS\nBEGIN\nEND\nDim" }, "a.cls(4, 4): error 1010"],
    ["a name declared twice", { "a.bas": "Dim x\nSub X()\nEnd Sub" }, "a.bas(2, 1): error 1041: Name redefined: X"],
    ["an open #If", { "a.bas": "#If Win32 Then\n" }, "a.bas(1, 1): error 1014"],
    ["absurd nesting", { "a.vbs": `x = ${"(".repeat(100_000)}` }, "nested more than 200 deep"],
    ["absurd size", { "a.vbs": " ".repeat(9 * 2 ** 20) }, "a.vbs: the file is larger than 8 MB"],
    ["a file that is not text", { "a.vbs": Buffer.from("x = 1", "utf16le") }, "give --encoding utf-16le"],
    [
      "Japanese text with no encoding named",
      { "a.bas": Buffer.from("272083818362835a815b835782f09197904d82b582dc82b7", "hex") },
      "Give its code page with --encoding",
    ],
    ["another kind of file", { "a.frx": "" }, "a.frx: only .vbs, .bas, .cls, .frm and .vbp"],
    ["a project with a file missing", { "a.vbp": "Module=M; m.bas" }, "m.bas: there is no such file"],
    ["two files of one name", { "a.bas": "", "A.cls": "" }, "would both become"],
  ]) {
    it(`refuses ${fault}`, () => {
      const folder = folderWith(files);
      const { stderr, status } = mqoaPort(folder, [...Object.keys(files), "--out", "out"]);
      expect(stderr).to.include(message);
      expect([status, existsSync(join(folder, "out"))]).to.deep.equal([1, false]);
    });
  }

  it("translates the deepest code that it accepts", () => {
    const files = {
      "blocks.vbs": `x = 1\n${"If x Then\n".repeat(190)}WScript.Echo x\n${"End If\n".repeat(190)}`,
      "sum.vbs": `x = 1\nWScript.Echo x${" + x".repeat(990)}`,
      "text.vbs": `x = "a"\nWScript.Echo Len(x${" & x".repeat(990)})`,
      "choices.vbs": `x = 1499\nIf x = 0 Then\n${Array.from({ length: 1500 }, (_, n) => `ElseIf x = ${n + 1} Then\nWScript.Echo ${n}\n`).join("")}End If`,
    };
    const { run } = ported(Object.keys(files), files);
    expect(["blocks", "sum", "text", "choices"].map((name) => run(name).stdout)).to.deep.equal([
      "1\n",
      "991\n",
      "991\n",
      "1498\n",
    ]);
  });

  it("reads files as people save them", () => {
    const source = 'Sub Main()\n  \' café\n  Debug.Print "thé €"\nEnd Sub';
    const files = {
      "plain.bas": `${source}\n`,
      "windows.BAS": Buffer.from(source.replaceAll("\n", "\r\n").replace("€", "\x80"), "latin1"),
      "marked.Bas": `\ufeff${source.replaceAll("\n", "\r")}`,
      "wide.bas": Buffer.from(`\ufeff${source}`, "utf16le"),
      "dos.bas": `${source}\r\n\x1a`,
    };
    const folder = folderWith(files);
    mqoaPort(folder, [...Object.keys(files), "--out", "."]);
    const plain = read(folder, "plain.ts");
    expect(plain).to.include('// café\n  Debug.Print("thé €");');
    for (const name of ["windows", "marked", "wide", "dos"])
      expect(read(folder, `${name}.ts`).replace(`"${name}"`, '"plain"')).to.equal(plain);
  });

  it("carries --encoding into the translation", () => {
    const source = 'CreateObject("Scripting.FileSystemObject").CreateTextFile("a.txt").Write "\xc4\xe0" & Chr(255)';
    const { folder, code, run, report } = ported(["a.vbs", "--encoding", "cp1251"], {
      "a.vbs": Buffer.from(source, "latin1"),
    });
    expect(run("a").status).to.equal(0);
    expect(code("a")).to.include("Дая");
    expect(readFileSync(join(folder, "a.txt"), "hex")).to.equal("c4e0ff");
    expect(report).not.to.include("UTF-8");
  });

  it("finds a project's files whatever their letter case, and applies its constants", () => {
    const folder = folderWith({ "App.VBP": 'Module=M; SRC\\MAIN.BAS\r\nCondComp="Trial = 1"\r\n' });
    mkdirSync(join(folder, "src"));
    writeFileSync(join(folder, "src/Main.bas"), "#If Trial Then\nPublic Const Days = 30\n#End If");
    mqoaPort(folder, ["App.VBP", "--out", "."]);
    expect(read(folder, "Main.ts")).to.include("export const Days = 30;");
  });

  it("keeps strings, comments and names from becoming code", () => {
    const exit = "process.exit(9)";
    const texts = [
      `\`;${exit};\``,
      `$\{${exit}}`,
      `\\";${exit}//`,
      `\u2028${exit}`,
      `*/${exit}/*`,
      "\\",
      "$",
      "\\u0060",
    ];
    const quoted = texts.map((text) => `"${text.replaceAll('"', '""')}"`);
    const source = [
      '\'/ <reference path="missing.ts" />',
      "' @ts-expect-error",
      `[a;${exit}] = ""`,
      ...texts.map((text) => `' ${text}`),
      ...quoted.map((text) => `WScript.Echo ${text} & "{${exit}}" & [a;${exit}]: WScript.Echo ${text} & ${text}`),
      ...quoted.map((text) => `If Len([a;${exit}]) Then CreateObject ${text}`),
    ];
    const expected = texts.map((text) => `${text}{${exit}}\n${text}${text}\n`).join("");
    expect(ported(["a.vbs"], { "a.vbs": source.join("\n") }).run("a")).to.deep.equal({
      stdout: expected,
      stderr: "",
      status: 0,
    });
  });
});
