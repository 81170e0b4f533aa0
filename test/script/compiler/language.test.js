import { expect } from "chai";
import { describe, it } from "mocha";
import { linesOf, run } from "../support.js";

describe("compiled VBScript", () => {
  it("passes variables and elements ByRef, and anything in parentheses ByVal", () => {
    const lines = linesOf(`
      Sub Bump(n) : n = n + 1 : End Sub
      Sub Keep(ByVal n) : n = 0 : End Sub
      Sub Watch(n) : x = 50 : WScript.Echo n : End Sub
      Dim grid(1, 1)
      x = 1 : Bump x : Bump (x) : Call Bump(x) : Keep x
      list = Array(1, Array(7)) : Bump list(0) : Bump list(1)(0) : Bump grid(1, 0)
      WScript.Echo x, list(0), list(1)(0), grid(1, 0)
      Watch x`);
    expect(lines).to.deep.equal(["3 2 8 1", "50"]);
  });

  it("assigns arrays by value, and resizes only those that are not fixed", () => {
    const lines = linesOf(`
      Dim fixed(1), loose()
      a = Array(1, Array(2)) : b = a : b(0) = 5 : b(1)(0) = 6
      WScript.Echo a(0), a(1)(0)
      ReDim loose(1, 1) : loose(1, 1) = "kept" : ReDim Preserve loose(1, 3)
      WScript.Echo loose(1, 1), UBound(loose, 2)
      On Error Resume Next
      ReDim Preserve loose(2, 3) : WScript.Echo Err : Err.Clear
      ReDim fixed(5) : WScript.Echo Err : Err.Clear
      a(2) = 1 : WScript.Echo Err : Err.Clear
      fixed(0) = 1 : Erase fixed : WScript.Echo TypeName(fixed(0)), UBound(fixed)
      Erase loose : x = UBound(loose) : WScript.Echo Err : Err.Clear
      ReDim huge(2000000000) : WScript.Echo Err`);
    expect(lines).to.deep.equal(["1 2", "kept 3", "9", "10", "9", "Empty 1", "9", "7"]);
  });

  it("keeps a byte array's bytes in ReDim Preserve", () => {
    const lines = linesOf(`
      bytes = CreateObject("MSMQ.MSMQMessage").CorrelationId : bytes(1) = 7
      ReDim Preserve bytes(30) : WScript.Echo TypeName(bytes), UBound(bytes), bytes(1), bytes(30)
      ReDim Preserve bytes(1) : WScript.Echo TypeName(bytes), UBound(bytes), bytes(1)
      On Error Resume Next
      ReDim Preserve bytes(1, 1) : WScript.Echo Err, bytes(1)`);
    expect(lines).to.deep.equal(["Byte() 30 7 0", "Byte() 1 7", "9 7"]);
  });

  it("runs every kind of loop and branch", () => {
    const lines = linesOf(`
      For i = 10 To 1 Step -4 : s = s & i & " " : Next
      For Each v In Array(1, 2, 3)
        Do
          If v = 2 Then Exit For
          Exit Do
        Loop
      Next
      Do : n = n + 1 : Loop Until n > 2
      While n < 5 : n = n + 1 : Wend
      WScript.Echo s & i, v, n
      For Each v In Array("2", 3, Null)
        Select Case v
          Case 1, 2 : WScript.Echo "low"
          Case "3" : WScript.Echo "three"
          Case Else : WScript.Echo "other"
        End Select
      Next`);
    expect(lines).to.deep.equal(["10 6 2 -2 2 5", "low", "three", "other"]);
  });

  it("keeps a procedure's undeclared variables local, unless a global has the name", () => {
    const lines = linesOf(`
      Function Depth(n)
        mine = n : shared = shared + 1
        If n > 0 Then Depth n - 1
        Depth = mine
      End Function
      shared = 0
      WScript.Echo Depth(3), shared, TypeName(mine)`);
    expect(lines).to.deep.equal(["3 4 Empty"]);
  });

  it("predefines MSMQ's constants, and lets the script's own declarations win", () => {
    const lines = linesOf(`Option Explicit
      Const MQ_PEEK_ACCESS = 5
      Dim MQ_DENY_NONE, Day
      Function Len(x) : Len = "mine" : End Function
      ExecuteGlobal "Const MQ_RECEIVE_ACCESS = 9"
      WScript.Echo mq_send_access, MQ_PEEK_ACCESS, TypeName(MQ_DENY_NONE), TypeName(Day), Len(1), MQ_RECEIVE_ACCESS`);
    expect(lines).to.deep.equal(["2 5 Empty Empty mine 9"]);
  });

  it("has classes with properties, private members and a default", () => {
    const lines = linesOf(`
      Class Box
        Public Items(2), Other
        Private size
        Private Sub Class_Initialize : size = 1 : End Sub
        Public Default Property Get At(i) : At = Items(i) : End Property
        Public Property Let At(i, value) : Items(i) = value : Grow : End Property
        Public Property Get Count : Count = size : End Property
        Public Property Set Peer(value) : Set Other = value : End Property
        Public Function Self : Set Self = Me : End Function
        Private Sub Grow : size = size + 1 : End Sub
      End Class
      Set b = New Box
      b(0) = "a" : b.at(1) = "b" : b.Items(2) = "c"
      With b : Set .Peer = .Self : End With
      WScript.Echo b(0) & b.At(1) & b.Other.Items(2), b.Count, TypeName(b)
      On Error Resume Next
      b.Grow : WScript.Echo Err : Err.Clear
      b.Count = 1 : WScript.Echo Err : Err.Clear
      Set c = New Missing : WScript.Echo Err : Err.Clear
      Set c = 1 : WScript.Echo Err`);
    expect(lines).to.deep.equal(["abc 3 Box", "438", "450", "506", "424"]);
  });

  it("gives Execute and Eval the caller's variables, and ExecuteGlobal the script's", () => {
    const lines = linesOf(`Option Explicit
      Class Counter
        Private count
        Function Bump : Execute "count = count + Stride" : Bump = Eval("count") : End Function
        Private Function Stride : Stride = 4 : End Function
      End Class
      Function Inner(n)
        Const K = 3
        Execute "Dim made : made = n * K : n = 0"
        Inner = made
      End Function
      ExecuteGlobal "Dim late : late = 2 : Function Twice(n) : Twice = 2 * n : End Function"
      Dim c : Set c = New Counter
      WScript.Echo Inner(late), late, Twice(5), GetRef("twice")(6), c.Bump, Eval("late = 0")
      On Error Resume Next
      Execute "If Then" : WScript.Echo Err.Number, Err.Source`);
    expect(lines).to.deep.equal(["6 0 10 12 4 -1", "1002 Microsoft VBScript compilation error"]);
  });

  it("keeps the script's text as text", () => {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it must stay text
    const text = '`${process.exit(7)}` \\""); */ \u2028 </script>';
    const lines = linesOf(`
      [a"); process.exit(7); ("] = "${text}" ' */ process.exit(7)
       constructor = 2 : this = 3 : base = 4 : arguments = 5
      Class [x\`y] : Public [toString] : End Class
      WScript.Echo [a"); process.exit(7); ("], constructor + this + base + arguments, TypeName(New [x\`y])
      On Error Resume Next
      Set c = WScript.constructor : WScript.Echo Err`);
    expect(lines).to.deep.equal([`${text.replace('""', '"')} 14 x\`y`, "438"]);
  });

  it("compiles long chains and long scripts", () => {
    const branches = Array.from({ length: 5000 }, (_, n) => `ElseIf x = ${n} Then\ny = ${n}`).join("\n");
    expect(linesOf(`x = 4999\nIf False Then\n${branches}\nEnd If\nWScript.Echo y${" + 1".repeat(900)}`)).to.deep.equal([
      "5899",
    ]);
  });
});

