' Sends a copy of everything in the journal of "orders" to "orders archive".
Option Explicit

Function OpenQueue(name, suffix, access)
    Dim info
    Set info = CreateObject("MSMQ.MSMQQueueInfo")
    info.PathName = ".\private$\" & name
    info.Refresh
    info.FormatName = info.FormatName & suffix
    Set OpenQueue = info.Open(access, 0)
End Function

Sub CopyAll(source, target, ByRef copied)
    Dim message
    Set message = source.PeekCurrent(False, True, 0)
    Do Until message Is Nothing
        message.CorrelationId = message.Id
        message.Send target
        copied = copied + 1
        Set message = source.PeekNext(False, True, 0)
    Loop
End Sub

Dim copied
copied = 0
Call CopyAll(OpenQueue("orders", ";JOURNAL", 32), OpenQueue("orders archive", "", 2), copied)
WScript.Echo "Copied " & copied & " message(s)"
