' Creates the order system's queues. Safe to run twice.
Option Explicit

Const MQ_ERROR_QUEUE_EXISTS = -1072824315

Sub EnsureQueue(name, transactional, journal)
    Dim info
    Set info = CreateObject("MSMQ.MSMQQueueInfo")
    info.PathName = ".\private$\" & name
    info.Label = "Order system: " & name
    info.Journal = journal

    On Error Resume Next
    info.Create transactional, True
    Select Case Err.Number
        Case 0
            WScript.Echo "Created " & name
        Case MQ_ERROR_QUEUE_EXISTS
            WScript.Echo name & " is already there"
        Case Else
            WScript.Echo "Cannot create " & name & ": 0x" & Hex(Err.Number)
            WScript.Quit 1
    End Select
End Sub

EnsureQueue "orders", False, 1
EnsureQueue "orders archive", False, 0
EnsureQueue "payments", True, 0