describe("On Error Resume Next", () => {
  it("goes on in the procedure that asked for it, even into a failed If or For Each", () => {
    const lines = linesOf(`
      Sub Fails : x = 1 / 0 : WScript.Echo "not reached" : End Sub
      On Error Resume Next
      Fails
      WScript.Echo Err.Number, Err.Description
      If missing.Member Then WScript.Echo "then" Else WScript.Echo "else"
      For Each item In Nothing : WScript.Echo "body", Err : Next
      Err.Clear
      Err.Raise vbObjectError + 1, "Orders", "No stock"
      WScript.Echo Hex(Err), Err.Source, Err.Description
      Err = 7 : WScript.Echo Err.Number
      On Error GoTo 0
      WScript.Echo Err.Number`);
    expect(lines).to.deep.equal(["11 Division by zero", "then", "body 451", "80040001 Orders No stock", "7", "0"]);
  });

  it("catches endless recursion and endless strings", () => {
    const lines = linesOf(`
      Sub Again : Again : End Sub
      Sub Grow : s = "x" : Do : s = s & s : Loop : End Sub
      On Error Resume Next
      Again : WScript.Echo Err
      Grow : WScript.Echo Err`);
    expect(lines).to.deep.equal(["28", "14"]);
  });
});

describe("an unhandled error", () => {
  it("gives file, line, column, text and number", () => {
    expect(run('Option Explicit\nSub Deep\n  WScript.Echo "a" :  oops = 1\nEnd Sub\nDeep')).to.deep.equal({
      stdout: "a\n",
      stderr:
        "test.vbs(3, 23) Microsoft VBScript runtime error: Variable is undefined: 'oops' (error 500, 0x800A01F4)\n",
      status: 1,
    });
  });

  it("stops a script with a syntax error before it starts", () => {
    expect(run('WScript.Echo "a"\nIf x\n')).to.deep.equal({
      stdout: "",
      stderr: "test.vbs(2, 5) Microsoft VBScript compilation error: Expected 'Then' (error 1017, 0x800A03F9)\n",
      status: 1,
    });
  });

  it("sends no control characters to the terminal", () => {
    expect(run('Err.Raise 1, "s", Chr(27) & "[2J"').stderr).to.include("s: \\u001b[2J (error 1,");
  });
});
