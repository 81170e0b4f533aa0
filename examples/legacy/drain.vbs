' Takes every message from a queue, and counts them by label.
Option Explicit

Const MQ_RECEIVE_ACCESS = 1
Const MQ_DENY_RECEIVE_SHARE = 1
Const MQ_NO_TRANSACTION = 0

Dim info, queue, message, counts, label

Set counts = CreateObject("Scripting.Dictionary")
Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.FormatName = "DIRECT=OS:localhost\private$\" & WScript.Arguments(0)
Set queue = info.Open(MQ_RECEIVE_ACCESS, MQ_DENY_RECEIVE_SHARE)

Do
    Set message = queue.Receive(MQ_NO_TRANSACTION, False, True, 100)
    If message Is Nothing Then Exit Do
    counts(message.Label) = counts(message.Label) + 1
Loop

For Each label In counts.Keys
    WScript.Echo label & ": " & counts(label)
Next
WScript.Echo counts.Count & " label(s)"
