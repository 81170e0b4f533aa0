import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith, linesOf, mqoaRun, run } from "../support.js";

const raw = (text) => Buffer.from(text, "latin1");
const FSO = 'Set fso = CreateObject("Scripting.FileSystemObject")\n';
const CURE = "Give its code page with --encoding";

describe("script files as people save them", () => {
  const source = '\' café\nx = "é€" & _\n"!"\nWScript.Echo x';
  const utf16 = Buffer.from(`\ufeff${source}`, "utf16le");
  const forms = {
    "UTF-8": source,
    "UTF-8 with a mark": `\ufeff${source}`,
    "UTF-16": utf16,
    "UTF-16, big-endian": Buffer.from(utf16).swap16(),
    ANSI: Buffer.from(source.replace("€", "\x80"), "latin1"),
    "NULs at the end": `${source}\r\n\0\0`,
    CRLF: source.replaceAll("\n", "\r\n"),
    CR: source.replaceAll("\n", "\r"),
  };
  for (const [form, bytes] of Object.entries(forms)) {
    it(form, () => expect(linesOf(bytes, { name: "TEST.VBS" })).to.deep.equal(["é€!"]));
  }

  it("a byte order mark wins over --encoding", () => {
    expect(linesOf(utf16, { flags: ["--encoding", "utf-8"] })).to.deep.equal(["é€!"]);
  });

  for (const text of ["é", "£5", "Größe", "año", "déjà reçu", "ação", "Søren", "25°C", "© 2004 Acme"]) {
    it(`Western ANSI with only ${text}`, () => {
      expect(linesOf(raw(`WScript.Echo "${text}"\r\n`))).to.deep.equal([text]);
    });
  }

  for (const [text, encoding, bytes] of [
    ["订单", "GBK", "\xb6\xa9\xb5\xa5"],
    ["測試", "big5", "\xb4\xfa\xb8\xd5"],
    ["注文", "shift_jis", "\x92\x8d\x95\xb6"],
    ["Привет", "windows-1251", "\xcf\xf0\xe8\xe2\xe5\xf2"],
    ["Да", "windows-1251", "\xc4\xe0"],
    ["Заказ", "cp866", "\x87\xa0\xaa\xa0\xa7"],
  ]) {
    it(`${text} in ${encoding} is refused until --encoding names it`, () => {
      const script = raw(`${"' Send one message to the queue\r\n".repeat(20)}WScript.Echo "${bytes}"`);
      expect(run(script)).to.include({ stdout: "", status: 1 }).and.property("stderr").includes(CURE);
      expect(linesOf(script, { flags: ["--encoding", encoding] })).to.deep.equal([text]);
    });
  }

  it("Polish text that passes for Western is reported, until --encoding names it", () => {
    const script = raw('WScript.Echo "B\xb3\xb9d po\xb3\xb9czenia z kolejk\xb9"');
    expect(run(script).stderr).to.include("could be windows-1250: name it with --encoding");
    const named = run(script, { flags: ["--encoding", "windows-1250"] });
    expect(named).to.deep.equal({ stdout: "Błąd połączenia z kolejką\n", stderr: "", status: 0 });
  });

  it("a wrong or missing name is refused", () => {
    expect(run("", { flags: ["--encoding", "klingon"] }).stderr).to.include('no encoding named "klingon"');
    expect(run(forms.ANSI, { flags: ["--encoding", "utf-8"] }).stderr).to.include("is not text in utf-8");
    expect(run(utf16.subarray(2), { flags: ["--encoding", "utf-16le"] }).stdout).to.equal("é€!\n");
    expect(run(Buffer.from("x = 1", "utf16le")).stderr).to.include("give --encoding utf-16le");
  });
});

describe("the code page", () => {
  const gbk = ["--encoding", "gbk"];

  it("is that of the files that a script reads and writes", () => {
    const folder = folderWith({
      "in.txt": raw("\xb6\xa9\xb5\xa5"),
      "test.vbs": `${FSO}text = fso.OpenTextFile("in.txt").ReadAll : WScript.Echo text
        Set file = fso.CreateTextFile("out.txt") : file.Write StrReverse(text)
        On Error Resume Next : file.Write ChrW(&H0E01) : WScript.Echo Err`,
    });
    expect(mqoaRun(folder, ["test.vbs"]).stderr)
      .to.include("in.txt")
      .and.include(CURE);
    expect(mqoaRun(folder, [...gbk, "test.vbs"])).to.deep.equal({ stdout: "订单\n5\n", stderr: "", status: 0 });
    expect(readFileSync(join(folder, "out.txt"), "hex")).to.equal("b5a5b6a9");
  });

  it("is that of Chr and Asc, in scripts that it starts too", () => {
    const source = "WScript.Echo Chr(&HB6A9), Hex(Asc(ChrW(&H5355))), Asc(ChrW(&H0E01))";
    expect(linesOf(source, { flags: gbk })).to.deep.equal(["订 B5A5 63"]);
    const options = {
      flags: ["--encoding", "windows-1251"],
      files: { "a.vbs": "WScript.Echo Chr(255), Asc(Chr(200))" },
    };
    expect(linesOf('CreateObject("WScript.Shell").Run "cscript a.vbs", 0, True', options)).to.deep.equal(["я 200"]);
  });

  it("of a file is kept by what is appended", () => {
    const folder = folderWith({
      "ansi.log": raw("caf\xe9 "),
      "utf8.log": "café ",
      "test.vbs": `${FSO}For Each name In Array("ansi.log", "utf8.log") : fso.OpenTextFile(name, 8).Write "thé" : Next`,
    });
    mqoaRun(folder, ["test.vbs"]);
    expect(readFileSync(join(folder, "ansi.log"), "latin1")).to.equal("café thé");
    expect(readFileSync(join(folder, "utf8.log"), "utf8")).to.equal("café thé");
  });

  it("of a UTF-16 file is kept by appended ASCII too", () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
    const folder = folderWith({
      "little.log": utf16("one "),
      "big.log": utf16("one ").swap16(),
      "test.vbs": `${FSO}For Each name In Array("little.log", "big.log") : fso.OpenTextFile(name, 8).Write "two" : Next`,
    });
    mqoaRun(folder, ["test.vbs"]);
    expect(readFileSync(join(folder, "little.log"))).to.deep.equal(utf16("one two"));
    expect(readFileSync(join(folder, "big.log"))).to.deep.equal(utf16("one two").swap16());
  });

  it("keeps every byte of a binary file", () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const source = `${FSO}Set file = fso.OpenTextFile("a.bin")
      For i = 0 To 255 : same = same - (Asc(file.Read(1)) = i) : Next : WScript.Echo same`;
    expect(linesOf(source, { files: { "a.bin": bytes } })).to.deep.equal(["256"]);
  });

  it("applies to standard input that is not Unicode", () => {
    const echo = (input, flags) => run("WScript.Echo Right(WScript.StdIn.ReadLine, 5)", { input, flags });
    const long = `x${"é".repeat(70_000)} café`;
    const inputs = ["\ufeffcafé", raw("café\r\n"), raw("café"), Buffer.from("\ufeffcafé", "utf16le"), long];
    expect(inputs.map((input) => echo(input).stdout.trim())).to.deep.equal(Array(5).fill("café"));
    expect([echo("订单", gbk).stdout, echo(raw("\xb6\xa9\xb5\xa5\n"), gbk).stdout]).to.deep.equal(["订单\n", "订单\n"]);
    expect(echo(raw("\xb6\xa9\xb5\xa5\n")).stderr).to.include(CURE);
  });
});
