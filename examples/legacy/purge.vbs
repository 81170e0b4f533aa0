' Empties a queue, after asking.
Option Explicit

Dim name, info, queue

name = InputBox("Which queue?", "Purge", "orders")
If MsgBox("Delete every message in " & name & "?", vbYesNo + vbQuestion, "Purge") <> vbYes Then
    MsgBox "Nothing was deleted."
    WScript.Quit 1
End If

Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.PathName = ".\private$\" & name
Set queue = info.Open(1, 0)
queue.Purge
queue.Close
MsgBox "Purged."
