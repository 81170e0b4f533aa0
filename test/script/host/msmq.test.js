import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect } from "chai";
import { describe, it } from "mocha";
import { folderWith, inFolder, itEvaluates, linesOf, MQOA, mqoaRun, run, table } from "../support.js";

const QUEUE = `
  Set info = CreateObject("MSMQ.MSMQQueueInfo") : info.PathName = ".\\private$\\q"
  On Error Resume Next : info.Create : On Error GoTo 0
  Sub Send(body)
    Set message = CreateObject("MSMQ.MSMQMessage") : message.Body = body : message.Send info.Open(2, 0)
  End Sub
  Function Received : Set Received = info.Open(1, 0).Receive(0, , , 0) : End Function
  Function Carried(body) : Send body : Carried = Received.Body : End Function
`;

describe("MSMQ's objects in VBScript", () => {
  itEvaluates(
    table`
    Carried(7) => Integer 7
    Carried(CLng(7)) => Long 7
    Carried(CDbl(7)) => Double 7
    Carried(CSng(0.1)) => Single 0.1
    Carried(CByte(7)) => Byte 7
    Carried(CCur(1.5)) => Currency 1.5
    Carried(True) => Boolean True
    Carried(#1/2/2024 3:04:05#) => Date 1/2/2024 3:04:05 AM
    Hex(AscW(Carried(ChrW(&HD800)))) => String D800
    TypeName(sent.Id) & LenB(sent.Id) & UBound(sent.Id) & TypeName(sent.Id(0)) => String Byte()2019Byte
    sent.CorrelationId = sent.Id => Boolean False
    sent.Label => String 1/2/2024 3:04:05 AM
    sent.priority => Long 3
    info.IsTransactional => Integer 0
    TypeName(info.Open(32, 0)) => String MSMQQueue
    info.Open(1, 0).Receive(Empty, Null, , 0.5) Is Nothing => Boolean True
    info.Create() => error -1072824315
    info.Missing => error 438
    info.Open(1, 0, 0) => error 450
    info.Open("x", 0) => error 13
  `,
    `${QUEUE}Set sent = CreateObject("MSMQ.MSMQMessage") : sent.Label = #1/2/2024 3:04:05# : sent.Send info.Open(2, 0) : Received`,
  );

  it("closes a queue with its last reference, so that it can be opened exclusively", () => {
    const source = `${QUEUE}
      Sub Try : On Error Resume Next : info.Open 1, 1 : WScript.Echo Hex(Err) : End Sub
      Sub Local : Dim q : Set q = info.Open(1, 1) : Try : End Sub
      Set a = info.Open(1, 1) : Set b = a : Set a = Nothing : Try
      Set b = Nothing : Try
      Local : Try`;
    expect(linesOf(source)).to.deep.equal(["C00E0009", "0", "C00E0009", "0"]);
  });

  it("aborts a transaction that the script lets go of", () => {
    const source = `Set info = CreateObject("MSMQ.MSMQQueueInfo") : info.PathName = ".\\private$\\t" : info.Create True
      CreateObject("MSMQ.MSMQMessage").Send info.Open(2, 0), MQ_SINGLE_MESSAGE
      Set q = info.Open(1, 0)
      Set transaction = CreateObject("MSMQ.MSMQTransactionDispenser").BeginTransaction
      q.Receive transaction
      WScript.Echo TypeName(q.Peek(, , 0))
      Set transaction = Nothing
      WScript.Echo TypeName(q.Peek(, , 0))`;
    expect(linesOf(source)).to.deep.equal(["Nothing", "MSMQMessage"]);
  });

  it("names the queue in an unhandled error", () => {
    const { stderr } = run(
      'Set info = CreateObject("MSMQ.MSMQQueueInfo")\ninfo.PathName = ".\\private$\\gone"\ninfo.Open 1, 0',
    );
    expect(stderr).to.match(/^test\.vbs\(3, 1\) MSMQ: .*gone.* \(error -1072824317, 0xC00E0003\)\n$/);
  });
});

describe("events in scripts", () => {
  const LISTEN = `${QUEUE}
    Sub E_Arrived(queue, cursor)
      body = queue.Receive.Body : WScript.Echo body
      If body <> "last" Then queue.EnableNotification events
    End Sub
    Set events = CreateObject("MSMQ.MSMQEvent") : WScript.ConnectObject events, "e_"
    info.Open(1, 1).EnableNotification events
  `;

  it("fire in Sleep, for a queue that only its notification refers to", () => {
    const source = `${LISTEN}Send "last" : WScript.Echo "before" : WScript.Sleep 0 : WScript.Echo info.Open(1, 1).IsOpen2`;
    expect(linesOf(source)).to.deep.equal(["before", "last", "-1"]);
  });

  it("end the script when a handler fails, even under Resume Next", () => {
    const { stderr, status } = run(
      `${LISTEN.replace("WScript.Echo body", "Err.Raise 5")}Send 1 : On Error Resume Next : WScript.Sleep 0`,
    );
    expect({ status, failed: stderr.includes("(error 5,") }).to.deep.equal({ status: 1, failed: true });
  });

  for (const [input, until] of [
    ["pipe", "it is answered"],
    ["ignore", "nothing is armed, if there is no input"],
  ]) {
    it(`fire in MsgBox until ${until}`, async () => {
      const folder = folderWith({
        "listen.vbs": `${LISTEN}MsgBox "waiting" : WScript.Echo "done"`,
        "send.vbs": `${QUEUE}Send WScript.Arguments(0)`,
      });
      const child = spawn(process.execPath, [MQOA, "run", "listen.vbs"], {
        ...inFolder(folder),
        stdio: [input, "pipe", "inherit"],
        timeout: 50_000,
      });
      const ended = once(child, "exit");
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      expect((await lines.next()).value).to.equal("waiting");
      for (const body of input === "pipe" ? ["a", "b"] : ["a", "last"]) {
        mqoaRun(folder, ["send.vbs", body]);
        expect((await lines.next()).value).to.equal(body);
      }
      child.stdin?.write("\n");
      expect((await lines.next()).value).to.equal("done");
      expect(await ended).to.deep.equal([0, null]);
    });
  }

  it("reach JScript, whose bodies and dates cross too", () => {
    const source = `
      var info = new ActiveXObject("msmq.msmqqueueinfo"); info.pathname = ".\\\\private$\\\\q"; info.Create();
      var message = new ActiveXObject("MSMQ.MSMQMessage"); message.Body = new Date(2024, 0, 2); message.Send(info.Open(2, 0));
      function On_Arrived(queue, cursor) {
        var received = queue.Receive();
        received.CorrelationId = received.Id;
        WScript.Echo(new Date(received.Body).getFullYear(), new VBArray(received.CorrelationId).toArray().length, queue.Peek(false, true, 0) == null);
      }
      info.Open(1, 0).EnableNotification(WScript.CreateObject("MSMQ.MSMQEvent", "On_"));
      WScript.Sleep(0);`;
    expect(linesOf(source, { name: "test.js" })).to.deep.equal(["2024 20 -1"]);
  });
});
