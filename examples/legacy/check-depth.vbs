' A monitoring plug-in:  check-depth.vbs QUEUE WARNING CRITICAL
' Exits with 0 (OK), 1 (warning), 2 (critical) or 3 (unknown).
On Error Resume Next

Set application = CreateObject("MSMQ.MSMQApplication")
wanted = LCase(application.Machine & "\private$\" & WScript.Arguments(0))

found = False
queues = application.PrivateQueues
For i = LBound(queues) To UBound(queues)
    If LCase(queues(i)) = wanted Then found = True
Next
If Not found Then
    WScript.Echo "UNKNOWN: no such queue"
    WScript.Quit 3
End If

' Init fails on a queue that is empty and closed, and the depth stays 0.
depth = 0
Set management = CreateObject("MSMQ.MSMQManagement")
management.Init , , "DIRECT=OS:" & wanted
If Err = 0 Then depth = management.MessageCount
Err.Clear

status = 0
If depth >= CLng(WScript.Arguments(1)) Then status = 1
If depth >= CLng(WScript.Arguments(2)) Then status = 2
names = Split("OK WARNING CRITICAL")
WScript.Echo names(status) & ": " & depth & " message(s)"
WScript.Quit status
