' Receives by event until a queue has been quiet for half a second.
Option Explicit

Const MQ_ERROR_IO_TIMEOUT = &HC00E001B

Dim info, queue, listener, finished

Sub Listener_Arrived(source, cursor)
    Dim message
    Set message = source.Receive(, , , 0)
    If Not message Is Nothing Then WScript.Echo "Arrived: " & message.Body
    source.EnableNotification listener, , 500
End Sub

Sub Listener_ArrivedError(source, errorCode, cursor)
    If errorCode = MQ_ERROR_IO_TIMEOUT Then
        WScript.Echo "Quiet"
    Else
        WScript.Echo "Failed: " & Hex(errorCode)
    End If
    finished = True
End Sub

Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.PathName = ".\private$\" & WScript.Arguments(0)
Set queue = info.Open(1, 0)
Set listener = WScript.CreateObject("MSMQ.MSMQEvent", "Listener_")

finished = False
queue.EnableNotification listener, , 500
Do Until finished
    WScript.Sleep 50
Loop
queue.Close
