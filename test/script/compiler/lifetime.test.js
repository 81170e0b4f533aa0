import { expect } from "chai";
import { describe, it } from "mocha";
import { linesOf } from "../support.js";

const TRACED = `
  Class Traced
    Public Name, Child
    Private Sub Class_Terminate : WScript.Echo "end " & Name : End Sub
    Public Sub Drop : Set held = Nothing : WScript.Echo "still " & Name : End Sub
  End Class
  Dim held
  Function Make(name) : Set Make = New Traced : Make.Name = name : End Function
  Sub Say(text) : WScript.Echo text : End Sub
`;

const trace = (source) => linesOf(TRACED + source).join(", ");

describe("Class_Terminate", () => {
  it("runs when the last reference goes", () => {
    expect(trace('Set a = Make("a") : Set b = a : Set a = Nothing : Say 1 : b = 0 : Say 2')).to.equal("1, end a, 2");
  });

  it("runs when a procedure ends, by an error too", () => {
    const source = `
      Sub Works : Dim a : Set a = Make("a") : Say 1 : End Sub
      Sub Fails : Set b = Make("b") : Err.Raise 5 : End Sub
      Sub Executes : Execute "Set c = Make(""c"")" : Say 4 : End Sub
      On Error Resume Next
      Works : Say 2 : Fails : Say 3 : Executes : Say 5`;
    expect(trace(source)).to.equal("1, end a, 2, end b, 3, 4, end c, 5");
  });

  it("waits for the statement, With block, loop or method that uses the object", () => {
    const source = `
      Function Noisy : Say 1 : End Function
      Sub Take(a, b) : Say a.Name : End Sub
      Take Make("a"), Noisy
      With Make("b") : Say 2 : Say .Name : End With
      For Each item In Array(Make("c"), 0) : Say 3 : Next
      Set held = Make("d") : held.Drop : Say 4`;
    expect(trace(source)).to.equal("1, a, end a, 2, b, end b, 3, 3, end c, still d, end d, 4");
  });

  it("follows fields, arrays and dictionaries", () => {
    const source = `
      Set a = Make("a") : Set a.Child = Make("child") : Set a = Nothing
      list = Array(Make("b"), Make("c")) : other = list : ReDim Preserve list(0) : Say 1 : other = 0 : Say 2 : Erase list
      Set d = CreateObject("Scripting.Dictionary") : d.Add 1, Make("d") : Set d(2) = Make("e")
      d.Remove 1 : Say 3 : Set d = Nothing : Say 4`;
    expect(trace(source)).to.equal("end a, end child, 1, end c, 2, end b, end d, 3, end e, 4");
  });

  it("runs once at Quit for all that is left, cycles included", () => {
    const source = `
      Sub Cycle : Set c = Make("cycle") : Set c.Child = c : End Sub
      Cycle : Set child = Make("child") : Set a = Make("a") : Set a.Child = child : Say 1 : WScript.Quit`;
    expect(trace(source)).to.equal("1, end a, end child, end cycle");
  });
});
