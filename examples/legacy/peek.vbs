' Lists a queue's messages without taking them.
Option Explicit

Dim info, queue, message, count

Set info = CreateObject("MSMQ.MSMQQueueInfo")
info.PathName = ".\private$\" & WScript.Arguments(0)
Set queue = info.Open(32, 0)

count = 0
Set message = queue.PeekCurrent(, , 0)
While Not message Is Nothing
    count = count + 1
    WScript.Echo count & ". " & Left(message.Label & Space(10), 10) & _
        " priority " & message.Priority & ", " & _
        TypeName(message.Body) & ": " & message.Body
    Set message = queue.PeekNext(, , 0)
Wend
queue.Close

If count = 0 Then WScript.Echo "The queue is empty"
