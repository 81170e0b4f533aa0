' Fails if the first message of a queue has waited too long:  check-age.vbs /queue:NAME /minutes:N
Option Explicit

Dim shell, info, queue, oldest, limit, age

Set shell = WScript.CreateObject("WScript.Shell")
Set info = WScript.CreateObject("MSMQ.MSMQQueueInfo")
info.FormatName = "DIRECT=OS:" & shell.ExpandEnvironmentStrings("%COMPUTERNAME%") & _
    "\private$\" & WScript.Arguments.Named("queue")
limit = CLng(WScript.Arguments.Named("minutes"))

Set queue = info.Open(32, 0)
Set oldest = queue.Peek(False, False, 0)
Set queue = Nothing

If oldest Is Nothing Then
    WScript.Echo "OK: nothing is waiting"
Else
    age = DateDiff("s", oldest.ArrivedTime, Now) \ 60
    If age >= limit Then
        WScript.Echo "LATE: """ & oldest.Label & """ has waited " & age & " minute(s)"
        WScript.Quit 2
    End If
    WScript.Echo "OK: waiting for " & age & " minute(s)"
End If
